// Package viewer shows sessions and recordings to a person, and lets them take a session over.
//
// One event loop owns all state: a current page, and perhaps a modal overlay on it. Whatever may wait runs
// in a task, which reports back through the inbox.
package viewer

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/gdamore/tcell/v2"

	"pty-mcp/internal/sys/delay"
	"pty-mcp/tmuxd"
)

// layer is something on show. It handles a vt.Key, a paste or a *tcell.EventMouse.
type layer interface {
	draw(c canvas)
	handle(input any)
}

// page is a layer that fills the window. The context given to start ends when it leaves the screen.
type page interface {
	layer
	start(ctx context.Context)
}

type app struct {
	screen  tcell.Screen
	ctx     context.Context
	end     context.CancelCauseFunc
	tasks   sync.WaitGroup
	inbox   inbox
	decoder decoder

	page    page
	leave   context.CancelFunc
	overlay layer // takes all input while it is set

	notice string // shown in the status line until the next key

	hands     hands
	directory *tmuxd.Directory // nil when playing a recording
	questions questions
	paused    bool // the brake is on
}

// inTerminal runs the viewer on the person's terminal.
func inTerminal(ctx context.Context, first func(*app) page) error {
	screen, err := tcell.NewScreen()
	if err == nil {
		err = screen.Init()
	}
	if err != nil {
		return fmt.Errorf("the viewer needs a terminal: %w", err)
	}
	defer screen.Fini()
	return newApp(ctx, screen).run(first)
}

func newApp(ctx context.Context, screen tcell.Screen) *app {
	a := &app{screen: screen, inbox: inbox{wake: make(chan struct{}, 1)}, leave: func() {}, hands: newHands()}
	a.questions.app = a
	a.ctx, a.end = context.WithCancelCause(ctx)
	return a
}

// failure is a reason to stop that the person must be told.
type failure struct{ error }

func (a *app) run(first func(*app) page) error {
	defer a.tasks.Wait()
	defer a.quit()
	defer a.questions.wipe()
	a.screen.EnableMouse(tcell.MouseButtonEvents, tcell.MouseDragEvents)
	a.screen.EnablePaste()
	events := make(chan tcell.Event, 256)
	a.spawn(func() { a.screen.ChannelEvents(events, a.ctx.Done()) })
	a.show(first(a))
	for a.ctx.Err() == nil {
		if len(events) == 0 && !a.decoder.pasting {
			a.draw()
		}
		select {
		case <-a.ctx.Done():
		case <-a.inbox.wake:
			a.inbox.deliver()
		case event := <-events:
			a.dispatch(event)
		}
	}
	if f, failed := context.Cause(a.ctx).(failure); failed { //nolint:errorlint // never wrapped
		return f.error
	}
	return nil
}

func (a *app) quit() { a.end(nil) }

// spawn starts a task, which must end with its page. A panic in it stops the viewer in good order, since
// only the loop's goroutine restores the terminal.
func (a *app) spawn(task func()) {
	a.tasks.Go(func() {
		defer func() {
			if p := recover(); p != nil {
				a.end(failure{fmt.Errorf("panic: %v\n%s", p, debug.Stack())})
			}
		}()
		task()
	})
}

// after has the loop call apply, and draw again, once a time has passed or never if ctx ends first.
func (a *app) after(ctx context.Context, d time.Duration, topic string, apply func()) {
	a.spawn(func() {
		if delay.For(ctx, d) == nil {
			a.inbox.post(ctx, topic, apply)
		}
	})
}

func (a *app) show(p page) {
	a.leave()
	a.notice = ""
	var ctx context.Context
	ctx, a.leave = context.WithCancel(a.ctx)
	a.page = p
	p.start(ctx)
}

func (a *app) dispatch(event tcell.Event) {
	switch event := event.(type) {
	case nil:
		a.quit()
	case *tcell.EventError:
		a.end(failure{fmt.Errorf("read the terminal: %w", event)})
	case *tcell.EventResize:
		a.screen.Sync()
	default:
		a.route(event)
	}
}

// route gives a key, a click or a part of a paste to the layer on top.
func (a *app) route(event tcell.Event) {
	a.hands.note(event.When())
	a.questions.yieldTo(event.When())
	input, dialog := a.decoder.decode(event), a.questions.dialog
	if _, isMouse := input.(*tcell.EventMouse); input != nil && !isMouse {
		a.notice = ""
	}
	switch secret := a.questions.secretForm(); {
	case secret != nil && a.decoder.pasting: // taken as it comes, since a paste's string can't be zeroed
		secret.insert(a.decoder.pasted)
		a.decoder.pasted = a.decoder.pasted[:0]
	case input == nil:
	case dialog != nil:
		dialog.handle(input)
	case a.overlay != nil:
		a.overlay.handle(input)
	case a.mayBeSecret(input):
		a.notice = "keys are ignored: the question was withdrawn"
		if len(a.questions.waiting) > 0 {
			a.notice = "keys are ignored: stop typing, then Tab opens the question"
		}
	default:
		a.page.handle(input)
	}
}

// mayBeSecret reports whether the person seems to be typing a secret whose field is not open. A t in it would
// send the rest to the session, and a q to their shell.
func (a *app) mayBeSecret(input any) bool {
	return a.questions.expectsSecret() && a.hands.stray && !a.inControl() && !slices.Contains([]string{"", "escape", "ctrl+]", "ctrl+5", "ctrl+c"}, nameOf(input))
}

func (a *app) draw() {
	a.screen.Clear()
	a.screen.HideCursor()
	w, h := a.screen.Size()
	window := canvas{screen: a.screen, w: w, h: h}
	for _, banner := range a.banners() {
		if window.h > 1 {
			banner.draw(window)
			window = window.body()
		}
	}
	a.page.draw(window)
	if a.overlay != nil {
		a.screen.HideCursor()
		a.overlay.draw(window)
	}
	if dialog := a.questions.dialog; dialog != nil {
		a.screen.HideCursor()
		dialog.draw(window)
	}
	a.screen.Show()
}
