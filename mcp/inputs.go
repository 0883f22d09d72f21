package mcp

import (
	"slices"
	"strconv"
	"sync"

	"pty-mcp/sessions"
)

// inputs numbers a client's inputs as they arrive, so that each session can line them up again after their goroutines
// have raced to it. It is keyed by handle, so a name and an id share one order. The limit on flights bounds it.
type inputs struct {
	// prefix keeps the tokens apart from other clients'.
	prefix string

	mu         sync.Mutex
	issued     int64
	unanswered map[sessions.Handle][]string
}

// add returns a new input's token, and that of the one it comes after, if that is still unanswered. The caller must remove it.
func (i *inputs) add(session sessions.Handle) (token, after string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.unanswered == nil {
		i.unanswered = map[sessions.Handle][]string{}
	}
	earlier := i.unanswered[session]
	if len(earlier) > 0 {
		after = earlier[len(earlier)-1]
	}
	i.issued++
	token = i.prefix + strconv.FormatInt(i.issued, 36)
	i.unanswered[session] = append(earlier, token)
	return token, after
}

func (i *inputs) remove(session sessions.Handle, token string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.unanswered[session] = slices.DeleteFunc(i.unanswered[session], func(other string) bool { return other == token })
	if len(i.unanswered[session]) == 0 {
		delete(i.unanswered, session)
	}
}
