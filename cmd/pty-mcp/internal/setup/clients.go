// Package setup writes the command or configuration that adds pty-mcp to an MCP client.
package setup

import (
	"fmt"
	"strings"
	"time"

	"pty-mcp/internal/text/shellword"
)

const (
	serverName = "pty-mcp"
	// briefFlag suits a model. It is not the default, since a program may rely on every field.
	briefFlag = "--brief"
)

// toolTimeout outlasts the longest wait, 600 s, so that the agent gets our answer and not the client's error.
const toolTimeout = 11 * time.Minute

// Machine describes where the server will run.
type Machine struct {
	Binary string // absolute, because desktop programs don't have the shell's PATH
	OS     string // as in runtime.GOOS
	Getenv func(name string) string
}

// Instructions keeps what to paste apart from the advice, so that the first can be piped.
type Instructions struct {
	Paste  string
	Advice string
}

var clients = []struct {
	name  string
	write func(Machine) Instructions
}{
	{"claude-code", claudeCode},
	{"claude-desktop", claudeDesktop},
	{"codex", codex},
	{"cursor", cursor},
	{"vscode", vscode},
	{"gemini", gemini},
}

// Clients returns the names that For accepts.
func Clients() []string {
	names := make([]string, len(clients))
	for i, c := range clients {
		names[i] = c.name
	}
	return names
}

// For returns the instructions for the named client.
func For(client string, m Machine) (Instructions, error) {
	for _, c := range clients {
		if c.name == client {
			return c.write(m), nil
		}
	}
	return Instructions{}, fmt.Errorf("unknown client %q; choose one of %s", client, strings.Join(Clients(), ", "))
}

// claudeCode names no variables: its servers inherit its environment.
func claudeCode(m Machine) Instructions {
	return Instructions{
		Paste:  "claude mcp add --transport stdio --scope user " + serverName + " -- " + shellword.Quote(m.Binary) + " " + briefFlag,
		Advice: "Run this in a shell, then restart Claude Code.",
	}
}

// claudeDesktop copies values, because its file can't refer to a variable.
func claudeDesktop(m Machine) Instructions {
	file := "claude_desktop_config.json (Settings > Developer > Edit Config)"
	if m.OS == "darwin" {
		file = "~/Library/Application Support/Claude/claude_desktop_config.json"
	}
	env := m.values()
	advice := "Merge this into " + file + ", then quit and reopen Claude Desktop.\n" +
		"It gives up on a call after about 60 s, so keep waits shorter."
	if env[agentSocket] != "" {
		advice += "\n" + agentSocket + " may change when you log in again; IdentityAgent in ~/.ssh/config can name a lasting socket."
	}
	if m.Getenv(auditToken) != "" {
		advice += "\n" + auditToken + " is a secret and is left out; keep the token in pty-mcp's settings file (see `pty-mcp audit --help`)."
	}
	entry := server{Command: m.Binary, Args: []string{briefFlag}, Env: env}
	if distro := m.Getenv("WSL_DISTRO_NAME"); distro != "" {
		entry = throughWSL(distro, m.Binary, env)
	}
	return Instructions{Paste: jsonFile{MCPServers: named(entry)}.text(), Advice: advice}
}

// codex lists every variable, since it skips those that are unset.
func codex(m Machine) Instructions {
	return Instructions{
		Paste:  codexTable(m.Binary, variables),
		Advice: "Add this to ~/.codex/config.toml, then restart Codex.",
	}
}

func cursor(m Machine) Instructions {
	entry := server{Type: "stdio", Command: m.Binary, Args: []string{briefFlag}, Env: m.references("${env:%s}")}
	return Instructions{
		Paste:  jsonFile{MCPServers: named(entry)}.text(),
		Advice: "Merge this into ~/.cursor/mcp.json, then restart Cursor.",
	}
}

// vscode names no variables: its servers inherit the editor's environment.
func vscode(m Machine) Instructions {
	return Instructions{
		Paste:  jsonFile{Servers: named(server{Type: "stdio", Command: m.Binary, Args: []string{briefFlag}})}.text(),
		Advice: `Merge this into the file that VS Code's "MCP: Open User Configuration" opens, or into a project's .vscode/mcp.json.`,
	}
}

func gemini(m Machine) Instructions {
	entry := server{Command: m.Binary, Args: []string{briefFlag}, Env: m.references("${%s}"), TimeoutMS: toolTimeout.Milliseconds()}
	return Instructions{
		Paste:  jsonFile{MCPServers: named(entry)}.text(),
		Advice: "Merge this into ~/.gemini/settings.json, then restart Gemini CLI.",
	}
}
