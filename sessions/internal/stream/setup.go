package stream

import (
	"bytes"
	"sort"
	"strings"
	"time"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/vt"
)

// maxHeld bounds the output that a set-up holds back.
const maxHeld = 256 << 10

// SetUp is the typing of hooks into one shell. What the shell prints meanwhile is held back, so that it reaches no screen,
// transcript or log. At the end its new prompt takes the place of the old one, and only lines from elsewhere are kept.
type SetUp struct {
	stream *Stream
	level  *level
	at     Situation
	start  shell.Start
	// offset is the stream's end as it began.
	offset int64
	// isLogin is set if the shell can only be the one that the link led to.
	isLogin bool

	held []byte
	// answerEnd and helloAt are indexes into held, or zero.
	answerEnd, helloAt int
	answer             shell.Answer
	reply              string
	ending             bool
	// muted is set once a reply with variables has failed. Its echo spells their values, and may still be arriving.
	// The session is about to be closed, so nothing more is passed on.
	muted bool
}

// BeginSetUp says that the probe is about to be typed at a prompt. The caller must End it.
func (s *Stream) BeginSetUp(start shell.Start, at Situation, now time.Time) *SetUp {
	u := &s.setUps
	u.current = &SetUp{
		stream: s, at: at, start: start, offset: s.End(), level: &level{key: shell.NewKey(u.family), near: s.isNear(at)},
		isLogin: !u.typed && (u.opener.text == "" || shell.OpensNearShell(u.opener.text)),
	}
	s.shell.submitted = submission{offset: s.End(), feeds: s.term.Feeds()}
	s.last = &Input{At: now, Offset: s.End(), LastKey: s.End(), feeds: s.term.Feeds(), MustAnswer: true}
	s.inputs++
	s.tape.Checkpoint(s.term)
	return u.current
}

// Answered reports whether a shell has answered the probe.
func (u *SetUp) Answered() bool { return u.answerEnd > 0 }

// Reply returns what that shell is waiting to read.
func (u *SetUp) Reply(slow bool) string {
	u.reply = u.answer.Reply(shell.Install{Key: u.level.key, Near: u.level.near, Slow: slow, Start: u.start})
	return u.reply
}

// Greeted reports whether it has run all of the reply.
func (u *SetUp) Greeted() bool { return u.helloAt > 0 }

// Hello returns the fields of the mark with which it did so.
func (u *SetUp) Hello() shell.Fields {
	hello, _, _ := bytes.Cut(u.held[u.helloAt:], []byte("\a"))
	return strings.Split(string(hello), ";")
}

// Prompted reports whether what is held ends in the prompt that the probe was typed at, on a later line.
func (u *SetUp) Prompted() bool {
	lines := u.render(u.held[max(u.answerEnd, u.helloAt):])
	return len(lines) > 1 && strings.Contains(lines[len(lines)-1], u.at.Prompt) || u.Greeted() && strings.Contains(lines[0], u.at.Prompt)
}

// Over reports whether output is no longer held back.
func (u *SetUp) Over() bool { return u.stream.setUps.current != u || u.muted }

// End makes the next call of Divert give up what is held.
func (u *SetUp) End() { u.ending = true }

// EndSetUp is End for the one in progress, if there is one.
func (s *Stream) EndSetUp() {
	if u := s.setUps.current; u != nil {
		u.End()
	}
}

// Took reports whether the hooks have marked a command's end.
func (u *SetUp) Took() bool { return u.level.sequence > 0 }

// SpoiltPrompts reports whether the shell shows prompts that it should have expanded.
func (u *SetUp) SpoiltPrompts() bool { return u.Greeted() && u.answer.OnlyPrompts() && !u.Took() }

// Refuse says that no hooks are to be typed at this prompt again.
func (u *SetUp) Refuse() {
	all := &u.stream.setUps
	all.refused, all.gaveUp, u.stream.shell.own.damaged = append(all.refused, u.at.Prompt), true, false
}

// query is one that a shell may wait to have answered before it prompts.
var query = lazyre.New(`\x1b\[(?:6n|0?c)`)

// Divert returns the output that is to be written in place of data.
func (s *Stream) Divert(data []byte) []byte {
	u := s.setUps.current
	if u == nil {
		return data
	}
	if u.muted {
		return nil
	}
	u.held = append(u.held, data...)
	if !u.Answered() {
		u.answer, u.answerEnd = shell.FindAnswer(u.held)
	}
	if u.Answered() && !u.Greeted() {
		u.helloAt = max(0, bytes.Index(u.held, u.mark("C;key="+u.level.key+";hello")))
	}
	if fresh := u.held[u.helloAt:]; !u.ending && len(u.held) < maxHeld && (!u.Greeted() || u.promptEnd(fresh) < 0 && !query.Match(fresh)) {
		return nil
	}
	if !u.Greeted() && u.reply != "" && len(u.start.Env) > 0 {
		u.muted = true
		return u.held[:u.answerEnd]
	}
	s.setUps.current = nil
	if !u.Greeted() { // whatever has gone wrong is for the agent to see
		s.setUps.unanswered = s.last
		s.cuts.add(cut{offset: s.End(), kind: echoPiece, input: &Input{Prompt: u.at.ClosingPrompt(), echo: s.expectedEcho(Keys{Text: u.start.Probe(), Submits: true}, u.at)}})
		return u.held
	}
	return u.replacement()
}

