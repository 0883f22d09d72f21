package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"syscall"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/sys/unix"

	"pty-mcp/internal/text/lazyre"
)

const (
	maxMessage = 8 << 20
	// keptTail is enough of an oversized message's end to hold its id.
	keptTail = 256
)

// inbox splits a stream into messages, holding no more than maxMessage of any.
type inbox struct {
	reader *bufio.Reader
	// file is nil unless the stream has a descriptor.
	file syscall.RawConn
}

func newInbox(stream io.Reader) inbox {
	in := inbox{reader: bufio.NewReaderSize(stream, 64<<10)}
	if file, ok := stream.(*os.File); ok {
		in.file, _ = file.SyscallConn() // fails only for a nil file
	}
	return in
}

// canLeave reports whether the reading may stop for a while: nothing is left over, and hasArrived can tell of more.
func (in inbox) canLeave() bool { return in.file != nil && in.reader.Buffered() == 0 }

// hasArrived reports whether the file may have more to read, or has ended. Any goroutine may ask.
func (in inbox) hasArrived() bool {
	arrived := true
	_ = in.file.Control(func(fd uintptr) {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		arrived = ready > 0 || err != nil
	})
	return arrived
}

// next returns a line that the caller may keep. Of an oversized one it returns the start, and the end
// as tail. A last line without a newline comes together with the error.
func (in inbox) next() (line, tail []byte, err error) {
	for {
		var piece []byte
		piece, err = in.reader.ReadSlice('\n')
		piece = bytes.TrimSuffix(piece, []byte("\n"))
		room := min(len(piece), maxMessage-len(line))
		line = append(line, piece[:room]...)
		if room < len(piece) {
			if tail == nil {
				tail = bytes.Clone(line[len(line)-keptTail:])
			}
			tail = append(tail, piece[room:]...)
			tail = tail[len(tail)-keptTail:]
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tail, err
		}
	}
}

// envelope is what the read loop needs from a message. Judging its validity is left to mcp-go.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name         string          `json:"name"`
		Arguments    json.RawMessage `json:"arguments"`
		RequestID    json.RawMessage `json:"requestId"`
		Revision     string          `json:"protocolVersion"`
		Meta         meta            `json:"_meta"`
		Capabilities capabilities    `json:"capabilities"`
		Client       clientInfo      `json:"clientInfo"`
		// These make a call the retry of one that was answered with a form.
		RequestState   json.RawMessage `json:"requestState"`
		InputResponses json.RawMessage `json:"inputResponses"`
	} `json:"params"`
	// A response has one of these.
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
	// plain is set for a call that mcp-go need not see.
	plain bool
}

func readEnvelope(line []byte) envelope {
	if e, ok := readPlainCall(line); ok {
		e.plain = true
		return e
	}
	var e envelope
	_ = json.Unmarshal(line, &e) // mcp-go meets the same fault, and answers it
	return e
}

type meta struct {
	ProgressToken json.RawMessage `json:"progressToken"`
	// Revision is in every request from 2026-07-28 on.
	Revision     string       `json:"io.modelcontextprotocol/protocolVersion"`
	Capabilities capabilities `json:"io.modelcontextprotocol/clientCapabilities"`
	Client       clientInfo   `json:"io.modelcontextprotocol/clientInfo"`
	Codex        struct {
		Thread string `json:"thread_id"`
	} `json:"x-codex-turn-metadata"`
}

func (e envelope) callsTool() bool { return mcpgo.MCPMethod(e.Method) == mcpgo.MethodToolsCall }

func (e envelope) isResponse() bool { return e.Method == "" && (e.Result != nil || e.Error != nil) }

// isRetry allows for a client that sends empty members with a first try.
func (e envelope) isRetry() bool {
	var replies map[string]json.RawMessage
	if !absent(e.Params.InputResponses) {
		_ = json.Unmarshal(e.Params.InputResponses, &replies)
	}
	return e.callsTool() && (len(replies) > 0 || !absent(e.Params.RequestState))
}

// trailingID finds the id where the TypeScript SDK puts it, after the parameters.
var trailingID = lazyre.New(`,\s*"id"\s*:\s*(-?(?:0|[1-9]\d*)|"[\w .:/-]*")\s*(?:,\s*"\w+"\s*:\s*"[^"]*"\s*)*}\s*$`)

// salvage reads what it can of the id and method from the two ends of an oversized message.
func salvage(start, tail []byte) (e envelope) {
	if match := trailingID().FindSubmatch(tail); match != nil {
		e.ID = match[1]
	}
	decoder := json.NewDecoder(bytes.NewReader(start))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return e
	}
	for {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return e
		}
		switch name {
		case "id":
			e.ID = value
		case "method":
			e.Method, _ = scalar(value)
		}
	}
}
