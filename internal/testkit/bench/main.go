// Command bench measures pty-mcp beside tmux and a bare PTY, and prints Markdown. It needs Linux, bash, vim and tmux.
//
//	go run ./internal/testkit/bench [echo|ssh|vim|answers|floods|idle|crowd|sizes|interrupt|limits|growth|hosts|upload]...
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"pty-mcp/internal/testkit/testenv"
)

const prompt = "box$ "

type section struct {
	name    string
	heading string
	measure func()
}

// interrupted lets a signal unwind the run, so that nothing is left behind.
var interrupted context.Context

func main() {
	var stop func()
	interrupted, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that a closed output is an error, which unwinds too
	err := run(os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(names []string) (err error) {
	const compared = "Work | pty-mcp | tmux | Bare PTY | Ratio"
	all := []section{
		{"echo", compared, echo},
		{"ssh", compared, echoOverSSH},
		{"vim", compared, pageDown},
		{"answers", compared, answers},
		{"floods", compared, floods},
		{"idle", compared, idle},
		{"crowd", compared, crowd},
		{"sizes", compared, sizes},
		{"interrupt", compared, interrupt},
		{"limits", "Load | Cost", limits},
		{"growth", "Growth | 10 MB | 100 MB | Time | Peak RSS", growth},
		{"hosts", "Work | Round trip | `run_command` | Rival | Ratio", hosts},
		{"upload", "200 MB upload, with the login | pty-mcp | scp | Of its speed | Peak RSS", upload},
	}
	var known []string
	for _, s := range all {
		known = append(known, s.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no section %q; there are %s", name, strings.Join(known, ", "))
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	defer os.RemoveAll(testenv.Build())
	home := must(os.MkdirTemp("/tmp", "pm")) // short, for the sockets in it
	defer os.RemoveAll(home)
	moveInto(home)

	heading := ""
	for _, s := range all {
		if len(names) > 0 && !slices.Contains(names, s.name) {
			continue
		}
		if s.heading != heading {
			heading = s.heading
			fmt.Printf("\n| %s |\n|%s\n", heading, strings.Repeat(" --- |", 1+strings.Count(heading, "|")))
		}
		s.measure()
	}
	return nil
}

// moveInto keeps the user's settings, daemon and tmux out of the run.
func moveInto(home string) {
	path := os.Getenv("PATH")
	os.Clearenv()
	for name, value := range map[string]string{
		"PATH": path, "HOME": home, "LANG": "C.UTF-8", "TERM": "xterm-256color", "PTY_MCP_RUNTIME_DIR": filepath.Join(home, "run"),
	} {
		check(os.Setenv(name, value))
	}
	check(os.Chdir(home))
	check(os.WriteFile(".bashrc", []byte("unset HISTFILE; PS1='"+prompt+"'\n"), 0o600))
}

func row(cells ...string) { must(fmt.Printf("| %s |\n", strings.Join(cells, " | "))) }

// check ends the run on any failure, as a figure taken after one would mislead.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
