package install

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/internal/sys/version"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/testenv"
)

func TestRemoteReplacesTheFileWithoutWritingToIt(t *testing.T) {
	home, content := testenv.Home(t), testenv.Read(t, filepath.Join(built, program))
	sshtest.Serve(t, "box", func(c sshtest.Channel) int {
		_, _ = io.WriteString(c, "a start-up file's greeting")
		return sshtest.Shell(c)
	})
	path := testenv.Write(t, filepath.Join(home, ".local/bin", program), "old")
	held, err := os.Open(path) // as a running daemon holds it
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	binary, err := FromArchive(testenv.Write(t, filepath.Join(home, "release"), string(pack(t, map[string]string{"LICENSE": "text", program: content}))))
	if err != nil {
		t.Fatal(err)
	}
	if said, err := Remote(t.Context(), sshconn.Options{Host: "box"}, binary); err != nil || said != "ai-tmux "+version.Version {
		t.Fatalf("got %q, %v", said, err)
	}
	wantFolder(t, filepath.Dir(path), map[string]string{program: content})
	if old, err := io.ReadAll(held); string(old) != "old" {
		t.Errorf("the old file now holds %.20q (%v)", old, err)
	}
}

// cutShort is a channel whose input ends early.
type cutShort struct{ ssh.Channel }

func (c cutShort) Read([]byte) (int, error) {
	_, _ = io.Copy(io.Discard, c.Channel)
	return 0, io.EOF
}

func TestRemoteFailureKeepsTheOldProgram(t *testing.T) {
	for want, c := range map[string]struct {
		program string
		host    sshtest.Handler
	}{
		"_freebsd_arm64.tar.gz": {program, func(c sshtest.Channel) int {
			c.Command = "echo FreeBSD arm64"
			return sshtest.Shell(c)
		}},
		"wrong checksum": {program, func(c sshtest.Channel) int {
			c.Channel = cutShort{c.Channel}
			return sshtest.Shell(c)
		}},
		"is not ai-tmux": {"pty-mcp", sshtest.Shell},
	} {
		t.Run(want, func(t *testing.T) {
			path := testenv.Write(t, filepath.Join(testenv.Home(t), ".local/bin", program), "old")
			sshtest.Serve(t, "box", c.host)
			binary, err := FromFile(filepath.Join(built, c.program))
			if err != nil {
				t.Fatal(err)
			}
			if _, err := Remote(t.Context(), sshconn.Options{Host: "box"}, binary); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			wantFolder(t, filepath.Dir(path), map[string]string{program: "old"})
		})
	}
}

func TestBadArchivesAreRefused(t *testing.T) {
	script := pack(t, programs("1.0.0"))
	for want, content := range map[string][]byte{
		"holds no ai-tmux":    pack(t, map[string]string{"LICENSE": "text"}),
		"not a whole release": script[:len(script)-4],
		"no build of ai-tmux": script,
	} {
		if _, err := FromArchive(testenv.Write(t, filepath.Join(t.TempDir(), "release"), string(content))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
