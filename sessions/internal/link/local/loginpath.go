package local

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// loginLimit bounds each of the two runs of the user's shell.
var loginLimit = 3 * time.Second

// loginPathLife lets a daemon that runs for weeks notice a changed profile.
const loginPathLife = 5 * time.Minute

// systemFolders are what launchd, systemd, display managers and sshd put on PATH before any profile has run.
var systemFolders = []string{
	"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/usr/games", "/usr/local/games", "/snap/bin",
}

func isUsersFolder(folder string) bool {
	return !slices.Contains(systemFolders, filepath.Clean(folder))
}

// missedProfile reports whether an environment comes from a program that was started without the user's shell.
// Linux desktops often run the profile themselves. A Mac's never does, though a client there may add folders by guessing.
func missedProfile(term, path, system string) bool {
	fromTerminal := term != "" && term != "dumb"
	return !fromTerminal && (system == "darwin" || !slices.ContainsFunc(filepath.SplitList(path), isUsersFolder))
}

// mergePaths keeps the login shell's order. Folders that only the client has come first, since somebody chose them, unless they are the system's.
func mergePaths(inherited, login string) string {
	var first, last []string
	folders := filepath.SplitList(login)
	for _, folder := range filepath.SplitList(inherited) {
		switch {
		case slices.Contains(folders, folder):
		case isUsersFolder(folder):
			first = append(first, folder)
		default:
			last = append(last, folder)
		}
	}
	return strings.Join(slices.Concat(first, folders, last), ":")
}

// login is what decides the PATH of a login shell.
type login struct{ shell, home, zshFolder, configFolder string }

// latestLogin holds one answer, even an empty one, so that a slow profile delays only the first session.
var latestLogin struct {
	sync.Mutex
	of      login
	path    string
	expires time.Time
}

// loginPath returns the PATH that the user has in a terminal, or "".
func loginPath(env map[string]string, system string) string {
	usual := "/bin/bash"
	if system == "darwin" {
		usual = "/bin/zsh"
	}
	l := login{cmp.Or(env["SHELL"], usual), env["HOME"], env["ZDOTDIR"], env["XDG_CONFIG_HOME"]}
	latestLogin.Lock()
	defer latestLogin.Unlock()
	if latestLogin.of == l && time.Now().Before(latestLogin.expires) {
		return latestLogin.path
	}
	// Many people set PATH in an rc file, which only an interactive shell reads. But that file may also wait, or exec tmux.
	path := l.askForPath(env, "-i")
	if path == "" {
		path = l.askForPath(env, "-l")
	}
	if path == "" {
		slog.Warn("the login shell didn't give its PATH, so sessions have the client's; set PATH in the client's settings", "shell", l.shell)
	}
	latestLogin.of, latestLogin.path, latestLogin.expires = l, path, time.Now().Add(loginPathLife)
	return path
}

// askForPath runs the shell with no terminal. The answer comes in a file, because start-up files print things and leave jobs that hold pipes open.
func (l login) askForPath(env map[string]string, flag string) string {
	answer, err := os.CreateTemp("", "pty-mcp-path-")
	if err != nil {
		return ""
	}
	defer func() { _, _ = answer.Close(), os.Remove(answer.Name()) }()
	ctx, cancel := context.WithTimeout(context.Background(), loginLimit)
	defer cancel()
	// The line means the same in sh, fish and csh. exec skips the logout files.
	cmd := exec.CommandContext(ctx, l.shell, flag, "-c", `unset HISTFILE; exec /bin/sh -c 'printf %s "$PATH" >"$PTY_MCP_PATH_FILE"'`)
	cmd.Args[0] = "-" + filepath.Base(l.shell) // how every shell is told that it is a login shell
	cmd.Dir, cmd.Env = "/", append(environList(env), "TERM=dumb", "PTY_MCP_PATH_FILE="+answer.Name())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if cmd.Run() != nil {
		return ""
	}
	path, _ := os.ReadFile(answer.Name())
	return string(path)
}
