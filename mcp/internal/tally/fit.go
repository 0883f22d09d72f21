package tally

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"sort"
	"strings"

	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions"
)

const (
	// leastShare is the shortest that a text is cut to. Below that it would say nothing.
	leastShare = 24
	cutMark    = "\n[... omitted ...]\n"

	cutWarning     = "output was cut to fit max_bytes; a session that is still open has all of it, for read_output with since_cursor"
	outlineWarning = "the results differ too much for max_bytes, so output is left out, and they are folded by exit_code, state and error code alone"
)

// text is the two ends of a text that may have been longer.
type text struct {
	head, tail string
	size       int
}

func keep(whole string, limit int) text {
	if len(whole) <= limit {
		return text{whole, whole, len(whole)}
	}
	return text{strings.Clone(runes.First(whole, limit/2)), strings.Clone(runes.Last(whole, limit/2)), len(whole)}
}

// within returns about limit bytes of it, cut between lines where it can be, and how many are left out.
func (t text) within(limit int) (shown string, omitted int) {
	if t.size == len(t.head) && t.size <= limit+len(cutMark) {
		return t.head, 0
	}
	head, tail := runes.First(t.head, limit/2), runes.Last(t.tail, limit/2)
	if end := strings.LastIndexByte(head, '\n'); end > len(head)/2 {
		head = head[:end]
	}
	if start := strings.IndexByte(tail, '\n'); start >= 0 && start < len(tail)/2 {
		tail = tail[start+1:]
	}
	return head + cutMark + tail, t.size - len(head) - len(tail)
}

// Answer gives each text the same share of the budget, and what a short one leaves goes to the others.
// Every target is named, even if that alone takes more.
func (t *Tally) Answer(warning string) *Answer {
	t.mu.Lock()
	defer t.mu.Unlock()
	groups := inOrder(slices.Collect(maps.Values(t.groups)))
	tooLong := func(share int) bool { return t.answer(groups, share, warning).size() > t.budget }
	switch {
	case !tooLong(t.budget):
		return t.answer(groups, t.budget, warning)
	case !tooLong(leastShare):
		return t.answer(groups, leastShare+sort.Search(t.budget-leastShare, func(more int) bool { return tooLong(leastShare + more + 1) }), warning)
	}
	if outline := outlineOf(groups, warning); outline.size() < t.answer(groups, leastShare, warning).size() {
		return outline
	}
	return t.answer(groups, leastShare, warning)
}

func (t *Tally) answer(groups []*group, share int, warning string) *Answer {
	a, cut := &Answer{Earlier: map[string]string{}, Notes: sessions.Notes{Warning: warning}}, false
	for _, g := range groups {
		r := g.Result
		r.Targets = g.names()
		r.Output, r.Omitted = g.output.within(share)
		r.Warning, cut = runes.First(r.Warning, share), cut || r.Omitted > 0
		if r.Error != nil {
			r.Error = &Failure{r.Error.Code, runes.First(r.Error.Message, share)}
		}
		a.Results = append(a.Results, r)
	}
	for name, earlier := range t.earlier {
		shown, omitted := earlier.within(share / 2)
		a.Earlier[name], cut = shown, cut || omitted > 0
	}
	if cut {
		a.Warn(cutWarning)
	}
	return a
}

func (g *group) names() (names []string) {
	for _, m := range g.members {
		names = append(names, m.name)
	}
	return names
}

// outlineOf still tells apart the targets that failed, and keeps the id of each that is not done.
func outlineOf(groups []*group, warning string) *Answer {
	folded := map[string]*group{}
	for _, g := range groups {
		r := Result{ExitCode: g.ExitCode, State: g.State, StoppedAt: g.StoppedAt, SessionID: g.SessionID}
		if g.Error != nil {
			r.Error = &Failure{Code: g.Error.Code}
		}
		key := string(encode(r))
		if folded[key] == nil {
			folded[key] = &group{Result: r}
		}
		folded[key].members = append(folded[key].members, g.members...)
		folded[key].Omitted += g.output.size
	}
	a := &Answer{Notes: sessions.Notes{Warning: warning}}
	for _, g := range inOrder(slices.Collect(maps.Values(folded))) {
		g.Targets = g.names()
		a.Results = append(a.Results, g.Result)
	}
	a.Warn(outlineWarning)
	return a
}

func (a *Answer) size() int { return len(encode(a)) }

// encode writes JSON as the server does.
func encode[T any](value T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it holds only text and numbers
	return out.Bytes()
}
