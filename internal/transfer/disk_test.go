package transfer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tree lists all that is in a folder, with each file's content.
func tree(root string) string {
	var all []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		name := strings.TrimPrefix(path, root+"/")
		if entry.Type().IsRegular() {
			name += "=" + string(must(os.ReadFile(path)))
		}
		all = append(all, name)
		return nil
	})
	return strings.Join(all[1:], " ")
}

func copyTree(from, to string, overwrite bool) error {
	source, err := NewReader(Local{}, from)
	if err != nil {
		return err
	}
	defer source.Close()
	sink, err := NewWriter(Local{}, to, overwrite)
	if err != nil {
		return err
	}
	defer sink.Discard()
	if err := Copy(sink, source); err != nil {
		return err
	}
	return sink.Commit()
}

func wantFailure(t *testing.T, err error, mention string) {
	t.Helper()
	if !fault.Is(err, fault.TransferFailed) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got %v, want a failure that mentions %q", err, mention)
	}
}

func TestNoNameLeadsOutOfTheTarget(t *testing.T) {
	folder := File{Name: "top", Mode: fs.ModeDir | 0o755}
	for _, name := range []string{"..", "../x", "/x", "a/../../x", "", ".", "a//b", "x\x00", "missing/x"} {
		for _, before := range [][]File{nil, {folder}, {{Name: "file"}}} {
			root := t.TempDir()
			testenv.Write(t, root+"/in/kept", "k")
			w := must(NewWriter(Local{}, root+"/in", true))
			for _, file := range before {
				must(w.Create(file))
			}
			_, err := w.Create(File{Name: name})
			wantFailure(t, err, "")
			if w.Discard(); tree(root) != "in in/kept=k" {
				t.Errorf("%q after %v left %s", name, before, tree(root))
			}
		}
	}
}

func TestFolderJoinsOneThatIsThere(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	for _, name := range []string{"a/new", "a.txt", "b/c/deep", "z"} {
		testenv.Write(t, from+"/top/"+name, "2")
	}
	testenv.Write(t, to+"/top/a/old", "1")
	testenv.Write(t, to+"/top/z", "1")
	wantFailure(t, copyTree(from+"/top", to, false), "already exists")
	if err := copyTree(from+"/top", to, true); err != nil {
		t.Fatal(err)
	}
	if got := tree(to); got != "top top/a top/a/new=2 top/a/old=1 top/a.txt=2 top/b top/b/c top/b/c/deep=2 top/z=2" {
		t.Error(got)
	}
}

func TestLinksInTheTargetAreNeitherFollowedNorReplaced(t *testing.T) {
	from, to, outside := t.TempDir(), t.TempDir(), t.TempDir()
	testenv.Write(t, from+"/top/a", "2")
	testenv.Write(t, from+"/top/sub/x", "2")
	testenv.Write(t, to+"/top/a", "1")
	must(0, os.Symlink(outside, to+"/top/sub"))
	must(0, syscall.Mkfifo(to+"/pipe", 0o600))
	wantFailure(t, copyTree(from+"/top", to, true), "is a link")
	wantFailure(t, copyTree(from+"/top/a", to+"/pipe", true), "special file")
	wantFailure(t, copyTree(to+"/pipe", from, true), "neither a regular file")
	if got := tree(to) + tree(outside); got != "pipe top top/a=1 top/sub" {
		t.Error(got)
	}
}

func TestFileThatAppearsMeanwhileIsKept(t *testing.T) {
	root := t.TempDir()
	w := must(NewWriter(Local{}, root+"/f", false))
	must(io.WriteString(must(w.Create(File{Name: "f"})), "ours"))
	testenv.Write(t, root+"/f", "theirs")
	wantFailure(t, w.Commit(), "already exists")
	if w.Discard(); tree(root) != "f=theirs" {
		t.Error(tree(root))
	}
}

func TestSourceThatChangesItsSizeFails(t *testing.T) {
	for _, content := range []string{"1", "123"} {
		path := testenv.Write(t, t.TempDir()+"/f", "12")
		source := must(NewReader(Local{}, path))
		testenv.Write(t, path, content)
		_, r, _ := (&Meter{Progress: func(int64, int64) {}}).Source(source).Next()
		_, err := io.ReadAll(r)
		wantFailure(t, err, "changed its size")
		source.Close()
	}
}

// A lost link repeats the exchange that it cut short.
func TestRelayTakesEachRepeatedExchangeOnce(t *testing.T) {
	content := make([]byte, 3_000_001)
	must(rand.NewChaCha8([32]byte{}).Read(content))
	from := t.TempDir()
	testenv.Write(t, from+"/top/big", string(content))
	testenv.Write(t, from+"/top/sub/empty", "")
	life, end := context.WithCancel(t.Context())
	up, down := NewRelay(life), NewRelay(life)
	fed, copied := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(fed)
		source := must(NewReader(Local{}, from+"/top"))
		defer source.Close()
		_ = Feed(source, func(number int, part Part) error {
			part.Data = bytes.Clone(part.Data)
			_ = up.Give(life, number, part)
			return up.Give(life, number, part)
		})
	}()
	go func() {
		copied <- Copy(down, up)
		end()
	}()
	meter := &Meter{Progress: func(int64, int64) {}}
	sink := must(NewWriter(Local{}, t.TempDir(), false))
	defer sink.Discard()
	drain := Drain{Sink: meter.Sink(sink)}
	for life.Err() == nil {
		_, _ = down.Fetch(life, drain.Wanted())
		batch, _ := down.Fetch(life, drain.Wanted())
		must(0, drain.Take(batch))
	}
	must(0, <-copied)
	<-fed
	for _, batch := range down.Rest() {
		must(0, drain.Take(batch))
	}
	want := sha256.Sum256(fmt.Appendf(nil, "%x  ./big\n%x  ./sub/empty\n", sha256.Sum256(content), sha256.Sum256(nil)))
	if size, sum := meter.Sum(); size != int64(len(content)) || sum != fmt.Sprintf("%x", want) {
		t.Errorf("%d bytes came, with the sum %s", size, sum)
	}
}
