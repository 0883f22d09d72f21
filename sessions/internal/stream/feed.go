package stream

import (
	"pty-mcp/sessions/internal/stream/tape"
	"pty-mcp/vt"
)

const (
	// fewFollowers is how many may follow a stream before its searches must save memory. One call has up to three.
	fewFollowers = 4
	// largeBatch bounds a batch until then. Only the last screenful of each batch of a flood has to be drawn.
	largeBatch = 256 << 10
)

// Feed copies the stream out for a Search, which can then work without the stream's lock.
type Feed struct {
	follower *Follower
	// ready holds the batches that were set aside, oldest first.
	ready      []Batch
	readyBytes int64
	missed     bool
	// playing is the clip of the batch that Next gave last, or nil.
	playing *clip
}

// clip is a copy of part of the tape. users counts the batches that have it and have not been played.
type clip struct {
	*tape.Tape
	users int
}

// Batch is a copy of part of the stream.
type Batch struct {
	// tape may hold more than the range from start to end, and other feeds may have it too.
	tape       *clip
	start, end int64
	pieces     []copiedPiece
	// crowded is set if the stream has many followers.
	crowded bool
}

// copiedPiece is what a search must know of a piece, or of the part of it that is in one batch.
type copiedPiece struct {
	start, end int64
	hidden     bool
	// continues is set if it starts with the rest of a line.
	continues bool
	// echo is the one to expect at its start, if any.
	echo *echo
}

// Search starts looking for a pattern from an offset in the ring on. The caller must close the feed.
func (s *Stream) Search(pattern *Pattern, from int64, contextLines int) (*Feed, *Search) {
	f := &Feed{follower: s.Follow(from)}
	f.follower.setAside = f.setAside
	return f, newSearch(pattern, s.tape.Replay(from, 0), contextLines)
}

// Close stops holding the stream back.
func (f *Feed) Close() {
	f.follower.Close()
	f.follower.stream.clip, f.ready = nil, nil
}

// Missed reports whether some output was overwritten before it could be copied.
func (f *Feed) Missed() bool { return f.missed }

// Pending reports whether Next has anything to give.
func (f *Feed) Pending() bool { return len(f.ready) > 0 || f.follower.offset < f.limit() }

// Full reports whether waiting would make the next batch no larger.
func (f *Feed) Full() bool { return len(f.ready) > 0 || f.limit()-f.follower.offset >= f.batchSize() }

func (f *Feed) crowded() bool { return len(f.follower.stream.followers) > fewFollowers }

func (f *Feed) batchSize() int64 {
	if f.crowded() {
		return maxBatch
	}
	return largeBatch
}

// limit is the end of the stream, or the start of a command's echo while the mark that says where it ends is on its way.
func (f *Feed) limit() int64 {
	s := f.follower.stream
	if m := &s.shell; m.awaitingStart() && !m.own.jobs && !s.Exited() && s.End()-m.submitted.offset < MinRing/2 {
		return m.submitted.offset
	}
	return s.End()
}

// Next returns the next batch, which is empty if nothing is pending. The one before it may no longer be played.
func (f *Feed) Next() (b Batch) {
	if f.playing != nil {
		f.playing.users--
	}
	if len(f.ready) == 0 {
		b = f.copy(f.limit())
	} else {
		b, f.ready[0] = f.ready[0], Batch{}
		f.ready, f.readyBytes = f.ready[1:], f.readyBytes-b.Size()
	}
	f.playing = b.tape
	return b
}

func (f *Feed) setAside() bool {
	if f.readyBytes >= maxSetAside {
		return false
	}
	b := f.copy(f.follower.stream.End())
	f.ready, f.readyBytes = append(f.ready, b), f.readyBytes+b.Size()
	return true
}

func (f *Feed) copy(limit int64) Batch {
	s := f.follower.stream
	from := max(f.follower.offset, s.Start())
	to := max(from, min(limit, from+f.batchSize()))
	f.missed = f.missed || from > f.follower.offset
	c := s.useClip(from, to)
	to = min(to, c.End())
	b := Batch{tape: c, start: from, end: to, crowded: f.crowded()}
	for at := from; at < to; {
		p := s.cuts.at(at, to)
		b.pieces = append(b.pieces, copiedPiece{p.offset, p.end, p.kind == hiddenPiece, s.continuesLine(p), s.echoAtStartOf(p)})
		at = p.end
	}
	f.follower.moveTo(to)
	return b
}

// useClip returns a copy of a range, or of its start at least.
func (s *Stream) useClip(from, to int64) *clip {
	switch c := s.clip; {
	case c != nil && from >= c.Start() && from < c.End():
	case c != nil && c.users == 0: // a flood's garbage would keep the collector running
		c.Tape = s.tape.Clip(from, to, c.Tape)
	default:
		s.clip = &clip{Tape: s.tape.Clip(from, to, nil)}
	}
	s.clip.users++
	return s.clip
}

// Size is the number of bytes in a batch.
func (b Batch) Size() int64 { return b.end - b.start }

func (s *Stream) echoAtStartOf(p piece) *echo {
	last := s.last
	beforeItRuns := p.offset >= last.Offset && (last.commandStart == 0 || p.offset < last.commandStart)
	switch {
	case p.kind == echoPiece && p.whole:
		return new(p.input.echo)
	case p.kind == idlePiece && last.Ahead && beforeItRuns: // the shell now shows what was typed ahead
		return new(last.echo)
	}
	return nil
}

// Drawing is a screen that a full-screen program is drawing.
type Drawing struct {
	screen *vt.Screen
	echo   paneEcho
}

// Drawing returns nil unless there is such a program.
func (s *Stream) Drawing() *Drawing {
	if s.term.Modes().AltScreen || s.drawingAtEnd() {
		return &Drawing{s.term.Screen(), s.last.paneEcho}
	}
	return nil
}
