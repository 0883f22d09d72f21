package mcp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

const (
	sayYes   = `{"action":"accept","content":{"approve":true}}`
	twoLines = `{"session_id":"s","lines":"echo one$((0+1))\necho two$((1+1))"}`
)

type askingArgs struct {
	sessionArgs
	Lines string `arg:"lines"`
}

// formClient talks to a server with a shell, and a tool "asking" that has each line approved and then types it.
type formClient struct {
	*client
	// giveUp ends the questions, as their time limit does, and ended gets a value whenever the tool returns.
	giveUp context.CancelFunc
	ended  chan struct{}
}

func connectWithForm(t *testing.T, modern bool, declared string, adjust ...Option) formClient {
	patience, giveUp := context.WithCancel(t.Context())
	ended := make(chan struct{}, 16)
	s := testService(t, declare(spec{name: "asking", unaudited: true}, func(ctx context.Context, c *call, a *askingArgs) (output string, err error) {
		defer func() { ended <- struct{}{} }()
		for line := range strings.SplitSeq(a.Lines, "\n") {
			if err := c.approve(patience, person.Approval{Target: "box", Question: "Enter this?", Text: line}); err != nil {
				return "", err
			}
			in := inputArgs{Input: line}.typed()
			seen, err := c.session.Send(ctx, in)
			if err != nil {
				return "", err
			}
			output += seen.Output + ";"
		}
		return output, nil
	}))
	for _, option := range adjust {
		option(s)
	}
	// No real dialog may appear.
	t.Setenv("PATH", filepath.Dir(testenv.Write(t, filepath.Join(t.TempDir(), "sh"), "#!/bin/sh\nexec /bin/sh \"$@\"\n")))
	c := formClient{connect(t, s), giveUp, ended}
	if modern {
		c.meta = strings.Replace(stateless, `Capabilities":{}`, `Capabilities":`+declared, 1)
	} else {
		c.reply(c.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":`+declared+`,"clientInfo":{"name":"test","version":"1"}}`))
	}
	c.shell("sh")
	return c
}

func (a inputArgs) typed() sessions.Input {
	in := a.input()
	in.Timeout = testenv.Patience
	return in
}

// parkedOn awaits a form that holds a text, and returns its state.
func (c *client) parkedOn(id, text string) (state string) {
	c.Helper()
	raw := string(c.reply(id).Result)
	got := parse[struct {
		ResultType, RequestState string
		InputRequests            map[string]message
	}](c, raw)
	if form := got.InputRequests[formKey]; got.ResultType != "input_required" || form.Method != "elicitation/create" || !strings.Contains(form.Params.Message, text) {
		c.Fatalf("got %s, want a form with %q", raw, text)
	}
	return got.RequestState
}

func (c *client) retry(tool, arguments, state, answer string) (id string) {
	return c.request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s,"requestState":%q,"inputResponses":{%q:%s},"_meta":{%s}}`,
		tool, arguments, state, formKey, answer, c.meta))
}

// asked awaits a request of the server's own.
func (c *client) asked(text string) (id string) {
	c.Helper()
	m := receive(c, c.messages)
	for m.Method == "notifications/cancelled" { // of an earlier form
		m = receive(c, c.messages)
	}
	if m.Method != "elicitation/create" || !strings.Contains(m.Params.Message, text) {
		c.Fatalf("got %+v, want a form with %q", m, text)
	}
	return string(m.ID)
}

func (c *client) respond(id, member, value string) {
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%q:%s}`, id, member, value))
}

// ran checks how often each of the two lines has run.
func (c formClient) ran(first, second int) {
	c.Helper()
	c.call("send_input", `{"session_id":"s","input":"echo end","timeout":60}`)
	screen := c.call("get_screen", `{"session_id":"s"}`)
	if strings.Count(screen, "one1") != first || strings.Count(screen, "two2") != second {
		c.Errorf("want the lines %d and %d times in %s", first, second, screen)
	}
}

func TestParkedCallGoesOnWhereItWas(t *testing.T) {
	c := connectWithForm(t, true, `{"elicitation":{"form":{},"url":{}}}`)
	first := c.parkedOn(c.start("asking", twoLines), "Target: box\nText: echo one")
	reordered := `{"lines":"echo one$((0+1))\u000aecho two$((1+1))", "session_id":"s"}`
	second := c.parkedOn(c.retry("asking", reordered, first, sayYes), "echo two")
	for _, state := range []string{first, "made up", ""} {
		c.refused(c.retry("asking", twoLines, state, sayYes), fault.ApprovalUnavailable, "did nothing")
	}
	last := c.result(c.retry("asking", twoLines, second, sayYes))
	if last.ResultType != "complete" || last.Content[0].Text != `"one1;two2;"` {
		t.Errorf("got %+v", last)
	}
	c.call("read_output", `{"session_id":"s","timeout_ms":1}`, `"output":""`)
	c.ran(1, 1)
}

