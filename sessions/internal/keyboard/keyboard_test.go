package keyboard

import (
	"context"
	"errors"
	"testing"
	"time"

	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/linktest"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

var errStalled = errors.New("stalled")

// rig is a keyboard on a wire that takes as many bytes as it has room for.
type rig struct {
	*Keyboard
	t    *testing.T
	wire *linktest.Wire
	room int
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, wire: linktest.New(), room: 1 << 20}
	r.wire.Take = func(_ context.Context, data []byte) (n int, err error) {
		if n = min(len(data), r.room); n < len(data) {
			err = errStalled
		}
		r.room -= n
		return n, err
	}
	m := &monitor.Monitor{}
	m.Lock()
	r.Keyboard = New(m, link.New(r.wire.Transport()), stream.New(stream.Config{Rows: 5, Cols: 40, RingSize: stream.MinRing, Now: time.Unix(0, 0)}))
	return r
}

func at(state classify.State) stream.Situation {
	return stream.Situation{Verdict: classify.Verdict{State: state}}
}

func (r *rig) send(source Source, keys stream.Keys, state classify.State) error {
	_, _, err := r.Write(r.t.Context(), Intent{Source: source, Keys: keys, Data: []byte(keys.Bytes), At: at(state), Admit: func() error { return nil }})
	return err
}

func TestLineFollowsTheBytesThatWentIn(t *testing.T) {
	paste, _ := Paste("", "a\nb")
	paste.Bytes, paste.Submits = paste.Bytes+"\r", true
	for name, test := range map[string]struct {
		state   classify.State
		keys    stream.Keys
		room    int
		want    Line
		submits bool
	}{
		"ctrl+u":                      {classify.PasswordPrompt, stream.Keys{Bytes: EraseLine}, 1, Line{}, false},
		"ctrl+u that fails":           {classify.PasswordPrompt, stream.Keys{Bytes: EraseLine}, 0, Line{PartOfPassword: true, Edited: true}, false},
		"Enter at a password":         {classify.PasswordPrompt, Verbatim("\r"), 1, Line{}, true},
		"Enter that fails":            {classify.PasswordPrompt, Verbatim("\r"), 0, Line{PartOfPassword: true, Edited: true}, false},
		"a command":                   {classify.AtPrompt, Verbatim("ls\r"), 3, Line{}, true},
		"more text":                   {classify.AtPrompt, Verbatim("c "), 2, Line{Typed: 4, Text: "abc "}, false},
		"Tab":                         {classify.AtPrompt, stream.Keys{Bytes: "\t"}, 1, Line{Typed: 3, Edited: true}, false},
		"Home":                        {classify.AtPrompt, stream.Keys{Bytes: "\x01"}, 1, Line{Typed: 3, Edited: true, Moved: true}, false},
		"Escape":                      {classify.AtPrompt, stream.Keys{Bytes: escape}, 1, Line{Typed: 3, Edited: true, Moved: true, Escape: true}, false},
		"a command without its Enter": {classify.AtPrompt, Verbatim("ls\r"), 2, Line{Typed: 4, Edited: true, Leftover: CutLine, AtPrompt: true}, false},
		"one line and a half":         {classify.AtPrompt, Verbatim("ls\rpwd\r"), 4, Line{Typed: 1, Edited: true, Leftover: CutLine, AtPrompt: true}, true},
		"a paste cut in its start":    {classify.AtPrompt, paste, 2, Line{Typed: 4, Edited: true, Leftover: CutPaste, AtPrompt: true, PasteEnd: "200~" + pasteEnd}, false},
		"a paste cut in its text":     {classify.AtPrompt, paste, 9, Line{Typed: 3, Edited: true, Leftover: CutPaste, AtPrompt: true, PasteEnd: pasteEnd}, false},
		"a paste cut in its end":      {classify.AtPrompt, paste, 13, Line{Typed: 7, Edited: true, Leftover: CutPaste, AtPrompt: true, PasteEnd: "1~"}, false},
		"a paste without its Enter":   {classify.AtPrompt, paste, 15, Line{Typed: 9, Edited: true, Leftover: CutPaste, AtPrompt: true}, false},
	} {
		r := newRig(t)
		if err := r.send(Agent, Verbatim("ab"), test.state); err != nil {
			t.Fatal(err)
		}
		first := r.stream.Last()
		r.room = test.room
		err := r.send(Agent, test.keys, test.state)
		last := r.stream.Last()
		if r.Line() != test.want || last.Submits != test.submits || (last == first) != (test.room == 0) {
			t.Errorf("%s (%v): the line is %+v, and the latest input submits: %v", name, err, r.Line(), last.Submits)
		}
	}
}

