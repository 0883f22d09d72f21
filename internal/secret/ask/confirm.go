package ask

import (
	"context"
	"errors"
	"os"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/secret"
)

const confirmVariable = "PTY_MCP_CONFIRM"

// HasConfirmProgram reports whether the person has chosen a program for approvals.
func HasConfirmProgram() bool { return os.Getenv(confirmVariable) != "" }

// Confirm returns nil for a yes, NOT_ALLOWED for a no, and APPROVAL_UNAVAILABLE if nobody can be asked or answers in
// time. form is the client's own, and may be nil. It may word its own NOT_ALLOWED.
func (p *Person) Confirm(ctx context.Context, a person.Approval, form person.Approver) error {
	var ways []way[bool]
	add := func(approve person.Approver, queue chan struct{}) {
		ways = append(ways, way[bool]{func(ctx context.Context) (bool, error) { return approve(ctx, a) }, queue})
	}
	// Viewers and clients line up their own questions. A program or a dialog would appear over the one before it.
	if HasConfirmProgram() {
		add(confirmProgram, p.approvals)
	}
	if p.viewers != nil {
		add(p.confirmInViewer, nil)
	}
	if form != nil {
		add(form, nil)
	}
	add(confirmDesktop, p.approvals)

	yes, err := firstAnswer(ctx, p.limit, ways)
	switch {
	case err == nil && yes:
		return nil
	case err == nil, errors.Is(err, secret.ErrCancelled):
		return fault.New(fault.NotAllowed, "the person said no; ask them how to go on")
	case ctx.Err() != nil:
		return ctx.Err()
	case fault.Is(err, fault.NotAllowed), fault.Is(err, fault.ApprovalUnavailable):
		return err
	case errors.Is(err, secret.ErrNobody):
		return fault.New(fault.ApprovalUnavailable, "this needs a person's approval, and there is no way to ask%s; have them open `pty-mcp view` in another terminal, then try again", reasons(err))
	}
	return fault.New(fault.ApprovalUnavailable, "this needs a person's approval: %v; check that they are there, with `pty-mcp view` open, then try again", err)
}

func (p *Person) confirmInViewer(ctx context.Context, a person.Approval) (bool, error) {
	defer p.notifySoon("an approval", a.SessionID).Stop()
	return p.viewers.Approve(ctx, a)
}

func confirmProgram(ctx context.Context, a person.Approval) (bool, error) {
	_, err := runChosen(ctx, confirmVariable, ApprovalText(a), fault.ApprovalUnavailable)
	return err == nil, err
}

func confirmDesktop(ctx context.Context, a person.Approval) (bool, error) {
	return onDesktop(ctx, func(d dialog) (bool, error) { return d.confirm(ctx, ApprovalText(a)) })
}

func (d dialog) confirm(ctx context.Context, text string) (bool, error) {
	showing, fits := d.yesOrNo(text)
	if !fits {
		return false, Failure{d.name, TooLong}
	}
	printed, err := d.show(ctx, showing)
	return err == nil && string(printed) == d.yes, err
}
