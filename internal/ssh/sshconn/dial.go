package sshconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/ssh/sshconfig"
)

// Options say where to connect. The credentials and IgnoreHostKey apply to the target alone, never to a jump host.
type Options struct {
	Host               string `json:"host"`
	User               string `json:"user,omitempty"`
	Port               int    `json:"port,omitempty"`
	Password           string `json:"password,omitempty"`
	KeyPath            string `json:"key_path,omitempty"`
	Jump               string `json:"jump,omitempty"`
	HostKeyFingerprint string `json:"host_key_fingerprint,omitempty"`
	IgnoreHostKey      bool   `json:"ignore_host_key,omitempty"`
	LegacyAlgorithms   bool   `json:"legacy_algorithms,omitempty"`
	// Asker may be nil.
	Asker Asker `json:"-"`
}

// limits bound the waits for a host.
type limits struct{ connect, open, keepalive time.Duration }

var defaultLimits = limits{connect: 15 * time.Second, open: 15 * time.Second, keepalive: 10 * time.Second}

// Dial connects and logs in. ctx bounds only the connecting. Errors carry a fault code.
func Dial(ctx context.Context, o Options) (*Conn, error) {
	hosts, err := route(ctx, o.target(), maxJumps)
	if err != nil {
		return nil, err
	}
	return dial(ctx, hosts, o, defaultLimits)
}

// dial goes through hosts in order. The last is the target.
func dial(ctx context.Context, hosts []sshconfig.Host, o Options, l limits) (*Conn, error) {
	target := hosts[len(hosts)-1]
	c := &Conn{Target: target.User + "@" + target.Alias, Names: namesOf(target), RemoteCommand: target.RemoteCommand, Term: target.Term, env: target.Env, limits: l}
	c.ignored = slices.Concat(target.IgnoredForLogin, target.IgnoredForSession)
	if o.Port != 0 {
		c.Target = target.User + "@" + net.JoinHostPort(target.Alias, strconv.Itoa(o.Port))
	}
	// The link outlives the call, but an Asker may need the call's values.
	c.life, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, func() { c.end(abandoned(c.Target)) })
	defer detach()

	var last *hop
	for i, host := range hosts {
		last = &hop{conn: c, host: host, options: o, name: c.Target}
		if i < len(hosts)-1 {
			last.name, last.jump = "jump host "+host.User+"@"+host.Alias, true
			last.options = Options{HostKeyFingerprint: o.HostKeyFingerprint, LegacyAlgorithms: o.LegacyAlgorithms, Asker: o.Asker}
			for _, setting := range host.IgnoredForLogin {
				if !slices.Contains(target.IgnoredForLogin, setting) {
					c.ignored = append(c.ignored, setting+" (for "+host.Alias+")")
				}
			}
		}
		client, err := last.connect(c.client)
		if err != nil {
			c.end(err)
			c.Close()
			return nil, last.proxy.explain(c.Err())
		}
		c.client = client
	}
	if !detach() {
		c.Close()
		return nil, abandoned(c.Target)
	}
	c.keepAlive(last.watchedConn)
	if target.ForwardAgent != "" {
		c.forwardAgent(target.ForwardAgent)
	}
	return c, nil
}

func abandoned(target string) error {
	return fault.New(fault.Timeout, "the call ended while connecting to %s; try again", target)
}

// hop holds the state of connecting to one host of a route.
type hop struct {
	conn    *Conn
	host    sshconfig.Host
	options Options
	name    string
	jump    bool

	deadline    *deadline
	watchedConn *watchedConn
	proxy       *proxy
}

func (h *hop) address() string { return net.JoinHostPort(h.host.HostName, strconv.Itoa(h.host.Port)) }

