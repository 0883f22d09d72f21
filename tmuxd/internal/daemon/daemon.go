// Package daemon is the life cycle of ai-tmux: it starts once for each socket, opens sessions, reaps those that
// stand idle, and saves what is left of them.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/serve"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	// DefaultIdleTimeout is how long a detached session may stand idle.
	DefaultIdleTimeout = 30 * time.Minute
	sessionLimit       = 100
)

// Config sets up a daemon. Zero values are the defaults.
type Config struct {
	Socket      string
	IdleTimeout time.Duration
	OnDemand    bool
}

// daemon is the serve.Host of its live sessions and its saved ones.
type daemon struct {
	live    serve.ManagerHost
	archive *archive
	reaper  *reaper
}

// Run serves until ctx ends, and then saves and closes its sessions.
func Run(ctx context.Context, config Config) error {
	socket, err := rpc.DaemonSocket(config.Socket)
	if err != nil {
		return err
	}
	manager, err := sessions.NewManager(sessionLimit)
	if err != nil {
		return err
	}
	stateDir := stateDirFor(socket)
	unlock, err := lockOutOthers(socket, stateDir)
	if err != nil {
		return err
	}
	defer unlock()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := rpc.NewServer(ctx, rpc.Config{Features: []wire.Feature{wire.FeatureSpec, wire.FeatureLines, wire.FeatureBrake, wire.FeatureConsoles, wire.FeatureAnswers, wire.FeatureTransfer, wire.FeaturePrompts, wire.FeatureNews}})
	d := &daemon{live: serve.ManagerHost{Manager: manager}, archive: openArchive(stateDir, time.Now())}
	d.reaper = newReaper(d.archive, cmp.Or(config.IdleTimeout, DefaultIdleTimeout), server.CancelOrphans)
	serve.Sessions(server, d)
	rpc.Handle(server, wire.Open, d.open)
	sock, err := rpc.Listen(socket)
	if errors.Is(err, rpc.ErrSocketLive) {
		return ErrRunning
	} else if err != nil {
		return err
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		server.Run(sock)
	}()
	d.reapUntilDone(ctx, server, config.OnDemand)
	stop()
	<-served
	d.reaper.shutDown(manager.Shutdown)
	return nil
}

// reapUntilDone returns when ctx ends, or when a daemon started on demand has had nothing to do for the idle time.
func (d *daemon) reapUntilDone(ctx context.Context, server *rpc.Server, onDemand bool) {
	timeout, heldAt := d.reaper.idleTimeout, time.Now()
	for delay.For(ctx, min(timeout/4, checkpointEvery/2)) == nil {
		if len(d.reaper.all()) > 0 {
			heldAt = time.Now()
		}
		d.reaper.sweep(time.Now())
		if onDemand && time.Since(heldAt) > timeout && server.IdleFor() > timeout {
			return
		}
	}
}

func (d *daemon) open(ctx context.Context, x rpc.Exchange[wire.None], p wire.OpenParams) (sessions.Opened, error) {
	spec := cmp.Or(p.Spec, &sessions.Spec{Local: &p.Program})
	if program, around := spec.Local, x.Peer.Surroundings(); program != nil {
		if program.Environ == nil {
			program.Environ = around.Environ
		}
		program.Dir = serve.Resolve(program.Dir, around)
	}
	if spec.Serial != nil {
		*spec.Serial = serve.Locate(*spec.Serial, x.Peer.Surroundings())
		if err := d.refuseIfHeld(ctx, *spec.Serial); err != nil {
			return sessions.Opened{}, err
		}
	}
	opened, err := d.live.Manager.Open(ctx, p.Options, *spec)
	d.reaper.releaseDropped(d.holds)
	if err != nil {
		return opened, err
	}
	s, err := d.live.Get(opened.ID)
	if err != nil { // it has been closed already, or dropped with nothing to tell beyond this answer
		return opened, nil
	}
	if err := d.reaper.add(s); err != nil {
		opened.Warn(fmt.Sprintf("the daemon can't save this session (%v), so nothing of it will be left once it ends", err))
	}
	return opened, nil
}

func (d *daemon) holds(id string) bool {
	_, err := d.live.Get(id)
	return err == nil
}

// refuseIfHeld doesn't leave it to the port's lock. A session also waits for a device that is unplugged, and a console
// server may drop its first client for a second.
func (d *daemon) refuseIfHeld(ctx context.Context, line sessions.SerialOptions) error {
	for _, row := range d.live.List(ctx) {
		if row.IsOn(line) {
			return fault.New(fault.SerialOpenFailed, "open %.200q: %s", line.Device, row.AsHolder(true))
		}
	}
	return nil
}

// Get implements serve.Host.
func (d *daemon) Get(idOrName string) (*sessions.Session, error) {
	s, err := d.live.Get(idOrName)
	if !fault.Is(err, fault.SessionNotFound) {
		return s, err
	}
	d.reaper.expireSaved(time.Now())
	if s, err := d.archive.get(idOrName); s != nil || err != nil {
		return s, err
	}
	return nil, fault.New(fault.SessionNotFound, "the daemon has no session called %.140q; list_remote_sessions shows those that it has", idOrName)
}

// List implements serve.Host.
func (d *daemon) List(ctx context.Context) []wire.Row {
	rows, isLive := d.live.List(ctx), map[string]bool{}
	for _, row := range rows {
		isLive[row.ID] = true
	}
	d.reaper.expireSaved(time.Now())
	for _, info := range d.archive.list() {
		if !isLive[info.ID] {
			rows = append(rows, serve.RowOf(info, false))
		}
	}
	for i := range rows {
		rows[i].Type = "remote"
	}
	slices.SortStableFunc(rows, func(a, b wire.Row) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return rows
}

// Hold implements serve.Host.
func (d *daemon) Hold(id string) func() { return d.reaper.hold(id) }

// Closed implements serve.Host.
func (d *daemon) Closed(id string) { d.reaper.forget(id) }
