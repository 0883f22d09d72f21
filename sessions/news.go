package sessions

import (
	"cmp"
	"context"
	"time"

	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/reader"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/sessions/internal/wait"
)

const (
	newsTailLines = 5
	newsTailBytes = 400
	// confirmTime is how long past its timeout a wait for news goes on, if a prompt or a question shows and only lacks proof.
	confirmTime = 300 * time.Millisecond
	// recheck is how often it looks for what sends no event: the end of an input's turn, or of a job in the background.
	recheck = 250 * time.Millisecond
)

// NewsSource is a Handle that can wait for what no answer has told yet.
type NewsSource interface {
	// AwaitNews waits until a command has ended, the program has exited, a question stands or a line has matched.
	// It tells each of those once, and leaves the output unread.
	AwaitNews(ctx context.Context, req NewsRequest) (NewsAnswer, error)
}

// NewsRequest says what to wait for.
type NewsRequest struct {
	// Pattern is looked for in the unread output, unless it is empty.
	Pattern string        `json:"pattern,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
	// OrIdle also ends the wait if what it waits for has happened, and has been told already.
	OrIdle bool `json:"or_idle,omitempty"`
}

// NewsAnswer is how a wait for news ended.
type NewsAnswer struct {
	// News is nil if there is none.
	News           *News `json:"news,omitempty"`
	TimedOut       bool  `json:"timed_out,omitempty"`
	HumanInControl bool  `json:"human_in_control,omitempty"`
	Notes
}

// News is where a session stands in which something has happened.
type News struct {
	ID          string `json:"session_id"`
	Name        string `json:"name,omitempty"`
	State       State  `json:"state"`
	ExitCode    *int   `json:"exit_code,omitempty"`
	LastPrompt  string `json:"last_prompt,omitempty"`
	MatchLine   string `json:"match_line,omitempty"`
	UnreadBytes int64  `json:"unread_bytes"`
	// Tail is the end of the unread output.
	Tail string `json:"tail,omitempty"`
}

// AwaitNews implements NewsSource.
func (s *Session) AwaitNews(ctx context.Context, req NewsRequest) (result NewsAnswer, err error) {
	w := &newsWait{s: s, NewsRequest: req}
	if req.Pattern != "" {
		if w.pattern, err = compilePattern("wait_for", "", req.Pattern, &result.Notes); err != nil {
			return result, err
		}
	}
	return answer(ctx, s, func(taken *reader.Receipt) (NewsAnswer, error) {
		w.startSearch()
		defer w.awaitStop()
		outcome, err := w.await(ctx, deadlineAfter(req.Timeout, defaultTimeout))
		if err = cmp.Or(err, w.failure); err != nil {
			return result, err
		}
		w.rested = w.rested && outcome.Ending != "" // otherwise the terminal has been looked at again since
		result.News, result.HumanInControl = w.report(outcome.At, taken), s.personHasControl()
		result.TimedOut = result.News == nil && !w.idle
		result.Warn(w.warning)
		return result, nil
	})
}

// restAt names the occasion on which a terminal stands somewhere. Output alone makes no new one, since a device logs at its prompt.
func (s *Session) restAt(at stream.Situation) reader.Rest {
	rest := reader.Rest{State: string(at.State)}
	switch {
	case at.State == Exited:
	case endsCommand(at):
		rest.Commands = s.stream.CommandsEnded()
	case at.State == Fullscreen:
		rest.Inputs = s.stream.Inputs()
	default:
		rest.Inputs, rest.Prompt = s.stream.Inputs(), at.LastPrompt()
	}
	return rest
}

// endsCommand reports whether our own shell has marked a command's end, and prompts for the next.
func endsCommand(at stream.Situation) bool {
	return at.State == AtPrompt && at.Own && !at.Continuation && !at.MayRunAhead
}

// tellState notes that an answer says where the terminal stands, so that this is no news afterwards.
// ending is why its wait ended, or empty if it didn't wait for the terminal.
func (s *Session) tellState(at stream.Situation, ending Ending, taken *reader.Receipt) {
	proven := at.State == Exited || endsCommand(at)
	if statusOf(at).State == Running || ending == EndedTimeout && at.State == AtPrompt && !proven {
		return // its caller takes the command to be running
	}
	sure := proven || at.State == Fullscreen || ending == EndedPrompt || ending == EndedInput
	taken.TellRest(s.restAt(at), s.stream.End(), !sure)
}

// unreadBytes counts raw output, but is zero if that holds only prompts and echoes.
func (s *Session) unreadBytes(at stream.Situation) int64 {
	from, end := s.stream.SkipEcho(s.reader.Unread()), s.stream.End()
	if text, fits := s.stream.WholeOutput(from, end, stream.MaxPrompt, at.ClosingPrompt()); fits && text == "" {
		return 0
	}
	return end - from
}

// newsWait is the wait of one AwaitNews.
type newsWait struct {
	s *Session
	NewsRequest
	pattern *stream.Pattern // nil without one
	search  *wait.Search
	// after is the line from which the search goes on.
	after reader.Match
	// searchTo is how far it must get before the wait ends on something else, or zero.
	searchTo int64
	warning  string
	failure  error

	// The latest decision sets these. rested says that a rest is news, and idle that OrIdle applies.
	settled, rested, idle bool
	found                 *stream.Found
}

func (w *newsWait) await(ctx context.Context, deadline time.Time) (wait.Outcome, error) {
	s := w.s
	outcome, err := s.waiter.AwaitAnswer(ctx, deadline, w.goal)
	end := s.stream.End()
	if err != nil || outcome.Done || w.searched(end) && !w.lacksProof(outcome.At) {
		return outcome, err
	}
	// A far kernel takes a round trip to answer, and a search a moment for the output that is there.
	return s.waiter.AwaitAnswer(ctx, time.Now().Add(confirmTime+2*s.link.Pace().RoundTrip), func(d settle.Decision) monitor.Pause {
		pause := w.goal(d)
		pause.Done = pause.Done || w.searched(end) && !w.lacksProof(d.At)
		return pause
	})
}

// lacksProof reports whether a prompt or a question shows that would end the wait, once the rules believe it.
func (w *newsWait) lacksProof(at stream.Situation) bool {
	return !w.settled && (at.State == AtPrompt || at.Asks()) && (w.OrIdle || !w.s.reader.RestTold(w.s.restAt(at), w.s.stream.End()))
}

func (w *newsWait) searched(to int64) bool { return w.search == nil || w.search.Passed(to) }

func (w *newsWait) goal(d settle.Decision) monitor.Pause {
	s := w.s
	w.settled, w.rested, w.idle = d.Done, false, false
	if w.awaitPastToldLines() {
		return monitor.Pause{Limit: time.Millisecond} // the decision is out of date
	}
	pause := w.untilRest(d)
	if w.found != nil || w.failure != nil {
		return monitor.Done
	}
	if last, told := s.reader.LastMatch(w.Pattern); w.OrIdle && told && last.Inputs == s.stream.Inputs() {
		w.idle, pause.Done = true, true
	}
	if !pause.Done {
		w.searchTo = 0
		return pause
	}
	w.searchTo = cmp.Or(w.searchTo, s.stream.End())
	return monitor.Pause{Done: w.searched(w.searchTo)} // a match belongs in the same answer
}

// untilRest waits for a rest that is news.
func (w *newsWait) untilRest(d settle.Decision) monitor.Pause {
	s, guess := w.s, d.Ending == EndedQuiet
	switch {
	case s.personHasControl(): // the prompts and questions are theirs
		return monitor.Pause{WakeOn: monitor.Urgent}
	case !d.Done:
		return d.Pause
	case guess && !d.At.Asks():
		return monitor.Pause{}
	case guess && d.Quiet < settle.DoubtfulQuiet:
		return d.Within(settle.DoubtfulQuiet - d.Quiet)
	case s.keyboard.Queue.Busy(): // that input may have more lines, and its own answer will tell
		return monitor.Pause{Limit: recheck}
	case !s.reader.RestTold(s.restAt(d.At), s.stream.End()):
		w.rested = true
		return monitor.Done
	case !w.OrIdle:
		return monitor.Pause{}
	}
	w.idle = w.search == nil || d.At.State != AtPrompt || s.waiter.AwaitNothingCanPrint(d.At)
	return monitor.Pause{Done: w.idle, Limit: 4 * recheck}
}

// startSearch looks for the pattern in the unread output, after the lines that have been told.
func (w *newsWait) startSearch() {
	if w.pattern == nil {
		return
	}
	s := w.s
	if last, _ := s.reader.LastMatch(w.Pattern); last.End > w.after.End {
		w.after = last
	}
	if unread := s.reader.Unread(); unread > w.after.End {
		w.after = reader.Match{End: unread}
	}
	from, _ := s.stream.Clamp(w.after.End)
	w.search = s.waiter.StartSearch(wait.SearchOptions{Pattern: w.pattern, From: from})
}

// awaitPastToldLines takes the search's result. If that line is no news, it searches on and reports true.
func (w *newsWait) awaitPastToldLines() bool {
	if w.search == nil || !w.search.Over() {
		return false
	}
	w.found, w.warning, w.failure = w.search.Result()
	if f := w.found; f != nil && (w.s.reader.LineTold(f.End) || w.after.Unfinished && f.OnFirstLine) {
		w.after, w.found = reader.Match{End: f.End, Unfinished: !f.Ended}, nil
		w.awaitStop()
		w.startSearch()
		return true
	}
	return false
}

func (w *newsWait) awaitStop() {
	if w.search != nil {
		w.search.AwaitStop()
	}
}

// report returns the news, or nil, and notes it as told.
func (w *newsWait) report(at stream.Situation, taken *reader.Receipt) *News {
	s := w.s
	if !w.rested && w.found == nil {
		return nil
	}
	status := statusOf(at)
	news := &News{ID: s.id, Name: s.name, State: status.State, LastPrompt: status.LastPrompt, UnreadBytes: s.unreadBytes(at)}
	if news.UnreadBytes > 0 {
		news.Tail = s.stream.Tail(s.stream.SkipEcho(s.reader.Unread()), newsTailLines, newsTailBytes)
	}
	if w.found != nil {
		news.MatchLine = w.found.Line
		taken.TellMatch(reader.Match{Pattern: w.Pattern, End: w.found.End, Unfinished: !w.found.Ended, Inputs: s.stream.Inputs()})
	}
	switch {
	case !w.rested && at.State == AtPrompt && s.keyboard.Queue.Busy(): // that input may have more lines
		news.State, news.LastPrompt = Running, ""
	case w.rested, at.State == Exited, endsCommand(at):
		news.ExitCode = s.stream.ExitCodeSince(0, at)
		taken.TellRest(s.restAt(at), s.stream.End(), false)
	case at.State == AtPrompt && !s.reader.RestTold(s.restAt(at), s.stream.End()): // it is not believed yet, and is news when it is
		news.State, news.LastPrompt = Running, ""
	default:
		s.tellState(at, EndedMatch, taken)
	}
	return news
}
