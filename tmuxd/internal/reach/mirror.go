package reach

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/record/capture"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// mirror writes a persistent session's raw stream to log_file and record_file on this machine.
type mirror struct {
	files *capture.Files
	// written is the offset that the files have reached, and finished is closed when they will get no more.
	written  atomic.Int64
	finished chan struct{}
}

// newMirror starts at the stream's beginning, or for a session that was reattached at its present end.
func newMirror(o sessions.Options, info sessions.Info, reattached bool) *mirror {
	m := &mirror{finished: make(chan struct{})}
	rows, cols := cmp.Or(info.Rows, sessions.DefaultRows), cmp.Or(info.Cols, sessions.DefaultCols)
	if reattached {
		m.files = o.ResumeFiles(rows, cols)
		m.written.Store(info.Cursor)
	} else {
		m.files = o.OpenFiles(rows, cols)
	}
	return m
}

func (m *mirror) stream() rpc.Stream[wire.TapParams, sessions.Chunk] {
	return rpc.Stream[wire.TapParams, sessions.Chunk]{
		Params:  func() wire.TapParams { return wire.TapParams{From: m.written.Load()} },
		OnEvent: m.write,
	}
}

func (m *mirror) write(chunk sessions.Chunk) {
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
