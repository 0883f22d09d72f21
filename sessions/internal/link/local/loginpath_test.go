package local

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/testkit/testenv"
)

const barePath = "/usr/bin:/bin"

func pathOf(t *testing.T, system string, overrides map[string]string, inherited ...string) string {
	t.Helper()
	env, err := environment(append([]string{"HOME=" + os.Getenv("HOME"), "PATH=" + barePath}, inherited...), overrides, system)
	if err != nil {
		t.Fatal(err)
	}
	return env["PATH"]
}

// patientLogin keeps a busy machine from passing the limit.
func patientLogin(t *testing.T) {
	usual := loginLimit
	t.Cleanup(func() { loginLimit = usual })
	loginLimit = testenv.Patience
}

func TestDesktopClientGetsTheLoginPath(t *testing.T) {
	patientLogin(t)
	const add, history = "echo noise; export PATH='/my tools':$PATH\n", "one\ntwo\nthree\n"
	for name, files := range map[string]map[string]string{
		"zsh profile":       {".zprofile": add, ".zlogout": "echo >~/history"},
		"zsh rc":            {".zshrc": add + "HISTFILE=~/history SAVEHIST=1 HISTSIZE=1"},
		"zsh rc that execs": {".zprofile": add, ".zshrc": "exec true"},
		"bash profile":      {".bash_profile": add + "HISTFILE=~/history; read answer", ".bash_logout": "echo >~/history"},
		"dash profile":      {".profile": add},
		"fish config":       {".config/fish/config.fish": "set -x PATH '/my tools' $PATH"},
	} {
		t.Run(name, func(t *testing.T) {
			shell, home := testenv.Need(t, strings.Fields(name)[0]), testenv.Home(t)
			testenv.Write(t, filepath.Join(home, "history"), history)
			for file, text := range files {
				testenv.Write(t, filepath.Join(home, file), text)
			}
			if path := pathOf(t, "linux", nil, "SHELL="+shell); !strings.HasPrefix(path, "/my tools:") {
				t.Errorf("PATH is %s", path)
			}
			if got := testenv.Read(t, filepath.Join(home, "history")); got != history {
				t.Errorf("the history is %q", got)
			}
		})
	}
}

func TestCommandIsFoundOnTheLoginPath(t *testing.T) {
	patientLogin(t)
	home := testenv.Home(t)
	testenv.Write(t, filepath.Join(home, "tools/brew"), "#!/bin/sh\nexit 7\n")
	testenv.Write(t, filepath.Join(home, ".profile"), "PATH=$HOME/tools:$PATH")
	p, err := Start(Config{Command: "brew", Environ: []string{"HOME=" + home, "PATH=" + barePath, "SHELL=/bin/sh"}}, 24, 80)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if code, _ := p.ExitCode(); code != 7 {
		t.Errorf("the exit code is %d", code)
	}
}

func TestLoginShellRunsOnlyWhenNeededAndOnce(t *testing.T) {
	patientLogin(t)
	home := testenv.Home(t)
	testenv.Write(t, filepath.Join(home, ".profile"), "echo ran >>~/runs; PATH=/mine:/usr/bin")
	const sh = "SHELL=/bin/sh"
	for _, c := range [][2]string{
		{pathOf(t, "darwin", nil, sh, "TERM=xterm"), barePath},
		{pathOf(t, "linux", nil, sh, "PATH=/venv:/bin"), "/venv:/bin"},
		{pathOf(t, "linux", map[string]string{"PATH": "/given"}, sh), "/given"},
	} {
		if _, err := os.Stat(filepath.Join(home, "runs")); c[0] != c[1] || err == nil {
			t.Errorf("PATH is %s, not %s, or the profile ran", c[0], c[1])
		}
	}
	for range 2 {
		if path := pathOf(t, "darwin", nil, sh, "PATH=/usr/bin:/venv:/bin"); path != "/venv:/mine:/usr/bin:/bin" {
			t.Errorf("PATH is %s", path)
		}
	}
	if runs := testenv.Read(t, filepath.Join(home, "runs")); runs != "ran\n" {
		t.Errorf("the profile logged %q", runs)
	}
}

func TestLoginShellThatFailsLeavesThePath(t *testing.T) {
	patientLogin(t)
	loginLimit = 20 * time.Millisecond
	testenv.Write(t, filepath.Join(testenv.Home(t), ".profile"), "PATH=/mine:$PATH; sleep 9999")
	for _, shell := range []string{"/bin/sh", "/no/such/shell"} {
		if path := pathOf(t, "linux", nil, "SHELL="+shell); path != barePath {
			t.Errorf("%s: PATH is %s", shell, path)
		}
	}
}

func TestMacsBashOpensWithoutItsNotice(t *testing.T) {
	if env, _ := environment([]string{"TERM=xterm"}, nil, "darwin"); env["BASH_SILENCE_DEPRECATION_WARNING"] != "1" {
		t.Errorf("got %v", env)
	}
}
