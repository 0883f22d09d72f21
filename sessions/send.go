package sessions

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/chooser"
	"pty-mcp/vt"
)

const interrupt = "\x03"

// call is one input, from its first key to its answer.
type call struct {
	s   *Session
	ctx context.Context
	// typing also ends at the deadline, or when ctrl+c overtakes the input.
	typing   context.Context
	stop     context.CancelCauseFunc
	deadline time.Time
	*waiting
	first *typing // nil until something has been typed
	sent  int
	// human is set for a person's input, which nothing delays.
	human       bool
	token       string
	interrupted bool
	autoPage    bool
}

// Send implements Handle.
func (s *Session) Send(ctx context.Context, in Input) (Observation, error) {
	w, err := newWaiting(in.Wait)
	if err != nil {
		return Observation{}, err
	}
	if len(in.Text) > MaxInput {
		return Observation{}, fault.New(fault.InputTooLarge, "the input is %d bytes and the limit is %d; send it in parts", len(in.Text), MaxInput)
	}
	if in.Kind != Option {
		if _, err := s.codec.Encode([]byte(in.Text)); err != nil {
			return Observation{}, err
		}
	}
	c := &call{s: s, ctx: ctx, waiting: w, token: in.Token, autoPage: in.AutoPage, deadline: deadlineAfter(in.Timeout, defaultTimeout)}
	if in.AutoPage && in.For != "" { // the pager is answered for as long as the pattern is awaited
		c.deadline = later(c.deadline, deadlineAfter(in.ForTimeout, defaultMatchTimeout))
	}
	// However short the timeout, the first keys get a moment to go in.
	timed, cancel := context.WithDeadline(ctx, later(c.deadline, time.Now().Add(longQuiet)))
	defer cancel()
	c.typing, c.stop = context.WithCancelCause(timed)
	defer c.stop(nil)
	if in.Kind != Key {
		if err := c.takeTurn(); err != nil {
			return Observation{}, err
		}
		defer func() { <-s.turn }()
	}
	s.begin()
	defer s.mu.Unlock()
	defer c.finish()
	c.awaitEarlier(in)
	if in.Kind != Key {
		s.holder = c
		defer func() { s.holder = nil }()
	}
	if err := c.mayType(); err != nil {
		return Observation{}, err
	}
	if in.Kind == Text {
		if err := c.checkLeftovers(); err != nil {
			return Observation{}, err
		}
	}
	s.noteAction(in)
	defer w.stopWatching()
	if w.pattern != nil {
		w.watcher = s.watch(w.pattern, s.tape.End(), 0)
		w.watcher.old = s.term.Screen()
	}
	if err := c.perform(in); err != nil {
		return Observation{}, err
	}
	return c.observe()
}

func (c *call) finish() {
	if c.markBegun(); c.interrupted {
		c.s.order.interrupts--
		c.s.events.signal(urgent)
	}
}

func (c *call) takeTurn() error {
	timer := time.NewTimer(time.Until(c.deadline))
	defer timer.Stop()
	select {
	case c.s.turn <- struct{}{}:
		return nil
	default:
	}
	select {
	case c.s.turn <- struct{}{}:
		return nil
	case <-timer.C:
		return fault.New(fault.Timeout, "an earlier input to this session is still waiting, and nothing was typed; try again, or send ctrl+c")
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

func (c *call) perform(in Input) error {
	switch in.Kind {
	case Key:
		return c.sendKey(in.Text)
	case Keys:
		return c.sendKeys(in.Text)
	case Option:
		return c.selectOption(in.Text, chooser.Action(in.Action))
	case Text:
		if escapeSpelling.MatchString(in.Text) {
			c.notes.Warn("backslashes and ^ are typed as they are; to press a key such as ctrl+c, use send_control")
		}
		return c.sendText(in)
	}
	return fault.New(fault.InvalidParams, "unknown kind of input %q; the daemon may be older than its client", in.Kind)
}

var escapeSpelling = regexp.MustCompile(`^(\\(x[01][0-9a-fA-F]|x7[fF]|u00[01][0-9a-fA-F]|0[0-3][0-7]|[enrt])(\[\w{1,3}~?)?|\^[A-Z\[]|(?i:ctrl[+-][a-z]))$`)

// standing returns where the terminal stands, as cheaply as it can be known.
func (s *Session) standing() reading {
	if s.atFreshPrompt() && s.lineTyped == 0 && !s.shell.unsure {
		return s.ownPrompt(s.prober.Flags())
	}
	return s.look(s.probe())
}

// signals are the keys that are not bytes, and where each works.
var signals = map[string]string{
	"break": "serial and SSH", "dtr": "serial", "rts": "serial", "sigterm": "local", "sigkill": "local",
}

func (c *call) sendKey(name string) error {
	if signal := strings.ToLower(strings.TrimSpace(name)); signals[signal] != "" {
		return c.signal(signal)
	}
	key, err := vt.ParseKey(name)
	if err != nil {
		return fault.New(fault.InvalidParams, "key: %v; use a name such as enter, escape, up, f5 or ctrl+c", err)
	}
	k := c.s.encodeKey(key)
	if k.bytes == interrupt {
		c.interrupted = true
		c.s.order.interrupts++
		c.awaitIdleShell()
		if c.s.holder != nil {
			c.s.holder.stop(errInterrupted)
		}
	}
	return c.press(k, c.s.standing())
}

// awaitIdleShell lets a shell that has just prompted get as far as reading, or one that has just been
// given a command get as far as starting it. bash loses an interrupt that comes sooner, or keeps it for
// later and then throws away the first key of the next command.
func (c *call) awaitIdleShell() {
	s := c.s
	_, _ = s.await(c.typing, time.Now().Add(longQuiet), func(now time.Time) pause { // press reports a cancellation
		facts := s.probe()
		starting := s.last.submits && now.Sub(s.last.at) < longQuiet && facts.LeaderInFront
		return pause{done: facts.Activity != link.Working || !s.shell.ready() && !starting, limit: time.Millisecond, wakeOn: urgent}
	})
}

func (s *Session) encodeKey(key vt.Key) keystrokes {
	k := keystrokes{bytes: string(key.Encode(s.term.Modes()))}
	switch {
	case k.bytes == "\r" && key.Name == "enter":
		k.bytes, k.submits = s.enter, true
	case k.bytes == "\r" || k.bytes == "\n":
		k.submits = true
	case k.bytes == interrupt:
		k.text, k.submits = "^C", true
	case key.Mod&^vt.Shift == 0 && key.Name == "":
		k.text = k.bytes
	}
	return k
}

func (c *call) signal(name string) error {
	s := c.s
	if err := c.mayType(); err != nil {
		return err
	}
	last, shell := s.last, s.shell
	t := s.record(keystrokes{}, s.standing())
	err := link.ErrNoSuchSignal
	if signaller, ok := s.link.(link.Signaller); ok {
		s.mu.Unlock()
		err = signaller.Signal(c.typing, name)
		s.mu.Lock()
	}
	if err == nil {
		c.first, t.at = cmp.Or(c.first, t), time.Now()
		return nil
	}
	if s.script.remove(t); s.last == t {
		s.last, s.shell.unsure = last, shell.unsure
	}
	if errors.Is(err, link.ErrNoSuchSignal) {
		return fault.New(fault.InvalidParams, "key: %s works only on %s sessions; try ctrl+c", name, signals[name])
	}
	return c.writeError(err)
}
