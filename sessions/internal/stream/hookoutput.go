package stream

import (
	"bytes"

	"pty-mcp/internal/text/lazyre"
)

// maxHookText bounds what is compared from one prompt to the next.
const maxHookText = 4 << 10

// hookOutput is the range from a command's end to its prompt, in which the person's prompt hooks print.
type hookOutput struct {
	shell    *level
	from, to int64
}

var clockTime = lazyre.New(`\d\d?:\d\d(?::\d\d)?`)

// sortHookOutput tells a hook's message, which is output, from the parts of a prompt. Those are the lines that were also
// printed before the last prompt, and text on the prompt's own row, such as readline's mode mark.
func (s *Stream) sortHookOutput() {
	for _, h := range s.shell.unsorted {
		if h.to-h.from > maxHookText {
			continue
		}
		raw := s.tape.Bytes(h.from, h.to)
		lines := raw[:bytes.LastIndexByte(raw, '\n')+1]
		var text string
		if len(lines) > 0 {
			text = string(clockTime().ReplaceAll(lines[bytes.IndexByte(lines, '\a')+1:], nil)) // without our mark
		}
		repeated := text == h.shell.hookText
		h.shell.hookText = text
		switch {
		case h.shell.jobs || h.shell.hadJobs: // it may be a job's, or news of one
		case repeated || text == "":
			s.cuts.add(cut{offset: h.from, kind: hiddenPiece})
		default:
			s.cuts.add(cut{offset: h.from + int64(len(lines)), kind: hiddenPiece})
		}
	}
	s.shell.unsorted = s.shell.unsorted[:0]
}
