package recipes

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pty-mcp/internal/secret/cred"
	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	dir := testenv.Build()
	defer func() { _ = os.RemoveAll(dir) }()
	m.Run()
}

// agent is an MCP client that remembers its calls.
type agent struct {
	t       *testing.T
	server  *mcp.ClientSession
	calls   []answer
	mayWarn bool
}

// start runs pty-mcp in the environment as it is now, in place of any that the agent had.
func (a *agent) start() {
	a.t.Helper()
	if a.server != nil {
		_ = a.server.Close()
	}
	cmd := exec.Command("pty-mcp")
	cmd.Dir, cmd.Stderr = os.Getenv("HOME"), os.Stderr
	client := mcp.NewClient(&mcp.Implementation{Name: "recipes", Version: "1"}, nil)
	server, err := client.Connect(a.t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		a.t.Fatal(err)
	}
	a.server = server
	a.t.Cleanup(func() { _ = server.Close() })
}

// startDaemon forestalls a daemon started on demand, which would outlive the test.
func startDaemon(t *testing.T) {
	t.Helper()
	daemon, err := mcptest.StartDaemon()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = daemon.Process.Signal(syscall.SIGTERM)
		_ = daemon.Wait()
	})
}

// patient adds timeouts long enough for a loaded machine, unless the call has its own.
func patient(tool, args string) json.RawMessage {
	var extra string
	switch seconds := int(testenv.Patience.Seconds()); {
	case strings.Contains(args, `"timeout`):
	case tool == "read_output", tool == "get_screen":
		extra = fmt.Sprintf(`"timeout":%d,`, seconds)
	case strings.HasPrefix(tool, "create_"), tool == "run_command":
		extra = fmt.Sprintf(`"timeout_ms":%d,`, seconds*1000)
	case slices.Contains([]string{"send_input", "send_control", "send_keys", "select_option"}, tool):
		extra = fmt.Sprintf(`"timeout_ms":%d,"wait_for_timeout":%d,`, seconds*1000, seconds)
	}
	return json.RawMessage("{" + extra + args[1:])
}

// call makes a call that must succeed.
func (a *agent) call(tool, args string) answer {
	a.t.Helper()
	result, err := a.server.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: patient(tool, args)})
	if err != nil || len(result.Content) == 0 {
		a.t.Fatalf("%s %s: %v, %v", tool, args, result, err)
	}
	block, ok := result.Content[0].(*mcp.TextContent)
	if !ok {
		a.t.Fatalf("%s answered with a %T", tool, result.Content[0])
	}
	r := answer{t: a.t, tool: tool, args: args, text: block.Text, attached: result.Content[1:]}
	var into any = &r
	if strings.HasPrefix(r.text, "[") {
		into = &r.sessions
	}
	r.check(json.Unmarshal([]byte(r.text), into) == nil && !result.IsError && (r.Warning == "" || a.mayWarn), "success")
	a.calls = append(a.calls, r)
	return r
}

// answer is a call and what came back.
type answer struct {
	t                *testing.T
	tool, args, text string
	attached         []mcp.Content
	sessions         []struct{ ID, Name string }

	State, Output, Screen, Warning string
	Success, Matched               bool
	Bundle                         cred.Bundle
	LastPrompt                     string `json:"last_prompt"`
	ExitCode                       *int   `json:"exit_code"`
}

func (r answer) check(holds bool, want string) answer {
	r.t.Helper()
	if !holds {
		r.t.Fatalf("%s %s\n got %s\nwant %s", r.tool, r.args, r.text, want)
	}
	return r
}

func (r answer) is(state string) answer {
	r.t.Helper()
	return r.check(r.State == state, state)
}

func (r answer) at(prompt string) {
	r.t.Helper()
	r.is("at_prompt").check(r.LastPrompt == prompt, prompt)
}

func (r answer) prints(output string) answer {
	r.t.Helper()
	return r.check(r.Output == output, output)
}

func (r answer) has(part string) answer {
	r.t.Helper()
	return r.check(strings.Contains(r.text, part), part)
}

func (r answer) exits(code int) {
	r.t.Helper()
	r.check(r.ExitCode != nil && *r.ExitCode == code, fmt.Sprint("exit code ", code))
}

func (r answer) succeeds() {
	r.t.Helper()
	r.check(r.Success, "success")
}

func (r answer) matches() {
	r.t.Helper()
	r.check(r.Matched, "a match")
}

// only checks that a list holds just the named session, and returns its id.
func (r answer) only(name string) string {
	r.t.Helper()
	r.check(len(r.sessions) == 1 && r.sessions[0].Name == name, "only "+name)
	return r.sessions[0].ID
}
