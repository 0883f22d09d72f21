package local

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/sys/unix"

	"pty-mcp/sessions/internal/link"
)

func TestOnlyTheMasterIsPolled(t *testing.T) {
	master, slave, err := openTerminal()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = master.Close(), slave.Close() }()
	var watched []byte // an epoll descriptor lists its targets here
	infos, _ := filepath.Glob("/proc/self/fdinfo/*")
	for _, path := range infos {
		info, _ := os.ReadFile(path) // it may have been closed since
		watched = append(watched, info...)
	}
	for file, want := range map[*os.File]bool{master: true, slave: false} {
		err := link.Control(file, func(fd int) error {
			flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
			polled := regexp.MustCompile(fmt.Sprintf(`(?m)^tfd: +%d `, fd)).Match(watched)
			if nonBlocking := flags&unix.O_NONBLOCK != 0; polled != want || nonBlocking != want {
				t.Errorf("%s: polled %v, non-blocking %v, want both %v", file.Name(), polled, nonBlocking, want)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
