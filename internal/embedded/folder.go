// Package embedded is the store that serves when no Redis is configured: one
// detached miniredis process for each state folder, started by whoever needs it first.
package embedded

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// The files in a state folder.
const (
	lockFile     = "store.lock"     // held by the store for as long as it lives
	startFile    = "start.lock"     // held by the client that is starting it
	addressFile  = "store.json"     // where it listens, and its password
	logFile      = "store.log"      // its errors since it last started
	snapshotFile = "store.snapshot" // its keys
)

type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

type address struct {
	Addr     string `json:"addr"`
	Password string `json:"password"`
	PID      int    `json:"pid"`
}

func (f folder) address() (a address, err error) {
	data, err := os.ReadFile(f.path(addressFile))
	if err == nil {
		err = json.Unmarshal(data, &a)
	}
	return a, err
}

// running reports whether a store holds the folder. The address file cannot
// tell: it outlives a killed store, whose port may be another program's by now.
func (f folder) running() (bool, error) {
	lock := flock.New(f.path(lockFile))
	defer lock.Close()
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free, err
}

// replace writes a file that only its owner can read, all at once or not at all.
// Only the holder of lockFile may call it.
func (f folder) replace(name string, write func(*os.File) error) error {
	file, err := os.OpenFile(f.path(name+".new"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), f.path(name))
}
