// Package ask gets a secret from a person by a way that the model can't see.
package ask

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
)

const (
	askpassVariable = "PTY_MCP_ASKPASS"
	timeLimit       = 2 * time.Minute
)

// Person is whoever runs the server. It is safe for concurrent use.
type Person struct {
	channels []secret.Channel
	turn     chan struct{}
	limit    time.Duration
}

// New returns a Person. viewer may be nil.
func New(viewer secret.Channel) *Person {
	channels := []secret.Channel{askProgram}
	if viewer != nil {
		channels = append(channels, viewer)
	}
	return &Person{channels: append(channels, askDesktop, askTerminal), turn: make(chan struct{}, 1), limit: timeLimit}
}

// Ask waits for earlier questions to end, then uses the first channel that is there. The caller zeroes the answer.
func (p *Person) Ask(ctx context.Context, q secret.Question) (secret.Value, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return secret.Value{}, err
	}
	limited, cancel := context.WithTimeout(ctx, p.limit)
	defer cancel()
	for _, channel := range p.channels {
		answer, err := channel(limited, q)
		if err == nil && ctx.Err() == nil {
			return secret.New(answer)
		}
		clear(answer)
		switch {
		case ctx.Err() != nil:
			return secret.Value{}, ctx.Err()
		case limited.Err() != nil:
			return secret.Value{}, fault.New(fault.SecretCancelled, "nobody answered within two minutes; check that the person is there before asking again")
		case errors.Is(err, secret.ErrCancelled):
			return secret.Value{}, fault.New(fault.SecretCancelled, "the person cancelled; ask them how to go on")
		case fault.Is(err, fault.SecretUnavailable):
			return secret.Value{}, err
		case !errors.Is(err, secret.ErrNobody):
			return secret.Value{}, fault.New(fault.SecretUnavailable, "asking failed: %v; have the person open `pty-mcp view`, then try again", err)
		}
	}
	return secret.Value{}, fault.New(fault.SecretUnavailable, "there is no way to ask a person; have them open `pty-mcp view` in another terminal, then try again")
}

// Available names the channels besides the viewer that could be used now, in order. It shows nothing.
func Available(ctx context.Context) []string {
	var names []string
	if program := os.Getenv(askpassVariable); program != "" {
		if _, err := exec.LookPath(program); err == nil {
			names = append(names, askpassVariable)
		}
	}
	if d, ok := findDialog(ctx); ok {
		names = append(names, d.name)
	}
	if tty, err := openTerminal(); err == nil {
		tty.close()
		names = append(names, terminalPath)
	}
	return names
}

func askProgram(ctx context.Context, q secret.Question) ([]byte, error) {
	path := os.Getenv(askpassVariable)
	if path == "" {
		return nil, secret.ErrNobody
	}
	out, err := program{path: path, args: []string{questionText(q)}}.run(ctx)
	if err != nil {
		// The person chose this program, so don't fall back on another way of asking.
		return nil, fault.New(fault.SecretUnavailable, "can't run %s=%s: %v; correct it, or unset it and open `pty-mcp view`", askpassVariable, path, err)
	}
	defer out.zero()
	if !out.ok {
		return nil, secret.ErrCancelled
	}
	return firstLine(out.stdout.bytes()), nil
}
