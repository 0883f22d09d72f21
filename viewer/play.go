package viewer

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"pty-mcp/internal/record/cast"
	"pty-mcp/sessions"
)

const (
	seekStep           = 5 * time.Second
	frameInterval      = time.Second / 60
	minSpeed, maxSpeed = 0.25, 64
)

var playKeys = slices.Concat([]binding{
	{"Space", "pause, play"},
	{"← →", "5 seconds back, on"},
	{"0 to 9", "go to 0% to 90%"},
	{"Home End", "go to the start, the end"},
	{".", "step to the next output"},
	{"+ -", "faster, slower"},
}, historyKeys, []binding{{"q Ctrl+C", "quit"}})

// Play replays an asciicast file until the person quits or ctx ends.
func Play(ctx context.Context, path string) error {
	recording, err := cast.Load(path)
	if err != nil {
		return err
	}
	defer recording.Close()
	return inTerminal(ctx, func(a *app) page { return newPlayer(a, filepath.Base(path), recording) })
}

// player is the page that replays a recording.
type player struct {
	app       *app
	name      string
	recording *cast.Recording
	pane      pane

	at     time.Duration // the place in the recording
	since  time.Time     // when it was there
	speed  float64
	paused bool
	timer  *time.Timer
}

func newPlayer(a *app, name string, recording *cast.Recording) *player {
	p := &player{app: a, name: name, recording: recording, speed: 1}
	p.pane = pane{app: a, fetch: func() {
		p.paused = true
		term := recording.At(p.at)
		p.pane.loaded(sessions.Past{Screen: term.Screen(), History: term.History(allHistory)})
	}}
	return p
}

func (p *player) start(ctx context.Context) {
	p.timer = time.AfterFunc(time.Hour, func() { p.app.inbox.post(ctx, "tick", func() { p.seek(p.now()) }) })
	context.AfterFunc(ctx, func() { p.timer.Stop() })
	p.seek(0)
}

func (p *player) ended() bool { return p.at >= p.recording.Duration }

// now is the place that playing has reached.
func (p *player) now() time.Duration {
	if p.paused {
		return p.at
	}
	return p.at + time.Duration(float64(time.Since(p.since))*p.speed)
}

// seek shows a moment, and sets the timer for the next output or the next second on the clock.
func (p *player) seek(to time.Duration) {
	p.at, p.since = max(min(to, p.recording.Duration), 0), time.Now()
	p.pane.screen = p.recording.At(p.at).Screen()
	if p.paused || p.ended() {
		p.timer.Stop()
		return
	}
	next := min(p.at.Truncate(time.Second)+time.Second, p.recording.Duration)
	if event, ok := p.recording.NextEvent(p.at); ok {
		next = min(next, event)
	}
	p.timer.Reset(max(time.Duration(float64(next-p.at)/p.speed), frameInterval))
}

func (p *player) handle(input any) {
	to := min(p.now(), p.recording.Duration)
	switch name := nameOf(input); name {
	case " ":
		if p.paused = !p.paused && !p.ended(); p.ended() {
			to = 0
		}
	case "left":
		to -= seekStep
	case "right":
		to += seekStep
	case "home":
		to = 0
	case "end":
		to = p.recording.Duration
	case "0", "1", "2", "3", "4", "5", "6", "7", "8", "9":
		to = p.recording.Duration / 10 * time.Duration(name[0]-'0')
	case ".":
		next, ok := p.recording.NextEvent(p.at)
		if p.paused, to = true, next; !ok {
			to = p.recording.Duration
		}
	case "+", "=":
		p.speed = min(p.speed*2, maxSpeed)
	case "-":
		p.speed = max(p.speed/2, minSpeed)
	default:
		switch {
		case p.pane.press(name):
		case name == "?":
			p.app.showHelp(playKeys)
		case name == "q" || name == "ctrl+c":
			p.app.quit()
		}
		return
	}
	p.pane.history = nil
	p.seek(to)
}

func (p *player) draw(c canvas) {
	p.pane.draw(c.body())
	if p.pane.history != nil {
		p.pane.historyStatus(p.name).draw(c)
		return
	}
	line, space, cut := status{badge: "PLAYING", style: calmStyle}, "Space pause", ""
	switch {
	case p.ended():
		line.badge, line.style, space = "END", heedStyle, "Space replay"
	case p.paused:
		line.badge, line.style, space = "PAUSED", heedStyle, "Space play"
	}
	if p.recording.Truncated {
		cut = "file cut off"
	}
	line.fields = []field{
		{text: clock(p.at) + "/" + clock(p.recording.Duration), rank: vital},
		{text: fmt.Sprintf("%gx", p.speed), rank: needed},
		{text: p.name, rank: useful, elastic: true},
		{text: cut, rank: needed},
		p.pane.beyond(),
		hint(space, useful), hint("←→ seek", extra), hint("+- speed", extra), hint("q quit", useful), hint("? help", vital),
	}
	line.draw(c)
}

func clock(d time.Duration) string {
	s := int(d / time.Second)
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}
