package sessions

import (
	"cmp"
	"context"
	"strings"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/screen/chooser"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/typist"
)

// Send implements Handle.
func (s *Session) Send(ctx context.Context, in Input) (Observation, error) {
	arrived, deadline := time.Now(), deadlineAfter(in.Timeout, defaultTimeout)
	o, err := s.checkInput(in)
	// Even an input that is refused joins the queue, since the next may be waiting for it to arrive.
	kind := order.Turn
	if in.Kind == Key && err == nil && ctx.Err() == nil {
		kind = order.KindOfKey(in.Text)
	}
	typing, place := s.keyboard.Queue.JoinUntilPaused(ctx, in.Token, in.After, kind)
	defer place.Leave()
	if err == nil {
		err = place.Wait(deadline)
	}
	if err != nil {
		return Observation{}, err
	}
	if matchBy := deadlineAfter(in.ForTimeout, defaultMatchTimeout); in.AutoPage && in.For != "" && matchBy.After(deadline) {
		deadline = matchBy // the pager is answered for as long as the pattern is awaited
	}
	return answer(ctx, s, func(taken *reader.Receipt) (Observation, error) {
		// A pause may have begun while the input was queued, too lately for its watch to have seen it.
		if err := s.keyboard.MayType(keyboard.Agent); err != nil {
			return Observation{}, err
		}
		if in.HasText() && s.reader.RefusesInput(arrived.Add(-in.Waited), time.Now()) {
			return Observation{}, order.ErrReopened
		}
		defer o.awaitStop()
		o.typist = typist.New(typing, s.waiter, typist.Options{
			Deadline: deadline, AutoPage: in.AutoPage, Gate: gate.From(ctx), Place: place, MayHoldPassword: in.MayHoldPassword(),
			FlushOutput: s.pump.flush, Answers: o.answers, Judge: s.judge(ctx), Session: s.place(),
			BeforeFirstKey: func(at stream.Situation) error {
				s.audience.noteInput(in, s.keyboard.ReadsPassword(at))
				s.noteCommand(in, at)
				s.monitor.Signal(monitor.Output)
				o.startSearch()
				return nil
			},
		})
		if err := typeInput(o.typist, in, o.stopOn); err != nil {
			return Observation{}, err
		}
		// An input may have had nothing to type. Later keys need not wait for it, and it has nothing to fear from being dropped.
		_ = place.Begin()
		o.startSearch()
		return o.observe(ctx, o.typist.Deadline, taken)
	})
}

// judge returns the call's judge, or nil. A question that it has put to a person ends with the session.
func (s *Session) judge(ctx context.Context) *gate.Judge {
	judge := gate.JudgeOf(ctx)
	if judge == nil {
		return nil
	}
	return &gate.Judge{Covers: judge.Covers, Decide: func(ctx context.Context, p gate.Proposal) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		return judge.Decide(ctx, p)
	}}
}

// place is what a judge is told of the session itself.
func (s *Session) place() gate.Place {
	return gate.Place{SessionID: s.id, Session: cmp.Or(s.name, s.id), Names: s.link.Traits().Names}
}

var escapeSpelling = lazyre.New(`^(\\(x[01][0-9a-fA-F]|x7[fF]|u00[01][0-9a-fA-F]|0[0-3][0-7]|[enrt])(\[\w{1,3}~?)?|\^[A-Z\[]|(?i:ctrl[+-][a-z]))$`)

// spellsKey reports whether a text looks like the name of a key. Most lack the characters for that, and are spared the pattern.
func spellsKey(text string) bool {
	return strings.ContainsAny(text, `\^+-`) && escapeSpelling.MatchString(text)
}

func (s *Session) checkInput(in Input) (*observer, error) {
	o, err := s.newObserver(in.Wait)
	switch {
	case err != nil:
		return nil, err
	case len(in.Text) > MaxInput:
		return nil, fault.New(fault.InputTooLarge, "the input is %d bytes and the limit is %d; send it in parts", len(in.Text), MaxInput)
	case in.StopOn != "" && (in.Raw || in.Paste):
		return nil, fault.New(fault.InvalidParams, "stop_on types lines one at a time, so it can't go with raw or paste; leave those out")
	case in.Kind == Option:
		return o, nil
	case in.Kind == Text && spellsKey(in.Text):
		o.notes.Warn("backslashes and ^ are typed as they are; to press a key such as ctrl+c, use send_control")
	}
	if o.noGuess = in.PromptToPrompt; in.StopOn != "" {
		if o.stopOn, err = compilePattern("stop_on", "", in.StopOn, &o.notes); err != nil {
			return nil, err
		}
	}
	_, err = s.link.Codec.Encode([]byte(in.Text))
	return o, err
}

func typeInput(t *typist.Typist, in Input, stopOn *stream.Pattern) error {
	switch in.Kind {
	case Text:
		return t.Text(typist.Text{Text: in.Text, Raw: in.Raw, Paste: in.Paste, LineByLine: in.LineByLine, StopOn: stopOn, LastLineMayRunOn: in.For != "", NeedsPrompt: in.PromptToPrompt})
	case Key:
		return t.Key(in.Text)
	case Keys:
		return t.Keys(in.Text)
	case Option:
		return t.Option(in.Text, chooser.Action(in.Action))
	}
	return fault.New(fault.InvalidParams, "unknown kind of input %q; the daemon may be older than its client", in.Kind)
}
