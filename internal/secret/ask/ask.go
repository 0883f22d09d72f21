// Package ask gets a secret or an approval from a person, by a way that the model can't see or answer.
package ask

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/secret"
)

const (
	askpassVariable = "PTY_MCP_ASKPASS"
	// viewerSearch is longer than it takes to find that no viewer is open.
	viewerSearch = 1500 * time.Millisecond
)

// Viewers puts questions to the open viewers. Both methods fail with secret.ErrNobody if there is none.
type Viewers interface {
	Ask(context.Context, secret.Question) ([]byte, error)
	Approve(context.Context, person.Approval) (bool, error)
}

// Person is whoever runs the server. It is safe for concurrent use.
type Person struct {
	viewers Viewers
	// Each kind of question has its own queue, so that neither waits for the other.
	secrets, approvals chan struct{}
	limit, notifyAfter time.Duration
}

// New returns a Person. viewers may be nil.
func New(viewers Viewers) *Person {
	return &Person{viewers: viewers, secrets: make(chan struct{}, 1), approvals: make(chan struct{}, 1), limit: timeLimit, notifyAfter: viewerSearch}
}

// Ask waits for earlier questions to end, then uses the first channel that is there. The caller zeroes the answer.
func (p *Person) Ask(ctx context.Context, q secret.Question) (secret.Value, error) {
	var ways []way[[]byte]
	for _, channel := range []secret.Channel{askProgram, p.askViewer, askDesktop, askTerminal} {
		ways = append(ways, way[[]byte]{func(ctx context.Context) ([]byte, error) { return channel(ctx, q) }, p.secrets})
	}
	answer, err := firstAnswer(ctx, p.limit, ways)
	if err == nil {
		return secret.New(answer)
	}
	clear(answer)
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, errNoAnswer), errors.Is(err, errQueued):
		err = fault.New(fault.SecretCancelled, "%v; check that the person is there before asking again", err)
	case errors.Is(err, secret.ErrCancelled):
		err = fault.New(fault.SecretCancelled, "the person cancelled; ask them how to go on")
	case errors.Is(err, secret.ErrNobody):
		err = fault.New(fault.SecretUnavailable, "there is no way to ask a person%s; have them open `pty-mcp view` in another terminal, then try again", reasons(err))
	case !fault.Is(err, fault.SecretUnavailable):
		err = fault.New(fault.SecretUnavailable, "asking failed: %v; have the person open `pty-mcp view`, then try again", err)
	}
	return secret.Value{}, err
}

func (p *Person) askViewer(ctx context.Context, q secret.Question) ([]byte, error) {
	if p.viewers == nil {
		return nil, secret.ErrNobody
	}
	defer p.notifySoon("a secret", q.SessionID).Stop()
	return p.viewers.Ask(ctx, q)
}

// notifySoon calls the person to a question that stays with the viewers. The caller stops it when the question ends.
func (p *Person) notifySoon(need, sessionID string) *time.Timer {
	return time.AfterFunc(p.notifyAfter, func() { Notify(need, sessionID) })
}

// Available names the channels besides the viewer that could be used now, in order. It shows nothing.
func Available(ctx context.Context) []string {
	var names []string
	if program := os.Getenv(askpassVariable); program != "" {
		if _, err := exec.LookPath(program); err == nil {
			names = append(names, askpassVariable)
		}
	}
	names = append(names, Dialogs(ctx)...)
	if tty, err := openTerminal(); err == nil {
		tty.close()
		names = append(names, terminalPath)
	}
	return names
}

// Dialogs names the desktop's dialogs that could be used now, in order.
func Dialogs(ctx context.Context) (names []string) {
	for d := range dialogs(ctx) {
		names = append(names, d.name)
	}
	return names
}

func askProgram(ctx context.Context, q secret.Question) ([]byte, error) {
	if os.Getenv(askpassVariable) == "" {
		return nil, secret.ErrNobody
	}
	return runChosen(ctx, askpassVariable, questionText(q), fault.SecretUnavailable)
}

// A script's exit status when it couldn't run a command.
const notExecutable, notFound = 126, 127

// runChosen gives a question to the program that a variable names, and returns the first line that it prints. If it
// can't be run, the error has the given code, which ends the asking: the person chose this program and no other way.
func runChosen(ctx context.Context, variable, text string, unavailable fault.Code) ([]byte, error) {
	path := os.Getenv(variable)
	broken := func(reason string) error {
		return fault.New(unavailable, "can't run %s=%s: %s; correct it, or unset it and open `pty-mcp view`", variable, path, reason)
	}
	out, err := program{path: path, args: []string{text}}.run(ctx)
	if errors.Is(err, syscall.E2BIG) {
		return nil, Failure{variable, TooLong}
	} else if err != nil {
		return nil, broken(err.Error())
	}
	defer out.zero()
	// Its stderr isn't quoted, since a script of the person's own may print the secret there.
	switch complaint := noDisplay().Find(out.stderr.bytes()); {
	case out.ok():
		return firstLine(out.stdout.bytes()), nil
	case complaint != nil:
		return nil, broken(string(complaint))
	case out.status == notExecutable, out.status == notFound:
		return nil, broken(out.ending)
	}
	return nil, secret.ErrCancelled
}
