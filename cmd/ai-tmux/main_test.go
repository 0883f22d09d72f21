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
		env.Setenv("PTY_MCP_RUNTIME_DIR", os.Getenv("PTY_MCP_RUNTIME_DIR"))
		return nil
	}})
}
