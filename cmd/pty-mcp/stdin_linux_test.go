package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"pty-mcp/internal/testkit/testenv"
)

func TestPolledInputIsWholeAndLeavesTheOriginalBlocking(t *testing.T) {
	for kind, connect := range map[string]func(ends []int) error{
		"pipe": unix.Pipe,
		"named pipe": func(ends []int) (err error) {
			path := filepath.Join(t.TempDir(), "in")
			if err = unix.Mkfifo(path, 0o600); err == nil {
				ends[1], err = unix.Open(path, unix.O_RDWR, 0)
			}
			if err == nil {
				ends[0], err = unix.Open(path, unix.O_RDONLY, 0)
			}
			return err
		},
		"socket": func(ends []int) error {
			pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
			copy(ends, pair[:])
			return err
		},
	} {
		for _, endsFirst := range []bool{false, true} {
			ends := make([]int, 2)
			if err := connect(ends); err != nil {
				t.Fatal(err)
			}
			original, client := os.NewFile(uintptr(ends[0]), kind), os.NewFile(uintptr(ends[1]), kind)
			if _, _ = client.WriteString("early"); endsFirst {
				_ = client.Close()
			}
			in := polled(original)
			if waitsInPoller := in.SetDeadline(time.Now().Add(testenv.Patience)) == nil; waitsInPoller != (kind != "socket") {
				t.Errorf("polling a %s is %v", kind, waitsInPoller)
			}
			go client.Close()
			if got, err := io.ReadAll(in); string(got) != "early" || err != nil {
				t.Errorf("a %s gave %q, %v", kind, got, err)
			}
			if flags, _ := unix.FcntlInt(uintptr(ends[0]), unix.F_GETFL, 0); flags&unix.O_NONBLOCK != 0 {
				t.Errorf("the %s no longer blocks", kind)
			}
			_, _ = in.Close(), original.Close()
		}
	}
}
