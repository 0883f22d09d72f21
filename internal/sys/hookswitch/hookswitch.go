// Package hookswitch reads the variable that keeps our hooks out of all shells.
package hookswitch

import "os"

// Variable does that when it is 0.
const Variable = "PTY_MCP_SHELL_INTEGRATION"

// IsOff reports whether it is 0 for this process.
func IsOff() bool { return os.Getenv(Variable) == "0" }
