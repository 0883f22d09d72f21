package sessions

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/stream"
)

const (
	defaultRing = 1 << 20
	// defaultConsoleRing holds a night of a board that keeps restarting. A ring takes memory only as it fills.
	defaultConsoleRing = 16 << 20
	maxRing            = 32 << 20
	maxName            = 128
)

// Manager holds a process's sessions.
type Manager struct {
	limit int
	// ringSize is zero unless the person has set it.
	ringSize int

	mu       sync.Mutex
	entries  []*entry // oldest first
	shutDown bool
	// hasDropped is set once an exited session has been dropped to make room.
	hasDropped bool
	opening    sync.WaitGroup
}

// entry is a place among the sessions. It has no session while that is being opened.
type entry struct {
	id, name string
	session  held
}

func (e *entry) live() bool { return e.session == nil || e.session.Alive() }

// held is a Session or a Far.
type held interface {
	Handle
	Alive() bool
}

// NewManager reads PTY_MCP_MAX_SESSIONS and PTY_MCP_BUFFER_SIZE.
func NewManager(defaultLimit int) (*Manager, error) {
	limit, err := numberFromEnv("PTY_MCP_MAX_SESSIONS", defaultLimit)
	if err != nil {
		return nil, err
	}
	ring, err := numberFromEnv("PTY_MCP_BUFFER_SIZE", 0)
	return &Manager{limit: limit, ringSize: ring}, err
}

func (m *Manager) ringFor(traits link.Traits) int {
	switch {
	case m.ringSize != 0:
		return min(max(m.ringSize, stream.MinRing), maxRing)
	case traits.Console:
		return defaultConsoleRing
	}
	return defaultRing
}

func numberFromEnv(name string, otherwise int) (int, error) {
	text := strings.TrimSpace(os.Getenv(name))
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s must be a positive whole number, not %q", name, text)
	}
	return n, nil
}

func randomHex(bytes int) string {
	b := make([]byte, bytes)
	_, _ = rand.Read(b) // never fails
	return hex.EncodeToString(b)
}

// reserve takes a place for a session. The caller ends the opening with fill.
func (m *Manager) reserve(name string) (*entry, error) {
	if len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, fault.New(fault.InvalidParams, "name must be at most %d bytes, without control characters", maxName)
	}
	e, err := m.addEntry(name)
	if err == nil {
		m.dropExited()
	}
	return e, err
}

func (m *Manager) addEntry(name string) (*entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shutDown {
		return nil, fault.New(fault.SessionClosed, "the server is shutting down")
	}
	if m.countLiveLocked() >= m.limit {
		return nil, fault.Passing(fault.SessionLimitReached,
			"%d sessions are open, which is the limit; close one with close_session, or raise PTY_MCP_MAX_SESSIONS", m.limit)
	}
	e := &entry{id: randomHex(6), name: name}
	m.entries = append(m.entries, e)
	m.opening.Add(1)
	return e, nil
}

func (m *Manager) countLiveLocked() (count int) {
	for _, e := range m.entries {
		if e.live() {
			count++
		}
	}
	return count
}

// fill puts a session in its place, or frees the place if it is nil.
func (m *Manager) fill(e *entry, s held) {
	defer m.opening.Done()
	m.mu.Lock()
	defer m.mu.Unlock()
	if e.session = s; s == nil {
		m.removeLocked(e)
	}
}

func (m *Manager) remove(e *entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.removeLocked(e)
}

func (m *Manager) removeLocked(e *entry) {
	m.entries = slices.DeleteFunc(m.entries, func(other *entry) bool { return other == e })
}

// Get finds a session by its id or its unique name. A live session's name hides one that has exited.
func (m *Manager) Get(idOrName string) (Handle, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var named []*entry
	for _, e := range m.entries {
		switch {
		case e.session == nil:
		case e.id == idOrName:
			return e.session, nil
		case e.name == idOrName && e.name != "":
			named = append(named, e)
		}
	}
	if slices.ContainsFunc(named, (*entry).live) {
		named = slices.DeleteFunc(named, func(e *entry) bool { return !e.live() })
	}
	switch len(named) {
	case 0:
		var why string
		if m.hasDropped {
			why = fmt.Sprintf(", and only %d that have exited are kept", m.keptExited())
		}
		return nil, fault.New(fault.SessionNotFound, "no session is called %.140q; list_sessions shows those that are open%s", idOrName, why)
	case 1:
		return named[0].session, nil
	}
	return nil, fault.New(fault.InvalidParams, "session_id: %d sessions are called %q; use an id from list_sessions", len(named), idOrName)
}

// Adopt takes a place for a session that another process holds, and fills it with what attach returns.
// It replaces an earlier attachment to the same session.
func (m *Manager) Adopt(attach func() (Far, error)) error {
	e, err := m.reserve("")
	if err != nil {
		return err
	}
	var adopted held
	defer func() { m.fill(e, adopted) }()
	far, err := attach()
	if err != nil {
		return err
	}
	id, name := far.Identity()
	if earlier, _ := m.Get(id); earlier != nil {
		if earlier, ok := earlier.(Far); ok {
			earlier.Detach()
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	e.id, e.name, adopted = id, name, far
	return nil
}

// Forget takes out a session that was adopted.
func (m *Manager) Forget(far Far) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries = slices.DeleteFunc(m.entries, func(e *entry) bool { return e.session == held(far) })
}

func (m *Manager) all() []held {
	m.mu.Lock()
	defer m.mu.Unlock()
	var all []held
	for _, e := range m.entries {
		if e.session != nil {
			all = append(all, e.session)
		}
	}
	return all
}

// Near returns the sessions that live in this process, oldest first.
func (m *Manager) Near() []*Session {
	var near []*Session
	for _, h := range m.all() {
		if s, ok := h.(*Session); ok {
			near = append(near, s)
		}
	}
	return near
}

// List describes every session, oldest first.
func (m *Manager) List(ctx context.Context) []Info {
	all := m.all()
	infos := make([]Info, len(all))
	var asking sync.WaitGroup
	for i, h := range all {
		asking.Go(func() { infos[i], _ = h.Info(ctx) }) // a far session that can't be reached says so in its Info
	}
	asking.Wait()
	return infos
}

// Shutdown closes every session, or detaches it if it is far, and refuses new ones.
// Cancel the calls that are opening one first.
func (m *Manager) Shutdown() {
	m.mu.Lock()
	m.shutDown = true
	m.mu.Unlock()
	m.opening.Wait()
	var closing sync.WaitGroup
	for _, h := range m.all() {
		if far, ok := h.(Far); ok {
			closing.Go(far.Detach)
		} else {
			closing.Go(func() { _ = h.Close(context.Background()) }) // a near Close can't fail
		}
	}
	closing.Wait()
}
