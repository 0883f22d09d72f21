package setup

import (
	"encoding/json"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

const (
	awkwardPath = `/opt/it's "my" \tools & $more/é/pty-mcp`
	token       = "a-secret-token"
)

func machine(env map[string]string) Machine {
	return Machine{Binary: awkwardPath, OS: "linux", Getenv: func(name string) string { return env[name] }}
}

func instructions(t *testing.T, client string) Instructions {
	t.Helper()
	got, err := For(client, machine(map[string]string{"SSH_AUTH_SOCK": "/run/agent", "PTY_MCP_AUDIT_TOKEN": token, "OTHER_KEY": token}))
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// entry repeats the clients' field names, so that a wrong tag in the package can't agree with itself.
type entry struct {
	Type, Command string
	Args          []string
	Env           map[string]string
	Timeout       int
}

func checkJSON(t *testing.T, text, key string, want entry) {
	t.Helper()
	var got map[string]map[string]entry
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&got); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	if !reflect.DeepEqual(got, map[string]map[string]entry{key: {"pty-mcp": want}}) {
		t.Errorf("got %+v, want %+v under %s", got, want, key)
	}
}

func TestJSONClients(t *testing.T) {
	for _, c := range []struct {
		client, key string
		want        entry
	}{
		{"claude-desktop", "mcpServers", entry{Env: map[string]string{"SSH_AUTH_SOCK": "/run/agent"}}},
		{"cursor", "mcpServers", entry{Type: "stdio", Env: map[string]string{
			"SSH_AUTH_SOCK": "${env:SSH_AUTH_SOCK}", "PTY_MCP_AUDIT_TOKEN": "${env:PTY_MCP_AUDIT_TOKEN}",
		}}},
		{"vscode", "servers", entry{Type: "stdio"}},
		{"gemini", "mcpServers", entry{Timeout: 660_000, Env: map[string]string{
			"SSH_AUTH_SOCK": "${SSH_AUTH_SOCK}", "PTY_MCP_AUDIT_TOKEN": "${PTY_MCP_AUDIT_TOKEN}",
		}}},
	} {
		t.Run(c.client, func(t *testing.T) {
			c.want.Command, c.want.Args = awkwardPath, []string{"--brief"}
			checkJSON(t, instructions(t, c.client).Paste, c.key, c.want)
		})
	}
}

func TestClaudeDesktopReachesIntoWSL(t *testing.T) {
	got := claudeDesktop(machine(map[string]string{"WSL_DISTRO_NAME": "Debian", "DISPLAY": ":0", "PTY_MCP_AUDIT_TOKEN": token}))
	checkJSON(t, got.Paste, "mcpServers", entry{
		Command: "wsl.exe", Args: []string{"--distribution", "Debian", "--exec", "env", "DISPLAY=:0", awkwardPath, "--brief"},
	})
}

func TestClaudeCodeCommandSurvivesAShell(t *testing.T) {
	script := `claude() { printf '%s\n' "$@"; }; ` + instructions(t, "claude-code").Paste
	out, err := exec.CommandContext(t.Context(), testenv.Need(t, "sh"), "-c", script).Output()
	want := "mcp\nadd\n--transport\nstdio\n--scope\nuser\npty-mcp\n--\n" + awkwardPath + "\n--brief\n"
	if err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func TestCodexTable(t *testing.T) {
	text := instructions(t, "codex").Paste
	parts := regexp.MustCompile(`^\[mcp_servers\.pty-mcp\]\ncommand = (".*")\nargs = \["--brief"\]\ntool_timeout_sec = 660\nenv_vars = \[\n((?:  "\w+",\n)+)\]$`).FindStringSubmatch(text)
	if parts == nil {
		t.Fatalf("unexpected table:\n%s", text)
	}
	var command string
	if err := json.Unmarshal([]byte(parts[1]), &command); err != nil || command != awkwardPath {
		t.Errorf("command is %q, %v", command, err)
	}
	for _, name := range []string{"SSH_AUTH_SOCK", "DISPLAY", "XDG_RUNTIME_DIR", "PTY_MCP_AUDIT_TOKEN"} {
		if !slices.Contains(strings.Split(parts[2], `"`), name) {
			t.Errorf("env_vars lacks %s", name)
		}
	}
}

func TestNoSecretIsPrinted(t *testing.T) {
	for _, client := range Clients() {
		if got := instructions(t, client); strings.Contains(got.Paste+got.Advice, token) {
			t.Errorf("%s shows the token: %+v", client, got)
		}
	}
	if advice := instructions(t, "claude-desktop").Advice; !strings.Contains(advice, "PTY_MCP_AUDIT_TOKEN") {
		t.Errorf("the token was dropped silently: %s", advice)
	}
}

func TestUnknownClientListsTheKnownOnes(t *testing.T) {
	_, err := For("emacs", machine(nil))
	if err == nil || !strings.Contains(err.Error(), "claude-code, claude-desktop, codex, cursor, vscode, gemini") {
		t.Errorf("got %v", err)
	}
}
