// Package tmuxd holds sessions for other processes: the JSON protocol, its server and client, and the
// ai-tmux daemon. docs/protocol.md describes the wire format.
package tmuxd

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

const (
	// protocolVersion changes only if an older peer could no longer ignore what is new.
	protocolVersion = 1
	maxLine         = 32 << 20
	// A client across a network pings; a peer that has been silent for deadAfter is taken to be gone.
	pingEvery = 10 * time.Second
	deadAfter = 35 * time.Second
	// lastFrames is how long a process that is exiting waits for viewers to be told.
	lastFrames = 100 * time.Millisecond
)

// The operations. Those down to opPing are never answered.
const (
	opAck     = "ack"
	opCancel  = "cancel"
	opContext = "context"
	opPing    = "ping"

	opList         = "list"
	opOpen         = "open"
	opAttach       = "attach"
	opHold         = "hold"
	opTap          = "tap"
	opWatch        = "watch"
	opInfo         = "info"
	opSend         = "send"
	opRead         = "read"
	opPage         = "page"
	opSearch       = "search"
	opScreen       = "screen"
	opResize       = "resize"
	opClose        = "close"
	opAwaitsSecret = "awaits_secret"
	opSendSecret   = "send_secret"
	opStageSecret  = "stage_secret"
	opPeek         = "peek"
	opControl      = "control"
	opType         = "type"
)

// greeting is the server's first line. Its first field lets a client find it after a login script's text.
type greeting struct {
	Protocol int    `json:"ai_tmux"`
	Version  string `json:"version"`
	PID      int    `json:"pid"`
	// Clock is the server's, in milliseconds from any start.
	Clock int64 `json:"clock"`
}

const greetingStart = `{"ai_tmux":`

type request struct {
	ID      string `json:"id,omitempty"`
	Op      string `json:"op"`
	Session string `json:"session,omitempty"`
	// Expires is the time on the server's clock after which the request must not start.
	Expires int64           `json:"expires,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
}

// response has a result, an error or an event. With no id, it answers a ping or a line that couldn't be read.
type response struct {
	ID     string          `json:"id,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *fault.Error    `json:"error,omitempty"`
	Event  json.RawMessage `json:"event,omitempty"`
	Clock  int64           `json:"clock,omitempty"`
}

var epoch = time.Now()

// clock never steps, and is never zero.
func clock() int64 { return time.Since(epoch).Milliseconds() + 1 }

type none struct{}

// surroundings are where a new session takes its environment and folder from.
type surroundings struct {
	Environ []string `json:"environ,omitempty"`
	Dir     string   `json:"dir,omitempty"`
}

type openParams struct {
	Options sessions.Options      `json:"options"`
	Program sessions.LocalOptions `json:"program"`
}

type size struct {
	Rows int `json:"rows"`
	Cols int `json:"cols"`
}

type tapParams struct {
	From int64 `json:"from"`
}

// Row is a session in a server's list.
type Row struct {
	sessions.Summary
	Command string `json:"command"`
	// Status is "idle" (at its prompt with no job), "exited" or "running".
	Status   string `json:"status"`
	ExitCode *int   `json:"exit_code,omitempty"`
}

// Brief leaves out what is the same for all of a daemon's sessions.
func (r Row) Brief() Row {
	r.Type, r.Target = "", ""
	return r
}

var errLineTooLong = errors.New("the line is too long")

// readLine returns a line of at most limit bytes, which is valid until the next read.
func readLine(r *bufio.Reader, limit int) ([]byte, error) {
	var long []byte
	for {
		part, err := r.ReadSlice('\n')
		if len(long)+len(part) > limit {
			return nil, errLineTooLong
		}
		if !errors.Is(err, bufio.ErrBufferFull) && long == nil {
			return part, err
		}
		if long = append(long, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return long, err
		}
	}
}

// encode returns one line. Our own types always encode.
func encode[T any](value T) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return line.Bytes()
}

// envelope adds a last field to an object without the second pass that a RawMessage would cost.
func envelope[H, B any](head H, field string, body B) []byte {
	line := append(bytes.TrimSuffix(encode(head), []byte("}\n")), `,"`+field+`":`...)
	return append(append(line, bytes.TrimSpace(encode(body))...), "}\n"...)
}
