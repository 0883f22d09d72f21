package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

var built string

func TestMain(m *testing.M) {
	built = testenv.Build()
	defer os.RemoveAll(built)
	m.Run()
}

func pack(t *testing.T, files map[string]string) []byte {
	t.Helper()
	var packed bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression) // the level is valid
	archive := tar.NewWriter(compressed)
	for name, content := range files {
		err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))})
		if _, writing := archive.Write([]byte(content)); errors.Join(err, writing) != nil {
			t.Fatal(err, writing)
		}
	}
	if err := errors.Join(archive.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// wantFolder checks that a folder holds these files and nothing else.
func wantFolder(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) != len(want) {
		t.Fatalf("%s holds %v (%v), want %d files", dir, entries, err, len(want))
	}
	for _, entry := range entries {
		if got := testenv.Read(t, filepath.Join(dir, entry.Name())); got != want[entry.Name()] {
			t.Errorf("%s holds %.60q, want %.60q", entry.Name(), got, want[entry.Name()])
		}
	}
}
