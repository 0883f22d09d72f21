package telnet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"
)

const (
	dialPatience = 10 * time.Second
	// answerPatience is how long a server may take to agree to RFC 2217, or to confirm a setting.
	answerPatience = 3 * time.Second
	// welcomeTime is how long a new connection is watched. A server whose port is taken accepts it, says so, and hangs up.
	welcomeTime = 150 * time.Millisecond
)

var errNoAnswer = errors.New("no answer")

// keepAlive finds a dead server within 30 s, and keeps firewalls from forgetting a quiet console.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 3}

// Dial connects and negotiates. The caller must Close the connection.
func Dial(ctx context.Context, a Address, rows, cols int) (*Conn, error) {
	start := time.Now()
	dialer := net.Dialer{Timeout: dialPatience, KeepAliveConfig: keepAlive}
	socket, err := dialer.DialContext(ctx, "tcp", a.hostPort())
	if err != nil {
		return nil, explainDial(err)
	}
	c := newConn(socket, a.Scheme, rows, cols)
	// A slow name server or a lost packet must not make the session slow for good.
	c.RoundTrip = min(time.Since(start), 300*time.Millisecond)
	if err := c.welcome(ctx); err != nil {
		return nil, c.Abandon(err)
	}
	return c, nil
}

func explainDial(err error) error {
	dns, unresolved := errors.AsType[*net.DNSError](err)
	failure, _ := errors.AsType[net.Error](err)
	switch {
	case unresolved:
		return fmt.Errorf("the host's name was not resolved (%s); check its spelling", dns.Err)
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("the connection was refused; check the port, and that no other client has it")
	case failure != nil && failure.Timeout():
		return errors.New("the host did not answer in time; check the address and the network")
	}
	return err
}

// welcome returns once the server has shown that it keeps the connection.
func (c *Conn) welcome(ctx context.Context) error {
	patience, comPort := welcomeTime, c.protocol.wantsComPort
	if comPort {
		patience = answerPatience
		c.locked(c.protocol.greet)
	}
	limited, cancel := context.WithTimeoutCause(ctx, patience+4*c.RoundTrip, errNoAnswer)
	defer cancel()
	agreed := false
	err := c.await(limited, func() bool {
		agreed = c.protocol.ours[optComPort] == on
		return comPort && c.protocol.ours[optComPort] != asked
	})
	switch {
	case err != nil && !errors.Is(err, errNoAnswer):
		return err
	case comPort && !agreed:
		return errors.New("the server doesn't take RFC 2217; turn that on there, or use telnet:// or tcp://")
	}
	return nil
}

// OpeningError is the failure of a connection that was made. Output is all that the server sent on it.
type OpeningError struct {
	Output []byte
	cause  error
}

func (e *OpeningError) Error() string {
	if !errors.Is(e.cause, ErrLost) {
		return e.cause.Error()
	}
	said := ""
	if words := strings.Join(strings.Fields(string(e.Output)), " "); words != "" {
		said = fmt.Sprintf(" after saying %.2000q", words)
	}
	return fmt.Sprintf("the server hung up%s; another client may have the port, or its device may be missing", said)
}

// Abandon closes a connection that has not been read yet, and returns an OpeningError.
func (c *Conn) Abandon(cause error) error {
	defer c.Close()
	if !errors.Is(cause, ErrLost) { // a lost one ends by itself, after the output that is still in the socket
		c.Close()
	}
	output, _ := io.ReadAll(c)
	return &OpeningError{Output: output, cause: cause}
}
