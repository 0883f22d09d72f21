package sessions

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"strings"
	"sync"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/record/capture"
	"pty-mcp/internal/sys/hookswitch"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/charset"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/wait"
)

// Open starts a session, and waits for its first prompt.
func (m *Manager) Open(ctx context.Context, o Options, spec Spec) (Opened, error) {
	s, err := m.start(ctx, o, spec.connect, func(s *Session) { s.line = *cmp.Or(spec.Serial, &SerialOptions{}) })
	if err != nil {
		return Opened{}, err
	}
	return s.finishOpening(ctx, o, nil)
}

// firstStep is done at a session's first prompt, with the monitor locked. It returns where the terminal stands then.
type firstStep func(at stream.Situation) (stream.Situation, error)

// finishOpening closes the session if it fails. first may be nil.
func (s *Session) finishOpening(ctx context.Context, o Options, first firstStep) (Opened, error) {
	opened, err := s.awaitStart(ctx, o, first)
	if err != nil { // nobody will learn its id
		_ = s.Close(ctx)
	}
	return opened, err
}

// connector opens a transport. Its context bounds only the opening.
type connector func(ctx context.Context, rows, cols int) (link.Transport, error)

// unlessPaused also gives up a login that a pause finds half way.
func (connect connector) unlessPaused(ctx context.Context, rows, cols int) (transport link.Transport, err error) {
	unpaused, release := brake.Watch(ctx)
	defer release()
	if err = context.Cause(unpaused); err == nil {
		transport, err = connect(unpaused, rows, cols)
	}
	if cause := context.Cause(unpaused); err != nil && fault.Is(cause, fault.HumanInControl) {
		err = cause
	}
	return transport, err
}

// start makes a session. prepare, unless nil, sees it before any other call can.
func (m *Manager) start(ctx context.Context, o Options, connect connector, prepare func(*Session)) (*Session, error) {
	rows, cols := cmp.Or(o.Rows, DefaultRows), cmp.Or(o.Cols, DefaultCols)
	if err := checkSize(rows, cols); err != nil {
		return nil, err
	}
	encoding, encodingErr := charset.Find(o.Encoding)
	mode, modeErr := shell.ParseMode(o.ShellIntegration)
	if err := cmp.Or(encodingErr, modeErr); err != nil {
		return nil, err
	}
	e, err := m.reserve(o.Name)
	if err != nil {
		return nil, err
	}
	var opened held
	defer func() { m.fill(e, opened) }()
	transport, err := connect.unlessPaused(ctx, rows, cols)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	s := &Session{id: e.id, name: o.Name, created: now, lastUsed: now, forget: func() { m.remove(e) }}
	l := link.New(transport)
	l.Codec.Use(encoding)
	config := stream.Config{
		Rows: rows, Cols: cols, RingSize: m.ringFor(l.Traits()), Traits: l.Traits(), DoubleByte: encoding.DoubleByte(), Reply: s.reply, Now: now,
		ShellMode: shellMode(mode, l), Local: l.HasKernel,
	}
	if config.Local {
		config.Where = here()
	}
	s.assemble(l, stream.New(config), reader.New(0, config.Where), o.OpenFiles(rows, cols))
	s.reader.Warn(l.Traits().Warning)
	if prepare != nil {
		prepare(s)
	}
	s.workers.Go(func() {
		s.pump.run()
		s.end()
	})
	opened = s
	return s, nil
}

// shellMode applies the default and the environment. A local program has an environment of its own.
func shellMode(given shell.Mode, l *link.Link) shell.Mode {
	switch traits := l.Traits(); {
	case traits.NoHooks, !l.HasKernel && hookswitch.IsOff(), given == "" && traits.Console:
		return shell.Off
	default:
		return cmp.Or(given, shell.Auto)
	}
}

// here is user@host for this process. A part that can't be found out is left empty.
var here = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	name := os.Getenv("USER")
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	return shell.Where(name, host)
})

