package sessions

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/internal/record/capture"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/charset"
	"pty-mcp/sessions/internal/stream/tape"
	"pty-mcp/vt"
)

func (m *Manager) open(ctx context.Context, o Options, connect func(rows, cols int) (link.Transport, error)) (Opened, error) {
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

func (m *Manager) start(o Options, connect func(rows, cols int) (link.Transport, error)) (s *Session, err error) {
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
	t, err := connect(rows, cols)
	if err != nil {
		return nil, err
	}
	c := t.Traits()
	s = newSession(identity{e.id, o.Name, c.Type, c.Target, c.Command, time.Now()}, t, func() { m.remove(e) })
	s.codec, s.files = codec, o.OpenFiles(rows, cols)
	s.term = vt.New(vt.Config{Rows: rows, Cols: cols, Reply: s.queueReply, Mark: s.noteMark, MarkKey: c.MarkKey, Newline: c.Newline, DoubleByte: codec.DoubleByte()})
	s.tape = tape.New(m.ringSize, s.term)
	s.workers.Go(s.pump)
	return s, nil
}

func newSession(id identity, t link.Transport, forget func()) *Session {
	now := time.Now()
	s := &Session{
		identity: id, link: t, files: &capture.Files{}, enter: cmp.Or(t.Traits().Enter, "\r"), forget: forget,
		turn: make(chan struct{}, 1), pen: make(chan struct{}, 1), done: make(chan struct{}),
		lastOutput: now, lastUsed: now, last: &typing{at: now}, watchers: map[*watcher]struct{}{}, taps: map[*tap]struct{}{},
	}
	s.shell.expected = t.Traits().StartsShell
	s.prober, _ = t.(link.Kernel)
	s.life, s.endLife = context.WithCancel(context.Background())
	return s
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
