package clients

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/testenv"
)

const madeUpKey = "not-a-key"

func TestScriptCallsEveryTool(t *testing.T) {
	testenv.Home(t)
	for _, tool := range listTools(t, mcptest.Options{}) {
		if !slices.ContainsFunc(script, func(s step) bool { return s.tool == tool }) {
			t.Errorf("no client calls %s; give it a row in the script", tool)
		}
	}
}

func TestClaudeCode(t *testing.T) {
	w := newWorld(t, anthropic{}, script)
	w.prepareClaude()
	w.run("sh", "-c", w.run("pty-mcp", "setup", "claude-code"))
	w.converse("claude", "-p", "go", "--allowedTools", "mcp__pty-mcp")
}

func TestCodex(t *testing.T) {
	w := newWorld(t, openAI{}, script)
	w.prepareCodex()
	w.converse("codex", "exec", "--skip-git-repo-check", "go")
}

func (w *world) prepareCodex() {
	w.t.Setenv("MOCK_KEY", madeUpKey)
	testenv.Write(w.t, filepath.Join(w.home, ".codex/config.toml"), fmt.Sprintf(`model = "mock"
model_provider = "mock"

[model_providers.mock]
name = "mock"
base_url = %q
env_key = "MOCK_KEY"
wire_api = "responses"

%s
default_tools_approval_mode = "approve"
`, w.modelURL, w.run("pty-mcp", "setup", "codex")))
}

func TestGemini(t *testing.T) {
	w := newWorld(t, google{}, script)
	t.Setenv("GEMINI_API_KEY", madeUpKey)
	t.Setenv("GOOGLE_GEMINI_BASE_URL", w.modelURL)
	t.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
	const ours = `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false},`
	testenv.Write(t, filepath.Join(w.home, ".gemini/settings.json"), strings.Replace(w.run("pty-mcp", "setup", "gemini"), "{", ours, 1))
	w.converse("gemini", "--approval-mode", "yolo", "--model", "gemini-2.5-pro", "-p", "go")
}

// world is a scratch home with an SSH host, a serial device, a person who knows the password, and a model.
type world struct {
	t        *testing.T
	home     string
	model    *model
	modelURL string
}

func newWorld(t *testing.T, api api, script []step) *world {
	home := testenv.Home(t)
	sshtest.Serve(t, "lab", sshtest.Shell)
	t.Setenv("PTY_MCP_ASKPASS", testenv.Write(t, filepath.Join(home, "askpass"), "#!/bin/sh\necho "+password+"\n"))
	m := &model{t: t, api: api, script: script, device: startRouter(t)}
	t.Setenv("PTY_MCP_SERIAL_ALLOW", m.device)
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	return &world{t, home, m, server.URL}
}

// startRouter returns the path of a pty whose other end answers each line.
func startRouter(t *testing.T) string {
	blocking, port, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	wire := testenv.Interruptible(blocking)
	var running sync.WaitGroup
	running.Go(func() {
		for lines := bufio.NewReader(wire); ; {
			line, err := lines.ReadString('\r')
			if err != nil {
				return
			}
			fmt.Fprintf(wire, "%s\nyou typed %s\nRouter#", line, line)
		}
	})
	t.Cleanup(func() {
		_, _ = wire.Close(), port.Close()
		running.Wait()
	})
	return port.Name()
}

func (w *world) prepareClaude() {
	w.t.Setenv("ANTHROPIC_API_KEY", madeUpKey)
	w.t.Setenv("ANTHROPIC_BASE_URL", w.modelURL)
	w.t.Setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
	w.t.Setenv("ENABLE_TOOL_SEARCH", "false") // or the model would have to ask for each tool's schema first
	testenv.Write(w.t, filepath.Join(w.home, ".claude.json"), fmt.Sprintf(`{"projects":{%q:{"hasTrustDialogAccepted":true}}}`, w.home))
}

// run returns what a program prints, in the scratch home. It must succeed.
func (w *world) run(program string, args ...string) string {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*testenv.Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = w.home, &stdout, &stderr, 5*time.Second
	if err := cmd.Run(); err != nil {
		w.t.Fatalf("%s: %v\n%.4000s\n%.4000s", cmd, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String())
}

// converse runs a client until the model has finished.
func (w *world) converse(client string, args ...string) {
	w.t.Helper()
	version := w.run(client, "--version")
	said := w.run(client, args...)
	if left := w.model.unanswered(); len(left) > 0 {
		w.t.Fatalf("%s stopped at %s %s, and said %.2000s", version, left[0].tool, left[0].args, said)
	}
	w.t.Logf("%s made %d calls", version, len(w.model.script))
}

func listTools(t *testing.T, options mcptest.Options) (names []string) {
	t.Helper()
	server, err := mcptest.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	var list struct{ Tools []struct{ Name string } }
	raw, err := server.ToolsList()
	if err != nil || json.Unmarshal(raw, &list) != nil || len(list.Tools) == 0 {
		t.Fatalf("tools/list gave %.200s, %v", raw, err)
	}
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// checkout is the root of this repository.
func checkout(t *testing.T) string {
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(here, "../../..")
}
