// Package reader keeps what a session's callers have been told: how far its output has been read, which screens
// they have seen, and the notices that are still to be told. It has no lock, clock or I/O.
//
// An answer takes these through a Receipt, which is committed once the answer has been delivered, or else undone.
package reader

import (
	"slices"
	"time"

	"pty-mcp/vt"
)

// maxWarnings bounds the warnings that wait to be told.
const maxWarnings = 16

// Events are what the next observation must tell.
type Events struct {
	HumanIntervened, SecretSent, Reconnected bool
}

// Reader is the position that a session's callers share, since one that reattaches goes on where the last left off.
type Reader struct {
	unread   int64
	events   Events
	warnings []string
	screens  screens
	// guessed is set if the latest observation ended on silence.
	guessed bool
	// where is the latest place that an answer has told.
	where string
	// refused is set once an input has been refused because of a reconnection, and toldAt is when that was last told.
	refused bool
	toldAt  time.Time
	// rest and matches are what is no news any more.
	rest    *toldRest
	matches []*Match
	// open holds the receipts that have taken output, until they are committed or undone.
	open []*Receipt
}

// New returns a reader to which everything from an offset on is unread, and that knows where the session has started.
func New(unread int64, where string) *Reader { return &Reader{unread: unread, where: where} }

// Unread is the offset of the first output that no answer has taken.
func (r *Reader) Unread() int64 { return r.unread }

// Pins returns the offsets whose output must stay readable: the unread one, and the earliest that an undoing could return to.
func (r *Reader) Pins() [2]int64 {
	earliest := r.unread
	for _, receipt := range r.open {
		earliest = min(earliest, receipt.from)
	}
	return [2]int64{r.unread, earliest}
}

// Rewind makes output unread again, and has every client's next screen sent whole.
func (r *Reader) Rewind(offset int64) {
	r.unread, r.where, r.rest = min(r.unread, offset), "", nil
	r.screens.forget(func(string) bool { return true })
}

// Tell adds to the events that the next observation tells.
func (r *Reader) Tell(e Events) {
	r.events.HumanIntervened = r.events.HumanIntervened || e.HumanIntervened
	r.events.SecretSent = r.events.SecretSent || e.SecretSent
	if e.Reconnected {
		r.events.Reconnected, r.refused = true, false
	}
}

// Observed says whether the latest observation was a guess.
func (r *Reader) Observed(guess bool) { r.guessed = guess }

// LastWasGuess reports what Observed was last told.
func (r *Reader) LastWasGuess() bool { return r.guessed }

// Reconnected reports whether a reconnection has yet to be told.
func (r *Reader) Reconnected() bool { return r.events.Reconnected }

// RefusesInput reports whether an input that arrived at some time was made without knowing of a reconnection.
// Refusing it tells the caller, so later ones pass.
func (r *Reader) RefusesInput(arrived, now time.Time) bool {
	if r.events.Reconnected && !r.refused {
		r.refused, r.toldAt = true, now
		return true
	}
	return arrived.Before(r.toldAt)
}

// SecretNotSent takes back that event, if it has not been told yet.
func (r *Reader) SecretNotSent() { r.events.SecretSent = false }

// Warn adds a warning for the next answer, unless it is empty or already waiting.
func (r *Reader) Warn(text string) {
	if text != "" && len(r.warnings) < maxWarnings && !slices.Contains(r.warnings, text) {
		r.warnings = append(r.warnings, text)
	}
}

// LastSeenBy returns the latest screen that a client was shown, or nil.
func (r *Reader) LastSeenBy(client string) *vt.Screen {
	return r.screens.find(func(s shownScreen) bool { return s.client == client && client != "" })
}

// ForgetScreens has a client's next screen sent whole.
func (r *Reader) ForgetScreens(client string) {
	r.screens.forget(func(other string) bool { return other == client })
}

// ScreenOfVersion returns a screen that was shown, or nil if it is no longer kept.
func (r *Reader) ScreenOfVersion(version int64) *vt.Screen {
	return r.screens.find(func(s shownScreen) bool { return s.version == version })
}

// Receipt is what one answer has taken.
type Receipt struct {
	reader     *Reader
	tookOutput bool
	from       int64
	events     Events
	warnings   []string
	// shownTo is the client that was shown a screen, or empty.
	shownTo   string
	toldWhere bool
	// rest and match are nil unless the answer tells of one.
	rest, restBefore *toldRest
	match            *Match
}

// Begin starts an answer. The caller must Commit or Undo its receipt, unless that stays Empty.
func (r *Reader) Begin() *Receipt { return &Receipt{reader: r} }

// TakeOutput moves the unread position forward to an offset, and returns where it was.
func (c *Receipt) TakeOutput(to int64) (from int64) {
	r := c.reader
	if !c.tookOutput {
		c.tookOutput, c.from, r.open = true, r.unread, append(r.open, c)
	}
	r.unread = max(r.unread, to)
	return c.from
}

// TakeEvents returns the events that have not been told.
func (c *Receipt) TakeEvents(now time.Time) Events {
	reconnected := c.TakeReconnected(now)
	c.events, c.reader.events = c.reader.events, Events{}
	c.events.Reconnected = reconnected
	return c.events
}

// TakeReconnected is TakeEvents for that event alone.
func (c *Receipt) TakeReconnected(now time.Time) bool {
	r := c.reader
	if r.events.Reconnected && !r.refused {
		r.toldAt = now
	}
	c.events.Reconnected, r.events.Reconnected = r.events.Reconnected, false
	return c.events.Reconnected
}

// TakeWhere returns where the session is, unless that was told last.
func (c *Receipt) TakeWhere(where string) string {
	if where == c.reader.where {
		return ""
	}
	c.reader.where, c.toldWhere = where, true
	return where
}

// TakeWarnings returns the warnings that have not been told.
func (c *Receipt) TakeWarnings() []string {
	c.warnings, c.reader.warnings = c.reader.warnings, nil
	return c.warnings
}

// Show notes that the answer shows a client a screen, and returns the screen's version.
func (c *Receipt) Show(screen *vt.Screen, client string) (version int64) {
	c.shownTo = client
	return c.reader.screens.add(screen, client)
}

// Empty reports whether the answer has taken nothing.
func (c *Receipt) Empty() bool {
	return !c.tookOutput && c.events == Events{} && len(c.warnings) == 0 && c.shownTo == "" && !c.toldWhere && c.rest == nil && c.match == nil
}

// Commit says that the answer has been delivered.
func (c *Receipt) Commit() {
	c.reader.open = slices.DeleteFunc(c.reader.open, func(other *Receipt) bool { return other == c })
}

// Undo puts back all that the answer took. Output that later answers took comes again with it, rather than any being lost.
func (c *Receipt) Undo() {
	r := c.reader
	if c.tookOutput {
		r.unread = min(r.unread, c.from)
	}
	if c.toldWhere {
		r.where = ""
	}
	c.undoNews()
	r.Tell(c.events)
	for _, text := range c.warnings {
		r.Warn(text)
	}
	r.ForgetScreens(c.shownTo)
	c.Commit()
}
