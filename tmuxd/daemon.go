package tmuxd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/dirs"
	"pty-mcp/sessions"
)

const (
	// DefaultIdleTimeout is how long a detached session may stand idle.
	DefaultIdleTimeout = 30 * time.Minute
	daemonSessionLimit = 100
	// checkpointEvery is how stale the saved screen of a daemon that is killed outright may be.
	checkpointEvery = time.Minute
)

// ErrRunning is RunDaemon's error when a daemon already serves the socket.
var ErrRunning = errors.New("a daemon is already running")

// DaemonConfig sets up ai-tmux. Zero values are the defaults.
type DaemonConfig struct {
	Socket      string
	IdleTimeout time.Duration
	// OnDemand makes it exit when it has had nothing to hold for IdleTimeout.
	OnDemand bool
}

type daemon struct {
	DaemonConfig
	manager   *sessions.Manager
	archive   *archive
	following sync.WaitGroup

	mu   sync.Mutex
	kept map[string]*kept
}

// kept is what the daemon knows about a session in its manager.
type kept struct {
	session *sessions.Session
	holders int
	// active is when it was last attached or not idle.
	active time.Time

	saving  sync.Mutex
	savedAt time.Time
	// final is set once its record must not change, although it is closed.
	final bool
}

// RunDaemon serves until ctx ends, and then saves and closes its sessions.
func RunDaemon(ctx context.Context, config DaemonConfig) (err error) {
	d := &daemon{DaemonConfig: config, kept: map[string]*kept{}}
	d.IdleTimeout = cmp.Or(d.IdleTimeout, DefaultIdleTimeout)
	if d.Socket, err = socketOrDefault(d.Socket); err != nil {
		return err
	}
	if d.manager, err = sessions.NewManager(daemonSessionLimit); err != nil {
		return err
	}
	// A home may be shared by several machines, and a user may run several daemons.
	machine, _ := os.Hostname()
	state, err := dirs.State("sessions", fmt.Sprintf("%.6x", sha256.Sum256([]byte(machine+"\x00"+d.Socket))))
	locks := []string{d.Socket + ".lock"}
	if err != nil {
		slog.Warn("sessions will not be saved", "error", err)
		state = ""
	} else { // this one is out of a cleaner's reach
		locks = append(locks, filepath.Join(state, "lock"))
	}
	for _, path := range locks {
		file, err := lock(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
	}
	d.archive = openArchive(state)
	sock, err := listen(d.Socket)
	if errors.Is(err, errSocketLive) {
		return ErrRunning
	} else if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	s := newServer(ctx, d)
	s.workers.Go(func() {
		d.reap(ctx, s)
		stop()
	})
	s.run(sock)
	d.shutDown()
	return nil
}

func socketOrDefault(path string) (string, error) {
	if path == "" {
		return DefaultSocket()
	}
	return filepath.Abs(path)
}

func lock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	// Any other failure is a file system without locks, where the socket itself must do.
	if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		_ = file.Close()
		return nil, ErrRunning
	}
	return file, nil
}

func (d *daemon) get(idOrName string) (*sessions.Session, error) {
	s, err := nearSession(d.manager, idOrName)
	if !fault.Is(err, fault.SessionNotFound) {
		return s, err
	}
	if s, err := d.archive.get(idOrName); s != nil || err != nil {
		return s, err
	}
	return nil, fault.New(fault.SessionNotFound, "the daemon has no session called %.140q; list_remote_sessions shows those that it has", idOrName)
}

func (d *daemon) list(ctx context.Context) []Row {
	rows, live := nearRows(ctx, d.manager), map[string]bool{}
	for _, row := range rows {
		live[row.ID] = true
	}
	for _, info := range d.archive.list(live) {
		rows = append(rows, rowOf(info, false))
	}
	for i := range rows {
		rows[i].Type = "remote"
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return rows
}

func (d *daemon) open(ctx context.Context, p openParams) (sessions.Opened, error) {
	opened, err := d.manager.OpenLocal(ctx, p.Options, p.Program)
	if err != nil {
		return opened, err
	}
	s, err := nearSession(d.manager, opened.ID)
	if err != nil {
		return opened, err
	}
	k := &kept{session: s, active: time.Now()}
	d.mu.Lock()
	d.kept[opened.ID] = k
	d.mu.Unlock()
	if err := d.save(k, killedReason, false); err != nil {
		opened.Warn(fmt.Sprintf("the daemon can't save this session (%v), so nothing of it will be left once it ends", err))
	}
	d.following.Go(func() {
		<-s.Done()
		_ = d.save(k, "", false) // opening has warned
	})
	return opened, nil
}

const killedReason = "the daemon was killed; this is the last screen that it had saved"

// save writes a session's record, or removes it if the session was closed on purpose.
func (d *daemon) save(k *kept, reason string, final bool) error {
	k.saving.Lock()
	defer k.saving.Unlock()
	if k.final {
		return nil
	}
	if k.session.Closed() {
		k.final = true
		d.archive.remove(k.session.ID())
		return nil
	}
	remains := k.session.Remains(context.Background())
	if reason == killedReason && remains.Info.IsAlive {
		remains.Info.ExitCode = nil // it would pass for the program's
	}
	err := d.archive.save(remains, reason)
	k.final, k.savedAt = final && err == nil, time.Now()
	return err
}

func (d *daemon) hold(id string) func() {
	adjust := func(n int) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if k := d.kept[id]; k != nil {
			k.holders, k.active = max(0, k.holders+n), time.Now()
		}
	}
	adjust(1)
	return func() { adjust(-1) }
}

