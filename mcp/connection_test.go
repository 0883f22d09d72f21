package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
)

// latch is a tool that waits until the test lets it end.
type latch struct{ entered, open, left chan struct{} }

func newLatch() latch {
	return latch{make(chan struct{}, maxFlights), make(chan struct{}), make(chan struct{}, maxFlights)}
}

func (g latch) pass(ctx context.Context) (success, error) {
	g.entered <- struct{}{}
	defer func() { g.left <- struct{}{} }()
	select {
	case <-g.open:
		return success{Success: true}, nil
	case <-ctx.Done():
		return success{}, ctx.Err()
	}
}

func (g latch) tool() *tool {
	return declare(spec{name: "latch"}, func(ctx context.Context, _ *call, _ *struct{}) (success, error) { return g.pass(ctx) })
}

func TestBadMessagesAreAnsweredAndSurvived(t *testing.T) {
	c := connect(t, testService(t))
	for line, id := range map[string]string{
		`{"jsonrpc":`: "null",
		"\x00\xff":    "null",
		`[1]`:         "null",
		`{"jsonrpc":"2.0","id":"a","method":"nothing"}`:                              `"a"`,
		`{"jsonrpc":"2.0","id":"b","method":"tools/call","params":7}`:                `"b"`,
		`{"jsonrpc":"2.0","id":"c","method":"tools/call","params":{"name":"other"}}`: `"c"`,
	} {
		c.write("\r\n" + line)
		if c.reply(id).Error == nil {
			t.Errorf("%q was accepted", line)
		}
	}
	c.ping()
	if len(c.early) > 0 {
		t.Errorf("unasked for: %+v", c.early)
	}
}

func TestOversizedMessages(t *testing.T) {
	c := connect(t, testService(t))
	params := `"params":{"name":"send_input","arguments":{"id":9,"input":"` + strings.Repeat("x", maxMessage) + `","id":9}}`
	c.write(`{"jsonrpc":"2.0","id":"first","method":"tools/call",` + params + `}`)
	c.refused(`"first"`, fault.InputTooLarge, "8 MiB")
	c.write(`{"method":"tools/call",` + params + `,"jsonrpc":"2.0","id":77}`)
	c.refused("77", fault.InputTooLarge, "8 MiB")
	c.write(`{"method":"tools/call",` + params + `}`)
	if c.reply("null").Error == nil {
		t.Error("a message without an id got no error")
	}
	c.ping()
}

func TestMessageLimitIsExact(t *testing.T) {
	in := newInbox(strings.NewReader(strings.Repeat("a", maxMessage) + "\n" + strings.Repeat("b", maxMessage) + "c\nend"))
	if line, tail, err := in.next(); len(line) != maxMessage || tail != nil || err != nil {
		t.Errorf("at the limit: %d bytes, tail %q, %v", len(line), tail, err)
	}
	if _, tail, err := in.next(); !strings.HasSuffix(string(tail), "bc") || err != nil {
		t.Errorf("over the limit: tail %q, %v", tail, err)
	}
	if line, _, err := in.next(); string(line) != "end" || !errors.Is(err, io.EOF) {
		t.Errorf("last line: %q, %v", line, err)
	}
}

func TestPanicFailsOnlyItsCall(t *testing.T) {
	c := connect(t, testService(t, declare(spec{name: "bug"},
		func(context.Context, *call, *typingArgs) (success, error) { panic("on purpose") })))
	c.shell("sh")
	c.refused(c.start("bug", `{"session_id":"s"}`), fault.Internal, "on purpose")
	c.call("send_input", `{"session_id":"s","input":"echo fine","timeout_ms":60000}`, `"output":"fine"`)
}

func TestAttachmentsFollowTheJSON(t *testing.T) {
	c := connect(t, testService(t, declare(spec{name: "picture"}, func(_ context.Context, c *call, _ *struct{}) (success, error) {
		c.attachments = append(c.attachments, mcpgo.NewImageContent("AA==", "image/png"))
		return success{Success: true}, nil
	})))
	got := c.result(c.start("picture", "{}")).Content
	if len(got) != 2 || got[0].Text != `{"success":true}` || got[1].Type != "image" {
		t.Errorf("got %+v", got)
	}
}

