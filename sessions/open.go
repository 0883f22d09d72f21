package sessions

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"pty-mcp/internal/record/capture"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/charset"
	"pty-mcp/sessions/internal/link/local"
	"pty-mcp/sessions/internal/stream/tape"
	"pty-mcp/vt"
)

// connection is an open transport and what a session must know about it.
type connection struct {
	link                  link.Transport
	kind, target, command string
	enter                 string
	markKey               string
	newline               vt.Newline
	// isShell is set if a prompt is sure to come, so that silence before it is not idleness.
	isShell bool
}

// OpenLocal starts a program on a pseudo-terminal.
func (m *Manager) OpenLocal(ctx context.Context, o Options, l LocalOptions) (Opened, error) {
	return m.open(ctx, o, func(rows, cols int) (connection, error) {
		if l.Environ == nil {
			l.Environ = os.Environ()
		}
		config := local.Config{Command: l.Command, Dir: l.Dir, Inherited: l.Environ, Env: l.Env, Rows: rows, Cols: cols}
		const switchName = "PTY_MCP_SHELL_INTEGRATION"
		if given, ok := l.Env[switchName]; given != "0" && (ok || !slices.Contains(l.Environ, switchName+"=0")) {
			config.MarkKey = randomHex(4)
		}
		pty, err := local.Start(config)
		if err != nil {
			return connection{}, err
		}
		c := connection{link: pty, kind: "local", target: pty.Command, command: pty.Command, isShell: pty.IsShell}
		if pty.IsShell {
			c.markKey = config.MarkKey
		}
		return c, nil
	})
}

func (m *Manager) open(ctx context.Context, o Options, connect func(rows, cols int) (connection, error)) (Opened, error) {
	s, err := m.start(o, connect)
	if err != nil {
		return Opened{}, err
	}
	opened, err := s.awaitStart(ctx, o)
	if err != nil { // nobody will learn its id
		_ = s.Close(ctx)
	}
	return opened, err
}

func (m *Manager) start(o Options, connect func(rows, cols int) (connection, error)) (s *Session, err error) {
	rows, cols := cmp.Or(o.Rows, DefaultRows), cmp.Or(o.Cols, DefaultCols)
	if err := checkSize(rows, cols); err != nil {
		return nil, err
	}
	codec, err := charset.New(o.Encoding)
	if err != nil {
		return nil, err
	}
	e, err := m.reserve(o.Name)
	if err != nil {
		return nil, err
	}
	defer func() {
		if s == nil {
			m.fill(e, nil)
		} else {
			m.fill(e, s)
		}
	}()
	c, err := connect(rows, cols)
	if err != nil {
		return nil, err
	}
	s = newSession(identity{e.id, o.Name, c.kind, c.target, c.command, time.Now()}, c, func() { m.remove(e) })
	s.codec, s.files = codec, o.OpenFiles(rows, cols)
	s.term = vt.New(vt.Config{Rows: rows, Cols: cols, Reply: s.queueReply, Mark: s.noteMark, MarkKey: c.markKey, Newline: c.newline, DoubleByte: codec.DoubleByte()})
	s.tape = tape.New(m.ringSize, s.term)
	s.workers.Go(s.pump)
	return s, nil
}

func newSession(id identity, c connection, forget func()) *Session {
	now := time.Now()
	s := &Session{
		identity: id, link: c.link, files: &capture.Files{}, enter: cmp.Or(c.enter, "\r"), forget: forget,
		turn: make(chan struct{}, 1), pen: make(chan struct{}, 1), done: make(chan struct{}),
		lastOutput: now, lastUsed: now, last: &typing{at: now}, watchers: map[*watcher]struct{}{}, taps: map[*tap]struct{}{},
	}
	s.shell.expected = c.isShell
	s.prober, _ = c.link.(link.Prober)
	s.life, s.endLife = context.WithCancel(context.Background())
	return s
}

// OpenFiles creates the files that the options ask for.
func (o Options) OpenFiles(rows, cols int) *capture.Files {
	return capture.Open(capture.Options{LogFile: o.LogFile, LogMaxSize: o.LogMaxSize, LogMaxFiles: o.LogMaxFiles, RecordFile: o.RecordFile, Rows: rows, Cols: cols})
}

// awaitStart waits for the first prompt, or for the program to go idle. It leaves the output unread.
func (s *Session) awaitStart(ctx context.Context, o Options) (Opened, error) {
	s.begin()
	defer s.mu.Unlock()
	settler := s.newSettler(s.last)
	done, err := s.await(ctx, time.Now().Add(cmp.Or(o.Timeout, defaultTimeout)), func(now time.Time) pause {
		next := settler.check(now)
		if next.done && settler.ending != EndedQuiet {
			return next
		}
		facts, idle := settler.reading.facts, now.Sub(s.lastOutput)
		starting := facts.Activity == link.Working || s.shell.expected && (facts.Busy() || idle < s.shellStartQuiet())
		if idle >= longQuiet && !starting {
			return finished
		}
		return next.within(longQuiet - idle)
	})
	if err != nil {
		return Opened{}, err
	}
	return s.opened(settler.conclude(done), o.Client), nil
}

func (s *Session) opened(r reading, client string) Opened {
	opened := Opened{ID: s.id, Name: s.name, Type: s.kind, Target: s.target, Command: s.command, Status: r.status(), ExitCode: s.exitCode}
	if s.showing(r) {
		opened.Display = s.display(r, Wait{Screen: "full", Client: client})
	}
	opened.Notes = s.warnings()
	return opened
}

// shellStartQuiet is how long a shell's rc files may be silent where the kernel can't say that they are at work.
func (s *Session) shellStartQuiet() time.Duration {
	if s.prober == nil && s.tape.End() > 0 { // it may be a device that waits for Enter after its banner
		return time.Second
	}
	return 3 * time.Second
}
