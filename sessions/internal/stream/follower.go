package stream

const (
	// maxBatch bounds what a tap, or one of many searches, copies at a time.
	maxBatch = 64 << 10
	// maxSetAside bounds the copies that a search keeps of what the ring is about to overwrite.
	maxSetAside = 1 << 20
)

// Follower reads the stream in order at its own pace, and must miss nothing. Whoever writes to the stream
// asks MakeRoom first, so a slow follower slows the program.
type Follower struct {
	stream *Stream
	offset int64
	// leftBehind is set from when the writer has given up waiting for it until it has caught up.
	leftBehind bool
	// setAside copies a batch out of the ring, if the follower can keep one more.
	setAside func() bool
}

// Follow starts a follower at an offset. The caller must Close it.
func (s *Stream) Follow(from int64) *Follower {
	f := &Follower{stream: s, offset: min(max(from, 0), s.End())}
	s.followers[f] = struct{}{}
	return f
}

// Close stops holding the stream back.
func (f *Follower) Close() { delete(f.stream.followers, f) }

// Pending reports whether there is more to read.
func (f *Follower) Pending() bool { return f.offset < f.stream.End() }

// Read returns the next bytes and their offset, which is past a gap if the follower was left behind.
func (f *Follower) Read() (offset int64, data []byte) {
	offset = max(f.offset, f.stream.Start())
	data = f.stream.tape.Bytes(offset, min(f.stream.End(), offset+maxBatch))
	f.moveTo(offset + int64(len(data)))
	return offset, data
}

func (f *Follower) moveTo(offset int64) {
	f.offset = offset
	f.leftBehind = f.leftBehind && f.Pending()
}

// inTheWay reports whether n more bytes would overwrite what the follower has yet to read.
func (f *Follower) inTheWay(n int) bool {
	return !f.leftBehind && f.stream.End()+int64(n)-f.offset > f.stream.tape.Size()
}

// MakeRoom reports whether n bytes can be written without any follower missing something.
func (s *Stream) MakeRoom(n int) bool {
	for f := range s.followers {
		for f.inTheWay(n) {
			if f.setAside == nil || !f.setAside() {
				s.blocked = true
				return false
			}
		}
	}
	return true
}

// LeaveBehind stops waiting for the followers that keep n bytes from being written. They will find a gap.
func (s *Stream) LeaveBehind(n int) {
	for f := range s.followers {
		f.leftBehind = f.leftBehind || f.inTheWay(n)
	}
}
