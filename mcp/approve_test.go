package mcp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/tmuxd"
)

const sayNo = `{"action":"decline"}`

// ruled is a client with forms, on an audited server whose rule asks about every echo. It has the sessions "a" and "b".
type ruled struct {
	*client
	collector *collector
}

// underARule runs a test with each kind of form and each kind of session.
func underARule(t *testing.T, test func(t *testing.T, r ruled)) {
	for _, revision := range []string{"2026-07-28", "2025-06-18"} {
		for _, persistent := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s persistent=%v", revision, persistent), func(t *testing.T) {
				s, collector := auditedService(t)
				setRules(t, s, termtest.Rule{Command: "^echo ", Action: "ask"})
				if persistent {
					runDaemon(t)
					t.Cleanup(s.manager.Shutdown)
				}
				c := connect(t, s)
				if revision == "2026-07-28" {
					c.meta = strings.Replace(stateless, `Capabilities":{}`, `Capabilities":{"elicitation":{}}`, 1)
				} else {
					c.reply(c.request("initialize", `{"protocolVersion":"`+revision+`","capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}`))
				}
				for _, name := range []string{"a", "b"} {
					c.call("create_local_session", fmt.Sprintf(`{"name":%q,"command":"sh","cwd":%q,"persistent":%v,"timeout":60}`, name, os.Getenv("HOME"), persistent), `"at_prompt"`)
				}
				test(t, ruled{c, collector})
			})
		}
	}
}

func runDaemon(t *testing.T) {
	socket := termtest.Must(tmuxd.DefaultSocket())(t)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- tmuxd.RunDaemon(ctx, tmuxd.DaemonConfig{Socket: socket}) }()
	t.Cleanup(func() {
		stop()
		if err := receive(t, ended); err != nil {
			t.Errorf("the daemon: %v", err)
		}
	})
	testenv.Eventually(t, "the daemon listens", func() bool {
		link, err := tmuxd.DialSocket(socket)(ctx, false)
		return err == nil && link.Close() == nil
	})
}

// propose sends a line that adds a word to a file, and awaits its form. answer returns the id that gets the call's result.
func (r ruled) propose(session, word string) (answer func(with string) (id string)) {
	r.Helper()
	arguments := fmt.Sprintf(`{"session_id":%q,"input":"echo %s >>ran","timeout":60}`, session, word)
	id, text := r.start("send_input", arguments), "Text: echo "+word+" >>ran"
	if r.meta != "" {
		state := r.parkedOn(id, text)
		return func(with string) string { return r.retry("send_input", arguments, state, with) }
	}
	form := r.asked(text)
	return func(with string) string {
		r.respond(form, "result", with)
		return id
	}
}

// ranOnly checks the words that have been added to the file.
func (r ruled) ranOnly(want string) {
	r.Helper()
	r.call("send_input", `{"session_id":"b","input":": >>ran","timeout":60}`)
	if got := testenv.Read(r, filepath.Join(os.Getenv("HOME"), "ran")); got != want {
		r.Errorf("ran %q, want %q", got, want)
	}
}

func TestEachAnswerCountsForItsOwnRuling(t *testing.T) {
	underARule(t, func(_ *testing.T, r ruled) {
		unwanted, wanted := r.propose("a", "unwanted"), r.propose("b", "wanted")
		r.expect(wanted(sayYes), `"at_prompt"`)
		r.refused(unwanted(sayNo), fault.NotAllowed, "declined")
		r.refused(r.propose("b", "wanted")(sayNo), fault.NotAllowed, "declined")
		r.collector.recorded(`ran","raw":false,"decision":"approved"`)
		r.collector.recorded(`ran","raw":false,"decision":"declined"`)
		r.ranOnly("wanted\n")
	})
}

func TestYesComesTooLate(t *testing.T) {
	underARule(t, func(t *testing.T, r ruled) {
		answer := r.propose("b", "interrupted")
		r.call("send_control", `{"session_id":"b","key":"ctrl+c","timeout":60}`)
		r.refused(answer(sayYes), fault.WriteFailed, "ctrl+c")

		answer = r.propose("b", "paused")
		if err := brake.Engage(); err != nil {
			t.Fatal(err)
		}
		r.refused(answer(sayYes), fault.HumanInControl, "paused")
		if err := brake.Release(); err != nil {
			t.Fatal(err)
		}
		r.ranOnly("")
	})
}

func TestQuestionEndsWithItsSession(t *testing.T) {
	t.Run("closed", func(t *testing.T) {
		underARule(t, func(_ *testing.T, r ruled) {
			r.propose("a", "closed")
			r.call("close_session", `{"session_id":"a"}`)
			r.collector.recorded(`"decision":"unanswered"`)
		})
	})
	t.Run("exited", func(t *testing.T) {
		underARule(t, func(t *testing.T, r ruled) {
			r.call("send_input", `{"session_id":"a","input":"(until [ -e go ]; do sleep 0.02; done; kill -9 $$) &","timeout":60}`)
			answer := r.propose("a", "exited")
			testenv.Write(t, filepath.Join(os.Getenv("HOME"), "go"), "")
			r.collector.recorded(`"decision":"unanswered"`)
			r.refused(answer(sayYes), fault.SessionClosed, "")
		})
	})
}

func TestRulingInRealZenity(t *testing.T) {
	s := testService(t)
	setRules(t, s, termtest.Rule{Command: "^echo ", Action: "ask"})
	press := testenv.Desktop(t)
	r := ruled{client: connect(t, s)}
	r.call("create_local_session", fmt.Sprintf(`{"name":"b","command":"sh","cwd":%q,"timeout":60}`, os.Getenv("HOME")), `"at_prompt"`)
	answer := func(word, keys string) (id string) {
		id = r.start("send_input", `{"session_id":"b","input":"echo `+word+` >>ran","timeout":60}`)
		press(t.Context(), keys)
		return id
	}
	r.expect(answer("wanted", "alt+y"), `"at_prompt"`)
	r.refused(answer("unwanted", "Return"), fault.NotAllowed, "said no")
	r.ranOnly("wanted\n")
}
