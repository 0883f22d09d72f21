package reach

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"
	"time"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/record/capture"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// unknownOffset stands for the stream's end until the daemon has said where that is.
const unknownOffset = -1

// mirror writes a persistent session's raw stream to log_file and record_file on this machine.
type mirror struct {
	files *capture.Files
	// taps is set if there were files to write when it started.
	taps bool
	// written is the offset that the files have reached, and finished is closed when they will get no more.
	written  atomic.Int64
	finished chan struct{}
}

// newMirror starts at the stream's beginning, or for a session that was reattached at its present end.
// If it takes over from an earlier mirror, which must have finished, it starts where that one stopped.
func newMirror(o sessions.Options, info sessions.Info, reattached bool, earlier *mirror) *mirror {
	m := &mirror{finished: make(chan struct{})}
	rows, cols := cmp.Or(info.Rows, sessions.DefaultRows), cmp.Or(info.Cols, sessions.DefaultCols)
	if reattached {
		m.files = o.ResumeFiles(rows, cols)
	} else {
		m.files = o.OpenFiles(rows, cols)
	}
	m.taps = m.files.Wanted()
	switch {
	case !reattached || !m.taps:
	case earlier != nil && earlier.taps && earlier.written.Load() != unknownOffset:
		m.written.Store(earlier.written.Load())
	case info.Disconnected:
		m.written.Store(unknownOffset)
		m.files.PutBack("log_file and record_file resume only once the daemon answers again, and lack what is printed until then")
	default:
		m.written.Store(info.Cursor)
	}
	return m
}

func (m *mirror) stream() rpc.Stream[wire.TapParams, sessions.Chunk] {
	return rpc.Stream[wire.TapParams, sessions.Chunk]{
		Params:  m.tapParams,
		OnEvent: m.write,
	}
}

func (m *mirror) tapParams() wire.TapParams {
	from := m.written.Load()
	if from == unknownOffset {
		from = math.MaxInt64 // a tap from beyond the end starts at the end, and its first chunk says where that is
	}
	return wire.TapParams{From: from}
}

func (m *mirror) write(chunk sessions.Chunk) {
	m.written.CompareAndSwap(unknownOffset, chunk.Offset)
	if gap := chunk.Offset - m.written.Load(); gap > 0 {
		m.files.Missed(gap)
	}
	m.files.Resize(chunk.Rows, chunk.Cols)
	m.files.Write(chunk.Data)
	m.written.Store(chunk.Offset + int64(len(chunk.Data)))
}

func (m *mirror) finish() {
	m.files.Close()
	close(m.finished)
}

// await returns when the files have reached an offset or are finished, or ctx ends.
func (m *mirror) await(ctx context.Context, offset int64) {
	for m.written.Load() < offset {
		select {
		case <-m.finished:
			return
		case <-ctx.Done():
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// warning returns what an answer must say of the files. It is said again if that answer is undone.
func (m *mirror) warning(ctx context.Context) string {
	text, holder := m.files.Warning(), receipt.From(ctx)
	if text == "" || holder == nil {
		return text
	}
	putBack := func() { m.files.PutBack(text) }
	if !holder.Add(receipt.Receipt{Undo: putBack}) {
		putBack()
	}
	return text
}
