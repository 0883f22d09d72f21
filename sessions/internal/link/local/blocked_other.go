//go:build !linux

package local

import "pty-mcp/sessions/internal/link"

func (processTable) activity(process, bool) link.Activity { return link.Unknown }

func hasOurCallNumbers(int) bool { return false }