func TestFullServerStillPingsCancelsAndInterrupts(t *testing.T) {
	g := newLatch()
	c := connect(t, testService(t, g.tool()))
	var last string
	for range maxFlights {
		last = c.start("latch", "{}")
		receive(t, g.entered)
	}
	if !c.refused(c.start("latch", "{}"), fault.Timeout, "full").Retryable {
		t.Error("a full server's refusal is not retryable")
	}
	c.ping()
	c.refused(c.start("send_control", `{"session_id":"none","key":"ctrl+c"}`), fault.SessionNotFound, "")
	c.cancel(last)
	receive(t, g.left)
}

func TestDuplicateIDIsRefused(t *testing.T) {
	g := newLatch()
	c := connect(t, testService(t, g.tool()))
	id := c.start("latch", "{}")
	c.lastID--
	if c.reply(c.start("latch", "{}")).Error == nil {
		t.Error("the second request was accepted")
	}
	close(g.open)
	c.expect(id, "success")
}

func TestQueuedCallsTimeOutOrCancelWithoutTyping(t *testing.T) {
	c := connect(t, testService(t))
	id := c.shell("sh")
	// While there is a job, a match may still come, so this waits at the prompt.
	holder := c.start("send_input", `{"session_id":"`+id+`","input":"sleep 600 & echo held","wait_for":"never","timeout_ms":60000}`)
	c.call("get_screen", `{"session_id":"s","wait_for":"^held\\n\\S","timeout":60}`, `"matched":true`)
	c.cancel(c.start("send_input", `{"session_id":"s","input":"typed=cancelled","timeout_ms":60000}`))
	late := c.start("send_input", `{"session_id":"s","input":"typed=late","timeout_ms":20}`)
	patient := c.start("send_input", `{"session_id":"s","input":"echo ${typed-nothing}","timeout_ms":60000}`)
	c.refused(late, fault.Timeout, "nothing was typed")
	c.cancel(holder)
	c.expect(patient, `"output":"nothing"`)
	if len(c.early) > 0 {
		t.Errorf("cancelled calls were answered: %+v", c.early)
	}
}

func TestProgressComesOnlyWhenAskedAndBeforeTheResult(t *testing.T) {
	g := newLatch()
	s := testService(t, g.tool())
	s.progressInterval = 5 * time.Millisecond
	c := connect(t, s)
	silent := c.start("latch", "{}")
	id := c.request("tools/call", `{"name":"latch","_meta":{"progressToken":"p"}}`)
	first, second := receive(t, c.messages), receive(t, c.messages)
	if first.Method != "notifications/progress" || first.Params.ProgressToken != "p" || second.Params.Progress <= first.Params.Progress {
		t.Errorf("got %+v, then %+v", first, second)
	}
	close(g.open)
	c.expect(silent)
	c.expect(id)
	for _, m := range c.early {
		if m.Params.ProgressToken != "p" {
			t.Errorf("unasked for: %+v", m)
		}
	}
	c.early = nil
	c.ping()
	if len(c.early) > 0 {
		t.Errorf("after the result: %+v", c.early)
	}
}

func TestServingEndsThoughTheClientNeverReads(t *testing.T) {
	errBroken := errors.New("broken")
	for _, ending := range []string{"input closed", "cancelled", "output broken"} {
		t.Run(ending, func(t *testing.T) {
			g := newLatch()
			s := testService(t, g.tool())
			serverIn, in := io.Pipe()
			out, serverOut := io.Pipe()
			defer in.Close()
			defer out.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			served := make(chan error, 1)
			go func() { served <- s.serve(ctx, serverIn, serverOut) }()

			c := &client{TB: t, in: in}
			for range 2 * outboxSize {
				c.request("ping", "{}")
			}
			c.start("latch", "{}")
			receive(t, g.entered)
			var want error
			switch ending {
			case "input closed":
				_ = in.Close()
			case "cancelled":
				cancel()
			default:
				want = errBroken
				_ = out.CloseWithError(errBroken)
			}
			if err := receive(t, served); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			receive(t, g.left)
		})
	}
}

func TestPipelinedInputsKeepTheirOrder(t *testing.T) {
	c := connect(t, testService(t))
	names := []string{c.shell("sh"), "s"}
	var ids []string
	for i := range 20 {
		ids = append(ids, c.start("send_input", fmt.Sprintf(`{"session_id":%q,"input":"echo $((n+=1))","timeout_ms":60000}`, names[i%2])))
	}
	for i, id := range ids {
		c.expect(id, fmt.Sprintf(`"output":"%d"`, i+1))
	}
}

