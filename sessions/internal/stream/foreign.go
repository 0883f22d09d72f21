package stream

import (
	"net/url"
	"strings"

	"pty-mcp/vt"
)

// noteForeignMark follows the marks that are not ours. They may come from a remote or nested shell, or from a file
// that cat prints, so they count only under a prompt that bears them out.
func (m *shellMarks) noteForeignMark(mark vt.Mark) {
	switch mark.Kind {
	case vt.OutputStart:
		m.foreign.started = mark.End
	case vt.CommandEnd:
		// Some shells send a second end, without a code, from the prompt.
		if end := m.end(mark, &m.foreign); end.code != nil || m.foreign.done.offset < m.submitted.offset {
			m.foreign.done = end
		}
	case vt.PromptStart, vt.PromptEnd:
		m.foreign.notePrompt(mark)
		if m.directory.Start >= m.submitted.offset && m.directory.End > m.foreign.started {
			m.foreign.done.cwd = directoryOf(m.directory)
		}
	}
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
