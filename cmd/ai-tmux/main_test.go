package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"pty-mcp/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"ai-tmux": main}) }

func TestScripts(t *testing.T) {
	testenv.Need(t, "bash")
	home := testenv.Home(t)
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("HOME", home)
		own, err := os.MkdirTemp(home, "run") // each script has its daemon
		env.Setenv("PTY_MCP_RUNTIME_DIR", own)
		return err
	}})
}