// assemble makes the rest of the parts, and connects them.
func (s *Session) assemble(l *link.Link, output *stream.Stream, r *reader.Reader, files *capture.Files) {
	s.life, s.endLife = context.WithCancel(context.Background())
	s.link, s.stream, s.reader, s.monitor, s.done = l, output, r, &monitor.Monitor{}, make(chan struct{})
	s.keyboard = keyboard.New(s.monitor, l, output)
	s.waiter = &wait.Waiter{Monitor: s.monitor, Link: l, Stream: output, Keyboard: s.keyboard}
	s.waiter.Far = wait.NewFarKernel(s.life, l, s.workers.Go)
	s.pump = &pump{life: s.life, link: l, files: files, monitor: s.monitor, stream: output, keyboard: s.keyboard, reader: r}
}

// end follows the last of the program's output.
func (s *Session) end() {
	s.endLife()
	close(s.done)
	s.link.Close()
}

// reply sends the emulator's answer to a query. A goroutine exists only while there are any to send.
func (s *Session) reply(data []byte) {
	if s.keyboard.QueueReply(data) {
		s.workers.Go(func() {
			s.monitor.Lock()
			defer s.monitor.Unlock()
			s.keyboard.SendReplies(s.life)
		})
	}
}

// awaitStart waits for the first prompt, or for the program to go idle. It leaves the output unread.
func (s *Session) awaitStart(ctx context.Context, o Options, first firstStep) (Opened, error) {
	return answer(ctx, s, func(taken *reader.Receipt) (Opened, error) {
		outcome, err := s.waiter.AwaitAnswer(ctx, time.Now().Add(cmp.Or(o.Timeout, defaultTimeout)), func(d settle.Decision) monitor.Pause {
			return d.UntilStarted(s.stream.FirstPromptDue(), s.rcSilence())
		})
		if s.link.Traits().StartsShell && s.inMultiplexer(outcome.At) {
			s.keyboard.Share()
			s.reader.Warn("the shell's start-up files have put this session inside tmux or screen, where somebody else may be working; " +
				"look at the screen before you type, or open a session whose command skips those files, such as \"bash --norc\"")
		}
		if err == nil && first != nil {
			outcome.At, err = first(outcome.At)
		}
		s.tellState(outcome.At, outcome.Ending, taken)
		opened, omitted := s.opened(outcome.At, o, taken)
		if opened.Output != "" && omitted == nil {
			s.shownAtOpening = s.stream.End()
		}
		return opened, err
	})
}

// inMultiplexer goes by the program's name, by a status line, or by a command prompt on the alternate screen.
func (s *Session) inMultiplexer(at stream.Situation) bool {
	if strings.HasPrefix(at.Facts.Foreground, "tmux") || at.Facts.Foreground == "screen" {
		return true
	}
	return s.stream.Modes().AltScreen && (at.State == AtPrompt || classify.InMultiplexer(s.stream.Screen()))
}

// rcSilence is how long a shell's rc files may be silent where the kernel can't say that they are at work.
func (s *Session) rcSilence() time.Duration {
	if !s.link.HasKernel && s.stream.End() > 0 { // it may be a device that waits for Enter after its banner
		return time.Second
	}
	return 3 * time.Second
}

// opened also returns what it has left out of the output.
func (s *Session) opened(at stream.Situation, o Options, taken *reader.Receipt) (opened Opened, omitted *Span) {
	traits := s.link.Traits()
	opened = Opened{
		ID: s.id, Name: s.name, Type: traits.Type, Target: traits.Target, Command: traits.Command,
		Status: statusOf(at), ExitCode: s.stream.Exit().Code,
	}
	if at.State == Exited {
		opened.Output, omitted = s.stream.Output(s.reader.Unread(), s.stream.End(), DefaultMaxBytes, stream.ClosingPrompt{}) // a marker in it tells of a cut
	}
	opened.Display = s.displayOnce(at, Wait{Client: o.Client, NoChanges: true, Brief: o.Brief}, nil, &opened.Notes, taken)
	s.warn(&opened.Notes, taken)
	return opened, omitted
}
