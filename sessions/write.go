package sessions

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/vt"
)

const (
	maxReplies = 4 << 10
	// replyPatience is how long a program that asks without reading may hold up the keyboard.
	replyPatience = 250 * time.Millisecond
)

// typing records one write to the terminal, and how things stood just before it.
type typing struct {
	at     time.Time
	offset int64
	feeds  int64
	// submits is set if it ends a line or abandons one; wasLine if that was at a prompt or a question.
	submits, wasLine bool
	prompt           closingPrompt
	// editorPrompt is the prompt, if it was showing with bracketed paste on.
	editorPrompt string
	echo         echo
	onDrawing    bool
	// screen is kept for full-screen programs, and only while this is the latest input.
	screen *vt.Screen
	// pasteEnds is how far on a pasted text's echo may still end, or zero.
	pasteEnds    int64
	commandStart int64
	// lastKey is the offset when its last key was sent. Only output after that answers it.
	lastKey    int64
	answeredAt time.Time
	// mustAnswer is set if the program is sure to answer, so that silence means that it hasn't yet.
	mustAnswer bool
	inPane     bool // it is a command for a shell inside tmux or the like
	ahead      bool // it was typed while a command ran
	escape     bool // it was a lone Esc
}

func (t *typing) outputStart() int64 { return max(t.offset, t.commandStart) }

// keystrokes are bytes to send, and what they mean.
type keystrokes struct {
	bytes string
	// text is what an echo would show.
	text    string
	submits bool
	pasted  bool
	// lateEnter is an Enter to send after a pause.
	lateEnter  string
	mustAnswer bool
	// binary bytes are not text in any encoding.
	binary bool
}

// record notes that keys are about to be typed.
func (s *Session) record(k keystrokes, r reading) *typing {
	modes := s.term.Modes()
	_, cols := s.term.Size()
	t := &typing{
		at: time.Now(), offset: s.tape.End(), feeds: s.term.Feeds(), submits: k.submits, prompt: r.closingPrompt(),
		wasLine: !r.Painted && (r.State == AtPrompt || r.State == PasswordPrompt || r.State == InputPrompt || r.State == Menu && r.facts.Canonical),
		lastKey: s.tape.End(), mustAnswer: k.mustAnswer, escape: k.bytes == "\x1b",
		onDrawing: r.Painted && r.State != AtPrompt && !modes.AltScreen,
	}
	editor := r.State == AtPrompt && (r.own || modes.BracketedPaste)
	silent := r.facts.Local && r.facts.Canonical && !r.facts.Echo
	t.echo = echo{
		typed: squeeze(k.text), prompt: r.Prompt + r.Typed, entered: k.submits || r.asks() && !r.LinePager, certain: editor && k.submits && !silent,
		open: r.facts.Local && !r.facts.Echo && !k.submits && r.State != AtPrompt, expands: r.State == AtPrompt && !r.facts.Canonical,
		likely: r.facts.Local || s.echoes(), wide: len(r.Prompt)+len(r.Typed)+len(k.text) > min(cols, 72)-2,
	}
	if silent {
		t.echo.typed = ""
	}
	if r.LinePager && k.mustAnswer {
		t.prompt = closingPrompt{text: r.Prompt, drawn: true, marker: true}
	}
	if editor && modes.BracketedPaste {
		t.editorPrompt = r.Prompt
		if k.pasted && k.submits && (r.Kind == classify.Shell || r.Kind == classify.REPL) && (!r.own || !s.shell.marksStart) {
			t.pasteEnds = t.offset + int64(8*len(k.bytes)) + 4096
		}
	}
	t.inPane = r.Painted && r.State == AtPrompt && k.submits
	if r.Painted || modes.AltScreen {
		t.screen = s.term.Screen()
	}
	kind := echoPiece
	if t.onDrawing {
		kind = drawingPiece
	}
	// The agent should see what a person typed, so that echo is left in the output.
	if !s.people.inControl() || t.onDrawing {
		s.script.add(cut{offset: t.offset, kind: kind, input: t})
	}
	s.tape.Checkpoint(s.term)

	s.mayHaveJobs = s.mayHaveJobs || backgrounds.MatchString(k.bytes)
	lines := strings.Count(k.text, "\r") + strings.Count(k.text, "\n")
	typedAhead := r.State == Running && k.text != "" && k.bytes != interrupt
	if t.ahead = typedAhead && k.submits; t.ahead {
		t.echo.again = t.echo.typed
	}
	s.shell.unsure = s.shell.unsure || typedAhead || !k.pasted && lines > 1
	if k.submits {
		command := strings.TrimSpace(k.text)
		s.shell.submitted = submission{
			offset: t.offset, feeds: t.feeds, atOwnPrompt: r.own, byPerson: s.people.inControl(), abandons: k.bytes == interrupt,
			hasCommand: r.State == AtPrompt && k.bytes != interrupt && (command != "" && command[0] != '#' || r.Typed != ""),
		}
		s.shell.refused = false
		s.lineTyped = 0
	}
	if r.State == AtPrompt || r.State == Running || r.facts.Canonical || !k.submits && k.text != "" && r.State == Menu && !r.Painted {
		if i := strings.LastIndexAny(k.bytes, "\r\n\x03"); k.lateEnter == "" && (i >= 0 || !k.submits) {
			s.lineTyped += len(k.bytes) - i - 1
		}
	}
	s.last.screen, s.last = nil, t
	s.inputs++
	s.secrets.halfTyped = !k.submits && k.bytes != "\x15" && r.State != AtPrompt && (s.secrets.halfTyped || r.State == PasswordPrompt && k.text != "")
	return t
}