func (d *daemon) closed(s *sessions.Session) {
	d.mu.Lock()
	k := d.kept[s.ID()]
	delete(d.kept, s.ID())
	d.mu.Unlock()
	if k != nil {
		_ = d.save(k, "", false) // it only removes
	}
}

func (d *daemon) all() []*kept {
	d.mu.Lock()
	defer d.mu.Unlock()
	var all []*kept
	for _, k := range d.kept {
		all = append(all, k)
	}
	return all
}

// reap returns when ctx ends, or when a daemon started on demand has no more to do.
func (d *daemon) reap(ctx context.Context, s *server) {
	for needed := time.Now(); sleep(ctx, min(d.IdleTimeout/4, checkpointEvery/2)); {
		all := d.all()
		for _, k := range all {
			d.tend(k)
		}
		if len(all) > 0 || s.busy.Load() > 0 {
			needed = time.Now()
		}
		if d.OnDemand && time.Since(needed) > d.IdleTimeout && time.Since(time.Unix(0, s.lastRequest.Load())) > d.IdleTimeout {
			return
		}
	}
}

// tend saves a session that has changed, and retires it if it is detached and has long been idle or over.
func (d *daemon) tend(k *kept) {
	idle, since := k.session.Idle()
	select {
	case <-k.session.Done():
		idle = true
	default:
	}
	d.mu.Lock()
	if !idle || k.holders > 0 {
		k.active = time.Now()
	}
	due := time.Since(k.active) > d.IdleTimeout && time.Since(since) > d.IdleTimeout
	d.mu.Unlock()
	k.saving.Lock()
	stale := since.After(k.savedAt) && time.Since(k.savedAt) > checkpointEvery
	k.saving.Unlock()
	var err error
	switch {
	case due: // one that can't be saved is kept, so that nothing is lost
		if err = d.save(k, fmt.Sprintf("the session was reaped after standing idle for %v", d.IdleTimeout), true); err == nil {
			_ = k.session.Close(context.Background())
			d.closed(k.session)
		}
	case stale:
		err = d.save(k, killedReason, false)
	}
	if err != nil {
		slog.Warn("save a session", "id", k.session.ID(), "error", err)
	}
}

func (d *daemon) shutDown() {
	for _, k := range d.all() {
		if err := d.save(k, "the daemon was stopped", true); err != nil {
			slog.Warn("save a session", "id", k.session.ID(), "error", err)
		}
	}
	d.manager.Shutdown()
	d.following.Wait()
}

// nearSession finds a session that lives in this process.
func nearSession(m *sessions.Manager, idOrName string) (*sessions.Session, error) {
	h, err := m.Get(idOrName)
	if err != nil {
		return nil, err
	}
	if s, ok := h.(*sessions.Session); ok {
		return s, nil
	}
	return nil, fault.New(fault.SessionNotFound, "session %s is held by a daemon", idOrName)
}

func nearRows(ctx context.Context, m *sessions.Manager) []Row {
	rows := []Row{}
	for _, s := range m.Near() {
		info, _ := s.Info(ctx) // a near session always answers
		idle, _ := s.Idle()
		rows = append(rows, rowOf(info, idle))
	}
	return rows
}

func rowOf(info sessions.Info, idle bool) Row {
	row := Row{Summary: info.Summary(), Command: info.Command, Status: "running", ExitCode: info.ExitCode}
	if !info.IsAlive {
		row.Status = "exited"
	} else if idle {
		row.Status = "idle"
	}
	return row
}