func TestOnlyToolsThatTypeAreInTheOrderOfInputs(t *testing.T) {
	s := testService(t)
	id := connect(t, s).shell("sh")
	conn := &connection{service: s}
	prepare := func(tool, rest string) *call {
		return conn.prepare(s.tools[tool], []byte(`{"session_id":"`+id+`"`+rest+`}`), meta{})
	}
	prepare("read_output", "")
	prepare("get_screen", "")
	first, second := prepare("send_input", `,"input":"a"`), prepare("send_control", `,"key":"b"`)
	if first.after != "" || second.after != first.token || first.token == "" {
		t.Errorf("the first input waits for %q, and the second for %q", first.after, second.after)
	}
	first.finish()
	if second.finish(); len(conn.inputs.unanswered) > 0 {
		t.Error("answered inputs were kept")
	}
}

// dawdler is a tool that takes a session's output, and then waits for the test.
func (g latch) dawdler(t *testing.T) *tool {
	return declare(spec{name: "dawdle"}, func(ctx context.Context, c *call, _ *sessionArgs) (success, error) {
		if o, err := c.session.Send(ctx, sessions.Input{Kind: sessions.Text, Text: "echo taken", Wait: termtest.Patient}); o.Output != "taken" {
			t.Errorf("got %+v, %v", o, err)
		}
		return g.pass(context.WithoutCancel(ctx))
	})
}

func TestCallCancelledAfterItHasEndedLosesNothing(t *testing.T) {
	l := newLatch()
	c := connect(t, testService(t, l.dawdler(t)))
	c.shell("sh")
	id := c.start("dawdle", `{"session_id":"s"}`)
	receive(t, l.entered)
	c.cancel(id)
	c.call("read_output", `{"session_id":"s","timeout":60}`, `"output":"taken"`)
	close(l.open)
	receive(t, l.left)
	if c.call("read_output", `{"session_id":"s","timeout":60}`, `"output":""`); len(c.early) > 0 {
		t.Errorf("the cancelled call was answered: %+v", c.early)
	}
}

func TestCancellationIsReadBeforeTheLoopAnswersItsOwnCall(t *testing.T) {
	l := newLatch()
	s := testService(t, l.dawdler(t))
	s.loopPatience = time.Hour // nobody else will read
	c := connect(t, s)
	c.shell("sh")
	id := c.start("dawdle", `{"session_id":"s"}`)
	receive(t, l.entered)
	c.cancel(id)
	close(l.open)
	if c.call("read_output", `{"session_id":"s","timeout":1}`, `"output":"taken"`); len(c.early) > 0 {
		t.Errorf("the cancelled call was answered: %+v", c.early)
	}
}

func TestHeldAnswerIsSentOnceTheNextMessageHasBeenReadOrIsLate(t *testing.T) {
	for next, patience := range map[string]time.Duration{`{"jsonrpc":"2.0","id":"p","method":"ping"}` + "\n": time.Hour, `{"jsonrpc":`: loopPatience} {
		var c *client
		s := testService(t, declare(spec{name: "interject"}, func(context.Context, *call, *struct{}) (success, error) {
			_, err := io.WriteString(c.in, next)
			return success{Success: true}, err
		}))
		s.loopPatience = patience
		c = connect(t, s)
		c.call("interject", "{}")
	}
}

func TestReadingGoesOnDuringEverySlowCall(t *testing.T) {
	l := newLatch()
	c := connect(t, testService(t, l.tool()))
	for range 20 {
		id := c.start("latch", "{}")
		receive(t, l.entered)
		c.call("list_sessions", "{}", "[]")
		l.open <- struct{}{}
		c.result(id)
	}
}

func TestOnlyTheArgumentsAreBlankedOut(t *testing.T) {
	for line, want := range map[string]string{
		`{"params":{"arguments":{"a":1}}}`:                 `{"params":{"arguments":null   }}`,
		`{"params":{"_meta":{"a":1},"arguments":{"a":1}}}`: `{"params":{"_meta":{"a":1},"arguments":null   }}`,
		`{"params":{"_meta":{},"arguments":{}}}`:           `{"params":{"_meta":{},"arguments":{}}}`,
		`{"other":{"arguments":{"a":1}}}`:                  `{"other":{"arguments":{"a":1}}}`,
		`{"arguments":":"}`:                                `{"arguments":":"}`,
		`{"params":{}}`:                                    `{"params":{}}`,
	} {
		given := []byte(line)
		if got := withoutArguments(given); string(got) != want || string(given) != line {
			t.Errorf("%s gave %s, and is now %s", line, got, given)
		}
	}
}
