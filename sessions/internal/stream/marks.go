package stream

import (
	"cmp"
	"strconv"
	"strings"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/vt"
)

// shellMarks follows OSC 133 and 7. The marks of a shell with our hooks are proof, and "our shell" is the innermost of those.
type shellMarks struct {
	levels
	// login is nil unless the host at the link's far end has proved to be a Unix system.
	login *link.LoginShell
	// loginKey is the key of that shell's level.
	loginKey string
	// firstPromptDue is set while a shell that we started has not yet prompted.
	firstPromptDue bool
	// refusal is the submission that fish would not run, if any. It prompts again without ending a command.
	refusal *submission
	// typedAhead is set while input that was typed ahead may follow the latest prompt.
	typedAhead bool
	// entered is set once the command that our shell is running has shown a command prompt of its own.
	entered bool
	// asideEnds is set if the next command to end is an Aside, which leaves the record of the last real one as it is.
	asideEnds bool
	// ended counts the commands that have.
	ended int64
	// verbose is set once a shell has said that it prints what it reads.
	verbose bool
	// unsorted holds what prompt hooks have printed in the write that is in progress.
	unsorted []hookOutput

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
	// lead is what stood on its row before it, such as output that lacked a newline.
	text, lead string
	more       bool
}

// submission is the latest input that hands a line to the shell, or abandons one.
type submission struct {
	offset, feeds int64
	atOwnPrompt   bool
	// hasCommand is set from when a command is entered until it ends, whatever is typed at it meanwhile.
	hasCommand bool
	byPerson   bool
	abandons   bool
	// prompts counts those that our shell has shown since.
	prompts int
}

