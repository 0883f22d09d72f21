package local

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/locale"
	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/shell"
)

// dropped would make a program believe that it runs in its parent's terminal, or are not its business.
var dropped = []string{
	"TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID",
	"TERMCAP", "VTE_VERSION", "KITTY_WINDOW_ID", "PTY_MCP_AUDIT_TOKEN",
}

// environment builds the contract's start-up environment. system is as in runtime.GOOS.
func environment(inherited []string, overrides map[string]string, system string) (map[string]string, error) {
	env := map[string]string{}
	for _, entry := range inherited {
		if name, value, ok := strings.Cut(entry, "="); ok && !slices.Contains(dropped, name) {
			env[name] = value
		}
	}
	_, pathGiven := overrides["PATH"]
	needsLoginPath := !pathGiven && missedProfile(env["TERM"], env["PATH"], system)
	maps.Copy(env, map[string]string{
		"TERM": "xterm-256color", "PTY_MCP": "1", "PAGER": "cat", "GIT_PAGER": "cat",
		// These guard the history files from a shell that some command line starts.
		"HISTFILE": "", "fish_history": "", "HISTORY_IGNORE": shell.ProbePattern,
	})
	if env["LC_ALL"] == "" && env["LC_CTYPE"] == "" && env["LANG"] == "" {
		env["LANG"] = locale.UTF8()
	}
	if env["PATH"] == "" {
		env["PATH"] = "/usr/local/bin:/usr/bin:/bin"
	}
	if system == "darwin" { // or the system's bash opens with a notice about zsh
		env["BASH_SILENCE_DEPRECATION_WARNING"] = "1"
	}
	if needsLoginPath {
		env["PATH"] = mergePaths(env["PATH"], loginPath(env, system))
	}
	for name, value := range overrides {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return nil, fault.New(fault.InvalidParams, "env: %q can't be set; a name has no = and nothing has a NUL", name)
		}
		env[name] = value
	}
	return env, nil
}

func environList(env map[string]string) []string {
	list := make([]string, 0, len(env))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// lookPath searches the session's PATH from the session's folder; exec.LookPath would use ours.
func lookPath(name, dir string, env map[string]string) string {
	folders := filepath.SplitList(env["PATH"])
	if strings.Contains(name, "/") {
		folders = []string{""}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

var (
	plainWords = lazyre.New(`^[\w@%+:,./ -]+$`)
	firstWord  = lazyre.New(`^(?:exec +)?([\w@%+:,./][\w@%+:,./-]*)(?: +[^ (]|$)`)
)

// resolve turns a command line into a program and its arguments. Plain words run directly, so that the
// program itself leads the session; anything else goes to a shell.
func resolve(command, dir string, env map[string]string) (path string, argv []string, err error) {
	sh := cmp.Or(lookPath("bash", dir, env), "/bin/sh")
	if command == "" {
		return sh, []string{filepath.Base(sh)}, nil
	}
	if words := strings.Fields(command); plainWords.MatchString(command) {
		if path := lookPath(words[0], dir, env); path != "" {
			return path, words, nil
		}
	}
	if m := firstWord().FindStringSubmatch(command); m != nil && !strings.Contains(command, "||") &&
		lookPath(m[1], dir, env) == "" && !isBuiltin(sh, m[1]) {
		return "", nil, fault.New(fault.PTYOpenFailed,
			"%q is not an executable program on PATH; install it, or give its full path in command", m[1])
	}
	return sh, []string{filepath.Base(sh), "-c", command}, nil
}

func isBuiltin(sh, word string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, sh, "-c", `command -v -- "$1"`, "sh", word)
	cmd.Env = []string{"PATH=/nonexistent"}
	return !strings.Contains(word, "/") && cmd.Run() == nil
}
