package viewer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/tmuxd"
	"pty-mcp/vt"
)

const (
	// Nothing announces a new process, so the list polls. So does the preview, which mustn't count as a viewer.
	pollInterval = 500 * time.Millisecond
	minPreview   = 4
)

var listKeys = slices.Concat([]binding{
	{"↑ ↓ k j wheel", "choose a session"},
	{"PgUp PgDn g G", "page, first, last"},
	{"Enter", "watch it"},
	{"click", "choose, then watch"},
	{"/ Esc", "filter (!word leaves out), clear"},
	{"s S", "sort by the next column, reverse"},
	{"t", "take over a session that calls for help"},
}, superviseKeys, []binding{{"q Ctrl+C", "quit"}})

// listPage is the live list of sessions, above a preview of the chosen one.
type listPage struct {
	app *app
	ctx context.Context

	all []tmuxd.Found
	err error
	arrangement
	rows        []listed // as last drawn, which is what a key or a click means
	chosen      int
	top, height int
	held        bool // the mouse button

	preview     *vt.Screen
	previewing  tmuxd.Remote
	stopPreview context.CancelFunc
}

func poll(ctx context.Context, do func()) {
	for ctx.Err() == nil {
		do()
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
}

func (l *listPage) start(ctx context.Context) {
	l.ctx, l.previewing, l.stopPreview = ctx, tmuxd.Remote{}, func() {}
	l.arrange()
	l.app.spawn(func() {
		poll(ctx, func() {
			all, err := l.app.directory.List(ctx)
			l.app.inbox.post(ctx, "list", func() { l.update(all, err) })
		})
	})
}

func (l *listPage) update(all []tmuxd.Found, err error) {
	if l.err = err; err == nil {
		l.all = all
	}
}

// arrange keeps the choice on the same session as others come, go and change places.
func (l *listPage) arrange() {
	was, _ := l.choice()
	l.rows = l.apply(l.all, l.app.questions.waiting)
	if i := slices.IndexFunc(l.rows, func(row listed) bool { return row.ID == was.ID }); i >= 0 {
		l.chosen = i
	}
	l.choose(l.chosen)
}

func (l *listPage) choice() (tmuxd.Found, bool) {
	if l.chosen >= len(l.rows) {
		return tmuxd.Found{}, false
	}
	return l.rows[l.chosen].Found, true
}

func (l *listPage) choose(i int) {
	l.chosen = clamp(i, 0, len(l.rows)-1)
	found, _ := l.choice()
	remote := found.Remote
	if remote == l.previewing {
		return
	}
	l.stopPreview()
	if l.preview, l.previewing = nil, remote; len(l.rows) == 0 {
		return
	}
	var ctx context.Context
	ctx, l.stopPreview = context.WithCancel(l.ctx)
	l.app.spawn(func() {
		poll(ctx, func() {
			if past, err := remote.Peek(ctx, 0); err == nil { // the list tells of a session that has gone
				l.app.inbox.post(ctx, "preview", func() { l.preview = past.Screen })
			}
		})
	})
}

func (l *listPage) open() {
	if found, chosen := l.choice(); chosen {
		l.app.show(newSessionPage(l.app, found, l))
	}
}

func (l *listPage) setFilter(filter string) {
	l.filter = filter
	l.arrange()
}

func (l *listPage) takeCaller() {
	if asked, waits := l.app.questions.first(isCall); waits && !l.app.hands.stray {
		l.app.takeCaller(asked)
		return
	}
	l.app.notice, l.app.hands.stray = "to take a session over, open it with Enter and press t", true
}

func (l *listPage) handle(input any) {
	name := nameOf(input)
	if l.app.supervise(name) {
		return
	}
	switch name {
	case "up", "k", "wheelup":
		l.choose(l.chosen - 1)
	case "down", "j", "wheeldown":
		l.choose(l.chosen + 1)
	case "pageup":
		l.choose(l.chosen - l.height)
	case "pagedown":
		l.choose(l.chosen + l.height)
	case "home", "g":
		l.choose(0)
	case "end", "G":
		l.choose(len(l.rows))
	case "enter":
		l.open()
	case "t":
		l.takeCaller()
	case "/":
		l.app.overlay = &prompt{app: l.app, label: "FILTER", entry: entry{l.filter, maxQuery}, submit: l.setFilter, live: true}
	case "escape":
		l.app.hands.stray = false
		l.setFilter("")
	case "s":
		l.by = sortColumns[(slices.Index(sortColumns, l.by)+1)%len(sortColumns)]
		l.arrange()
	case "S":
		l.reversed = !l.reversed
		l.arrange()
	case "?":
		l.app.showHelp(listKeys)
	case "q", "ctrl+c":
		l.app.quit()
	default:
		if mouse, ok := input.(*tcell.EventMouse); ok {
			l.click(mouse)
		} else {
			l.app.hands.stray = true
		}
	}
}

func (l *listPage) click(mouse *tcell.EventMouse) {
	_, y := mouse.Position()
	released := l.held && mouse.Buttons() == tcell.ButtonNone
	l.held = mouse.Buttons() == tcell.ButtonPrimary
	switch i := l.top + y - 1; {
	case !released || y < 1 || y > l.height:
	case i == l.chosen:
		l.open()
	default:
		l.choose(i)
	}
}

func (l *listPage) draw(c canvas) {
	l.arrange()
	switch body := c.body(); {
	case len(l.all) == 0:
		body.centre(body.h/2-1, "No sessions yet", bold)
		body.centre(body.h/2+1, "Waiting for an agent to open one…", faint)
	case len(l.rows) == 0:
		body.centre(body.h/2-1, "No session matches the filter", bold)
		body.centre(body.h/2+1, "Esc clears it", faint)
	default:
		l.height = clamp(len(l.rows), 1, body.h-1)
		if body.h > 2*minPreview+2 {
			l.height = min(l.height, body.h*2/3-1)
		}
		l.drawTable(body.part(0, 0, body.w, l.height+1))
		l.drawPreview(body.part(0, l.height+1, body.w, body.h))
	}
	l.status().noticing(l.app.notice).draw(c)
}

var urgencyStyles = map[urgency]tcell.Style{
	asksPerson:    bold.Foreground(tcell.ColorRed),
	awaitsConsent: bold.Foreground(tcell.ColorOlive),
	awaitsChoice:  plain.Foreground(tcell.ColorOlive),
}

func (l *listPage) drawTable(c canvas) {
	columns := fit(l.rows, c.w-2)
	columns.drawRow(c.row(0), bold, func(col column) string {
		if col == l.by && col != idColumn {
			return headings[col] + l.arrow()
		}
		return headings[col]
	})
	l.top = clamp(clamp(l.top, l.chosen-l.height+1, l.chosen), 0, len(l.rows)-l.height)
	for y, row := range l.rows[l.top : l.top+l.height] {
		style := urgencyStyles[row.urgency].Dim(!row.IsAlive).Reverse(l.top+y == l.chosen)
		columns.drawRow(c.row(y+1), style, func(col column) string { return columns.cell(row, col) })
	}
}

func (l *listPage) arrow() string {
	if l.reversed {
		return "↓"
	}
	return "↑"
}

func (l *listPage) drawPreview(c canvas) {
	if c.h < minPreview {
		return
	}
	c.row(0).fill("─", faint)
	c.text(2, " "+nameOfSession(l.rows[l.chosen].Found)+" ", bold)
	preview := pane{screen: l.preview}
	preview.draw(c.part(0, 1, c.w, c.h))
	c.screen.HideCursor()
}

func (l *listPage) status() status {
	if l.err != nil {
		return status{badge: "NO ANSWER", style: alarmStyle, fields: []field{{text: l.err.Error(), elastic: true}, hint("q quit", vital)}}
	}
	badge, filter, order, questions := fmt.Sprint("SESSIONS ", len(l.all)), "", "", ""
	if l.filter != "" {
		badge, filter = fmt.Sprintf("SESSIONS %d/%d", len(l.rows), len(l.all)), "/"+l.filter
	}
	if l.by != idColumn {
		order = "by " + strings.ToLower(headings[l.by]) + l.arrow()
	} else if l.reversed {
		order = "newest first"
	}
	waiting := 0
	for _, row := range l.rows {
		if row.urgency != needsNobody {
			waiting++
			questions = fmt.Sprintf("%d waiting on a question", waiting)
		}
	}
	return status{badge: badge, style: calmStyle, fields: []field{
		{text: filter, rank: vital, elastic: true}, {text: order, rank: needed}, {text: questions, rank: needed},
		hint("Enter watch", needed), hint("/ filter", useful), hint("s sort", extra), hint("x close", extra),
		hint("p pause", useful), hint("q quit", useful), hint("? help", vital),
	}}
}
