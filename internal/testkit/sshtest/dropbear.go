package sshtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/testkit/testenv"
)

// dropbearScript runs the server $1 with the files in the folder $2 in place of the machine's own.
// Dropbear records logins under /run and /var/log.
const dropbearScript = `set -e
for name in passwd shells profile; do mount --bind "$2/$name" /etc/$name; done
mount -t tmpfs none /run; mount -t tmpfs none /var/log
exec "$1" -i -s -m -r "$2/key"`

// Dropbear starts Dropbear's server, which the scratch home's SSH config knows by an alias. The account has the scratch
// home and, as its login shell, the program at the given path. /etc/profile is empty, so ~/.profile sets the prompt.
func Dropbear(t testing.TB, alias, shell string) *Link {
	t.Helper()
	dropbear, convert, unshare := testenv.Need(t, "/usr/sbin/dropbear"), testenv.Need(t, "dropbearconvert"), testenv.Need(t, "unshare")
	if os.Geteuid() != 0 || exec.Command(unshare, "--mount", "true").Run() != nil {
		t.Skip("Dropbear needs root, and a mount namespace for its account")
	}
	home, dir := os.Getenv("HOME"), t.TempDir()
	hostKey, userKey := newKey(t, alias+"_host"), newKey(t, alias+"_user")
	if out, err := exec.Command(convert, "openssh", "dropbear", filepath.Join(home, alias+"_host"), filepath.Join(dir, "key")).CombinedOutput(); err != nil {
		t.Fatalf("converting the host key: %v: %s", err, out)
	}
	authorized := filepath.Join(home, ".ssh/authorized_keys")
	earlier, _ := os.ReadFile(authorized)
	testenv.Write(t, authorized, string(earlier)+string(ssh.MarshalAuthorizedKey(userKey.PublicKey())))
	testenv.Write(t, filepath.Join(dir, "passwd"), fmt.Sprintf("root:*:0:0::%s:%s\n", home, shell))
	testenv.Write(t, filepath.Join(dir, "shells"), shell+"\n")
	testenv.Write(t, filepath.Join(dir, "profile"), "")
	address := inetd(t, unshare, "--mount", "sh", "-c", dropbearScript, "sh", dropbear, dir)
	return new(Link).register(t, alias, address, hostKey.PublicKey())
}

// Ash returns a path that runs BusyBox as its shell. BusyBox goes by the name that it is called by.
func Ash(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ash")
	if err := os.Symlink(testenv.Need(t, "busybox"), path); err != nil {
		t.Fatal(err)
	}
	return path
}
