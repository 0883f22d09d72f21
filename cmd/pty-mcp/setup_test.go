package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func executeSetup(args ...string) (stdout, stderr string, err error) {
	var out, diagnostics strings.Builder
	root := &cobra.Command{Use: "pty-mcp"}
	root.AddCommand(setupCommand())
	root.SetOut(&out)
	root.SetErr(&diagnostics)
	root.SetArgs(args)
	err = root.Execute()
	return out.String(), diagnostics.String(), err
}

func TestSetupPrintsOnlyTheConfigOnStdout(t *testing.T) {
	stdout, stderr, err := executeSetup("setup", "vscode")
	if err != nil || !strings.Contains(stderr, ".vscode/mcp.json") {
		t.Fatalf("got %v, and the advice %q", err, stderr)
	}
	var file struct {
		Servers map[string]struct{ Command string }
	}
	if err := json.Unmarshal([]byte(stdout), &file); err != nil {
		t.Fatal(err)
	}
	if self, err := os.Executable(); err != nil || file.Servers["pty-mcp"].Command != self {
		t.Errorf("%s does not name %s: %v", stdout, self, err)
	}
}

func TestSetupOffersTheClients(t *testing.T) {
	if _, _, err := executeSetup("setup"); err == nil || !strings.Contains(err.Error(), "codex, cursor") {
		t.Errorf("with no client: %v", err)
	}
	stdout, _, err := executeSetup(cobra.ShellCompRequestCmd, "setup", "cl")
	if err != nil || !strings.HasPrefix(stdout, "claude-code\nclaude-desktop\n:") {
		t.Errorf("completions are %q, %v", stdout, err)
	}
}
