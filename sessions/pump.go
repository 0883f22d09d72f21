package sessions

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/record/capture"
	"pty-mcp/internal/secret"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/rawline"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/stream"
)

const (
	// readSize is at most half the smallest ring, as the stream requires, even if decoding triples it.
	readSize = 8 << 10
	// firstReadSize lasts until a read fills it, which a prompt does not.
	firstReadSize = 1 << 10
	// followerPatience is how long the program is held back for a tap or a search that has stopped taking its output.
	followerPatience = 2 * time.Second
)

// pump carries output from the link, through the masker of secrets and any set-up of a shell, to the files and the stream.
type pump struct {
	life     context.Context
	link     *link.Link
	files    *capture.Files
	monitor  *monitor.Monitor
	stream   *stream.Stream
	keyboard *keyboard.Keyboard
	reader   *reader.Reader
	masker   secret.Masker

	// feeding keeps the masker's timer, a resize and the pump's own goroutine from reordering output.
	// It is taken before the monitor.
	feeding sync.Mutex
	// feeding guards these. raw takes all output while a file crosses the link, and linkLost is set while none can begin to.
	raw      *rawline.Line
	rawSince time.Time
	linkLost bool
	// rawBytes counts what raw has taken. The stream is told, since a wait compares its count with the transport's.
	rawBytes int
	// prompted is set once the output that is being fed has held a shell's prompt.
	prompted bool

	// The monitor guards these. withheldAt is when the masker began to hold output back, or zero.
	withheldAt  time.Time
	maskerTimer *time.Timer
	// keepEncodingUntil is when the latest secret that is not all ASCII stops being masked.
	// Read in another encoding, its echo would get past the masker.
	keepEncodingUntil time.Time
}

// run returns when the transport has ended, and the stream has been told.
func (p *pump) run() {
	buffer := make([]byte, firstReadSize)
	var err error
	for err == nil {
		var n int
		n, err = p.link.Read(buffer)
		if errors.Is(err, link.ErrReopened) {
			err = p.reopened(errors.Is(err, link.ErrGoneAgain))
		}
		if n == 0 {
			continue
		}
		if prompted, failure := p.receive(buffer[:n]); failure != nil {
			err = failure
			p.link.Close()
		} else if prompted || p.monitor.Wanted() {
			// A call that has been woken stands behind this goroutine, which in a flood never blocks.
			runtime.Gosched()
		}
		if n == len(buffer) && n < readSize {
			clear(buffer) // it may hold a secret's echo
			buffer = make([]byte, readSize)
		}
	}
	p.loseRaw()
	p.endSetUp()
	_ = p.release(time.Now().Add(secret.MaskFor), true) // releases what is held, and zeroes the secrets
	clear(buffer)
	var exit stream.Exit
	if code, known := p.link.ExitCode(); known {
		exit.Code = &code
	}
	if !errors.Is(err, io.EOF) {
		exit.Reason = err.Error()
	}
	p.files.Close()
	p.monitor.Lock()
	defer p.monitor.Unlock()
	p.stream.Finish(exit)
	p.monitor.Signal(monitor.Rare)
}

// reopened tells every part that the far end may be another one now.
func (p *pump) reopened(goneAgain bool) error {
	p.loseRaw()
	p.endSetUp()
	err := p.release(time.Now(), true) // what the masker holds is the old one's
	p.feeding.Lock()
	defer p.feeding.Unlock()
	p.monitor.Lock()
	defer p.monitor.Unlock()
	p.linkLost = false
	p.stream.Reopened(time.Now(), p.reader.Pins())
	if p.keyboard.Reopened() {
		p.reader.Warn("the prepared secret was dropped, since the port may now be another device")
	}
	if goneAgain {
		p.reader.Warn("a new connection to the console server ended at once; what the server said is in the output")
	}
	p.reader.Tell(reader.Events{Reconnected: true})
	p.monitor.Signal(monitor.Rare)
	return err
}

