package sessions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pty-mcp/internal/call/receipt"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/runes"
)

// Bounds on a Digest.
const (
	maxDigestSessions = 50
	// digestText is shared by the prompts, matched lines and tails.
	digestText    = 6000
	digestWarning = 1500
)

// lastLookTime bounds the look at the other sessions once one has news, since a daemon may have stalled.
const lastLookTime = 2 * time.Second

// Digest is the news of several sessions.
type Digest struct {
	Sessions []News `json:"sessions"`
	TimedOut bool   `json:"timed_out"`
	Notes
}

// AwaitNews waits for news from any of the named sessions, or from all that are open if none is named. With req.OrIdle
// it waits for each of them. A session that can't be watched becomes a warning, and the call fails only if none can.
func (m *Manager) AwaitNews(ctx context.Context, names []string, req NewsRequest) (Digest, error) {
	if len(req.Pattern) > MaxPattern {
		_, err := compilePattern("wait_for", "", req.Pattern, nil)
		return Digest{}, err
	}
	all := m.watch(names)
	if len(all) == 0 {
		return Digest{Sessions: []News{}, Notes: Notes{"no session is open"}}, nil
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	askEach(waiting, all, req, func(w *watched) {
		if w.News != nil && !req.OrIdle {
			stop()
		}
	})
	if waiting.Err() != nil && ctx.Err() == nil { // others may have been just as ready
		looking, stop := context.WithTimeout(ctx, lastLookTime)
		defer stop()
		req.Timeout = time.Nanosecond
		askEach(looking, all, req, func(*watched) {})
	}
	if !slices.ContainsFunc(all, func(w *watched) bool { return w.err == nil }) {
		return Digest{}, all[0].err
	}
	digest, told := digestOf(all, req.OrIdle)
	holder := receipt.From(ctx)
	switch {
	case ctx.Err() != nil, holder != nil && !holder.Add(told):
		told.Undo()
		return Digest{}, cmp.Or(ctx.Err(), context.Canceled)
	case holder == nil:
		told.Commit()
	}
	return digest, nil
}

// watched is one session of a wait on several.
type watched struct {
	id, name string
	source   NewsSource
	NewsAnswer
	err error
	// receipts is nil until it has answered or failed. Each session has its own, so that one answer can be taken back alone.
	receipts *receipt.Holder
}

// watch finds the sessions, each once.
func (m *Manager) watch(names []string) []*watched {
	var all []*watched
	var handles []Handle
	for _, name := range names {
		if h, err := m.Get(name); err != nil {
			all = append(all, &watched{name: name, err: err})
		} else if !slices.Contains(handles, h) {
			handles = append(handles, h)
		}
	}
	if len(names) == 0 {
		for _, h := range m.all() {
			handles = append(handles, h)
		}
	}
	for _, h := range handles {
		w := &watched{}
		switch h := h.(type) {
		case *Session:
			w.id, w.name = h.id, h.name
		case Far:
			w.id, w.name = h.Identity()
		}
		if w.source, _ = h.(NewsSource); w.source == nil {
			w.err = fault.New(fault.InvalidParams, "this kind of session can't be waited for with others; use read_output")
		}
		all = append(all, w)
	}
	return all
}

// askEach asks, all at once, the sessions that have neither answered nor failed. One that is cancelled has told nothing.
func askEach(ctx context.Context, all []*watched, req NewsRequest, answered func(*watched)) {
	var asking sync.WaitGroup
	for _, w := range all {
		if w.err == nil && w.receipts == nil {
			asking.Go(func() {
				w.ask(ctx, req)
				answered(w)
			})
		}
	}
	asking.Wait()
}

func (w *watched) ask(ctx context.Context, req NewsRequest) {
	ctx, receipts := receipt.Hold(ctx)
	err := fault.Guard("waiting for session "+w.id, func() (err error) {
		w.NewsAnswer, err = w.source.AwaitNews(ctx, req)
		return err
	})
	if err == nil {
		w.receipts = receipts
		return
	}
	receipts.Undo()
	switch w.NewsAnswer = (NewsAnswer{}); {
	case ctx.Err() != nil:
	case fault.Is(err, fault.SessionClosed):
		w.receipts, w.News = receipts, &News{ID: w.id, Name: w.name, State: Unknown}
		w.Warn("it was closed or detached during the wait")
	default:
		w.err = err
	}
}

// digestOf puts the answers together, and returns one receipt for them. News that doesn't fit is put back.
func digestOf(all []*watched, each bool) (Digest, receipt.Receipt) {
	digest := Digest{Sessions: []News{}}
	var kept []*receipt.Holder
	var warnings groupedWarnings
	for _, w := range all {
		label := runes.First(cmp.Or(w.name, w.id), maxName)
		switch {
		case w.err != nil:
			warnings.add(label, "not waited for: "+fault.From(w.err).Message)
			continue
		case w.receipts == nil:
			warnings.add(label, "its daemon did not answer in time")
			continue
		case w.News != nil && len(digest.Sessions) == maxDigestSessions:
			w.receipts.Undo()
			digest.Notes = Notes{"more sessions have news; call again"}
			continue
		case w.News != nil:
			digest.Sessions = append(digest.Sessions, *w.News)
		case w.HumanInControl:
			warnings.add(label, "a person has control")
		case w.TimedOut && each:
			warnings.add(label, "not ready yet")
		}
		warnings.add(label, w.Warning)
		kept, digest.TimedOut = append(kept, w.receipts), digest.TimedOut || w.TimedOut
	}
	digest.TimedOut = digest.TimedOut && (each || len(digest.Sessions) == 0)
	digest.Warn(runes.First(warnings.String(), digestWarning))
	for i := range digest.Sessions {
		digest.Sessions[i].shorten(digestText / len(digest.Sessions))
	}
	forAll := func(settle func(*receipt.Holder)) func() {
		return func() {
			for _, receipts := range kept {
				settle(receipts)
			}
		}
	}
	return digest, receipt.Receipt{Commit: forAll((*receipt.Holder).Commit), Undo: forAll((*receipt.Holder).Undo)}
}

// shorten fits the texts into so many bytes. The tail gives way first.
func (n *News) shorten(room int) {
	n.LastPrompt = runes.Last(n.LastPrompt, room/2)
	n.MatchLine = runes.First(n.MatchLine, room-len(n.LastPrompt))
	n.Tail = runes.Last(n.Tail, max(0, room-len(n.LastPrompt)-len(n.MatchLine)))
}

// groupedWarnings says each text once, after the sessions that it is about.
type groupedWarnings []groupedWarning

type groupedWarning struct {
	text   string
	labels []string
}

func (g *groupedWarnings) add(label, text string) {
	if i := slices.IndexFunc(*g, func(w groupedWarning) bool { return w.text == text }); i >= 0 {
		(*g)[i].labels = append((*g)[i].labels, label)
	} else if text != "" {
		*g = append(*g, groupedWarning{text, []string{label}})
	}
}

func (g groupedWarnings) String() string {
	const maxLabels = 10
	var notes Notes
	for _, w := range g {
		about := strings.Join(w.labels[:min(len(w.labels), maxLabels)], ", ")
		if len(w.labels) > maxLabels {
			about += fmt.Sprintf(" and %d more", len(w.labels)-maxLabels)
		}
		notes.Warn(about + ": " + w.text)
	}
	return notes.Warning
}
