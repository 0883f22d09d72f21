package stream

import (
	"bytes"
	"slices"
)

// frameEnd ends a synchronized update.
var frameEnd = []byte("\x1b[?2026l")

// These bound the keys that are remembered.
const maxFrameKeys, maxFrameKeyBytes = 32, 8

// frames learns which keys a full-screen program answers with just one synchronized update. Only then is the end of an
// update the end of an answer: many draw the key in one and its effect in the next, or draw on a timer as well.
type frames struct {
	// key is the latest input, if that was one key to a full-screen program. Enter doesn't count, since it starts work.
	key string
	// count is the updates since that key. The first ended at the offset end.
	count int
	end   int64
	// simple holds the keys that have had one update and nothing after it. irregular is set once any has had more.
	simple    []string
	irregular bool
}

// noteInput is told whether the input before has been seen answered. If not, an update may be the answer to either.
func (f *frames) noteInput(k Keys, fullScreen, settled bool, offset int64) {
	f.irregular = f.irregular || f.count > 1 || f.count == 1 && f.end != offset
	switch {
	case !fullScreen:
		*f = frames{}
	case k.Submits: // another page or another program may follow
		f.simple = nil
	case settled && f.count == 1 && len(f.simple) < maxFrameKeys && !slices.Contains(f.simple, f.key):
		f.simple = append(f.simple, f.key)
	}
	f.key, f.count = "", 0
	if fullScreen && settled && !k.Submits && !f.irregular && len(k.Bytes) <= maxFrameKeyBytes {
		f.key = k.Bytes
	}
}

// noteOutput takes what has just arrived, which ends at an offset. An end that arrives in two parts is missed, and so proves nothing.
func (f *frames) noteOutput(data []byte, end int64) {
	if f.key == "" || f.count > 1 {
		return
	}
	if _, after, found := bytes.Cut(data, frameEnd); found {
		f.count, f.end = f.count+bytes.Count(data, frameEnd), end-int64(len(after))
	}
}

// FrameDone reports whether the latest key has been answered with one synchronized update, as it was before.
func (s *Stream) FrameDone() bool {
	f := &s.frames
	return f.count == 1 && f.end == s.End() && slices.Contains(f.simple, f.key)
}