func TestOnlyThePersonInControlTypes(t *testing.T) {
	r := newRig(t)
	typing, place := r.Queue.Join(t.Context(), "", "", order.Turn)
	defer place.Leave()
	if err := r.TakeControl(); err != nil || !errors.Is(context.Cause(typing), ErrHumanInControl) || !fault.Is(r.TakeControl(), fault.HumanInControl) {
		t.Fatalf("taking control gave %v, and stopped the agent with %v", err, context.Cause(typing))
	}
	for source, want := range map[Source]error{Agent: ErrHumanInControl, Secret: ErrHumanInControl, Person: nil} {
		if err := r.send(source, Verbatim("x"), classify.AtPrompt); !errors.Is(err, want) {
			t.Errorf("source %d: got %v, want %v", source, err, want)
		}
	}
	r.HandBack()
	if err := r.send(Agent, Verbatim("y"), classify.AtPrompt); err != nil || r.wire.Typed() != "xy" || !r.Line().PersonTyped {
		t.Errorf("typed %q (%v), leaving %+v", r.wire.Typed(), err, r.Line())
	}
	if r.Close(); !errors.Is(r.send(Agent, Verbatim("z"), classify.AtPrompt), ErrClosed) {
		t.Error("a closed keyboard typed")
	}
}

func TestWriteThatIsNotAdmittedLeavesNoTrace(t *testing.T) {
	r := newRig(t)
	in, _, err := r.Write(t.Context(), Intent{Keys: Verbatim("x"), Data: []byte("x"), Admit: func() error { return errStalled }})
	if in != nil || !errors.Is(err, errStalled) || r.wire.Typed() != "" || r.stream.Inputs() != 0 || r.Writing() {
		t.Errorf("got %+v, %v, and typed %q", in, err, r.wire.Typed())
	}
}

func TestWhereAPasswordIsRead(t *testing.T) {
	r := newRig(t)
	hidden := link.Facts{Known: true, Canonical: true}
	quietShell, quietProgram := at(classify.AtPrompt), at(classify.Running)
	quietShell.Facts, quietProgram.Facts = hidden, hidden
	if !r.ReadsPassword(at(classify.PasswordPrompt)) || !r.ReadsPassword(quietProgram) || r.ReadsPassword(quietShell) || r.ReadsPassword(at(classify.Unknown)) {
		t.Error("a password is read at its prompt, or in line mode without echo unless that is a shell's")
	}
	r.Stage(&StagedSecret{AutoSend: true})
	printed := at(classify.PasswordPrompt)
	printed.Facts = link.Facts{Known: true, Canonical: true, Echo: true}
	if !r.WillSendSecret(at(classify.PasswordPrompt)) || r.WillSendSecret(printed) {
		t.Error("a staged secret answers a prompt only if echo may be off")
	}
	_ = r.send(Agent, Verbatim("a"), classify.PasswordPrompt)
	if !r.ReadsPassword(at(classify.Unknown)) || r.WillSendSecret(at(classify.PasswordPrompt)) {
		t.Error("the rest of a half-typed password must be hidden, and no secret may follow it")
	}
}

func TestRepliesAreBoundedAndSentByOneSender(t *testing.T) {
	r := newRig(t)
	if !r.QueueReply([]byte("a")) || r.QueueReply([]byte("b")) || r.QueueReply(make([]byte, maxReplies)) || !r.Replying() {
		t.Fatal("only the first reply needs a sender")
	}
	if r.SendReplies(t.Context()); r.wire.Typed() != "ab" || r.Replying() || r.Line() != (Line{}) {
		t.Errorf("sent %q", r.wire.Typed())
	}
}

func TestWhatMayStartAJob(t *testing.T) {
	for typed, want := range map[string]bool{
		"sleep 9 &\r": true, "\x1a": true, "coproc cat\r": true, "setsid top\r": true,
		"make && ls 2>&1\r": false, "man setsidx\r": false, "ls\r": false,
	} {
		if got := startsJob([]byte(typed)); got != want {
			t.Errorf("%q gave %v", typed, got)
		}
	}
}
