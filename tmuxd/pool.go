package tmuxd

import (
	"context"
	"fmt"
	"sync"

	"pty-mcp/sessions"
)

// Place says which daemon is meant. With no SSH host, it is this machine's.
type Place struct {
	SSH sessions.SSHOptions
	// Program is ai-tmux's path there. If it is empty, it is looked for.
	Program string
}

// Client returns a new client for the daemon.
func (p Place) Client() *Client {
	if p.SSH.Host == "" {
		return NewClient(DialLocal("", p.Program), false)
	}
	return NewClient(DialSSH(p.SSH, p.Program), true)
}

// Pool shares one connection among the sessions of each daemon. The zero value is ready.
// A connection ends with its last session.
type Pool struct {
	mu      sync.Mutex
	clients map[string]*shared
}

type shared struct {
	*Client
	users int
}

func (p *Pool) acquire(place Place) (*Client, func()) {
	h := place.SSH
	key := fmt.Sprintf("%q %d %v %v", []string{h.Host, h.User, h.KeyPath, h.Jump, place.Program}, h.Port, h.IgnoreHostKey, h.LegacyAlgorithms)
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.clients[key]
	if s == nil {
		if s = (&shared{Client: place.Client()}); p.clients == nil {
			p.clients = map[string]*shared{}
		}
		p.clients[key] = s
	}
	s.users++
	return s.Client, sync.OnceFunc(func() {
		p.mu.Lock()
		s.users--
		last := s.users == 0
		if last {
			delete(p.clients, key)
		}
		p.mu.Unlock()
		if last {
			s.Close()
		}
	})
}

// List returns a daemon's sessions.
func (p *Pool) List(ctx context.Context, place Place) ([]Row, error) {
	client, release := p.acquire(place)
	defer release()
	return client.List(ctx)
}

// Open starts a persistent session, or reattaches to the one with an id or name, and adds it to a manager.
func (p *Pool) Open(ctx context.Context, m *sessions.Manager, place Place, o sessions.Options, program sessions.LocalOptions, reattach string) (sessions.Opened, error) {
	client, release := p.acquire(place)
	defer release()
	var opened sessions.Opened
	err := m.Adopt(func() (_ sessions.Far, err error) {
		if reattach == "" {
			opened, err = client.Open(ctx, o, program)
		} else {
			opened, err = client.Attach(ctx, reattach, o)
		}
		if err != nil {
			return nil, err
		}
		_, releaseProxy := p.acquire(place)
		x := newProxy(ctx, client, place, &opened, o, reattach == "", releaseProxy)
		x.forget = func() { m.Forget(x) }
		return x, nil
	})
	return opened, err
}
