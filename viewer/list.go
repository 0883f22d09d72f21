package viewer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/tmuxd"
	"pty-mcp/vt"
)

const (
	// Nothing announces a new process, so the list polls. So does the preview, which mustn't count as a viewer.
	pollInterval = 500 * time.Millisecond
	maxColumn    = 24
	minPreview   = 4
)

var listKeys = []binding{
	{"↑ ↓ k j wheel", "choose a session"},
	{"PgUp PgDn g G", "page, first, last"},
	{"Enter", "watch it"},
	{"click", "choose, then watch"},
	{"q Ctrl+C", "quit"},
}

// listPage is the live list of sessions, above a preview of the chosen one.
type listPage struct {
	app       *app
	ctx       context.Context
	directory *tmuxd.Directory

	all         []tmuxd.Found
	err         error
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
	l.app.spawn(func() {
		poll(ctx, func() {
			all, err := l.directory.List(ctx)
			l.app.inbox.post(ctx, "list", func() { l.update(all, err) })
		})
	})
}

// update keeps the choice on the same session as others come and go.
func (l *listPage) update(all []tmuxd.Found, err error) {
	if l.err = err; err != nil {
		return
	}
	chosen := l.chosen
	if len(l.all) > 0 {
		if i := slices.IndexFunc(all, func(f tmuxd.Found) bool { return f.ID == l.all[l.chosen].ID }); i >= 0 {
			chosen = i
		}
	}
	l.all = all
	l.choose(chosen)
}

func (l *listPage) choose(i int) {
	var remote tmuxd.Remote
	if l.chosen = clamp(i, 0, len(l.all)-1); len(l.all) > 0 {
		remote = l.all[l.chosen].Remote
	}
	if remote == l.previewing {
		return
	}
	l.stopPreview()
	if l.preview, l.previewing = nil, remote; len(l.all) == 0 {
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
	if len(l.all) > 0 {
		l.app.show(newSessionPage(l.app, l.all[l.chosen], l))
	}
}

func (l *listPage) handle(input any) {
	switch nameOf(input) {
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
		l.choose(len(l.all))
	case "enter":
		l.open()
	case "?":
		l.app.showHelp(listKeys)
	case "q", "ctrl+c":
		l.app.quit()
	default:
		if mouse, ok := input.(*tcell.EventMouse); ok {
			l.click(mouse)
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
	if body := c.body(); len(l.all) == 0 {
		body.centre(body.h/2-1, "No sessions yet", bold)
		body.centre(body.h/2+1, "Waiting for an agent to open one…", faint)
	} else {
		l.height = clamp(len(l.all), 1, body.h-1)
		if body.h > 2*minPreview+2 {
			l.height = min(l.height, body.h/2-1)
		}
		l.drawTable(body.part(0, 0, body.w, l.height+1))
		l.drawPreview(body.part(0, l.height+1, body.w, body.h))
	}
	l.status().draw(c)
}

func (l *listPage) drawTable(c canvas) {
	rows := Table(l.all)
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], min(widthOf(cell), maxColumn, c.w/3+4))
		}
	}
	widths[len(widths)-1] = c.w
	drawRow := func(y int, row []string, style tcell.Style) {
		c.row(y).fill(" ", style)
		x := 1
		for i, cell := range row {
			c.part(x, y, widths[i], 1).text(0, cell, style)
			x += widths[i] + fieldGap
		}
	}
	drawRow(0, rows[0], bold)
	l.top = clamp(clamp(l.top, l.chosen-l.height+1, l.chosen), 0, len(l.all)-l.height)
	for y := range l.height {
		i, style := l.top+y, plain
		if asks(l.all[i].State) {
			style = bold.Foreground(tcell.ColorOlive)
		}
		drawRow(y+1, rows[i+1], style.Dim(!l.all[i].IsAlive).Reverse(i == l.chosen))
	}
}

func (l *listPage) drawPreview(c canvas) {
	if c.h < minPreview {
		return
	}
	c.row(0).fill("─", faint)
	c.text(2, " "+cmp.Or(l.all[l.chosen].Name, l.all[l.chosen].ID)+" ", bold)
	preview := pane{screen: l.preview}
	preview.draw(c.part(0, 1, c.w, c.h))
	c.screen.HideCursor()
}

func (l *listPage) status() status {
	if l.err != nil {
		return status{badge: "NO ANSWER", style: alarmStyle, fields: []field{{text: l.err.Error(), elastic: true}, hint("q quit", vital)}}
	}
	waiting, questions := 0, ""
	for _, f := range l.all {
		if asks(f.State) {
			waiting++
			questions = fmt.Sprintf("%d waiting on a question", waiting)
		}
	}
	return status{badge: fmt.Sprint("SESSIONS ", len(l.all)), style: calmStyle, fields: []field{
		{text: questions, rank: needed, elastic: true},
		hint("↑↓ choose", extra), hint("Enter watch", needed), hint("q quit", useful), hint("? help", vital),
	}}
}
