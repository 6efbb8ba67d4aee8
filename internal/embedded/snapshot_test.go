package embedded

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
)

var sampleKeys = []key{{Name: "a", Type: "string", String: "b"}, {Name: "l", Type: "list", Members: []string{"x", "y"}}}

func sampleSnapshot(t testing.TB) []byte {
	var data bytes.Buffer
	if err := encode(&data, sampleKeys); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestDamageIsNeverReadAsOtherKeys(t *testing.T) {
	whole := sampleSnapshot(t)
	for i := range whole {
		if _, err := decode(whole[:i]); err == nil {
			t.Errorf("cut at byte %d: no error", i)
		}
		flipped := bytes.Clone(whole)
		flipped[i] ^= 0x10
		if keys, err := decode(flipped); err == nil && !reflect.DeepEqual(keys, sampleKeys) {
			t.Errorf("byte %d flipped: read as %+v", i, keys)
		}
	}
}

func TestADamagedSnapshotIsKeptAndReportedOnce(t *testing.T) {
	dir := t.TempDir()
	damaged := sampleSnapshot(t)[:40]
	check(t, os.WriteFile(folder(dir).path(snapshotFile), damaged, 0o600))

	if _, err := folder(dir).load(); err == nil || !strings.Contains(err.Error(), "has been kept as "+damagedPrefix) {
		t.Fatalf("first load: %v", err)
	}
	if kept, err := os.ReadFile(Damaged(dir)[0]); !bytes.Equal(kept, damaged) {
		t.Errorf("kept %q, %v", kept, err)
	}
	if keys, err := folder(dir).load(); keys != nil || err != nil {
		t.Errorf("second load: %v, %v", keys, err)
	}
}

func TestANewerSnapshotIsRefusedAndUntouched(t *testing.T) {
	dir, newer := t.TempDir(), "camel-coord snapshot 2\nanything"
	check(t, os.WriteFile(folder(dir).path(snapshotFile), []byte(newer), 0o600))
	if err := Serve(t.Context(), dir, IdleExit, t.Output()); !errors.Is(err, errNewer) {
		t.Errorf("Serve: %v", err)
	}
	if now, err := os.ReadFile(folder(dir).path(snapshotFile)); string(now) != newer {
		t.Errorf("the snapshot is now %q, %v", now, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sampleSnapshot(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := decode(data); err == nil && !bytes.HasPrefix(data, []byte("camel-coord")) {
			t.Error("read a file that is no snapshot")
		}
	})
}
