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
	why := ""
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
		case errors.As(err, new(dialogFailure)):
			why = " (" + err.Error() + ")"
		}
	}
	return secret.Value{}, fault.New(fault.SecretUnavailable, "there is no way to ask a person%s; have them open `pty-mcp view` in another terminal, then try again", why)
}

// Available names the channels besides the viewer that could be used now, in order. It shows nothing.
func Available(ctx context.Context) []string {
	var names []string
	if program := os.Getenv(askpassVariable); program != "" {
		if _, err := exec.LookPath(program); err == nil {
			names = append(names, askpassVariable)
		}
	}
	for d := range dialogs(ctx) {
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
		return nil, askpassFailed(path, err.Error())
	}
	defer out.zero()
	// Its stderr isn't quoted, since a script of the person's own may print the secret there.
	switch complaint := noDisplay.Find(out.stderr.bytes()); {
	case out.ok():
		return firstLine(out.stdout.bytes()), nil
	case complaint != nil:
		return nil, askpassFailed(path, string(complaint))
	case out.status == notExecutable, out.status == notFound:
		return nil, askpassFailed(path, out.ending)
	}
	return nil, secret.ErrCancelled
}

// A script's exit status when it couldn't run a command.
const notExecutable, notFound = 126, 127

// askpassFailed ends the asking. The person chose this program, so no other way is tried.
func askpassFailed(path, reason string) error {
	return fault.New(fault.SecretUnavailable, "can't run %s=%s: %s; correct it, or unset it and open `pty-mcp view`", askpassVariable, path, reason)
}
