package serial

import (
	"os"
	"path/filepath"

	"pty-mcp/internal/text/lazyre"
)

// maxLinks is Linux's limit on the links in one path.
const maxLinks = 40

// ptys are the pseudo-terminals of Linux and FreeBSD, of macOS, and of the older BSDs.
var ptys = lazyre.New(`^/dev/(pts/\d+|ttys\d+|tty[p-w][0-9a-f])$`)

// ptyLink is the link through which a pseudo-terminal was opened. It is zero if that was opened by its own path.
//
// A pseudo-terminal that has closed never comes back. Its path goes to the next terminal that anybody opens, and
// reading that would take a person's keys. Only a link that has been made anew says where the device is now.
type ptyLink struct {
	target string
	made   int64
}

// ptyLinkOf returns nil unless a device is a pseudo-terminal.
func ptyLinkOf(device string) *ptyLink {
	if path, err := resolve(device); err != nil || !ptys.MatchString(path) {
		return nil
	}
	return new(lastLink(device))
}

// lastLink follows a name as far as it is a link.
func lastLink(name string) (last ptyLink) {
	for range maxLinks {
		info, statErr := os.Lstat(name)
		target, err := os.Readlink(name)
		if statErr != nil || err != nil {
			break
		}
		if last = (ptyLink{target, info.ModTime().UnixNano()}); !filepath.IsAbs(target) {
			target = filepath.Dir(name) + "/" + target
		}
		name = target
	}
	return last
}
