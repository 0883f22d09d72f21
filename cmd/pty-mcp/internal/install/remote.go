package install

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/internal/sys/version"
	"pty-mcp/internal/text/lastbytes"
	"pty-mcp/internal/text/shellword"
)

// upload takes a temporary name and a SHA-256, with the program on stdin. It verifies and renames in one command,
// so that its trap clears up even when the link is lost. It is one line, to read the same in any login shell.
const upload = `set -e; fail() { echo "$1" >&2; exit 1; }; ` +
	`mkdir -p "$HOME/.local/bin"; cd "$HOME/.local/bin"; new=$1; ` +
	`if [ -d ai-tmux ]; then fail "ai-tmux there is a folder"; fi; ` +
	`trap 'rm -f "$new"' EXIT; trap 'exit 1' HUP INT TERM PIPE; cat >"$new"; ` +
	`sum=$({ sha256sum "$new" || shasum -a 256 "$new" || sha256 -q "$new"; } 2>/dev/null) || fail "verifying needs sha256sum, shasum or sha256"; ` +
	`[ "${sum%% *}" = "$2" ] || fail "the copy has the wrong checksum"; ` +
	`chmod 755 "$new"; said=$("$new" --version) || fail "the copy does not run"; ` +
	`case $said in "ai-tmux "*) ;; *) fail "the copy is not ai-tmux";; esac; ` +
	`mv -f "$new" ai-tmux; echo; echo "$said"`

// Remote installs a binary as ~/.local/bin/ai-tmux on a host, and returns what it says to --version.
// A daemon that is running there keeps the file it started from, and so its sessions.
func Remote(ctx context.Context, host sshconn.Options, binary Binary) (string, error) {
	conn, err := sshconn.Dial(ctx, host)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()

	uname, err := run(conn, nil, "echo; uname -sm")
	if err != nil {
		return "", fmt.Errorf("ask %s what it runs: %w", conn.Target, err)
	}
	switch platform := platformOf(uname); platform {
	case binary.platform:
	case "":
		return "", fmt.Errorf("%s runs %q, for which there is no release; build %s there", conn.Target, uname, program)
	default:
		return "", fmt.Errorf("%s needs a build for %s, and %s is for %s; pass --from pty-mcp_%s_%s.tar.gz",
			conn.Target, platform, binary.source, binary.platform, version.Version, platform)
	}
	said, err := run(conn, bytes.NewReader(binary.content), upload,
		"./."+program+"."+rand.Text(), fmt.Sprintf("%x", sha256.Sum256(binary.content)))
	if err != nil {
		return "", fmt.Errorf("install %s on %s: %w", program, conn.Target, errors.Join(ctx.Err(), err))
	}
	return said, nil
}

// run returns only a script's last line, because a login shell's start-up files may print before it.
func run(conn *sshconn.Conn, stdin io.Reader, script string, args ...string) (string, error) {
	session, err := conn.NewSession()
	if err != nil {
		return "", err
	}
	defer session.Close()
	command := "sh -c " + shellword.Quote(script) + " sh"
	for _, arg := range args {
		command += " " + shellword.Quote(arg)
	}
	var stdout, stderr lastbytes.Buffer
	session.Stdin, session.Stdout, session.Stderr = stdin, &stdout, &stderr
	if err := session.Run(command); err != nil {
		return "", fmt.Errorf("%w (it printed %q)", err, strings.TrimSpace(stderr.String()))
	}
	printed := strings.TrimSpace(stdout.String())
	return printed[strings.LastIndexByte(printed, '\n')+1:], nil
}