var backgrounds = regexp.MustCompile(`(^|[^&>|])&($|[^&>])|\x1a|\b(coproc|setsid)\b`)

// echoes reports whether the previous line typed here came back as it was typed.
func (s *Session) echoes() bool {
	last := s.last
	if last.echo.likely || len(last.echo.typed) < 2 {
		return last.echo.likely
	}
	shown := s.tape.Bytes(last.offset, last.offset+256)
	return strings.HasPrefix(squeeze(string(shown)), last.echo.typed[:min(16, len(last.echo.typed))])
}

// notePasteEnd finds the end of a pasted text's echo: where the editor turns bracketed paste off.
// The lines can't be counted, since an editor draws them again when they don't fit the window.
func (s *Session) notePasteEnd(arrived int) {
	const off = "\x1b[?2004l"
	t := s.last
	if t.pasteEnds == 0 {
		return
	}
	raw, base := s.tape.Tail(t.offset, arrived+len(off))
	if i := bytes.Index(raw, []byte(off)); i >= 0 && base+int64(i) < t.pasteEnds {
		// Some editors end the line before that and some after.
		rest := &typing{echo: echo{entered: !bytes.HasSuffix(s.tape.Bytes(max(t.offset, base+int64(i)-1), base+int64(i)), []byte("\n"))}}
		for j := s.script.after(t.offset - 1); j < s.script.after(base+int64(i)); j++ {
			s.script.cuts[j].kind = hiddenPiece
		}
		s.script.add(cut{offset: base + int64(i), kind: echoPiece, input: rest})
		t.pasteEnds = 0
	} else if s.tape.End() > t.pasteEnds {
		t.pasteEnds = 0
	}
}

// takePen waits until nothing else is writing. It is called, and returns, with the session locked.
func (s *Session) takePen(ctx context.Context) error {
	select {
	case s.pen <- struct{}{}:
		return nil
	default:
	}
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case s.pen <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// transmit writes with the pen held and the session unlocked, so that output keeps flowing.
func (s *Session) transmit(ctx context.Context, data []byte) (int, error) {
	s.mu.Unlock()
	defer s.mu.Lock()
	return s.link.Write(ctx, data)
}

// press types keystrokes, as part of a call. r is where the terminal stands.
func (c *call) press(k keystrokes, r reading) error {
	c.separateFromEscape(k.bytes)
	keys, err := []byte(k.bytes), error(nil)
	if !k.binary {
		if keys, err = c.s.codec.Encode(keys); err != nil {
			return c.writeError(err)
		}
	}
	if err := c.write(keys, func() *typing { return c.s.record(k, r) }); err != nil || k.lateEnter == "" {
		return err
	}
	c.outlast(burstPause)
	return c.write([]byte(k.lateEnter), func() *typing { return c.s.last })
}

// write sends bytes. Once it is sure to try, it calls note for the record that they belong to.
func (c *call) write(keys []byte, note func() *typing) error {
	s := c.s
	if err := s.takePen(c.typing); err != nil {
		return c.writeError(err)
	}
	defer func() { <-s.pen }()
	if err := c.mayType(); err != nil {
		return err
	}
	last, shell, lineTyped := s.last, s.shell, s.lineTyped
	t := note()
	c.markBegun()
	t.lastKey = s.tape.End()
	n, err := s.transmit(c.typing, keys)
	if n == 0 && err != nil && s.last == t && t != last { // it is as if nothing had been tried
		s.script.remove(t)
		s.last, s.shell.submitted, s.shell.unsure, s.lineTyped = last, shell.submitted, shell.unsure, lineTyped
		return c.writeError(err)
	}
	t.at = time.Now()
	if c.sent += n; c.first == nil {
		c.first = t
	}
	if err != nil {
		return c.writeError(err)
	}
	return nil
}

func (c *call) mayType() error {
	if c.s.people.inControl() && !c.human {
		return c.writeError(errHumanInControl)
	}
	if c.s.ended || c.s.closed || c.typing.Err() != nil {
		return c.writeError(context.Cause(c.typing))
	}
	return nil
}

var errInterrupted = errors.New("ctrl+c stopped the typing")

func (c *call) writeError(err error) error {
	s := c.s
	coded, isCoded := errors.AsType[*fault.Error](err)
	switch {
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	case c.sent == 0 && (s.ended || s.closed):
		return s.closedError()
	case c.sent == 0 && isCoded:
		return coded
	case s.ended || s.closed:
		err = errors.New("the program ended")
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("the program did not take the rest within timeout_ms")
	}
	e := fault.New(fault.WriteFailed, "%d bytes went in, then %v; look at the screen before sending more, and don't repeat what went in", c.sent, err)
	e.Retryable = c.sent == 0
	return e
}

// queueReply is called by the emulator, which must not block on a program that isn't reading.
func (s *Session) queueReply(reply []byte) {
	if len(s.replies)+len(reply) > maxReplies {
		return
	}
	if s.replies = append(s.replies, reply...); !s.replying {
		s.replying = true
		s.workers.Go(s.sendReplies)
	}
}

// sendReplies ends when the queue is empty.
func (s *Session) sendReplies() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.replies) > 0 && s.takePen(s.life) == nil {
		replies := s.replies
		s.replies = nil
		ctx, cancel := context.WithTimeout(s.life, replyPatience)
		_, _ = s.transmit(ctx, replies) // a program that doesn't take its answer has no use for it
		cancel()
		<-s.pen
	}
	s.replying = false
}
