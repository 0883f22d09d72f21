//go:build !linux

package local

import "pty-mcp/sessions/internal/link"

func (processTable) activity(process, bool) (link.Activity, link.Rest) {
	return link.Unknown, link.Rest{}
}

func hasOurCallNumbers(int) bool { return false }
