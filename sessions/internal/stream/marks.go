package stream

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/vt"
)

// shellMarks follows OSC 133 and 7. Our own shell's marks are proof. Foreign ones may come from a remote
// or nested shell, or from a file that cat prints, so they count only under a prompt that bears them out.
type shellMarks struct {
	// firstPromptDue is set while a shell that we started has not yet prompted.
	firstPromptDue bool
	own            marks
	// sequence is the number in the latest mark of a command's end.
	sequence int
	// marksStart is set if the shell marks a command's start, which bash before 4.4 can't.
	marksStart bool
	// editor is how it takes a command literally.
	editor shell.Editor
	// rewrites is set if the person has bindings that would change a command typed without it.
	rewrites bool
	// jobs is set if the shell had any at its latest prompt.
	jobs bool
	// refusal is the submission that fish would not run, if any. It prompts again without ending a command.
	refusal *submission
	// typedAhead is set while input that was typed ahead may follow the latest prompt.
	typedAhead bool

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
	return m.sequence > 0 && m.own.done.offset >= m.submitted.offset && m.own.done.offset >= m.own.started
}

// refused reports whether fish would not run the latest submission.
func (m *shellMarks) refused() bool { return m.refusal != nil && *m.refusal == m.submitted }

// ready reports whether our shell is reading a command. A prompt that is merely redrawn doesn't count.
func (m *shellMarks) ready() bool {
	p := m.own.prompt
	switch {
	case p.more:
		return p.end > m.submitted.offset && p.feeds > m.submitted.feeds && p.end > m.own.started
	case m.refused():
		return p.end > m.own.done.offset
	}
	return m.finished() && p.end > m.own.done.offset
}

// awaitingStart reports whether what arrives now is the echo of a line that our shell is about to run.
func (m *shellMarks) awaitingStart() bool {
	return m.submitted.atOwnPrompt && m.marksStart && m.own.started <= m.submitted.offset && !m.finished() && !m.ready()
}

// stillEditing reports whether the shell took Enter and is still editing, as fish does, which has no second prompt.
func (m *shellMarks) stillEditing(facts link.Facts) bool {
	return m.awaitingStart() && facts.LeaderInFront && !facts.Canonical && !facts.Busy()
}

// foreignPromptAt reports whether the cursor is in a prompt that a foreign shell has marked.
func (m *shellMarks) foreignPromptAt(feeds int64, cursorLine string) bool {
	p := m.foreign.prompt
	if p.start < max(m.submitted.offset, m.foreign.started, m.foreign.done.offset, m.own.done.offset, 1) {
		return false
	}
	if p.end > p.start {
		return feeds == p.feeds && p.text != "" && strings.Contains(cursorLine, p.text)
	}
	return feeds-p.feeds <= 2 // some shells mark only the start
}

// noteMark is called by the emulator.
func (s *Stream) noteMark(mark vt.Mark) {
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

func (s *Stream) noteOwnMark(mark vt.Mark) {
	m := &s.shell
	switch {
	case mark.Kind == vt.CommandEnd:
		n, _ := strconv.Atoi(markValue(mark, "n="))
		if n <= m.sequence {
			return
		}
		m.own.done = m.end(mark, &m.own)
		m.own.done.cwd = directoryOf(m.directory)
		m.sequence, m.jobs, m.refusal = n, slices.Contains(mark.Args, "jobs"), nil
		m.submitted.hasCommand, m.marksStart = false, slices.Contains(mark.Args, "starts")
		m.editor, m.rewrites = shell.EditorNamed(markValue(mark, "editor=")), slices.Contains(mark.Args, "rewrites")
		s.cuts.add(cut{offset: mark.Start, kind: m.unlessJobs(hiddenPiece, betweenPiece)})
	case mark.Kind == vt.OutputStart && slices.Contains(mark.Args, "news"):
		if m.finished() {
			s.cuts.add(cut{offset: mark.End, kind: betweenPiece})
		}
	case mark.Kind == vt.OutputStart && slices.Contains(mark.Args, "refused"):
		m.refusal, m.typedAhead = new(m.submitted), true
		m.own.done = commandEnd{offset: mark.Start, cwd: m.own.done.cwd}
	case mark.Kind == vt.OutputStart:
		if m.own.prompt.end > m.own.started || m.awaitingStart() {
			s.endEcho(mark.End)
		} else if m.own.done.offset >= m.own.started { // a further command of the same paste
			s.cuts.add(cut{offset: mark.End, kind: outputPiece})
		}
		m.own.started, m.refusal = mark.End, nil
	case mark.Kind == vt.PromptStart:
		m.own.notePrompt(mark)
		s.cuts.add(cut{offset: mark.Start, kind: promptPiece})
	case mark.Kind == vt.PromptEnd:
		m.own.notePrompt(mark)
		m.firstPromptDue = false
		if m.refused() { // it draws the line again before it clears it
			s.cuts.add(cut{offset: mark.End, kind: hiddenPiece})
		} else {
			s.cuts.add(cut{offset: mark.End, kind: idlePiece})
		}
	}
}

// endEcho hides what the line editor drew between the prompt and the command's output.
func (s *Stream) endEcho(offset int64) {
	m := &s.shell
	if !m.jobs && !m.submitted.byPerson { // a background job's lines could be among it
		from := m.own.prompt.end
		if m.submitted.atOwnPrompt && m.submitted.offset > m.own.done.offset {
			from = m.submitted.offset
		}
		s.cuts.relabel(from, offset, hiddenPiece)
	}
	s.cuts.add(cut{offset: offset, kind: outputPiece})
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
