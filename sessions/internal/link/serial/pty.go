package serial

import (
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"pty-mcp/internal/text/lazyre"
)

const (
	// maxLinks is Linux's limit on the links in one path.
	maxLinks = 40
	// setUpTime allows for a program that links to its pseudo-terminal, and then sets that one's owner or mode.
	setUpTime = 100 * time.Millisecond
)

// ptys are the pseudo-terminals of Linux and FreeBSD, and of macOS.
var ptys = lazyre.New(`^/dev/(pts/|ttys)\d+$`)

// mayBeBack reports whether a device that was lost may be opened again. A pseudo-terminal that has closed never comes back:
// its path goes to the next terminal that anybody opens, and reading that would take a person's keys. So one is opened
// only through a link that was made for it, which can't be older than it is.
func mayBeBack(device string) bool {
	path, err := resolve(device)
	if err != nil || !ptys.MatchString(path) {
		return err == nil
	}
	var pty unix.Stat_t
	return unix.Stat(path, &pty) == nil && time.Unix(pty.Ctim.Unix()).Before(linkedAt(device).Add(setUpTime))
}

// linkedAt returns when the last of the links that a name leads through was made, or zero if it is no link.
func linkedAt(name string) (made time.Time) {
	for range maxLinks {
		info, statErr := os.Lstat(name)
		target, err := os.Readlink(name)
		if statErr != nil || err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(name) + "/" + target
		}
		name, made = target, info.ModTime()
	}
	return made
}