// receive passes on what the transport gave, and reports whether a shell's prompt was in it.
func (p *pump) receive(data []byte) (prompted bool, err error) {
	p.feeding.Lock()
	line := p.raw
	if line == nil {
		defer p.feeding.Unlock()
		p.prompted = false
		err = p.feed(p.link.Codec.Decode(data), len(data), time.Now(), false)
		return p.prompted, err
	}
	line.Put(data)
	p.rawBytes += len(data)
	p.feeding.Unlock()
	line.AwaitRoom(p.life)
	return false, nil
}

// release passes on what has been held back, although nothing has arrived.
func (p *pump) release(now time.Time, flush bool) error {
	p.feeding.Lock()
	defer p.feeding.Unlock()
	if p.raw != nil { // no secret may expire while a transfer may be holding its echo
		return nil
	}
	return p.feed(nil, 0, now, flush)
}

// feed masks output and passes it on, with feeding locked. received is how many bytes the transport gave for it.
// A bug in handling it is an error, which ends this session and no other.
func (p *pump) feed(data []byte, received int, now time.Time, flush bool) error {
	return fault.Guard("reading output", func() error {
		data, holding := p.masker.Filter(data, now, flush)
		data = p.divert(data)
		p.files.Write(data)
		p.monitor.Lock()
		defer p.monitor.Unlock()
		for len(data) > 3*readSize { // only after a lot has been held back
			p.awaitWrite(data[:readSize], 0)
			data = data[readSize:]
		}
		if len(data) > 0 || received > 0 {
			p.awaitWrite(data, received)
		}
		if wasHolding := !p.withheldAt.IsZero(); holding != wasHolding || flush {
			p.setWithheld(holding)
		}
		return nil
	})
}

// divert holds output back while hooks are typed at a shell.
func (p *pump) divert(data []byte) []byte {
	p.monitor.Lock()
	defer p.monitor.Unlock()
	return p.stream.Divert(data)
}

func (p *pump) endSetUp() {
	p.monitor.Lock()
	defer p.monitor.Unlock()
	p.stream.EndSetUp()
}

// flush passes on what was held back for a set-up that has ended.
func (p *pump) flush() { _ = p.release(time.Now(), false) } // a bug has been logged

// awaitWrite gives the stream output, once that would overwrite nothing that a tap or a search has yet to take.
func (p *pump) awaitWrite(data []byte, received int) {
	if !p.stream.MakeRoom(len(data)) {
		hasRoom := func(time.Time) monitor.Pause { return monitor.Pause{Done: p.stream.MakeRoom(len(data))} }
		if room, _ := p.monitor.Await(p.life, time.Now().Add(followerPatience), hasRoom); !room { // closing ends the wait too
			p.stream.LeaveBehind(len(data))
		}
	}
	event := monitor.Output
	if prompted := p.stream.Write(data, received, time.Now(), p.reader.Pins()); prompted {
		event, p.prompted = monitor.Urgent, true
	}
	p.monitor.Signal(event)
}

func (p *pump) setWithheld(holding bool) {
	p.withheldAt = time.Time{}
	if holding {
		p.withheldAt = time.Now()
	}
	p.stream.SetWithheld(holding)
	p.monitor.Signal(monitor.Output)
	p.scheduleMasker()
}

// mask hides a secret's echo from now on, except in prompts that were shown before. The monitor must be locked.
func (p *pump) mask(value Secret, shownPrompts []string) error {
	if !p.masker.Add(value.Reveal(), time.Now(), shownPrompts...) {
		return fault.Passing(fault.WriteFailed, "too many secrets were sent in the last 30 s for their echoes to be masked; wait and try again")
	}
	if slices.ContainsFunc(value.Reveal(), func(b byte) bool { return b >= utf8.RuneSelf }) {
		p.keepEncodingUntil = time.Now().Add(secret.MaskFor)
	}
	p.scheduleMasker()
	return nil
}

// scheduleMasker sets the timer that releases held output and zeroes expired secrets.
func (p *pump) scheduleMasker() {
	if p.maskerTimer != nil {
		p.maskerTimer.Stop()
	}
	due, masking := p.masker.Expiry()
	if release := p.withheldAt.Add(secret.HoldFor); !p.withheldAt.IsZero() && release.Before(due) {
		due = release
	}
	if masking {
		p.maskerTimer = time.AfterFunc(time.Until(due), func() { _ = p.release(time.Now(), true) }) // a bug has been logged
	}
}
