package embedded

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
)

// A snapshot is this line, then its keys as gob in gzip, which has the checksum.
const (
	snapshotHeader  = "camel-coord snapshot %d\n"
	snapshotVersion = 1
	damagedPrefix   = snapshotFile + ".damaged-"
)

var errNewer = errors.New("was written by a newer camel-coord: upgrade this one, or give it another CAMEL_STATE_DIR")

func (f folder) save(keys []key) error {
	return f.replace(snapshotFile, func(file *os.File) error {
		return errors.Join(encode(file, keys), file.Sync())
	})
}

// load returns the saved keys, if any. It sets a damaged snapshot aside and fails
// that once, so that someone is told before the store goes on without it.
func (f folder) load() ([]key, error) {
	path := f.path(snapshotFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	keys, damage := decode(data)
	if damage == nil {
		return keys, nil
	}
	if errors.Is(damage, errNewer) {
		return nil, fmt.Errorf("%s %w", snapshotFile, damage)
	}
	aside := damagedPrefix + time.Now().UTC().Format("20060102T150405.000Z")
	if err := os.Rename(path, f.path(aside)); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s is damaged (%w) and has been kept as %s; the store starts empty next time, so apply declared limits again",
		snapshotFile, damage, aside)
}

// Damaged returns the paths of the snapshots in stateDir that were set aside as unreadable.
func Damaged(stateDir string) []string {
	var paths []string
	entries, _ := os.ReadDir(stateDir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), damagedPrefix) {
			paths = append(paths, folder(stateDir).path(entry.Name()))
		}
	}
	return paths
}

func encode(w io.Writer, keys []key) error {
	if _, err := fmt.Fprintf(w, snapshotHeader, snapshotVersion); err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	return errors.Join(gob.NewEncoder(zipped).Encode(keys), zipped.Close())
}

func decode(data []byte) (keys []key, err error) {
	r := bytes.NewReader(data)
	var version int
	if _, err := fmt.Fscanf(r, snapshotHeader, &version); err != nil {
		return nil, errors.New("no header")
	}
	if version > snapshotVersion {
		return nil, errNewer
	}
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	// The checksum comes last, and gob should see nothing that fails it.
	plain, err := io.ReadAll(zipped)
	if err != nil {
		return nil, err
	}
	err = gob.NewDecoder(bytes.NewReader(plain)).Decode(&keys)
	return keys, err
}
