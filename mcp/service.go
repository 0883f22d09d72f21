// Package mcp serves terminal sessions as MCP tools over a byte stream.
//
// A service holds what all clients share: the tools, the sessions, the audit trail. A connection holds what belongs
// to one client: its running requests, the order of its inputs, its answers on their way out.
//
// mcp-go speaks the protocol. The connection around it is ours, because its stdio server runs five calls
// at a time, reorders pipelined ones, and takes messages of any size. For speed, a plain call of a tool goes past it.
package mcp

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"pty-mcp/internal/audit"
	"pty-mcp/internal/rules"
	"pty-mcp/internal/secret/ask"
	"pty-mcp/internal/secret/cred"
	"pty-mcp/internal/sys/version"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

var identity = mcpgo.Implementation{Name: "pty-mcp", Version: version.Version}

// instructions describes the shared arguments, so that the schemas need not repeat them.
// Claude Code cuts it at 2 KB.
const instructions = `Real terminals that keep their state between calls. For a command that needs no dialogue, here or on many hosts, use run_command. Otherwise open one with a create_ tool, type with send_input, press keys with send_control, and close_session when done. Watch several with wait_for_sessions. Copy files with transfer_file, never by typing them. session_id also takes a name.

Typing returns as soon as the program wants input again, with its output and state (at_prompt, password_prompt, confirmation, input_prompt, menu, pager, fullscreen, running, exited, unknown), so never sleep or poll. timed_out is no error: the program goes on. Wait more with read_output, or stop it with ctrl+c. An unchanged last_prompt, cwd or highlights may be left out. Full-screen programs answer with screen, or changed_rows since your last; get_screen shows it all. Never ask the user for a password or type one: use send_secret. For what only a person can do, call ask_person. After HUMAN_IN_CONTROL, wait for them.

Shared arguments:
- timeout_ms, or timeout in seconds: default 5 s (run_command: 30), up to 600 s.
- wait_for: Go regexp to wait for in new output; wait_for_timeout is in seconds (10).
- answers: [{when: regexp, keys: as in send_keys, times: 1}], typed at once while the call waits, as for a boot countdown.
- max_bytes (8000): longer output loses its middle; page through "omitted" with read_output since_cursor.
- screen: once you have seen one, auto gives only changes.
- Opening: rows (40), cols (120), encoding (utf-8; big5, gbk, shift_jis, euc-kr, latin1, cp437); log_file gets the raw stream, rotated at log_max_size MB into log_max_files (3).
- persistent: the session outlives this server and a lost link; pass its session_id to reattach.

Errors are {code, message, retryable}; the message says what to try next.`

// Serve answers the newline-delimited messages from in until it ends, ctx is done or out fails.
//
// It returns even when in or out is blocked; the goroutine left in that Read or Write ends when the
// caller closes the stream. The sessions stay open, and are the caller's to shut down.
func Serve(ctx context.Context, manager *sessions.Manager, in io.Reader, out io.Writer, options ...Option) error {
	s := newService(manager, allTools())
	defer s.close()
	for _, option := range options {
		option(s)
	}
	return s.serve(ctx, in, out)
}

// Option adjusts a server.
type Option func(*service)

// WithViewers lets open viewers be asked for secrets and approvals.
func WithViewers(p *tmuxd.Published) Option {
	return func(s *service) { s.person, s.viewers = ask.New(p), p }
}

// WithAudit records every tool that runs, types or writes something. The trail stays the caller's to close.
func WithAudit(trail *audit.Trail) Option { return func(s *service) { s.trail = trail } }

// WithRules has all that the tools type or start judged. nil stands for no rules.
func WithRules(set *rules.Set) Option { return func(s *service) { s.rules = set } }

// WithBriefAnswers leaves out of each answer what says nothing new.
func WithBriefAnswers() Option { return func(s *service) { s.brief = true } }

func allTools() []*tool {
	return slices.Concat(lifecycleTools(), typingTools(), readingTools(), persistentTools(), secretTools(), personTools(), []*tool{transferTool()})
}

// service is what all connections share. It is safe for concurrent use.
type service struct {
	protocol         *mcpserver.MCPServer
	tools            map[string]*tool
	progressInterval time.Duration
	lateRetry        time.Duration
	loopPatience     time.Duration
	brief            bool

	manager *sessions.Manager
	daemons tmuxd.Pool
	person  *ask.Person
	viewers *tmuxd.Published // nil if there is no socket for them
	replies replies
	easel   easel
	keys    cred.Keys
	trail   *audit.Trail // nil if auditing is off
	rules   *rules.Set   // nil if there are none

	// life ends at close, and the goroutines that follow sessions for the audit trail with it.
	life      context.Context
	end       context.CancelFunc
	followers sync.WaitGroup
}

// newService returns a service that the caller must close, after its connections have ended.
func newService(manager *sessions.Manager, tools []*tool) *service {
	s := &service{
		protocol: mcpserver.NewMCPServer(identity.Name, identity.Version,
			mcpserver.WithToolCapabilities(false), mcpserver.WithInstructions(instructions)),
		tools:            make(map[string]*tool, len(tools)),
		progressInterval: 5 * time.Second,
		lateRetry:        lateRetry,
		loopPatience:     loopPatience,
		easel:            easel{turns: make(chan struct{}, easelTurns)},
		manager:          manager,
		person:           ask.New(nil),
	}
	s.life, s.end = context.WithCancel(context.Background())
	for _, t := range tools {
		s.tools[t.name] = t
		s.protocol.AddTool(t.definition(), handleCall)
	}
	return s
}

func (s *service) close() {
	s.end()
	s.followers.Wait()
	s.keys.Close()
}
