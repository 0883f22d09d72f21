package clients

import (
	"path/filepath"
	"testing"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
)

// newStrangeHost returns a world whose model connects to a host with an unknown key, which calls for an approval.
func newStrangeHost(t *testing.T, api api, want string) *world {
	w := newWorld(t, api, []step{{"create_ssh_session", `{"host":"lab"}`, want}})
	testenv.Write(t, filepath.Join(w.home, "lab_known"), "")
	return w
}

// answerInClaudeCode has a hook stand in for the person. It says yes to the forms that match a pattern, and no to the rest.
func (w *world) answerInClaudeCode(pattern string) {
	w.prepareClaude()
	hook := testenv.Write(w.t, filepath.Join(w.home, "hook"), `#!/bin/sh
if grep -q '`+pattern+`'; then approve=true; else approve=false; fi
echo '{"hookSpecificOutput":{"hookEventName":"Elicitation","action":"accept","content":{"approve":'$approve'}}}'
`)
	testenv.Write(w.t, filepath.Join(w.home, ".claude/settings.json"), `{"hooks":{"Elicitation":[{"hooks":[{"type":"command","command":"`+hook+`"}]}]}}`)
	w.run("sh", "-c", w.run("pty-mcp", "setup", "claude-code"))
	w.converse("claude", "-p", "go", "--allowedTools", "mcp__pty-mcp")
}

func TestClaudeCodeAnswersAForm(t *testing.T) {
	// The arrow shows that the client was recognised, and got a message that it doesn't cut.
	newStrangeHost(t, anthropic{}, `"session_id"`).answerInClaudeCode("SHA256:.*↪")
}

func TestClaudeCodeAnswersForARule(t *testing.T) {
	var script []step
	for _, persistent := range []string{"false", "true"} {
		script = append(script,
			step{"create_local_session", `{"name":"` + persistent + `","persistent":` + persistent + `}`, `"session_id"`},
			step{"send_input", `{"session_id":"` + persistent + `","input":"printf -v n %s ${n}yes"}`, `"exit_code":0`},
			step{"send_input", `{"session_id":"` + persistent + `","input":"printf -v n %s ${n}no"}`, `NOT_ALLOWED.*ticked`},
			step{"send_input", `{"session_id":"` + persistent + `","input":"echo $n"}`, `"output":"yes"`})
	}
	w := newWorld(t, anthropic{}, script)
	t.Setenv("PTY_MCP_RULES", testenv.Write(t, filepath.Join(w.home, "rules.toml"), termtest.RulesFile(termtest.Rule{Command: "^printf ", Action: "ask"})))
	w.answerInClaudeCode("Text: printf .*}yes")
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
