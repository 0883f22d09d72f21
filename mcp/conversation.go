package mcp

import (
	"crypto/sha256"
	"fmt"
)

// conversation is the context of a model that makes a call. What an answer leaves out as known must be known to it.
type conversation struct {
	id string
	// shared is set if other conversations, such as a subagent's, may have the same id.
	shared bool
}

// conversationOf takes a connection for one conversation only before 2026-07-28, which ended that promise.
func (c *connection) conversationOf(m meta) conversation {
	if thread := m.Codex.Thread; thread != "" {
		return conversation{id: fmt.Sprintf("%s/%.12x", c.id, sha256.Sum256([]byte(thread)))} // hashed to bound its size
	}
	return conversation{id: c.id, shared: m.Revision != ""}
}
