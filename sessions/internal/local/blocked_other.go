//go:build !linux

package local

import "pty-mcp/sessions/internal/transport"

func (processTable) activity(process, bool) transport.Activity { return transport.Unknown }