// finished reports whether our shell has ended a command since the latest submission, and begun no other.
func (m *shellMarks) finished() bool {
	return m.own.sequence > 0 && m.own.done.offset >= m.submitted.offset && m.own.done.offset >= m.own.started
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

// commandOpen reports whether our shell has been given a command that it has yet to end.
func (m *shellMarks) commandOpen() bool { return m.own.sequence > 0 && !m.finished() && !m.ready() }

// marksStart reports whether a mark will say where the echo ends and the output starts.
func (m *shellMarks) marksStart() bool { return m.own.MarksStart && !m.own.drawsElsewhere }

// awaitingStart reports whether what arrives now is the echo of a line that our shell is about to run.
func (m *shellMarks) awaitingStart() bool {
	return m.submitted.atOwnPrompt && m.marksStart() && m.own.started <= m.submitted.offset && !m.finished() && !m.ready()
}

// stillEditing reports whether the shell took Enter and is still editing, as fish does, which has no second prompt.
func (m *shellMarks) stillEditing(facts link.Facts, feeds int64) bool {
	if facts.Far() {
		return m.awaitingStart() && m.own.Editor.Redraws && (feeds > m.submitted.feeds || m.submitted.abandons)
	}
	return m.awaitingStart() && m.own.inFront(facts) && !facts.Canonical && !facts.Busy()
}

// noteMark is called by the emulator.
func (s *Stream) noteMark(mark vt.Mark) {
	m := &s.shell
	switch {
	case mark.Kind == vt.Directory:
		m.directory = mark
	case !mark.Own:
		m.noteForeignMark(mark)
	default:
		fields := shell.Fields(mark.Args)
		if from := m.withKey(fields.Value("key")); from != nil {
			s.noteOwnMark(mark, fields, from)
		}
	}
}

func (s *Stream) noteOwnMark(mark vt.Mark, fields shell.Fields, from *level) {
	m := &s.shell
	isNew := fields.Number("n") > from.sequence
	switch {
	case fields.Has("hello"):
		if from.PID == 0 {
			where := from.Where
			from.Hello = shell.ReadHello(fields)
			from.Where = cmp.Or(from.Where, where)
		}
	case mark.Kind == vt.CommandEnd:
		if isNew {
			s.endCommand(mark, fields, from)
			from.hooksAt, from.hooksRan, from.damaged = new(mark), true, false
		}
	case mark.Kind != vt.OutputStart && s.printedByCommand(mark, from):
	case mark.Kind == vt.PromptStart && (isNew || from == m.own):
		s.startPrompt(mark, fields, from)
	case from != m.own:
	case mark.Kind == vt.OutputStart && fields.Has("refused"):
		m.refusal, m.typedAhead = new(m.submitted), true
		m.own.done = commandEnd{offset: mark.Start, cwd: m.own.done.cwd}
	case mark.Kind == vt.OutputStart:
		if m.own.prompt.end > m.own.started || m.awaitingStart() {
			s.endEcho(mark.End)
		} else if m.own.done.offset >= m.own.started { // a further command of the same paste
			s.cuts.add(cut{offset: mark.End, kind: outputPiece})
		}
		m.own.started, m.own.hooksAt, m.refusal = mark.End, nil, nil
	case mark.Kind == vt.PromptEnd:
		s.endPrompt(mark, fields)
	}
}

// printedByCommand reports whether a prompt's mark is the output of a command such as echo "${PS1@P}". That still has
// the byte before it which tells readline what takes no room.
func (s *Stream) printedByCommand(mark vt.Mark, from *level) bool {
	if from.started <= from.done.offset || !from.hooksRan {
		return false
	}
	if i := mark.Start - s.End(); i > 0 {
		return s.arriving[i-1] == '\x01'
	}
	return string(s.tape.Bytes(max(s.Start(), mark.Start-1), mark.Start)) == "\x01"
}

// endCommand takes a mark with a new number, which shows its shell to be the innermost.
func (s *Stream) endCommand(mark vt.Mark, fields shell.Fields, from *level) {
	m := &s.shell
	asideEnds := m.asideEnds && from == m.own
	if m.asideEnds = false; asideEnds {
		from.sequence = fields.Number("n")
		s.cuts.add(cut{offset: mark.Start, kind: betweenPiece})
		return
	}
	if returned := m.enter(from); returned || m.typedAhead && !from.MarksStart && m.submitted.prompts > 0 {
		m.submitted.hasCommand = true
	}
	from.done = m.end(mark, &from.marks)
	if m.directory.End > from.prompt.end {
		from.done.cwd = directoryOf(m.directory)
	}
	from.sequence, from.hadJobs, from.jobs = fields.Number("n"), from.jobs, fields.Has("jobs") || fields.Number("jobs") > 0
	from.rewrites = from.Rewrites || fields.Has("rewrites")
	m.refusal, m.entered, m.verbose, m.submitted.hasCommand = nil, false, m.verbose || fields.Has("verbose"), false
	m.submitted.prompts++
	m.ended++
	s.setUps.retry()
	between := cut{offset: mark.Start, kind: betweenPiece}
	if lead := fields.Value("lead"); lead != "" {
		between.input = &Input{Prompt: ClosingPrompt{Text: strings.TrimSpace(lead)}}
	}
	s.cuts.add(between)
}

// startPrompt takes the mark before a prompt. bash's also tells of the command, in case the hooks have been lost.
func (s *Stream) startPrompt(mark vt.Mark, fields shell.Fields, from *level) {
	m := &s.shell
	isNew := fields.Number("n") > from.sequence
	switch {
	case from.hooksAt != nil && from == m.own:
		m.unsorted = append(m.unsorted, hookOutput{from, from.hooksAt.Start, mark.Start})
		if isNew && from.done.code != nil {
			if code, err := strconv.Atoi(fields.Value("status")); err == nil {
				from.done.code = &code
			}
		}
		from.hooksAt, from.sequence = nil, max(from.sequence, fields.Number("n"))
	case isNew:
		// bash prompts again without its hooks after a failed history expansion, and $? is then an earlier command's.
		ranNothing := from == m.own && from.hooksRan && m.awaitingStart()
		end := mark
		end.Args = []string{fields.Value("status")}
		if s.endCommand(end, fields, from); ranNothing {
			from.done.code = nil
		}
		from.done.cwd, from.damaged, from.hooksRan = "", from.damaged || from.hooksRan, false
	}
	if from.done.cwd == "" && from.done.offset > from.prompt.end {
		from.done.cwd = fields.Cwd()
	}
	from.notePrompt(mark)
	s.cuts.add(cut{offset: mark.Start, kind: promptPiece})
}

func (s *Stream) endPrompt(mark vt.Mark, fields shell.Fields) {
	m := &s.shell
	m.own.notePrompt(mark)
	m.firstPromptDue, m.own.drawsElsewhere = false, fields.Has("unseen")
	next := cut{offset: mark.End, kind: idlePiece}
	switch {
	case m.refused(), m.own.prompt.more && s.last.unseen: // fish draws a line again before it clears it
		next.kind = hiddenPiece
	case s.mayRunTypedAhead() && !m.own.Plain:
		next.kind, next.input = echoPiece, &Input{echo: echo{typed: s.last.echo.again, likely: true}}
	case m.own.jobs && m.awaitingStart() && !m.submitted.byPerson: // drawn again, as after a resize, so the echo follows
		next.kind, next.input = echoPiece, &Input{echo: echo{typed: s.last.echo.typed, likely: true}}
	}
	s.cuts.add(next)
}

// mayRunTypedAhead reports whether a shell that marks no start may be about to run a line that was typed ahead.
func (s *Stream) mayRunTypedAhead() bool {
	m := &s.shell
	return m.typedAhead && s.last.Ahead && !m.own.MarksStart && m.submitted.prompts == 1
}

// noteUnmarkedStart takes a new line after that shell's prompt for the start of the command.
func (s *Stream) noteUnmarkedStart() {
	if m := &s.shell; s.mayRunTypedAhead() && m.ready() && s.term.Feeds() > m.own.prompt.feeds {
		m.own.started = m.own.prompt.end
	}
}

// endEcho hides what the line editor drew between the prompt and the command's output.
func (s *Stream) endEcho(offset int64) {
	m := &s.shell
	if !m.own.jobs && !m.submitted.byPerson { // a background job's lines could be among it
		from := m.own.prompt.end
		if m.submitted.atOwnPrompt && m.submitted.offset > m.own.done.offset {
			from = m.submitted.offset
		}
		s.cuts.relabel(from, offset, hiddenPiece)
	}
	s.cuts.add(cut{offset: offset, kind: outputPiece})
	s.last.commandStart = offset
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
		m.prompt.start, m.prompt.lead = mark.Start, mark.Prompt
	} else {
		if mark.Feeds != m.prompt.feeds {
			m.prompt.lead = ""
		}
		m.prompt.end, m.prompt.more = mark.End, shell.Fields(mark.Args).Has("more")
		m.prompt.text = strings.TrimSpace(strings.TrimPrefix(mark.Prompt, m.prompt.lead))
	}
	m.prompt.feeds = mark.Feeds
}
