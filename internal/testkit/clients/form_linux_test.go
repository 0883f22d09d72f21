package clients

import (
	"path/filepath"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

// newStrangeHost returns a world whose model connects to a host with an unknown key, which calls for an approval.
func newStrangeHost(t *testing.T, api api, want string) *world {
	w := newWorld(t, api, []step{{"create_ssh_session", `{"host":"lab"}`, want}})
	testenv.Write(t, filepath.Join(w.home, "lab_known"), "")
	return w
}

func TestClaudeCodeAnswersAForm(t *testing.T) {
	w := newStrangeHost(t, anthropic{}, `"session_id"`)
	w.prepareClaude()
	// The arrow shows that the client was recognised, and got a message that it doesn't cut.
	hook := testenv.Write(t, filepath.Join(w.home, "hook"), `#!/bin/sh
grep -q 'SHA256:.*↪' && echo '{"hookSpecificOutput":{"hookEventName":"Elicitation","action":"accept","content":{"approve":true}}}'
`)
	testenv.Write(t, filepath.Join(w.home, ".claude/settings.json"), `{"hooks":{"Elicitation":[{"hooks":[{"type":"command","command":"`+hook+`"}]}]}}`)
	w.run("sh", "-c", w.run("pty-mcp", "setup", "claude-code"))
	w.converse("claude", "-p", "go", "--allowedTools", "mcp__pty-mcp")
}

const declinedWithAHint = `SSH_HOST_KEY_UNKNOWN.*declines by itself`

func TestHeadlessClaudeCodeDeclines(t *testing.T) {
	w := newStrangeHost(t, anthropic{}, declinedWithAHint)
	w.prepareClaude()
	w.run("sh", "-c", w.run("pty-mcp", "setup", "claude-code"))
	w.converse("claude", "-p", "go", "--allowedTools", "mcp__pty-mcp")
}

func TestHeadlessCodexDeclines(t *testing.T) {
	w := newStrangeHost(t, openAI{}, declinedWithAHint)
	w.prepareCodex()
	w.converse("codex", "exec", "--skip-git-repo-check", "go")
}
