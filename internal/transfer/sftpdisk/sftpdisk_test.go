package sftpdisk

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pkg/sftp"
)

// oddServer has one file, whose reads it may cut short, and one folder, with so many entries.
type oddServer struct {
	content []byte
	// size is what it says of the file.
	size int
	// cut says how many bytes a read at an offset gets at most.
	cut     func(offset int64) int
	entries int64
}

func (o oddServer) disk(t *testing.T) *Disk {
	near, far := net.Pipe()
	server := sftp.NewRequestServer(far, sftp.Handlers{FileGet: o, FileList: o})
	go server.Serve() //nolint:errcheck // it ends with the pipe
	d := start(near, near)
	t.Cleanup(d.Close)
	return d
}

func (o oddServer) Fileread(*sftp.Request) (io.ReaderAt, error) { return o, nil }

func (o oddServer) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(o.content).ReadAt(p[:min(len(p), o.cut(offset))], offset)
}

func (o oddServer) Filelist(r *sftp.Request) (sftp.ListerAt, error) {
	name := strings.Repeat("n", 250)
	info, err := fstest.MapFS{name: {Data: make([]byte, o.size)}}.Stat(name)
	if r.Method == "List" {
		return repeated{info, o.entries}, err
	}
	return repeated{info, 1}, err
}

type repeated struct {
	info  fs.FileInfo
	count int64
}

func (r repeated) ListAt(into []fs.FileInfo, offset int64) (n int, err error) {
	for ; n < len(into); n++ {
		if offset+int64(n) >= r.count {
			return n, io.EOF
		}
		into[n] = r.info
	}
	return n, nil
}

func TestShortReadLeavesNoGapInADownload(t *testing.T) {
	content := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	small := func(int64) int { return 16 << 10 }
	for name, server := range map[string]oddServer{
		"a log grows just after its end was read": {content: content, size: 100_000, cut: func(offset int64) int {
			if offset < 100_000 {
				return 100_000 - int(offset)
			}
			return len(content)
		}},
		"the server's reads are small":    {content: content[:64<<10], size: 64 << 10, cut: small},
		"only the last read is cut short": {content: content[:60_000], size: 60_000, cut: func(offset int64) int { return 32<<10 - int(min(offset, 16<<10)) }},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := server.disk(t).Open("/f")
			if err != nil {
				t.Fatal(err)
			}
			var got bytes.Buffer
			if _, err := io.Copy(&got, file); err != nil || !bytes.Equal(got.Bytes(), server.content) {
				t.Errorf("got %d of %d bytes, and %v", got.Len(), len(server.content), err)
			}
		})
	}
}

func TestFileThatShrinksIsNotTakenForWhole(t *testing.T) {
	file, err := oddServer{content: make([]byte, 70_000), size: 100_000, cut: func(int64) int { return 1 << 20 }}.disk(t).Open("/f")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.Copy(io.Discard, file); err == nil || !strings.Contains(err.Error(), "less came") {
		t.Errorf("got %v", err)
	}
}

func TestListingIsBounded(t *testing.T) {
	if entries, err := (oddServer{entries: maxListing / 250}).disk(t).List("/"); !errors.Is(err, errLongListing) {
		t.Errorf("got %d entries, and %v", len(entries), err)
	}
}
