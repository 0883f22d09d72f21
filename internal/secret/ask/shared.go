package ask

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/internal/ssh/sshconn"
)

// Shared asks the person once for the logins to several hosts. The hosts have one password between them; a jump host's
// password and a key's passphrase are each kept by themselves, and a one-time code is never kept.
type Shared struct {
	ask   func(context.Context, secret.Question) (secret.Value, error)
	hosts []string
	// busy guards kept. It is held while the person is asked, and while a password is on its first try, so that a
	// wrong one can't lock the account on many hosts.
	busy chan struct{}
	kept map[string]*kept
}

// kept is an answer, or the reason why there is none.
type kept struct {
	value    secret.Value
	failure  error
	accepted bool
	// retyped counts the wrong answers before it.
	retyped int
}

// maxRetyped bounds how often a passphrase is asked for again, over all the hosts.
const maxRetyped = 2

// Share starts the logins to some hosts. The caller must Close it once they have ended.
func (p *Person) Share(hosts []string) *Shared {
	return &Shared{ask: p.Ask, hosts: hosts, busy: make(chan struct{}, 1), kept: map[string]*kept{}}
}

// Close zeroes the answers.
func (s *Shared) Close() {
	for _, k := range s.kept {
		k.value.Zero()
	}
}

// ForLogin returns the asker of one connection.
func (s *Shared) ForLogin() sshconn.Asker { return &sharedLogin{Shared: s} }

type sharedLogin struct {
	*Shared
	// password is the one that target has been given, until that login ends.
	password *kept
	target   string
	// latest is the answer that was given last.
	latest *kept
	// holding is set while it holds busy.
	holding bool
}

func (l *sharedLogin) lock(ctx context.Context) error {
	if !l.holding {
		select {
		case l.busy <- struct{}{}:
			l.holding = true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// unlock keeps the lock during a password's first try.
func (l *sharedLogin) unlock() {
	if onTrial := l.password != nil && !l.password.accepted && l.password.failure == nil; l.holding && !onTrial {
		l.holding = false
		<-l.busy
	}
}

func (l *sharedLogin) Ask(ctx context.Context, q sshconn.Question) ([]byte, error) {
	if err := l.lock(ctx); err != nil {
		return nil, err
	}
	defer l.unlock()
	question, name := secret.Question{Target: q.Target, Prompt: q.Prompt}, q.Prompt
	switch {
	case q.For == sshconn.Password && l.password != nil:
		l.reject()
		return nil, l.password.failure
	case q.For == sshconn.Password && q.Jump:
		name = q.Target
	case q.For == sshconn.Password:
		name = ""
		if len(l.hosts) > 1 {
			question = secret.Question{Target: fmt.Sprint(len(l.hosts), " hosts"), Hosts: strings.Join(l.hosts, ", "), Prompt: "Password:"}
		}
	case q.For != sshconn.Passphrase:
		value, err := l.ask(ctx, question)
		defer value.Zero()
		return bytes.Clone(value.Reveal()), err
	}
	k := l.kept[name]
	if mistyped := k != nil && q.Again && k == l.latest && k.retyped < maxRetyped; k == nil || mistyped {
		value, err := l.ask(ctx, question)
		if ctx.Err() != nil { // only this connection has ended
			value.Zero()
			return nil, context.Cause(ctx)
		}
		next := &kept{value: value, failure: err}
		if mistyped {
			k.value.Zero()
			next.retyped = k.retyped + 1
		}
		k, l.kept[name] = next, next
	}
	if k.failure != nil {
		return nil, k.failure
	}
	if l.latest = k; q.For == sshconn.Password {
		l.password, l.target, *q.Ended = k, q.Target, l.ended
	}
	return bytes.Clone(k.value.Reveal()), nil
}

func (l *sharedLogin) reject() {
	if l.password.failure == nil {
		l.password.value.Zero()
		l.password.failure = fault.New(fault.SSHAuthFailed, "the login to %s failed with the password, so it was tried nowhere after that; ask the person, and run again for the hosts that failed", l.target)
	}
}

// ended takes a login that has failed for any reason for a rejection.
func (l *sharedLogin) ended(accepted bool) {
	if l.holding || !accepted {
		_ = l.lock(context.Background()) // whoever holds it lets go when their connection or the call ends
		if l.password.accepted = l.password.accepted || accepted; !accepted {
			l.reject()
		}
		l.unlock()
	}
	l.password = nil
}
