package embedded

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// IdleExit is how long the store stays after its last connection has closed.
const IdleExit = 2 * time.Minute

const (
	// lockPatience outlasts the clients that hold lockFile for a moment to test it.
	lockPatience  = time.Second
	watchInterval = time.Second
	// A change is saved after saveDelay. Saving then rests for fifty times as long
	// as it took, within these bounds.
	saveDelay   = 50 * time.Millisecond
	minSaveRest = 500 * time.Millisecond
	maxSaveRest = 5 * time.Second
)

type store struct {
	folder   folder
	lock     os.FileInfo
	engine   *engine
	password string
	// open counts connections; used is set whenever one closes.
	open atomic.Int64
	used atomic.Bool
}

// Serve is the store process. It returns when ctx ends, when it has had no
// connection for idle, when stateDir is removed, or when another store has that
// folder. Errors that it can outlive go to log.
func Serve(ctx context.Context, stateDir string, idle time.Duration, log io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &store{folder: folder(stateDir), password: rand.Text()}

	lock := flock.New(s.folder.path(lockFile))
	defer lock.Close()
	patience, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := lock.TryLockContext(patience, pollInterval); err != nil {
		if patience.Err() != nil {
			return nil
		}
		return err
	}
	var err error
	if s.lock, err = lock.Stat(); err != nil {
		return err
	}
	listener, err := s.listen(stop)
	if err != nil {
		return err
	}

	var workers sync.WaitGroup
	workers.Go(func() { s.accept(ctx, listener) })
	workers.Go(func() { s.saveChanges(ctx, log) })
	s.watch(ctx, idle)
	stop()
	_ = listener.Close()
	workers.Wait()
	s.engine.redis.Close()
	if !s.ownsFolder() {
		return nil
	}
	return errors.Join(os.Remove(s.folder.path(addressFile)), s.save())
}

// listen loads the snapshot, then tells clients where to find the store.
func (s *store) listen(shutdown func()) (net.Listener, error) {
	_ = os.Remove(s.folder.path(addressFile)) // a killed store's
	keys, err := s.folder.load()
	if err != nil {
		return nil, err
	}
	if s.engine, err = newEngine(shutdown); err != nil {
		return nil, err
	}
	if err := s.engine.restore(keys); err != nil {
		return nil, fmt.Errorf("loading %s: %w", snapshotFile, err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	err = s.folder.replace(addressFile, func(file *os.File) error {
		return json.NewEncoder(file).Encode(address{listener.Addr().String(), s.password, os.Getpid()})
	})
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func (s *store) accept(ctx context.Context, listener net.Listener) {
	var greetings sync.WaitGroup
	defer greetings.Wait()
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			sleep(ctx, 100*time.Millisecond) // out of file descriptors, or closing
			continue
		}
		greetings.Go(func() {
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			if admit(conn, s.password) != nil {
				_ = conn.Close()
				return
			}
			s.open.Add(1)
			s.engine.server.ServeConn(&clientConn{Conn: conn, onRead: s.engine.expireIfDue, onClose: sync.OnceFunc(func() {
				s.used.Store(true)
				s.open.Add(-1)
			})})
		})
	}
}

// watch returns when it is time to exit.
func (s *store) watch(ctx context.Context, idle time.Duration) {
	lastUsed := time.Now()
	for sleep(ctx, min(watchInterval, idle)) && s.ownsFolder() {
		if s.open.Load() > 0 || s.used.Swap(false) {
			lastUsed = time.Now()
		} else if time.Since(lastUsed) >= idle {
			return
		}
	}
}

// ownsFolder is false once the folder has been removed, even if it is back for another store.
func (s *store) ownsFolder() bool {
	current, err := os.Stat(s.folder.path(lockFile))
	return err == nil && os.SameFile(current, s.lock)
}

func (s *store) saveChanges(ctx context.Context, log io.Writer) {
	var failed error
	for {
		if failed == nil {
			select {
			case <-s.engine.changed:
			case <-ctx.Done():
			}
		}
		if !sleep(ctx, saveDelay) || !s.ownsFolder() {
			return
		}
		began := time.Now()
		err := s.save()
		if err != nil && failed == nil {
			_, _ = fmt.Fprintf(log, "%s %v\n", began.Format(time.RFC3339), err)
		}
		failed = err
		sleep(ctx, min(max(50*time.Since(began), minSaveRest), maxSaveRest))
	}
}

func (s *store) save() error {
	if err := s.folder.save(s.engine.export()); err != nil {
		return fmt.Errorf("saving %s: %w", snapshotFile, err)
	}
	return nil
}

// sleep reports whether ctx has lasted for d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
