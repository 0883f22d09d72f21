package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"pty-mcp/internal/audit"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/secret/ask"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/internal/text/shellword"
	"pty-mcp/sessions"
)

const (
	defaultCallTimeout = 300 * time.Second
	maxCallMessage     = 2000
	// handBackSettle bounds the wait for the answer to the person's last key.
	handBackSettle = 2 * time.Second
	// controlInterval is how often a session is asked who has control, in case a lost link has swallowed the event.
	controlInterval = time.Second
)

func personTools() []*tool {
	return []*tool{declare(spec{
		name:        "ask_person",
		title:       "Call the person",
		description: "Call the person to a session, for what only they can do or decide. Returns when they hand it back or reply.",
		effect:      adds,
	}, askPerson)}
}

type askPersonArgs struct {
	sessionArgs
	Message   string  `arg:"message,required"`
	Timeout   float64 `arg:"timeout" help:"Seconds (300)"`
	TimeoutMs float64 `arg:"timeout_ms"`
}

func (a *askPersonArgs) describe(c *audit.Command) { c.Cmd = a.Message }

// personAnswer is where a session stands after a call for help.
type personAnswer struct {
	sessions.Observation
	Reply string `json:"reply,omitempty"`
}

// callEnd says why a call for help has ended.
type callEnd int

const (
	unanswered callEnd = iota
	replied
	handedBack
	sessionEnded
)

func askPerson(ctx context.Context, c *call, a *askPersonArgs) (personAnswer, error) {
	switch {
	case strings.TrimSpace(a.Message) == "":
		return personAnswer{}, fault.New(fault.InvalidParams, "message is empty; say what the person should do")
	case len(a.Message) > maxCallMessage:
		return personAnswer{}, fault.New(fault.InputTooLarge, "message is %d bytes and the limit is %d; shorten it", len(a.Message), maxCallMessage)
	case c.service.viewers == nil:
		return personAnswer{}, fault.New(fault.ApprovalUnavailable, "no viewer can reach this server; ask in the chat, and have the person run pty-mcp doctor")
	}
	end, reply := replied, c.service.replies.takeAnswerTo(ctx, c.session, a.Message)
	if reply == "" {
		var err error
		if end, reply, err = a.call(ctx, c); err != nil {
			return personAnswer{}, err
		}
	}
	patience := shortestTimeout
	if end == handedBack {
		patience = handBackSettle
	}
	seen, err := c.session.Read(ctx, (&observeArgs{}).waitUpTo(c, patience))
	if err != nil {
		if reply != "" {
			c.notes.Warn(fmt.Sprintf("the person replied %q", reply))
		}
		return personAnswer{}, err
	}
	// Here timed_out is about the person. Whether the program has finished is left to is_complete.
	if seen.TimedOut = end == unanswered; seen.TimedOut {
		seen.IsComplete, seen.WaitEnded = false, sessions.EndedTimeout
	}
	seen.HumanIntervened = seen.HumanIntervened || end == handedBack
	return personAnswer{seen, reply}, nil
}

// call shows the message until something ends the wait.
func (a *askPersonArgs) call(ctx context.Context, c *call) (end callEnd, reply string, err error) {
	began := time.Now()
	waiting, stop := context.WithTimeout(ctx, cmp.Or(duration(a.TimeoutMs, time.Millisecond), duration(a.Timeout, time.Second), defaultCallTimeout))
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop()
	ends := make(chan callEnd, 2) // one from each watcher
	finish := func(end callEnd) {
		ends <- end
		stop()
	}
	if follower, ok := c.session.(controlFollower); ok {
		watchers.Go(func() { finish(followHandBack(waiting, follower)) })
	}
	info, err := c.session.Info(ctx)
	if err != nil || !info.IsAlive {
		return sessionEnded, "", err
	}
	watchers.Go(func() { finish(pollHandBack(waiting, c.session, info.HumanInControl)) })

	view := viewArguments(c.session, info.ID)
	ask.Notify("help", view)
	reply, err = c.service.viewers.Call(waiting, person.Call{SessionID: info.ID, Session: cmp.Or(info.Name, info.ID), Target: info.Target, Message: a.Message})
	switch {
	case err == nil:
		c.service.replies.keepIfUndelivered(ctx, keptReply{c.session, a.Message, reply})
		return replied, reply, nil
	case waiting.Err() == nil || ctx.Err() != nil:
		return unanswered, "", err
	}
	if end = <-ends; end == unanswered && !c.service.viewers.ViewedSince(began) {
		c.notes.Warn("no viewer was open, so the person may not have seen the message; tell them in the chat to run: pty-mcp view " + view)
	}
	return end, "", nil
}

// viewArguments are those with which `pty-mcp view` finds a session.
func viewArguments(session sessions.Handle, id string) string {
	if far, ok := session.(interface{ ViewHost() string }); ok && far.ViewHost() != "" {
		return "--host " + shellword.Quote(far.ViewHost()) + " " + id
	}
	return id
}

// followHandBack returns at a hand-back, at the session's end, or with unanswered when ctx ends.
func followHandBack(ctx context.Context, session controlFollower) callEnd {
	following, stop := context.WithCancel(ctx)
	defer stop()
	// It fails only if the session is out of reach, which reading it will report.
	_ = session.FollowControl(following, func(taken bool) error {
		if !taken {
			stop()
		}
		return nil
	})
	switch {
	case ctx.Err() != nil:
		return unanswered
	case following.Err() != nil:
		return handedBack
	}
	return sessionEnded
}

// pollHandBack is followHandBack by asking.
func pollHandBack(ctx context.Context, session sessions.Handle, taken bool) callEnd {
	for delay.For(ctx, controlInterval) == nil {
		switch info, err := session.Info(ctx); {
		case err != nil || !info.IsAlive:
			return sessionEnded
		case info.Disconnected && info.State == sessions.Unknown:
		case taken && !info.HumanInControl:
			return handedBack
		default:
			taken = info.HumanInControl
		}
	}
	return unanswered
}
