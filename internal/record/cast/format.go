package cast

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// maxSeconds bounds every time, so that no sum overflows.
const maxSeconds = 1e9

// header is a file's first line.
type header struct {
	Version       int
	Width, Height int                      // v2
	Term          struct{ Cols, Rows int } // v3
	IdleTimeLimit float64                  `json:"idle_time_limit"`
}

// parseHeader gives the size in Term for both versions.
func parseHeader(line []byte) (header, error) {
	var h header
	if json.Unmarshal(line, &h) != nil || h.Version == 0 {
		return h, errors.New("is not an asciicast v2 or v3 header")
	}
	switch h.Version {
	case 2:
		h.Term.Cols, h.Term.Rows = h.Width, h.Height
	case 3:
	default:
		return h, fmt.Errorf("says asciicast v%d, and only v2 and v3 can be played; `asciinema convert` makes those", h.Version)
	}
	return h, nil
}

func (h header) timeline() timeline {
	t := timeline{relative: h.Version == 3, longestPause: duration(maxSeconds)}
	if h.IdleTimeLimit > 0 {
		t.longestPause = duration(h.IdleTimeLimit)
	}
	return t
}

// event is one line after the header. Only the kinds "o" (output) and "r" (resize) change the screen.
// Input, markers, the exit status and unknown kinds just take their time.
type event struct {
	at         time.Duration
	kind, data string
}

// timeline turns the times in a file into times of playing, which never go back.
type timeline struct {
	// relative is set if a time counts from the event before, as in v3, and not from the start.
	relative     bool
	longestPause time.Duration

	// These are the times of the last event, in a v2 file and in playing.
	recorded, playing time.Duration
}

// parse reads the next event, and reports whether the line is one.
func (t *timeline) parse(line []byte) (event, bool) {
	var e event
	var seconds float64
	var data any // some recorders write the exit status as a number
	fields := []any{&seconds, &e.kind, &data}
	if json.Unmarshal(line, &fields) != nil || len(fields) != 3 || seconds < 0 || seconds > maxSeconds {
		return e, false
	}
	var isText bool
	if e.data, isText = data.(string); !isText && data != nil && (e.kind == "o" || e.kind == "r") {
		return e, false
	}
	pause := duration(seconds)
	if !t.relative {
		pause = max(pause-t.recorded, 0)
		t.recorded += pause
	}
	t.playing = min(t.playing+min(pause, t.longestPause), duration(maxSeconds))
	e.at = t.playing
	return e, true
}

func duration(seconds float64) time.Duration {
	return time.Duration(min(seconds, maxSeconds) * float64(time.Second))
}
