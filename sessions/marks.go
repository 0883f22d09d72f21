package sessions

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/vt"
)

// shellMarks follows OSC 133 and 7. Our own shell's marks are proof. Foreign ones may come from a remote
// or nested shell, or from a file that cat prints, so they count only under a prompt that bears them out.
type shellMarks struct {
	// expected is set while a shell that we started has not yet prompted.
	expected bool
	marks
	sequence int
	// marksStart is set if the shell marks a command's start, which bash before 4.4 can't.
	marksStart bool
	jobs       bool
	// refused is set after a line that fish would not run. It prompts again without ending a command.
	refused bool
	// unsure is set while typed-ahead input may follow the latest prompt.
	unsure bool

	foreign   marks
	submitted submission
	directory vt.Mark // the latest OSC 7
}

type marks struct {
	started int64 // where the latest command's output starts
	done    commandEnd
	prompt  markedPrompt
}

type commandEnd struct {
	offset int64
	code   *int // nil if no command ran
	cwd    string
}

type markedPrompt struct {
	start, end int64
	feeds      int64
	text       string
	more       bool
}

// submission is the latest input that hands a line to the shell, or abandons one.
type submission struct {
	offset, feeds int64
	atOwnPrompt   bool
	hasCommand    bool
	byPerson      bool
	abandons      bool
}

// finished reports whether our shell has ended a command since the latest submission, and begun no other.
func (m *shellMarks) finished() bool {
	return m.sequence > 0 && m.done.offset >= m.submitted.offset && m.done.offset >= m.started
}

// ready reports whether our shell is reading a command. A prompt that is merely redrawn doesn't count.
func (m *shellMarks) ready() bool {
	p := m.prompt
	switch {
	case p.more:
		return p.end > m.submitted.offset && p.feeds > m.submitted.feeds && p.end > m.started
	case m.refused:
		return p.end > m.done.offset
	}
	return m.finished() && p.end > m.done.offset
}

// awaitingStart reports whether what arrives now is the echo of a line that our shell is about to run.
func (m *shellMarks) awaitingStart() bool {
	return m.submitted.atOwnPrompt && m.marksStart && m.started <= m.submitted.offset && !m.finished() && !m.ready()
}

// unfinished reports whether the shell took Enter and is still editing, as fish does, which has no second prompt.
func (m *shellMarks) unfinished(facts link.Facts) bool {
	return m.awaitingStart() && facts.LeaderInFront && !facts.Canonical && !facts.Busy()
}

// foreignPromptAt reports whether the cursor is in a prompt that a foreign shell has marked.
func (m *shellMarks) foreignPromptAt(feeds int64, cursorLine string) bool {
	p := m.foreign.prompt
	if p.start < max(m.submitted.offset, m.foreign.started, m.foreign.done.offset, m.done.offset, 1) {
		return false
	}
	if p.end > p.start {
		return feeds == p.feeds && p.text != "" && strings.Contains(cursorLine, p.text)
	}
	return feeds-p.feeds <= 2 // some shells mark only the start
}

// noteMark is called by the emulator, with the session locked.
func (s *Session) noteMark(mark vt.Mark) {
	m := &s.shell
	switch {
	case mark.Kind == vt.Directory:
		m.directory = mark
	case mark.Own:
		s.noteOwnMark(mark)
	case mark.Kind == vt.OutputStart:
		m.foreign.started = mark.End
	case mark.Kind == vt.CommandEnd:
		// Some shells send a second end, without a code, from the prompt.
		if end := m.end(mark, &m.foreign); end.code != nil || m.foreign.done.offset < m.submitted.offset {
			m.foreign.done = end
		}
	case mark.Kind == vt.PromptStart, mark.Kind == vt.PromptEnd:
		m.foreign.notePrompt(mark)
		if m.directory.Start >= m.submitted.offset && m.directory.End > m.foreign.started {
			m.foreign.done.cwd = directoryOf(m.directory)
		}
	}
}

