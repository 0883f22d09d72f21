package tape

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pty-mcp/vt"
)

const ringSize = 64 << 10

func recorded(stream []byte, r *rand.Rand, pins ...int64) *Tape {
	term := vt.New(vt.Config{Rows: 5, Cols: 20})
	t := New(ringSize, term)
	for len(stream) > 0 {
		n := min(len(stream), 1+r.IntN(9000))
		term.Write(stream[:n])
		t.Append(stream[:n], term, pins...)
		stream = stream[n:]
	}
	return t
}

func (t *Tape) text(from, to int64) string {
	tr := t.Replay(from, 1<<20)
	t.Play(tr, to)
	return tr.Cut()
}

func lines(n int, r *rand.Rand) (raw []byte, text string) {
	var plain strings.Builder
	for i := range n {
		line := fmt.Sprint(i, strings.Repeat("é中x", r.IntN(1+r.IntN(40))))
		raw = fmt.Appendf(raw, "\x1b[3%dm%s\x1b[m\r\n", i%8, line)
		plain.WriteString(line + "\n")
	}
	return raw, plain.String()
}

func TestPagesOfAnySizeJoinToTheWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, budget := range []int{7, 100, 3000, 1 << 20} {
		raw, want := lines(min(budget, 300), r)
		tape, got := recorded(raw, r), ""
		for from := int64(0); from < tape.End(); {
			page, next := tape.Head(from, tape.End(), budget, tape.text)
			if len(page) > budget || next <= from {
				t.Fatalf("a page of %d bytes from %d to %d, for a budget of %d", len(page), from, next, budget)
			}
			got, from = got+page, next
		}
		rear, _ := tape.Rear(0, tape.End(), budget, tape.text)
		if got != want || !strings.HasSuffix(want, rear) || len(rear) > budget || rear == "" {
			t.Fatalf("budget %d: pages %q, rear %q", budget, got, rear)
		}
	}
}

func TestOverflowKeepsTheNewestBytesAndThePinnedHead(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	raw, _ := lines(9000, r)
	pin := int64(bytes.Index(raw, []byte("\x1b[34m500")))
	tape := recorded(raw, r, pin)
	if !bytes.Equal(tape.Bytes(tape.Start(), tape.End()), raw[len(raw)-ringSize:]) {
		t.Error("the ring doesn't hold the newest bytes")
	}
	if head := tape.text(pin, tape.Reach(pin)); !strings.HasPrefix(head, "500") || len(head) < 20000 {
		t.Errorf("the head is %d bytes: %.40q", len(head), head)
	}
	if gone := tape.Start() - 1; tape.Reach(gone) != gone {
		t.Error("an overwritten byte is said to be readable")
	}
}
