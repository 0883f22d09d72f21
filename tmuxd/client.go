// Package tmuxd holds sessions for other processes: the JSON protocol's server and client, and the ai-tmux daemon.
// docs/protocol.md describes the wire format.
//
// This package has only the public names. The work is done in its internal packages:
//
//   - wire: the messages, and the table of operations
//   - rpc: connections, retries and the ledger that runs a request once
//   - serve: the handlers of the operations on sessions
//   - daemon: the life cycle of ai-tmux, its reaper and its archive
//   - reach: dialing, discovery, and the stand-in for a persistent session
//   - prompts: questions for a person
package tmuxd

import (
	"context"
	"io"

	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/prompts"
	"pty-mcp/tmuxd/internal/reach"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

type (
	// Dialer connects to a server. again is set when an earlier connection has been lost.
	// A coded error that is not retryable stops the reconnecting.
	Dialer = rpc.Dialer
	// Client talks to one server, and reconnects whenever the link is lost. It is safe for concurrent use.
	Client = reach.Client
	// Remote is a session on a server. It implements sessions.Handle, and has what a viewer needs.
	Remote = reach.Remote
	// Row is a session in a server's list.
	Row = wire.Row
	// Place says which daemon is meant. With no SSH host, it is this machine's.
	Place = reach.Place
	// Pool opens persistent sessions, and shares one connection among those of each daemon. The zero value is ready.
	Pool = reach.Pool
	// Directory finds the sessions of every pty-mcp process and daemon of this user, or those of one remote daemon.
	Directory = reach.Directory
	// Found is a session and the way to it.
	Found = reach.Found
	// Asked is an open question and the way to answer it.
	Asked = prompts.Asked
)

// NewClient returns a client that connects when it is first used. remote turns pings on. The caller must Close it.
func NewClient(dial Dialer, remote bool) *Client { return reach.NewClient(dial, remote) }

// NewDirectory looks at this machine, or at the place if it names a host. The caller must Close it.
func NewDirectory(place Place) *Directory { return reach.NewDirectory(place) }

// DialSocket connects to a server that is already running.
func DialSocket(path string) Dialer { return rpc.DialSocket(path) }

// DialLocal connects to this machine's daemon, starting it if need be. Empty arguments are the defaults.
func DialLocal(socket, program string) Dialer { return reach.DialLocal(socket, program) }

// DialSSH reaches another machine's daemon by running `ai-tmux client` there. An empty program is looked for.
func DialSSH(host sessions.SSHOptions, program string) Dialer { return reach.DialSSH(host, program) }

// FindDaemon returns the path of this machine's ai-tmux.
func FindDaemon() (string, error) { return reach.FindDaemon() }

// Bridge joins a daemon to a pair of streams until either side ends. Sessions opened through it take this
// process's environment and folder. The caller should exit afterwards, as a read of in may be left waiting.
func Bridge(ctx context.Context, dial Dialer, in io.Reader, out io.Writer) error {
	return reach.Bridge(ctx, dial, in, out)
}

// FollowQuestions reports the open questions of every pty-mcp process on this machine, oldest first, until ctx
// ends. It calls ready once it follows those that are running. Neither function may block.
func FollowQuestions(ctx context.Context, ready func(), onChange func([]Asked)) {
	prompts.Follow(ctx, ready, onChange)
}

// FollowAllQuestions is FollowQuestions with approvals and calls for help too, besides the requests for a secret.
func FollowAllQuestions(ctx context.Context, ready func(), onChange func([]Asked)) {
	prompts.FollowAll(ctx, ready, onChange)
}