func TestParkedCallThatEndsLosesNoOutput(t *testing.T) {
	for name, end := range map[string]func(c formClient, id, state string){
		"cancelled": func(c formClient, id, _ string) { c.cancel(id) },
		"timed out": func(c formClient, _, _ string) { c.giveUp() },
		"other arguments": func(c formClient, _, state string) {
			c.refused(c.retry("asking", `{"session_id":"s","lines":"echo two2"}`, state, sayYes), fault.InvalidParams, "did nothing")
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := connectWithForm(t, true, `{"elicitation":{}}`)
			id := c.retry("asking", twoLines, c.parkedOn(c.start("asking", twoLines), "one"), sayYes)
			state := c.parkedOn(id, "two")
			end(c, id, state)
			receive(t, c.ended)
			testenv.Eventually(t, "the output is unread again", func() bool {
				return strings.Contains(c.call("read_output", `{"session_id":"s","timeout_ms":1}`), "one1")
			})
			late := c.result(c.retry("asking", twoLines, state, sayYes))
			if kept := !strings.Contains(late.Content[0].Text, "requestState"); !late.IsError || kept != (name == "timed out") {
				t.Errorf("a late yes got %+v", late)
			}
			c.ran(1, 0)
		})
	}
}

func TestParkedCallIsForgotten(t *testing.T) {
	flights := make(chan *call, 1)
	c := connectWithForm(t, true, `{"elicitation":{}}`, func(s *service) {
		s.lateRetry = 0
		run := s.tools["asking"].run
		s.tools["asking"].run = func(ctx context.Context, c *call) (any, error) { flights <- c; return run(ctx, c) }
	})
	state := c.parkedOn(c.start("asking", twoLines), "one")
	c.giveUp()
	conn := receive(t, flights).conn
	testenv.Eventually(t, "the flight ends", func() bool {
		conn.flights.mu.Lock()
		defer conn.flights.mu.Unlock()
		return conn.flights.count == 0
	})
	c.refused(c.retry("asking", twoLines, state, sayYes), fault.ApprovalUnavailable, "expired")
	c.ran(0, 0)
}

func TestCallEndsBeforeAClientAbandonsIt(t *testing.T) {
	c := connectWithForm(t, true, `{"elicitation":{}}`)
	arguments := `{"session_id":"s","lines":"` + strings.Repeat(`:\n`, 20) + `"}`
	id := c.start("asking", arguments)
	for range maxForms {
		id = c.retry("asking", arguments, c.parkedOn(id, "Text: :"), sayYes)
	}
	c.refused(id, fault.ApprovalUnavailable, "fewer lines")
}

func TestEachRoundHasItsOwnProgress(t *testing.T) {
	c := connectWithForm(t, true, `{"elicitation":{}}`, func(s *service) { s.progressInterval = time.Millisecond })
	const arguments = `{"session_id":"s","lines":"while :; do /bin/sleep 1; done"}`
	plain := c.meta
	c.meta = plain + `,"progressToken":"first"`
	state := c.parkedOn(c.start("asking", arguments), "sleep")
	c.meta = plain + `,"progressToken":"second"`
	id := c.retry("asking", arguments, state, sayYes)
	if m := receive(t, c.messages); m.Params.ProgressToken != "second" {
		t.Errorf("got %+v", m)
	}
	c.cancel(id)
	receive(t, c.ended)
}

func TestOnlyATickIsAYes(t *testing.T) {
	modern, old := connectWithForm(t, true, `{"elicitation":{}}`), connectWithForm(t, false, `{"elicitation":{}}`)
	for answer, want := range map[string]fault.Error{
		`{"action":"decline","content":{"approve":true}}`: {Code: fault.NotAllowed, Message: "declines by itself"},
		`{"action":"cancel"}`:                             {Code: fault.NotAllowed, Message: "pty-mcp view"},
		`{"action":"accept"}`:                             {Code: fault.NotAllowed, Message: "ticked"},
		`{"action":"accept","content":{"approve":"no"}}`:  {Code: fault.NotAllowed, Message: "ticked"},
		`[]`: {Code: fault.ApprovalUnavailable, Message: "no answer"},
	} {
		modern.refused(modern.retry("asking", twoLines, modern.parkedOn(modern.start("asking", twoLines), "one"), answer), want.Code, want.Message)
		id := old.start("asking", twoLines)
		old.respond(old.asked("one"), "result", answer)
		old.refused(id, want.Code, want.Message)
	}
	modern.ran(0, 0)
	old.ran(0, 0)
}

