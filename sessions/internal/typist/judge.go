package typist

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

// maxJudgings bounds how often one write is judged again because the terminal has moved on meanwhile.
const maxJudgings = 4

// judging is what an input remembers between its questions to the judge.
type judging struct {
	// passed is the latest proposal that was let through.
	passed *gate.Proposal
	// step counts the input's writes.
	step int
	// acted is set once the program has been given something that clearing the line can't take back.
	acted bool
	// exempt is set if the keys have been judged in another way.
	exempt bool
	// atPagersLine is set until the first Enter if that line is a pager's search or command, which may look like anything.
	atPagersLine bool
	// bodyEnd is the number of the last line of a here-document's body that has been judged whole.
	bodyEnd int
	// spelling is how the caller wrote keys that have names.
	spelling string
}

// proposer says what keys would do where the terminal stands, or nil if they always pass.
type proposer func(at stream.Situation) *gate.Proposal

// judgeKeys comes before every write of an input, so that no way of typing gets round the rules.
func (t *Typist) judgeKeys(keys stream.Keys, at stream.Situation) (stream.Situation, error) {
	if t.Judge == nil || t.judging.exempt || keys.Bytes == stream.Interrupt {
		return at, nil
	}
	if at.Continuation && t.judging.bodyEnd > 0 && t.lineNumber <= t.judging.bodyEnd {
		return at, nil
	}
	t.judging.bodyEnd = 0
	if t.judging.atPagersLine && at.State != classify.AtPrompt {
		t.judging.atPagersLine = !keys.Submits
		return at, nil
	}
	t.judging.atPagersLine = false
	if mayEnter(keys, t.Keyboard.Line()) {
		at = t.awaitLineShown(at)
	}
	var proposed bool
	at, err := t.judge(at, func(at stream.Situation) *gate.Proposal {
		p := t.propose(keys, at)
		proposed = p != nil
		return p
	})
	t.judging.acted = t.judging.acted || proposed || keys.Submits
	return at, err
}

// judgeEarly judges all the lines of an input before any is typed, or a shell is set up for them.
func (t *Typist) judgeEarly(lines string, at stream.Situation) (stream.Situation, error) {
	if t.Judge == nil {
		return at, nil
	}
	keys := linesToCome(lines)
	t.judging.atPagersLine = at.State == classify.Pager && isPagersOwn(lines, at)
	return t.judge(t.awaitLineShown(at), func(at stream.Situation) *gate.Proposal {
		p := t.propose(keys, at)
		if p != nil {
			p.Early = p.Subject == gate.Lines && lineBreak.MatchString(lines)
		}
		return p
	})
}

// linesToCome takes lines as a paste, since it is not known yet whether a tab in them will be a key.
func linesToCome(lines string) stream.Keys {
	return stream.Keys{Bytes: lines + "\r", Text: lines, Submits: true, PasteStart: "?"}
}

// judgeBody judges a here-document's body, which ends at line number end. Line by line, each would mean parsing all before it.
func (t *Typist) judgeBody(body []string, end int, at stream.Situation) (stream.Situation, error) {
	if t.Judge == nil || end <= t.judging.bodyEnd {
		return at, nil
	}
	keys := linesToCome(strings.Join(body, "\n"))
	at, err := t.judge(at, func(at stream.Situation) *gate.Proposal { return t.propose(keys, at) })
	t.judging.bodyEnd = end
	return at, err
}

// judgeOption also fails if the menu has changed meanwhile, since the keys that follow were chosen for it.
func (t *Typist) judgeOption(label string, at stream.Situation) (stream.Situation, error) {
	if t.Judge == nil {
		return at, nil
	}
	before := at.Choices(t.Stream.Screen())
	at, err := t.judge(at, func(stream.Situation) *gate.Proposal { return optionProposal(label) })
	if err == nil && !sameChoices(before, at.Choices(t.Stream.Screen())) {
		err = fault.New(fault.NoMenu, "the menu changed while %.80q was being judged, so it was not chosen; look at the screen", label)
	}
	return at, err
}

