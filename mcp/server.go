// Package mcp serves terminal sessions as MCP tools over a byte stream.
//
// mcp-go speaks the protocol. The loop around it is ours, because its stdio server runs five calls
// at a time, reorders pipelined ones, and takes messages of any size.
package mcp

import (
	"context"
	"crypto/rand"
	"io"
	"slices"
	"sync"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"

	"pty-mcp/internal/audit"
	"pty-mcp/internal/secret/ask"
	"pty-mcp/internal/secret/cred"
	"pty-mcp/internal/sys/version"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

// instructions describes the shared arguments, so that the schemas need not repeat them.
// Claude Code cuts it at 2 KB.
const instructions = `Real terminals that keep their state between calls. Open one with create_local_session, type with send_input, press keys with send_control, and close_session when done. session_id also takes a session's unique name.

Typing returns as soon as the program wants input again, with its output and state (at_prompt, password_prompt, confirmation, input_prompt, menu, pager, fullscreen, running, exited, unknown), so never sleep or poll. timed_out is no error: the program goes on. Wait more with read_output, or stop it with ctrl+c. Full-screen programs answer with screen, or changed_rows since the last screen you saw; get_screen shows it all. Never ask the user for a password or type one: use send_secret.

Shared arguments:
- timeout_ms (milliseconds, default 5000), timeout (seconds, 5): longest wait, up to 600 s.
- wait_for: Go regexp to wait for in new output, such as a server's ready line; wait_for_timeout is in seconds (10).
- max_bytes (8000): longer output loses its middle; page through "omitted" with read_output since_cursor.
- screen: whether a full-screen program's screen comes as changes (auto), whole (full) or not at all (none).
- Opening: name, rows (40), cols (120), encoding (utf-8; big5, gbk, shift_jis, euc-kr, latin1, cp437); log_file gets the raw stream, rotated at log_max_size MB into log_max_files (3) files; record_file is an asciicast.
- persistent: the session outlives this server and a lost link; pass its session_id to reattach.

Errors are {code, message, retryable}; the message says what to try next.`

// Serve answers the newline-delimited messages from in until it ends, ctx is done or out fails.
//
// It returns even when in or out is blocked; the goroutine left in that Read or Write ends when the
// caller closes the stream. The sessions stay open, and are the caller's to shut down.
func Serve(ctx context.Context, manager *sessions.Manager, in io.Reader, out io.Writer, options ...Option) error {
	s := newServer(manager, allTools())
	defer s.keys.Close()
	defer s.followers.Wait()
	var end context.CancelFunc
	s.life, end = context.WithCancel(ctx)
	defer end()
	for _, option := range options {
		option(s)
	}
	return s.serve(ctx, in, out)
}

// Option adjusts a server.
type Option func(*server)

// WithViewers lets open viewers be asked for secrets.
func WithViewers(p *tmuxd.Published) Option { return func(s *server) { s.person = ask.New(p.Ask) } }

func allTools() []*tool {
	return slices.Concat(lifecycleTools(), typingTools(), readingTools(), persistentTools(), secretTools())
}

// server is what the calls of one client share.
type server struct {
	manager  *sessions.Manager
	protocol *mcpserver.MCPServer
	tools    map[string]*tool
	turns    turns
	trail    *audit.Trail // nil if auditing is off
	// life ends when Serve is about to return, and the followers with it.
	life      context.Context
	followers sync.WaitGroup
	person    *ask.Person
	keys      cred.Keys
	daemons   tmuxd.Pool
	// client tells sessions who is asking, so that screen changes are relative to what this client saw.
	client           string
	progressInterval time.Duration
}

func newServer(manager *sessions.Manager, tools []*tool) *server {
	s := &server{
		manager: manager,
		person:  ask.New(nil),
		protocol: mcpserver.NewMCPServer("pty-mcp", version.Version,
			mcpserver.WithToolCapabilities(false), mcpserver.WithInstructions(instructions)),
		tools:            make(map[string]*tool, len(tools)),
		client:           rand.Text(),
		progressInterval: 5 * time.Second,
	}
	for _, t := range tools {
		s.tools[t.name] = t
		s.protocol.AddTool(t.definition(), handleCall)
	}
	return s
}