func TestFormAsARequestOfOurOwn(t *testing.T) {
	c := connectWithForm(t, false, `{"elicitation":{}}`)
	id := c.start("asking", twoLines)
	first := c.asked("one")
	c.respond(first, "result", sayYes)
	second := c.asked("two")
	c.respond(first, "result", `{"action":"decline"}`)
	c.respond(second, "result", sayYes)
	c.expect(id, "one1;two2")

	id = c.start("asking", twoLines)
	c.respond(c.asked("one"), "error", `{"code":-32601,"message":"no forms here"}`)
	c.refused(id, fault.ApprovalUnavailable, "no forms here")

	id = c.start("asking", twoLines)
	form := c.asked("one")
	c.cancel(id)
	if m := receive(t, c.messages); m.Method != "notifications/cancelled" || string(m.Params.RequestID) != form {
		t.Errorf("got %+v", m)
	}
	c.respond(form, "result", sayYes)
	c.ran(1, 1)
}

func TestNoFormUnlessDeclaredAndWhole(t *testing.T) {
	for _, modern := range []bool{true, false} {
		for _, declared := range []string{`{}`, `{"elicitation":{"url":{}}}`} {
			c := connectWithForm(t, modern, declared)
			c.refused(c.start("asking", twoLines), fault.ApprovalUnavailable, "pty-mcp view")
		}
		c := connectWithForm(t, modern, `{"elicitation":{}}`)
		c.refused(c.start("asking", `{"session_id":"s","lines":"`+strings.Repeat("x", 5000)+`"}`), fault.ApprovalUnavailable, "too long")
	}
}

func TestClaudeCodeGetsWhatItCanShow(t *testing.T) {
	c := connectWithForm(t, true, `{"elicitation":{}}`)
	c.meta = strings.Replace(c.meta, `"name":"test"`, `"name":"claude-code"`, 1)
	long := func(n int) string {
		return c.start("asking", `{"session_id":"s","lines":"`+strings.Repeat("x", n)+`"}`)
	}
	c.parkedOn(long(70), "x\n    ↪ xxxx")
	c.refused(long(200), fault.ApprovalUnavailable, "too long")
}

func TestUnknownHostKeyIsOffered(t *testing.T) {
	for _, way := range []string{"form", "program", "persistent"} {
		t.Run(way, func(t *testing.T) {
			c := connect(t, testService(t))
			sshtest.Serve(t, "lab", sshtest.Shell)
			known := testenv.Write(t, filepath.Join(os.Getenv("HOME"), "lab_known"), "")
			const lab = `{"host":"lab","timeout":60}`
			if got := c.refused(c.start("create_ssh_session", lab), fault.SSHHostKeyUnknown, "SHA256:"); strings.Contains(got.Message, "approval") {
				t.Errorf("a caller with no form got %q", got.Message)
			}
			c.meta = strings.Replace(stateless, `Capabilities":{}`, `Capabilities":{"elicitation":{}}`, 1)
			answer := func(arguments, with string) string {
				return c.retry("create_ssh_session", arguments, c.parkedOn(c.start("create_ssh_session", arguments), "SHA256:"), with)
			}
			switch way {
			case "program":
				c.meta = ""
				t.Setenv("PTY_MCP_CONFIRM", "true")
				c.call("create_ssh_session", lab)
			case "form":
				c.refused(answer(lab, `{"action":"decline"}`), fault.SSHHostKeyUnknown, "declined")
				c.expect(answer(lab, sayYes))
			case "persistent": // the daemons' pool dials with a context of its own
				got := c.result(answer(`{"host":"lab","persistent":true,"ai_tmux_path":"/absent"}`, sayYes))
				if !strings.Contains(got.Content[0].Text, "ai-tmux") {
					t.Errorf("want to get as far as looking for ai-tmux, got %+v", got)
				}
			}
			if got := testenv.Read(t, known); strings.Count(got, "\n") != 1 {
				t.Errorf("recorded %q", got)
			}
		})
	}
}
