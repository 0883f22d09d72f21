package sessions

import (
	"slices"

	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/stream"
)

const minKeptExited = 100

// keptExited is how many exited sessions stay readable.
func (m *Manager) keptExited() int { return max(m.limit, minKeptExited) }

// Untold is what no answer has told of a session that has exited. A greater value is more to lose.
type Untold int

// What may be untold.
const (
	UntoldNothing Untold = iota
	UntoldExit
	UntoldOutput
)

// Untold says what would be lost with a session that has exited.
func (s *Session) Untold() Untold {
	untold := UntoldOutput
	_ = s.locked(func() error { // in doubt, it is unread
		switch {
		case !s.stream.Exited() || s.hasUntoldOutput():
		case s.reader.RestTold(reader.Rest{State: string(Exited)}, s.stream.End()):
			untold = UntoldNothing
		default:
			untold = UntoldExit
		}
		return nil
	})
	return untold
}

// hasUntoldOutput also counts what is in an answer that may yet be undone.
func (s *Session) hasUntoldOutput() bool {
	from := max(s.reader.Pins()[1], s.shownAtOpening)
	if s.textAfter == nil || *s.textAfter != from {
		if text, _ := s.stream.Output(s.stream.SkipEcho(from), s.stream.End(), stream.MaxPrompt, stream.ClosingPrompt{}); text == "" {
			return false
		}
		s.textAfter = &from
	}
	return true
}

// dropExited makes room for one more exited session. Of those with the least to lose, the oldest goes.
func (m *Manager) dropExited() {
	for {
		exited := m.exited()
		if len(exited) < m.keptExited() {
			return
		}
		m.drop(leastUntold(exited)) // which locks sessions, and so must not hold the manager's lock
	}
}

func (m *Manager) exited() []*entry {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.entries), (*entry).live)
}

func leastUntold(exited []*entry) *entry {
	choice, least := exited[0], UntoldOutput
	for _, e := range exited {
		untold := UntoldExit // another process keeps a far session's output
		if s, ok := e.session.(interface{ Untold() Untold }); ok {
			untold = s.Untold()
		}
		if untold < least {
			choice, least = e, untold
		}
		if least == UntoldNothing {
			break
		}
	}
	return choice
}

// drop does nothing if another call has made room meanwhile. A near session that has exited holds nothing but memory.
func (m *Manager) drop(e *entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.entries, e) || len(m.entries)-m.countLiveLocked() < m.keptExited() {
		return
	}
	m.removeLocked(e)
	m.hasDropped = true
	if far, ok := e.session.(Far); ok {
		m.opening.Go(far.Detach)
	}
}