// connect logs in to the host, through via unless that is nil.
func (h *hop) connect(via *ssh.Client) (*ssh.Client, error) {
	c := h.conn
	limit := cmp.Or(h.host.ConnectTimeout, c.limits.connect)
	h.deadline = newDeadline(limit, func() {
		c.end(fault.New(fault.SSHConnectFailed, "%s (%s) did not answer within %v; check the address, the port and the network, or raise ConnectTimeout", h.name, h.address(), limit))
	})
	defer h.deadline.pause()

	trust, err := newTrust(h)
	if err != nil {
		return nil, err
	}
	config, err := algorithms(h.host, h.options.LegacyAlgorithms)
	if err != nil {
		return nil, err
	}
	config.User, config.HostKeyCallback = h.host.User, trust.check
	if err := trust.preferKnown(config.HostKeyAlgorithms); err != nil {
		return nil, err
	}
	client, refusal := h.handshake(via, config)
	// A host shows one key on each connection, and the caller's fingerprint may be that of another of its keys.
	for trust.unmatched != nil {
		shown, before := trust.unmatched.Type(), len(config.HostKeyAlgorithms)
		trust.unmatched = nil
		config.HostKeyAlgorithms = slices.DeleteFunc(slices.Clone(config.HostKeyAlgorithms), func(name string) bool { return isOfKind(name, shown) })
		if left := len(config.HostKeyAlgorithms); left == 0 || left == before {
			break
		}
		if client, err := h.handshake(via, config); trust.accepted != nil {
			return client, err
		}
	}
	return client, refusal
}

// handshake makes one connection to the host, and logs in if its key is accepted.
func (h *hop) handshake(via *ssh.Client, config *ssh.ClientConfig) (*ssh.Client, error) {
	c := h.conn
	login, err := newLogin(h)
	if err != nil {
		return nil, err
	}
	defer login.keyring.close()
	config.AuthCallback = login.next

	raw, err := h.open(via)
	if err != nil {
		return nil, h.unreachable(err)
	}
	c.closeAtEnd(raw)
	h.watchedConn = &watchedConn{Conn: raw}
	conn, channels, requests, err := ssh.NewClientConn(h.watchedConn, h.address(), config)
	if login.ended(err == nil); err != nil {
		return nil, h.handshakeFault(err, login)
	}
	client := ssh.NewClient(conn, channels, requests)
	c.tasks.Go(func() {
		c.end(fault.New(fault.SSHConnectFailed, "the connection to %s ended (%s); connect again", h.name, plain(fmt.Sprint(client.Wait()))))
	})
	return client, nil
}

// open gives the byte stream that leads to the host.
func (h *hop) open(via *ssh.Client) (net.Conn, error) {
	switch {
	case via != nil:
		return via.Dial("tcp", h.address())
	case h.host.ProxyCommand != "":
		var err error
		h.proxy, err = startProxy(h.host.ProxyCommand)
		return h.proxy, err
	default:
		return h.dialTCP()
	}
}

func (h *hop) handshakeFault(err error, l *login) error {
	if coded, ok := errors.AsType[*fault.Error](err); ok {
		return coded
	}
	if e, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return negotiationFault(h.name, e, h.options.LegacyAlgorithms)
	}
	if l.endedBy(err) {
		l.note(plain(err.Error()))
		return l.refusal()
	}
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	if l.offered == nil && (hungUp || strings.Contains(err.Error(), tooManyConnections)) {
		return turnedAway{h.unreachable(err)}
	}
	return h.unreachable(err)
}

// ErrTurnedAway matches the error of a server that hung up before any login was tried, as one does that has too many at once.
var ErrTurnedAway = errors.New("turned away")

// tooManyConnections is how the library words that disconnect, for which it has no public type.
const tooManyConnections = "disconnect, reason 12:"

type turnedAway struct{ error }

func (e turnedAway) Unwrap() []error { return []error{e.error, ErrTurnedAway} }

func (h *hop) unreachable(err error) error {
	return fault.New(fault.SSHConnectFailed, "cannot connect to %s (%s): %s; check the address and port, and that an SSH server is running there", h.name, h.address(), plain(err.Error()))
}
