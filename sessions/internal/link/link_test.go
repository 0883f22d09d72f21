package link_test

import (
	"errors"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/linktest"
)

func TestBareTransportClaimsNothing(t *testing.T) {
	l := link.New(linktest.New().Transport())
	_, jobsKnown := l.Kernel.Jobs()
	if l.HasKernel || l.Kernel.Probe() != (link.Facts{}) || jobsKnown || !l.Kernel.Drained(0) || l.Disconnected() {
		t.Error("it says more than it can know")
	}
	if l.Enter() != "\r" || l.Pace() != (link.Pace{Gap: link.LocalGap}) || !errors.Is(l.Signal(t.Context(), "break"), link.ErrNoSuchSignal) {
		t.Errorf("Enter is %q, and the pace %+v", l.Enter(), l.Pace())
	}
}

func TestWhatATransportHasIsUsed(t *testing.T) {
	wire := linktest.New()
	wire.Enter = "\r\n"
	l := link.New(wire.WithKernel(func() link.Facts { return link.Facts{Foreground: "ssh"} }))
	if !l.HasKernel || !l.Kernel.Probe().Relayed() || l.Enter() != "\r\n" {
		t.Errorf("Enter is %q, and the facts %+v", l.Enter(), l.Kernel.Probe())
	}
}

func TestLineEndingsAsModelsSpellThem(t *testing.T) {
	for _, spelling := range []string{"\r\n", `\r\n`, "CRLF"} {
		if got, err := link.LineEnding("line_ending", spelling); got != "\r\n" {
			t.Errorf("%q is %q (%v)", spelling, got, err)
		}
	}
	if _, err := link.LineEnding("line_ending", "enter"); !fault.Is(err, fault.InvalidParams) {
		t.Errorf("got %v", err)
	}
}
