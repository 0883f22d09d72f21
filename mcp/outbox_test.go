package mcp

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

func answerOf(t *testing.T, set *flights, line string) outgoing {
	t.Helper()
	_, f, err := set.admit(t.Context(), line, 0, false)
	if err != nil {
		t.Fatal(err)
	}
	return outgoing{line: []byte(line), flight: f}
}

func TestAnswerNeverPassesAQueuedLine(t *testing.T) {
	var got, want strings.Builder
	var set flights
	o := newOutbox(&got)
	for i := range 2000 {
		o.deliver(outgoing{line: fmt.Appendln(nil, "progress", i)})
		o.deliver(answerOf(t, &set, fmt.Sprintln("answer", i)))
		fmt.Fprintf(&want, "progress %d\nanswer %d\n", i, i)
	}
	if err := o.close(testenv.Patience); err != nil || got.String() != want.String() {
		t.Errorf("%v, with %.200q", err, got.String())
	}
}

func TestAnswerThatCannotBeWrittenEndsWriting(t *testing.T) {
	client, out := io.Pipe()
	_ = client.Close()
	var set flights
	o := newOutbox(out)
	o.deliver(answerOf(t, &set, "answer\n"))
	<-o.done
	if !errors.Is(o.err, io.ErrClosedPipe) || set.count != 0 {
		t.Errorf("%v, with %d requests left", o.err, set.count)
	}
}