// judgeHooks fails with NOT_ALLOWED where the rules keep our hooks out.
func (t *Typist) judgeHooks(at stream.Situation) (stream.Situation, error) {
	if t.Judge == nil {
		return at, nil
	}
	passed := t.judging.passed
	defer func() { t.judging.passed = passed }()
	return t.ask(at, func(stream.Situation) *gate.Proposal { return &gate.Proposal{Subject: gate.Hooks} })
}

// judge is ask, with a refusal that leaves nothing on the line.
func (t *Typist) judge(at stream.Situation, propose proposer) (stream.Situation, error) {
	if t.Judge == nil {
		return at, nil
	}
	at, err := t.ask(at, propose)
	if err == nil {
		return at, nil
	}
	if t.ctx.Err() != nil || t.Keyboard.Ended() {
		return at, t.stopped()
	}
	refusal := *fault.From(err)
	if t.holdsText(at) {
		t.discardRefused(at)
		// Part of the line may be from an earlier call, so repeating this one could run another command.
		refusal.Message, refusal.Retryable = refusal.Message+". What stood on the line is discarded", false
	}
	if t.judging.acted {
		return at, t.failure(&refusal)
	}
	return at, &refusal
}

// discardRefused clears the line. If that is cut short, the next input finishes it, and any Enter is judged again.
func (t *Typist) discardRefused(at stream.Situation) {
	t.limit, t.judging.exempt = time.Now(), true // the program may be busy, and is not waited for
	t.allowLeastTime()
	if at.Facts.Canonical && at.State != classify.AtPrompt { // the terminal's driver erases it
		_ = t.press(stream.Keys{Bytes: keyboard.EraseLine, Erases: true}, at)
		return
	}
	_, _ = t.discardInvisible("", at, t.eraser(at))
}

// ask returns once the judge has let through what the keys would do where the terminal stands now.
func (t *Typist) ask(at stream.Situation, propose proposer) (stream.Situation, error) {
	for i := range maxJudgings {
		p := propose(at)
		if p == nil && i == 0 {
			return at, nil
		}
		if p == nil { // a pager or a password prompt has come
			break
		}
		t.locate(p, at)
		if reflect.DeepEqual(p, t.judging.passed) {
			return at, nil
		}
		moved, err := t.awaitUnlocked(func() error { return t.Judge.Decide(t.ctx, *p) })
		if moved {
			at = t.AwaitQuickLook()
		}
		if err != nil || t.ctx.Err() != nil {
			return at, cmp.Or(err, t.ctx.Err())
		}
		if t.judging.passed = p; !moved {
			return at, nil
		}
	}
	return at, fault.New(fault.NotAtPrompt, "the terminal moved on while the input was being judged, so it was not typed; look at it with read_output")
}

// locate fills in where a proposal is made.
func (t *Typist) locate(p *gate.Proposal, at stream.Situation) {
	p.Place, p.Step, p.Answer = t.Session, t.judging.step, t.answerNumber()
	p.State, p.Prompt, p.Where = string(at.State), at.LastPrompt(), t.Stream.Where()
	if at.Is(classify.Confirmation, classify.InputPrompt) && !at.Buried && !at.Painted {
		p.AskedOn = t.Stream.Feeds() + 1
	}
	p.Logins, p.WhereAfter = t.Keyboard.Logins(at)
	if command := t.Link.Traits().Command; command != "" {
		p.Logins, p.WhereAfter = append([]string{command}, p.Logins...), p.WhereAfter+1
	}
}

// awaitUnlocked runs the gate or the judge, whose time doesn't count against the input's. It reports whether
// the terminal has moved on meanwhile.
func (t *Typist) awaitUnlocked(ask func() error) (moved bool, err error) {
	start, end, inputs := time.Now(), t.Stream.End(), t.Stream.Inputs()
	modeChanged := t.reply.awaitAfter(func() {
		t.Monitor.Unlocked(func() { err = ask() })
		t.extend(time.Since(start))
	})
	return modeChanged || end != t.Stream.End() || inputs != t.Stream.Inputs(), err
}

func (t *Typist) extend(d time.Duration) { t.Deadline, t.limit = t.Deadline.Add(d), t.limit.Add(d) }
