// Package sshconn opens an authenticated SSH connection as the user's own ssh would, and notices when it dies.
package sshconn

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/ssh/sshconfig"
)

// Conn is a link to one host, with the hops and processes that carry it.
type Conn struct {
	// Target is user@alias, with :port if one was given.
	Target string
	// Names are its alias and its host name.
	Names []string
	// RemoteCommand is what the config says to run if the caller names nothing.
	RemoteCommand string
	// Term is the terminal type that the config sets, or empty.
	Term string

	env []sshconfig.Variable
	// ignored names the settings that we don't act on. It and warnings don't change once the link is up.
	ignored, warnings []string

	client        *ssh.Client
	limits        limits
	forwardsAgent bool
	roundTrip     atomic.Int64

	// life is cancelled, by calling end, when the connection is over; the first cause is the one reported.
	// Every goroutine in tasks then stops.
	life  context.Context
	end   context.CancelCauseFunc
	tasks sync.WaitGroup
}

// NewSession opens a session channel. A host that doesn't answer in time loses the connection.
func (c *Conn) NewSession() (*ssh.Session, error) {
	timer := time.AfterFunc(c.limits.open, func() {
		c.end(fault.New(fault.SSHConnectFailed, "%s did not open a session within %v; try again", c.Target, c.limits.open))
	})
	defer timer.Stop()
	start := time.Now()
	session, err := c.client.NewSession()
	if err != nil {
		if cause := c.Err(); cause != nil {
			return nil, cause
		}
		return nil, fault.New(fault.SSHConnectFailed, "%s refused a session (%s); check that the account may log in and has a free line", c.Target, plain(err.Error()))
	}
	c.noteRoundTrip(time.Since(start))
	if c.forwardsAgent {
		// As with ssh, a host that refuses forwarding still gives a session.
		_ = agent.RequestAgentForwarding(session)
	}
	if cause := c.Err(); cause != nil {
		return nil, cause
	}
	return session, nil
}

// SendEnv offers a session the variables of SendEnv and SetEnv. Like ssh, it asks for no reply: a host takes those that it accepts.
func (c *Conn) SendEnv(session *ssh.Session) {
	for _, variable := range c.env {
		_, _ = session.SendRequest("env", false, ssh.Marshal(variable)) // a lost link fails the next request
	}
}

// Warning says where this connection differs from the one that ssh would make, or is empty.
// ownCommand is set if the caller runs something other than RemoteCommand.
func (c *Conn) Warning(ownCommand bool) string {
	ignored, warnings := slices.Clone(c.ignored), slices.Clone(c.warnings)
	if ownCommand && c.RemoteCommand != "" {
		ignored = append(ignored, "RemoteCommand")
	}
	if len(ignored) > 0 {
		warnings = append(warnings, "ignored in the SSH config: "+strings.Join(ignored, ", "))
	}
	return strings.Join(warnings, "; ")
}

func (c *Conn) warn(text string) {
	if !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

// NewSideSession opens a channel for a command of our own, without the agent. It waits for as long as the link lasts,
// since nothing that the user asked for depends on it.
func (c *Conn) NewSideSession() (*ssh.Session, error) { return c.client.NewSession() }

// Done is closed when the link has ended.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Err says why the link ended. It is nil until then.
func (c *Conn) Err() error { return context.Cause(c.life) }

// Close ends every hop, proxy process and goroutine. It may be called again.
func (c *Conn) Close() {
	c.end(fault.New(fault.SessionClosed, "the connection was closed"))
	c.tasks.Wait()
}

// closeAtEnd closes r when the link ends. It uses a goroutine for each, because closing a tunnel can block until
// the connection that carries it is closed.
func (c *Conn) closeAtEnd(r io.Closer) {
	c.tasks.Go(func() {
		<-c.life.Done()
		_ = r.Close()
	})
}
