// Package testenv gives tests a scratch home and the programs they drive.
package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pty-mcp/internal/sys/polling"
)

// Patience bounds a wait for something that must happen. It is never a measure of speed.
const Patience = 60 * time.Second

// The tests' command lines need the system's own utilities, even if PATH has nothing but Go.
func init() {
	if _, err := exec.LookPath("sh"); err != nil {
		_ = os.Setenv("PATH", os.Getenv("PATH")+":/usr/bin:/bin")
	}
}

// Need returns the path of a program. Without it the test is skipped, or fails when CI=true.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" is not installed")
	}
	return path
}

// NeedFile is Need for what is never on PATH.
func NeedFile(t testing.TB, path string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		Missing(t, path+" is not installed")
	}
	return path
}

// Missing skips the test for the given reason, or fails it when CI=true.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// ShortDir is t.TempDir with a short path.
func ShortDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "pm")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

// Home moves this process into a scratch home whose shells prompt with "box$ " (zsh: "box% ").
// The path is short, because Unix socket paths are limited to about 100 bytes.
func Home(t testing.TB) string {
	t.Helper()
	home := ShortDir(t)
	for _, name := range []string{
		"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "ZDOTDIR", "ENV", "BASH_ENV",
		"PS1", "PROMPT_COMMAND", "SSH_AUTH_SOCK", "DISPLAY", "WAYLAND_DISPLAY", "LC_ALL", "LESS",
	} {
		t.Setenv(name, "") // registers the restore
		_ = os.Unsetenv(name)
	}
	t.Setenv("HOME", home)
	t.Setenv("LANG", "C.UTF-8")
	t.Setenv("PTY_MCP_NOTIFY", "off")
	t.Setenv("PTY_MCP_RUNTIME_DIR", filepath.Join(home, "run"))
	Write(t, filepath.Join(home, ".bashrc"), "PS1='box$ '\n")
	Write(t, filepath.Join(home, ".zshrc"), "PROMPT='box%% '\n")
	// Without this folder, fish starts parsing every man page in the background.
	Write(t, filepath.Join(home, ".local/share/fish/generated_completions/.keep"), "")
	return home
}

// Write creates an executable private file and its folders, and returns its path.
func Write(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// Read returns a file's content.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Eventually polls for a condition that gives no event to wait on, such as a process having gone.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

// Build compiles the project's programs into a new folder and puts that first on PATH. It is for TestMain,
// before any test moves HOME and with it the build cache. The caller removes the folder.
func Build() (dir string) {
	dir, err := os.MkdirTemp("", "pty-mcp-bin")
	if err == nil {
		build := exec.Command("go", "build", "-o", dir+"/", "pty-mcp/cmd/...")
		build.Stderr = os.Stderr
		err = errors.Join(build.Run(), os.Setenv("PATH", dir+":"+os.Getenv("PATH")))
	}
	if err != nil {
		panic(err)
	}
	return dir
}

// Interruptible replaces a pty's master with a non-blocking copy, so that closing it or a deadline ends a read.
func Interruptible(master *os.File) *os.File {
	polled, err := polling.Reopen(master, true)
	if err != nil {
		panic(err)
	}
	return polled
}

// Gone reports whether a process has ended, even if nobody has collected it yet.
func Gone(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ") && len(threads) <= 1
}