func (u *SetUp) mark(start string) []byte { return []byte("\x1b]133;" + start) }

// promptEnd returns the index of the mark that ends a prompt, or -1.
func (u *SetUp) promptEnd(output []byte) int { return bytes.Index(output, u.mark("B;")) }

// replacement takes the old prompt off the screen, and draws the lines from elsewhere and then the new prompt.
func (u *SetUp) replacement() []byte {
	s, fresh := u.stream, u.held[u.helloAt:]
	s.shell.due, s.last.Submits = u.level, true
	if u.isLogin && u.answer.TakesHooks() {
		if h := shell.ReadHello(u.Hello()); h.LoginTTY != "" {
			s.shell.login, s.shell.loginKey = &link.LoginShell{PID: h.PID, TTY: h.LoginTTY}, u.level.key
		}
	}
	return u.redraw(u.linesFromElsewhere(), fresh)
}

// redraw returns what puts some lines, and then the fresh prompt, in the old prompt's place.
func (u *SetUp) redraw(lines []string, fresh []byte) []byte {
	s, closing, out := u.stream, u.at.ClosingPrompt(), "\r\n"
	if before, _ := classify.CursorLine(s.term.Screen()); s.End() == u.offset && strings.TrimSpace(before) == u.at.Prompt {
		var rows int
		rows, closing.above = u.rowsAbove(fresh)
		out = "\r" + strings.Repeat("\x1b[K\x1b[A", rows) + "\x1b[K"
	}
	s.cuts.add(cut{offset: s.End(), kind: betweenPiece, input: &Input{Prompt: closing}})
	for _, line := range lines {
		out += line + "\r\n"
	}
	return append([]byte(out), fresh...)
}

// rowsAbove says how many rows and lines the old prompt has above the cursor's. They are those that the new one draws again.
func (u *SetUp) rowsAbove(fresh []byte) (rows, lines int) {
	end := u.promptEnd(fresh)
	if end < 0 {
		return u.at.Above, u.at.Above
	}
	old := u.stream.term.Screen()
	term := vt.New(vt.Config{Rows: len(old.Lines), Cols: old.Cols})
	term.Write(fresh[:end])
	drawn := term.Screen()
	for ; rows < min(drawn.CursorRow, old.CursorRow); rows++ {
		row := drawn.Lines[drawn.CursorRow-rows-1]
		if !sameButForNumbers(row.String(), old.Lines[old.CursorRow-rows-1].String()) {
			break
		}
		if !row.Wrapped {
			lines++
		}
	}
	return rows, lines
}

// render returns output as lines of text.
func (u *SetUp) render(output []byte) []string {
	rows, cols := u.stream.term.Size()
	replay := vt.NewTranscript(new(vt.New(vt.Config{Rows: rows, Cols: cols}).Checkpoint()), maxHeld)
	replay.Write(output)
	return strings.Split(replay.Cut(), "\n")
}

// fragment is how much a line must share with what we typed to be its echo.
const fragment = 8

// ourTrace is the answer, and what set -x shows of the probe.
var ourTrace = lazyre.New(`__pm| '?pm=\d+=\w*=\w?='?$| set \+x$`)

// withoutEcho takes the reply off both ends of a line. The driver's echo is exact, but another line may have broken into it.
func (u *SetUp) withoutEcho(line string) string {
	isEcho := func(part string) bool { return len(part) >= fragment || part == line || strings.Contains(part, "__pm") }
	from := sort.Search(len(line), func(i int) bool { return !strings.Contains(u.reply, line[:i+1]) })
	if isEcho(line[:from]) {
		line = line[from:]
	}
	to := sort.Search(len(line), func(i int) bool { return strings.Contains(u.reply, line[i:]) })
	if isEcho(line[to:]) {
		line = line[:to]
	}
	return line
}

// besideEcho returns the lines of output that are not the echo of what was typed at the prompt.
func (u *SetUp) besideEcho(typed string, output []byte) (kept []string) {
	probe, screen := Squeeze(typed), Squeeze(u.stream.term.Screen().Text())
	for _, line := range u.render(output) {
		// An editor may draw the line in any way, and the prompt again.
		shown := Squeeze(line)
		ours := strings.Contains(probe, shown) || ourTrace.MatchString(line) ||
			u.at.Above > 0 && strings.HasSuffix(strings.TrimSuffix(screen, Squeeze(u.at.Prompt)), shown)
		for i := 0; !ours && i+fragment <= len(shown); i++ {
			ours = strings.Contains(probe, shown[i:i+fragment])
		}
		if !ours {
			kept = append(kept, line)
		}
	}
	return kept
}

// linesFromElsewhere returns what a job or a console's log has printed during the set-up.
func (u *SetUp) linesFromElsewhere() []string {
	kept := u.besideEcho(u.start.Probe(), u.held[:u.answerEnd])
	for _, line := range u.render(u.held[u.answerEnd:u.helloAt]) {
		if line = u.withoutEcho(line); strings.TrimSpace(line) != "" && !ourTrace.MatchString(line) {
			kept = append(kept, line)
		}
	}
	return kept
}
