// Package enforce applies the person's rules to what one call proposes: it refuses, asks the person, and reports each decision.
package enforce

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pty-mcp/internal/audit/redact"
	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/rules"
	"pty-mcp/internal/sys/cli"
)

// Outcome is what became of a proposal that a rule has decided on.
type Outcome string

// The outcomes.
const (
	Allowed    Outcome = "allowed"
	Denied     Outcome = "denied"
	Approved   Outcome = "approved"
	Declined   Outcome = "declined"
	Unanswered Outcome = "unanswered"
)

// Record tells of one decision.
type Record struct {
	Outcome Outcome
	// Rule is the line of the strictest rule, or zero for a command that can't be known.
	Rule   int
	Target string
	// Text is without the lines that may be passwords.
	Text string
}

// Call is the judge of one call. Its questions never overlap.
type Call struct {
	Rules *rules.Set
	// Approve returns nil for a yes.
	Approve func(context.Context, person.Approval) error
	// Record may be nil. Its error stops what would otherwise go in.
	Record func(context.Context, Record) error

	// settled holds what has been allowed or approved. The person saw all of an input at once, so isn't asked again at each line.
	settled map[ruling]bool
	// approvedAt is the latest proposal that the person said yes to.
	approvedAt *gate.Proposal
}

// ruling is a rule's decision about a command at one target.
type ruling struct {
	rules.Decision
	target string
	answer int
}

// Judge is for the call's context.
func (c *Call) Judge() *gate.Judge { return &gate.Judge{Decide: c.Decide, Covers: c.Rules.Covers} }

// Decide returns nil if a proposal may go ahead.
func (c *Call) Decide(ctx context.Context, p gate.Proposal) error {
	if was := c.approvedAt; was != nil && movedOn(*was, p) {
		return fault.New(fault.NotAtPrompt, "the terminal moved on from %q while the person was being asked, so their yes no longer holds and this was not typed; "+
			"look at the screen, and send it again if it is still right", cmp.Or(was.Prompt, was.State))
	}
	if p.Early {
		p.Text = withoutPasswords(p)
	}
	fresh := slices.DeleteFunc(c.rulings(p), func(r ruling) bool { return c.settled[r] })
	if len(fresh) == 0 {
		return nil
	}
	strictest := slices.MaxFunc(fresh, func(a, b ruling) int { return cmp.Compare(a.Action, b.Action) })
	if p.Subject == gate.Hooks {
		return hooksUnder(strictest)
	}
	outcome, err := c.apply(ctx, p, strictest)
	if c.Record != nil {
		text, _ := passwordFinder(p).Next(p.Text, false, true)
		err = cmp.Or(err, c.Record(ctx, Record{outcome, strictest.Line, strictest.target, text}))
	}
	if err != nil {
		return err
	}
	if c.settled == nil {
		c.settled = map[ruling]bool{}
	}
	for _, r := range fresh {
		c.settled[r] = true
	}
	return nil
}

// movedOn reports whether the terminal has left a prompt with nothing typed. A log line may have a command prompt
// drawn again, but a question that is printed again may be about something else.
func movedOn(was, now gate.Proposal) bool {
	askedAgain := now.AskedOn != 0 && now.AskedOn != was.AskedOn
	return was.Step == now.Step && (was.State != now.State || was.Prompt != now.Prompt || was.Where != now.Where || askedAgain)
}

func hooksUnder(r ruling) error {
	if r.Action == rules.Allow {
		return nil
	}
	return fault.New(fault.NotAllowed, "the rule on line %d keeps them off %s; open it without them", r.Line, r.target)
}

// withoutPasswords blanks the lines that may prove to be passwords. They are judged in their turn, if they don't.
func withoutPasswords(p gate.Proposal) string {
	finder := passwordFinder(p)
	lines := strings.Split(p.Text, "\n")
	for i, line := range lines {
		if redacted, _ := finder.Next(line, false, false); redacted != line {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

func passwordFinder(p gate.Proposal) *redact.Lines {
	finder := redact.NewLines(p.Text)
	if p.AfterLogin {
		finder.Next("", true, false)
	}
	return finder
}

var grammars = map[gate.Grammar]rules.Grammar{gate.Shell: rules.Shell, gate.Fish: rules.Fish, gate.REPL: rules.REPL, "": rules.Other}

func (c *Call) rulings(p gate.Proposal) (all []ruling) {
	for _, names := range targetsOf(p) {
		if p.Subject != gate.Lines {
			if d, found := c.Rules.Blanket(names); found {
				d.Command = p.Text
				all = append(all, ruling{d, names[0], p.Answer})
			}
			continue
		}
		for _, text := range append([]string{p.Text}, p.Also...) {
			for _, d := range c.Rules.Judge(names, rules.Line{Text: text, Before: p.Before, Grammar: grammars[p.Grammar], Unknown: p.Unknown}) {
				all = append(all, ruling{d, names[0], p.Answer})
			}
		}
	}
	return all
}

func (c *Call) apply(ctx context.Context, p gate.Proposal, r ruling) (Outcome, error) {
	switch r.Action {
	case rules.Allow:
		return Allowed, nil
	case rules.Deny:
		return Denied, fault.New(fault.NotAllowed, "the person's rules forbid %.200q on %s (%s); don't look for another way to do it, but tell them", r.Command, r.target, why(r))
	}
	if p.Blind && withoutPasswords(p) != p.Text {
		return Unanswered, fault.New(fault.ApprovalUnavailable, "this needs the person's yes on %s (%s), but one of its lines may be a password, which a question "+
			"must not show; send it without raw, so that each line waits for its prompt", r.target, why(r))
	}
	err := c.Approve(ctx, approvalOf(p, r))
	switch {
	case err == nil:
		c.approvedAt = &p
		return Approved, nil
	case ctx.Err() != nil:
		return Unanswered, err
	}
	refusal := *fault.From(err)
	refusal.Message = fmt.Sprintf("%.200q on %s needs the person's yes (%s): %s", r.Command, r.target, why(r), refusal.Message)
	if refusal.Code == fault.NotAllowed {
		return Declined, &refusal
	}
	return Unanswered, &refusal
}

func why(r ruling) string {
	return cli.Visible(cmp.Or(r.Reason, fmt.Sprintf("the rule on line %d", r.Line)))
}

func approvalOf(p gate.Proposal, r ruling) person.Approval {
	a := person.Approval{SessionID: p.SessionID, Session: p.Session, Target: r.target, Prompt: p.Prompt, Reason: why(r), Text: p.Text, Question: "Let the agent enter this?"}
	switch {
	case p.Subject == gate.Keys:
		a.Question = "Let the agent press these keys?"
	case p.SessionID == "":
		a.Question = "Let the agent run this?"
	case p.Unknown:
		a.Question = "Let the agent enter this line? It was edited with keys, so this may not be all of it."
	case len(p.Also) > 0:
		a.Question = "Let the agent enter this line? It may be any one of these."
		a.Text = strings.Join(append([]string{p.Text}, p.Also...), "\n")
	}
	if p.Before != "" {
		before, _ := redact.NewLines("").Next(p.Before, false, false) // a password may have been typed ahead
		a.Text = before + "\n" + a.Text
	}
	if p.Where != "" && r.target != gate.Local {
		a.Target += " (the shell says " + p.Where + ")"
	}
	return a
}
