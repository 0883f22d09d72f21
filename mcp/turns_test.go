package mcp

import (
	"testing"
	"time"

	"pty-mcp/internal/fault"
)

func TestLeavingTheMiddleOfALineLetsNobodyAhead(t *testing.T) {
	var line turns
	head, middle, last := line.take(nil, false), line.take(nil, false), line.take(nil, false)
	line.leave(middle)
	if _, err := last.await(t.Context(), time.Millisecond); !fault.Is(err, fault.Timeout) {
		t.Errorf("behind the head: got %v, want a timeout", err)
	}
	line.leave(head)
	if _, err := last.await(t.Context(), time.Hour); err != nil {
		t.Errorf("at the head: %v", err)
	}
	line.leave(last)
	if len(line.lines) != 0 {
		t.Error("an empty line was kept")
	}
}
