package setup

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// jsonFile is a client's settings file. VS Code reads Servers, and the others MCPServers.
type jsonFile struct {
	MCPServers map[string]server `json:"mcpServers,omitempty"`
	Servers    map[string]server `json:"servers,omitempty"`
}

type server struct {
	Type      string            `json:"type,omitempty"`
	Command   string            `json:"command"`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	TimeoutMS int64             `json:"timeout,omitempty"`
}

func named(s server) map[string]server { return map[string]server{serverName: s} }

// throughWSL lets a Windows program start a Linux binary. The variables go as arguments,
// because wsl.exe doesn't carry its own environment across.
func throughWSL(distro, binary string, env map[string]string) server {
	args := []string{"--distribution", distro, "--exec", "env"}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		args = append(args, name+"="+env[name])
	}
	return server{Command: "wsl.exe", Args: append(args, binary, briefFlag)}
}

func (f jsonFile) text() string {
	text, _ := json.MarshalIndent(f, "", "  ") // strings and numbers always encode
	return string(text)
}

func codexTable(binary string, names []string) string {
	var table strings.Builder
	fmt.Fprintf(&table, "[mcp_servers.%s]\ncommand = %s\nargs = [%s]\n", serverName, tomlString(binary), tomlString(briefFlag))
	fmt.Fprintf(&table, "tool_timeout_sec = %.0f\nenv_vars = [\n", toolTimeout.Seconds())
	for _, name := range names {
		fmt.Fprintf(&table, "  %s,\n", tomlString(name))
	}
	return table.String() + "]"
}

// tomlString borrows JSON's escapes, which TOML shares; Go's \x and \a it does not.
func tomlString(s string) string {
	text, _ := json.Marshal(s) // a string always encodes
	return strings.ReplaceAll(string(text), "\x7f", `\u007f`)
}
