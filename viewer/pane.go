package viewer

import (
	"cmp"

	"pty-mcp/sessions"
	"pty-mcp/vt"
)

const (
	allHistory = 25_000 // as much as a terminal keeps
	wheelRows  = 3
	panCols    = 8
	maxWaiting = 64
)

// pane shows a terminal, live or recorded, with panning, history and search.
type pane struct {
	app *app
	// fetch asks for the history, to be given to loaded.
	fetch func()

	screen  *vt.Screen
	view    viewport
	panned  bool
	history *history         // nil while it shows the present
	waiting []func(*history) // what was asked for while the history is on its way
	query   string
}

func (p *pane) draw(c canvas) {
	switch {
	case p.history != nil:
		p.history.draw(c)
	case p.screen != nil:
		p.view.fit(c, p.screen, len(p.screen.Lines))
		// A hidden cursor is wherever the last repaint left it, and following it would make the picture jump.
		if !p.panned && !p.screen.CursorHidden {
			p.view.follow(p.screen)
		}
		p.view.draw(c, p.screen.Lines, nil)
		if !p.screen.CursorHidden {
			c.cursor(p.screen.CursorCol-p.view.col, p.screen.CursorRow-p.view.row)
		}
	}
}

// browse does something in the history, fetching that first if need be.
func (p *pane) browse(do func(*history)) {
	switch {
	case p.history != nil:
		do(p.history)
	case p.screen != nil && len(p.waiting) < maxWaiting:
		if p.waiting = append(p.waiting, do); len(p.waiting) == 1 {
			p.fetch()
		}
	}
}

func (p *pane) loaded(past sessions.Past) {
	if len(p.waiting) > 0 {
		p.history = newHistory(past, p.view)
	}
	for _, do := range p.waiting {
		do(p.history)
	}
	p.waiting = nil
}

// present leaves the history, and follows the cursor again.
func (p *pane) present() { p.history, p.waiting, p.panned = nil, nil, false }

func (p *pane) browsing() bool { return p.history != nil || len(p.waiting) > 0 }

func (p *pane) scroll(rows int) {
	switch {
	case rows < 0:
		p.browse(func(h *history) { h.move(rows, 0) })
	case p.history != nil && p.history.row+rows >= p.history.limit.row:
		p.present()
	default:
		p.pan(rows, 0)
	}
}

func (p *pane) pan(rows, cols int) {
	if p.browsing() {
		p.browse(func(h *history) { h.move(rows, cols) })
		return
	}
	before := p.view.position
	p.view.move(rows, cols)
	p.panned = p.panned || p.view.position != before
}

func (p *pane) search(query string) {
	if p.query = cmp.Or(query, p.query); p.query != "" {
		p.browse(func(h *history) { h.search(p.query) })
	}
}

// press reports whether the key was the pane's.
func (p *pane) press(name string) bool {
	switch name {
	case "pageup", "ctrl+b":
		p.scroll(-max(p.view.h-1, 1))
	case "pagedown", "ctrl+f":
		p.scroll(max(p.view.h-1, 1))
	case "wheelup":
		p.scroll(-wheelRows)
	case "wheeldown":
		p.scroll(wheelRows)
	case "g", "home":
		p.scroll(-allHistory)
	case "G", "end", "f":
		p.present()
	case "up", "k":
		p.pan(-1, 0)
	case "down", "j":
		p.pan(1, 0)
	case "left", "h":
		p.pan(0, -panCols)
	case "right", "l":
		p.pan(0, panCols)
	case "/":
		p.app.overlay = &prompt{app: p.app, label: "SEARCH", entry: entry{limit: maxQuery}, submit: p.search}
	case "n", "N":
		if p.history == nil || p.history.query == "" {
			p.search("")
		} else {
			p.history.step(map[string]int{"n": -1, "N": 1}[name])
		}
	case "q", "escape":
		if !p.browsing() {
			return false
		}
		p.present()
	default:
		return false
	}
	return true
}

// historyStatus is the status line while the history is on show.
func (p *pane) historyStatus(name string) status {
	return status{badge: "HISTORY", style: heedStyle, fields: append(p.history.fields(p.screen),
		field{text: name, rank: useful, elastic: true},
		hint("/ search", useful), hint("n/N older/newer", extra), hint("q back", vital))}
}

// beyond says where the screen goes on outside the window.
func (p *pane) beyond() field {
	if p.panned {
		return field{text: p.view.beyond() + " f follows", rank: needed}
	}
	return field{text: p.view.beyond(), rank: needed}
}