func (s *Session) noteOwnMark(mark vt.Mark) {
	m := &s.shell
	switch {
	case mark.Kind == vt.CommandEnd:
		n, _ := strconv.Atoi(markValue(mark, "n="))
		if n <= m.sequence {
			return
		}
		m.done = m.end(mark, &m.marks)
		m.done.cwd = directoryOf(m.directory)
		m.sequence, m.jobs, m.refused = n, slices.Contains(mark.Args, "jobs"), false
		m.submitted.hasCommand, m.marksStart = false, slices.Contains(mark.Args, "starts")
		s.script.add(cut{offset: mark.Start, kind: m.unlessJobs(hiddenPiece, betweenPiece)})
	case mark.Kind == vt.OutputStart && slices.Contains(mark.Args, "news"):
		if m.finished() {
			s.script.add(cut{offset: mark.End, kind: betweenPiece})
		}
	case mark.Kind == vt.OutputStart && slices.Contains(mark.Args, "refused"):
		m.refused, m.unsure, m.done = true, true, commandEnd{offset: mark.Start, cwd: m.done.cwd}
	case mark.Kind == vt.OutputStart:
		if m.prompt.end > m.started || m.awaitingStart() {
			s.endEcho(mark.End)
		} else if m.done.offset >= m.started { // a further command of the same paste
			s.script.add(cut{offset: mark.End, kind: outputPiece})
		}
		m.started, m.refused = mark.End, false
	case mark.Kind == vt.PromptStart:
		m.notePrompt(mark)
		s.script.add(cut{offset: mark.Start, kind: promptPiece})
	case mark.Kind == vt.PromptEnd:
		m.notePrompt(mark)
		m.expected = false
		if m.refused { // it draws the line again before it clears it
			s.script.add(cut{offset: mark.End, kind: hiddenPiece})
		} else {
			s.script.add(cut{offset: mark.End, kind: idlePiece})
		}
		if m.ready() {
			s.events.signal(urgent)
		}
	}
}

// endEcho hides what the line editor drew between the prompt and the command's output.
func (s *Session) endEcho(offset int64) {
	m := &s.shell
	if !m.jobs && !m.submitted.byPerson { // a background job's lines could be among it
		from := m.prompt.end
		if m.submitted.atOwnPrompt && m.submitted.offset > m.done.offset {
			from = m.submitted.offset
		}
		s.script.hide(from)
	}
	s.script.add(cut{offset: offset, kind: outputPiece})
	s.last.commandStart = offset
}

func (m *shellMarks) unlessJobs(kind, otherwise pieceKind) pieceKind {
	if m.jobs {
		return otherwise
	}
	return kind
}

// end reads a command's end. After an empty line a shell repeats the last code, which would be stale.
func (m *shellMarks) end(mark vt.Mark, of *marks) commandEnd {
	end := commandEnd{offset: mark.Start}
	if ran := of.started > of.done.offset || m.submitted.hasCommand; ran && len(mark.Args) > 0 {
		if code, err := strconv.Atoi(mark.Args[0]); err == nil {
			end.code = &code
		}
	}
	return end
}

func (m *marks) notePrompt(mark vt.Mark) {
	if mark.Kind == vt.PromptStart {
		m.prompt.start = mark.Start
	} else {
		m.prompt.end, m.prompt.text, m.prompt.more = mark.End, mark.Prompt, slices.Contains(mark.Args, "more")
	}
	m.prompt.feeds = mark.Feeds
}

func markValue(mark vt.Mark, prefix string) string {
	for _, arg := range mark.Args {
		if value, ok := strings.CutPrefix(arg, prefix); ok {
			return value
		}
	}
	return ""
}

// directoryOf reads file://host/path by hand, because shells escape it less than url.Parse demands.
func directoryOf(mark vt.Mark) string {
	if len(mark.Args) == 0 {
		return ""
	}
	_, rest, _ := strings.Cut(mark.Args[0], "://")
	i := strings.IndexByte(rest, '/')
	if i < 0 {
		return ""
	}
	if path, err := url.PathUnescape(rest[i:]); err == nil {
		return path
	}
	return rest[i:]
}
