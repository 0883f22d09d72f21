package setup

import "fmt"

const (
	agentSocket = "SSH_AUTH_SOCK"
	auditToken  = "PTY_MCP_AUDIT_TOKEN"
)

// variables are those that the server reads and a client may strip. Only auditToken is a secret.
var variables = []string{
	agentSocket, "LANG",
	"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_CURRENT_DESKTOP", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
	"XDG_CONFIG_HOME", "XDG_STATE_HOME",
	"PTY_MCP_ASKPASS", auditToken, "PTY_MCP_BUFFER_SIZE", "PTY_MCP_CONFIRM", "PTY_MCP_MAX_SESSIONS", "PTY_MCP_NOTIFY", "PTY_MCP_PROC",
	"PTY_MCP_RULES", "PTY_MCP_RUNTIME_DIR", "PTY_MCP_SERIAL_ALLOW", "PTY_MCP_SHELL_INTEGRATION", "PTY_MCP_SSH_CONFIG",
}

// references spells each variable's name in a client's syntax. Unset ones are left out,
// because a client may hand the server an unresolved reference as its value.
func (m Machine) references(syntax string) map[string]string {
	env := map[string]string{}
	for _, name := range variables {
		if m.Getenv(name) != "" {
			env[name] = fmt.Sprintf(syntax, name)
		}
	}
	return env
}

// values returns the variables that are set and safe to print.
func (m Machine) values() map[string]string {
	env := map[string]string{}
	for _, name := range variables {
		if value := m.Getenv(name); value != "" && name != auditToken {
			env[name] = value
		}
	}
	return env
}
