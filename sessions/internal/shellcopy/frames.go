package shellcopy

import (
	"bytes"

	"pty-mcp/internal/text/lazyre"
)

// All that the far side sends is in frames of one width, with no newline. So what a kernel or a job prints can be told
// from it, even in the middle of a frame: it ends at the last newline, and the width says where it began.
const (
	opensData   = '\034'
	opensReply  = '\035'
	closesFrame = '\037'
	frameWidth  = 76
	// frameBytes is how much of a file a frame holds.
	frameBytes = frameWidth / 4 * 3
)

// frame is a reply, or a piece of a file in base64.
type frame struct {
	// opener is zero if it has been lost.
	opener byte
	text   []byte
	// foreign is what others have printed before it and inside it.
	foreign []byte
}

// cutFrame returns the first frame, and the index after it, which is zero if there is none yet.
// dataWidth is that of a piece of the file, since the last may be short.
func cutFrame(output []byte, dataWidth int) (f frame, end int) {
	closer := bytes.IndexByte(output, closesFrame)
	if closer < 0 {
		return f, 0
	}
	start := max(bytes.LastIndexByte(output[:closer], opensData), bytes.LastIndexByte(output[:closer], opensReply))
	if start < 0 {
		return frame{foreign: output[:closer]}, closer + 1
	}
	f = frame{opener: output[start], text: output[start+1 : closer], foreign: output[:start:start]}
	width := frameWidth
	if f.opener == opensData {
		width = dataWidth
	}
	if resumes := bytes.LastIndexByte(f.text, '\n') + 1; resumes > 0 {
		head := min(max(0, width-(len(f.text)-resumes)), resumes)
		f.foreign = append(f.foreign, f.text[head:resumes]...)
		f.text = append(f.text[:head:head], f.text[resumes:]...)
	} else if len(f.text) > width { // a message without a newline, somewhere
		f.foreign, f.opener = append(f.foreign, f.text...), 0
	}
	return f, closer + 1
}

// leastEcho is how much must be as it was sent to be taken for an echo.
const leastEcho = 8

// withoutEcho removes what the terminal echoed of a message while the shell was drawing a prompt.
// It can't go by the look of base64, since a mark's key and a folder's path may have that too.
func withoutEcho(prompt, message []byte) (kept []byte) {
	for prompt = killEcho().ReplaceAll(prompt, nil); len(prompt) > 0; {
		at := bytes.Index(message, prompt[:min(len(prompt), leastEcho)])
		if at < 0 || len(prompt) < leastEcho || prompt[0] == ' ' { // a prompt may be padded, as a request is
			kept, prompt = append(kept, prompt[0]), prompt[1:]
			continue
		}
		for ; len(prompt) > 0 && at < len(message) && prompt[0] == message[at]; at++ {
			prompt = prompt[1:]
		}
	}
	return kept
}

var (
	// killEcho is how a terminal shows killLine.
	killEcho = lazyre.New(`\x08 \x08|\^U`)
	// commandEnd is the mark of a shell with our hooks that has its terminal back.
	commandEnd = lazyre.New(`\x1b\]133;(?:D;\d*;key=|A;key=[^;\a]*;n=)`)
	// promptEnd is the last mark of its prompt. A shell may want an answer to a query before it draws that.
	promptEnd = lazyre.New(`\x1b\]133;B;key=[^\a]*\a`)
	query     = lazyre.New(`\x1b\[(?:6n|0?c)`)
	// editorSetting is what a line editor sends besides the echo.
	editorSetting = lazyre.New(`\x1b\[\?[\d;]*[hl]`)
	// ours is what may be left of the file or of a request, once something has gone wrong.
	ours = lazyre.New(`[\x1c\x1d][A-Za-z0-9+/=]*|#(?:put|get|where|start|sum|keep|quit)[ \d]*|[A-Za-z0-9+/=]{24,}|[A-Za-z0-9+/=]*(?:\x08 ?\x08?)+|\^U`)
)
