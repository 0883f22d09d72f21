package reach

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"pty-mcp/internal/ssh/sshconfig"
	"pty-mcp/internal/sys/hookswitch"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/wire"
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
	var c *Client
	c = NewClient(dialSSH(p.SSH, p.Program, func(text string) { c.linkWarning.Store(&text) }), true)
	c.host = &p.SSH
	return c
}

// key is the same for places that can share a connection.
func (p Place) key() string {
	h := p.SSH
	return fmt.Sprintf("%q %d %v %v", []string{h.Host, h.User, h.KeyPath, h.Jump, p.Program}, h.Port, h.IgnoreHostKey, h.LegacyAlgorithms)
}

// target names a session by its daemon's host, or on this machine by what the daemon calls it. A console has both.
func (p Place) target(inDaemon sessions.Opened) string {
	host := p.SSH.Host
	if p.SSH.User != "" {
		host = p.SSH.User + "@" + host
	}
	if host != "" && inDaemon.Type == "serial" {
		return host + ":" + inDaemon.Target
	}
	return cmp.Or(host, inDaemon.Target)
}

// viewHost is the place as the viewer's --host takes it.
func (p Place) viewHost() string {
	if p.SSH.Host == "" {
		return ""
	}
	return sshconfig.Target{Host: p.SSH.Host, User: p.SSH.User, Port: p.SSH.Port}.Destination()
}

// Pool shares one connection among the sessions of each daemon. The zero value is ready.
// A connection ends with its last session.
type Pool struct {
	mu      sync.Mutex
	clients map[string]*sharedClient
}

type sharedClient struct {
	*Client
	users int
}

func (p *Pool) acquire(place Place) (client *Client, release func()) {
	key := place.key()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clients == nil {
		p.clients = map[string]*sharedClient{}
	}
	if p.clients[key] == nil {
		p.clients[key] = &sharedClient{Client: place.Client()}
	}
	s := p.clients[key]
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
func (p *Pool) List(ctx context.Context, place Place) ([]wire.Row, error) {
	client, release := p.acquire(place)
	defer release()
	return client.List(ctx)
}

// Open is OpenSpec for a program on the daemon's machine.
func (p *Pool) Open(ctx context.Context, m *sessions.Manager, place Place, o sessions.Options, program sessions.LocalOptions, reattach string) (sessions.Opened, error) {
	return p.OpenSpec(ctx, m, place, o, sessions.Spec{Local: &program}, reattach)
}

// OpenSpec starts a persistent session, or reattaches to the one with an id or name, and adds it to a manager.
func (p *Pool) OpenSpec(ctx context.Context, m *sessions.Manager, place Place, o sessions.Options, spec sessions.Spec, reattach string) (sessions.Opened, error) {
	client, release := p.acquire(place)
	defer release()
	if getsOurEnvironment := place.SSH.Host == "" && spec.Local != nil; !getsOurEnvironment && hookswitch.IsOff() {
		o.ShellIntegration = "off"
	}
	var opened sessions.Opened
	err := m.Adopt(func() (_ sessions.Far, err error) {
		if reattach == "" {
			opened, err = client.OpenSpec(ctx, o, spec)
		} else {
			opened, err = client.attach(ctx, reattach, o, *cmp.Or(spec.Serial, &sessions.SerialOptions{}))
		}
		if err != nil {
			return nil, err
		}
		// An earlier attachment must have finished with its files, which may be the same ones.
		var earlierMirror *mirror
		held, _ := m.Get(opened.ID)
		if earlier, ok := held.(*proxy); ok {
			earlier.Detach()
			earlierMirror = earlier.mirror
		}
		opened.Type, opened.Target = "remote", place.target(opened)
		_, releaseForProxy := p.acquire(place)
		x := newProxy(client.Session(opened.ID), opened, func(x *proxy) {
			m.Forget(x)
			releaseForProxy()
		})
		x.host = place.viewHost()
		x.start(ctx, o, reattach != "", earlierMirror)
		if text := client.linkWarning.Load(); text != nil {
			opened.Warn(*text)
		}
		opened.Warn(x.mirror.warning(ctx))
		return x, nil
	})
	return opened, err
}
