package settle

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
	"pty-mcp/vt"
)

const (
	gap       = 4 * time.Millisecond
	roundTrip = 20 * time.Millisecond
	never     = time.Duration(-1)
)

var start = time.Unix(1e9, 0)

func screenOf(text string) *vt.Screen {
	term := vt.New(vt.Config{Rows: 8, Cols: 40})
	term.Write([]byte(text))
	return term.Screen()
}

// farPrompt is the evidence after a command to a far device, whose known prompt has come back. Each row changes it.
func farPrompt() *Evidence {
	return &Evidence{
		Input:      &stream.Input{At: start, Offset: 10, Submits: true, AtLine: true, Prompt: stream.ClosingPrompt{Text: "sw1#"}},
		LastOutput: start, Pace: link.Pace{Gap: gap, RoundTrip: roundTrip}, Answered: true, LineEnded: true, Drained: true,
		Lines: 20, PromptKnown: true, Familiar: true,
		At:     stream.Situation{Verdict: classify.Verdict{State: classify.AtPrompt, Prompt: "sw1#", Confidence: classify.Known}},
		Screen: screenOf("sw1#"),
	}
}

// decide gives evidence as deep as is asked for, as a waiter does, and says how deep that was.
func decide(e Evidence, m *Memory, after time.Duration) (Decision, Depth) {
	for {
		d := Decide(&e, m, start.Add(after))
		if d.Needs == Marks {
			return d, e.Depth
		}
		e.Depth = d.Needs
	}
}

func local(activity link.Activity) link.Facts { return link.Facts{Known: true, Activity: activity} }

// unseen makes the answer end, after some lines, in something that has not been typed at before.
func unseen(state classify.State, confidence classify.Confidence, lines int64) func(*Evidence) {
	return func(e *Evidence) {
		e.At.State, e.At.Confidence, e.At.Prompt, e.Lines, e.Familiar = state, confidence, "Go on? [y/n]", lines, false
	}
}

// keyAnswered makes it a local full-screen program that was waiting with some timeout, has drawn after a key, and rests again.
func keyAnswered(before time.Duration, rest link.Rest) func(*Evidence) {
	return func(e *Evidence) {
		e.Input = &stream.Input{At: start, Offset: 10, Screen: screenOf("a"), Timer: before}
		e.HasKernel, e.Modes.AltScreen, e.LineEnded, e.Screen = true, true, false, screenOf("b")
		e.At = stream.Situation{Verdict: classify.Verdict{State: classify.Fullscreen, Confidence: classify.Likely, Painted: true}, Facts: local(link.Listening)}
		e.At.Facts.Rest = rest
	}
}

func TestEveryRule(t *testing.T) {
	rows := []struct {
		rule   string
		change func(*Evidence)
		// quiet is the shortest silence that ends the wait.
		quiet  time.Duration
		ending Ending
	}{
		{"exit", func(e *Evidence) { e.At.State, e.Withheld = classify.Exited, true }, 0, EndedExit},
		{"marked prompt", func(e *Evidence) { e.FreshPrompt = true }, 0, EndedPrompt},
		{"output withheld", func(e *Evidence) { e.Withheld = true }, never, ""},
		{"working", func(e *Evidence) { e.At.Facts = local(link.Working) }, never, ""},
		{"running", func(e *Evidence) { e.At.State = classify.Running }, never, ""},
		{"secret follows", func(e *Evidence) { e.At.State, e.SecretFollows = classify.PasswordPrompt, true }, never, ""},
		{"page not finished", func(e *Evidence) { e.Input.InLess, e.At.State = true, classify.Fullscreen }, never, ""},
		{"far kernel asked", func(e *Evidence) { e.FarAnswerDue = true }, never, ""},
		{"command still open", func(e *Evidence) { e.At.Unproven = true }, DoubtfulQuiet + roundTrip, EndedQuiet},
		{"command still open", func(e *Evidence) { e.At.Own, e.At.MayRunAhead = true, true }, DoubtfulQuiet + roundTrip, EndedQuiet},
		{"prompt after typing ahead", func(e *Evidence) { e.At.Own, e.Input.Ahead = true, true }, LongQuiet + gap + roundTrip, EndedPrompt},
		{"drawing on a timer", func(e *Evidence) {
			e.At.State, e.At.Painted, e.At.Facts = classify.Fullscreen, true, local(link.Sleeping)
		}, LongQuiet + gap, EndedQuiet},
		{"not reading", func(e *Evidence) { e.At.Facts = local(link.Sleeping) }, never, ""},
		{"far kernel ahead", func(e *Evidence) {
			e.LineEnded, e.At.State = false, classify.InputPrompt
			e.At.Facts = link.Facts{Known: true, Remote: true, Canonical: true, Echo: true, Activity: link.Reading}
		}, DoubtfulQuiet + roundTrip, EndedInput},
		{"blocked reading", func(e *Evidence) { e.At.State, e.At.Facts = classify.InputPrompt, local(link.Reading) }, gap, EndedInput},
		{"command in a pane", func(e *Evidence) {
			e.At.State, e.Input.InPane, e.Input.Screen, e.Screen = classify.Fullscreen, true, screenOf("$ "), screenOf("$ make\r\n")
		}, never, ""},
		{"shell listens on", func(e *Evidence) {
			e.At.Own, e.At.Confidence, e.At.Facts = true, classify.Weak, local(link.Listening)
		}, 3 * (LikelyQuiet + gap), EndedPrompt},
		{"shell started nothing", func(e *Evidence) { e.At.Own, e.At.Confidence = true, classify.Weak }, LongQuiet + gap + roundTrip, EndedQuiet},
		{"answer owed", func(e *Evidence) { e.Answered = false }, never, ""},
		{"answer owed", func(e *Evidence) { e.Answered, e.Input.Submits, e.Input.MustAnswer = false, false, true }, never, ""},
		{"key taken silently", func(e *Evidence) {
			e.Answered, e.Input.Submits, e.At.Facts = false, false, local(link.Listening)
		}, 4 * (LikelyQuiet + gap), EndedPrompt},
		{"no answer", func(e *Evidence) { e.Answered, e.Input.Submits = false, false }, LongQuiet + gap + 2*roundTrip, EndedQuiet},
		{"echo", func(e *Evidence) { e.At.Typed, e.LineEnded = "show ver", false }, never, ""},
		{"text after the prompt", func(e *Evidence) { e.At.Typed = "show ver" }, usualPatience + gap, EndedQuiet},
		{"editor not back", func(e *Evidence) { e.Input.EditorPrompt = "sw1#" }, DoubtfulQuiet, EndedQuiet},
		{"known prompt on the same line", func(e *Evidence) { e.LineEnded = false }, LongQuiet + gap + roundTrip, EndedPrompt},
		{"line not ended", func(e *Evidence) { e.LineEnded, e.At.State = false, classify.PasswordPrompt }, DoubtfulQuiet + roundTrip, EndedQuiet},
		{"under a log", func(e *Evidence) { e.At.Buried = true }, LongQuiet + gap, EndedPrompt},
		{"paused output", func(e *Evidence) { e.At.State = classify.Unknown }, never, ""},
		{"paused output", func(e *Evidence) { e.At.Confidence, e.At.Typed = classify.Weak, "text" }, never, ""},
		{"unseen form", unseen(classify.AtPrompt, classify.Likely, 2), rightAfterEcho + gap, EndedPrompt},
		{"unseen form", unseen(classify.InputPrompt, classify.Likely, 3), usualPatience + gap, EndedInput},
		{"unseen form", unseen(classify.InputPrompt, classify.Weak, 1), usualPatience + gap, EndedQuiet},
		{"unseen form", unseen(classify.PasswordPrompt, classify.Likely, 1), plainQuestion + gap, EndedInput},
		{"unseen form", unseen(classify.PasswordPrompt, classify.Likely, 10), afterMuchOutput + gap, EndedInput},
		{"unseen form", unseen(classify.Confirmation, classify.Likely, 50), plainQuestion + gap, EndedInput},
		{"unseen form", func(e *Evidence) {
			unseen(classify.AtPrompt, classify.Likely, 1)(e)
			e.At.Facts = link.Facts{Known: true, Activity: link.Listening, Foreground: "sudo"}
		}, rightAfterEcho + gap, EndedPrompt},
		{"weak form", func(e *Evidence) { e.At.State, e.PromptKnown = classify.Unknown, false }, LongQuiet + gap, EndedQuiet},
		{"weak form", func(e *Evidence) { e.At.State, e.QuestionExpected = classify.Unknown, true }, LongQuiet + gap, EndedQuiet},
		{"weak form", func(e *Evidence) { e.At.State, e.At.Facts = classify.Unknown, local(link.Listening) }, LongQuiet + gap, EndedQuiet},
		{"weak form", func(e *Evidence) { e.At.Confidence = classify.Weak }, LongQuiet + gap, EndedQuiet},
		{"prompt after typing ahead", func(e *Evidence) { e.Input.Ahead = true }, LongQuiet + gap + roundTrip, EndedPrompt},
		{"new mode", unseen(classify.AtPrompt, classify.Known, 3), rightAfterEcho + gap, EndedPrompt},
		{"known prompt", unseen(classify.AtPrompt, classify.Known, 2), 2 * gap, EndedPrompt},
		{"unseen form", unseen(classify.Pager, classify.Weak, 24), afterMuchOutput + gap, EndedQuiet},
		{"likely form", unseen(classify.Pager, classify.Likely, 24), LikelyQuiet + gap, EndedInput},
		{"next page", func(e *Evidence) {
			e.At.State, e.At.LinePager, e.At.Prompt, e.Input.Prompt.Text = classify.Pager, true, "--More--", "--More--"
		}, 2 * gap, EndedInput},
		{"half drawn", func(e *Evidence) { e.At.State, e.At.Painted, e.Screen = classify.Fullscreen, true, screenOf("") }, LongQuiet + gap, EndedInput},
		{"half drawn", func(e *Evidence) {
			e.At.State, e.At.Painted, e.Input.Screen, e.Screen = classify.Fullscreen, true, screenOf("a"), screenOf("b\x1b[?25l")
		}, LongQuiet + gap, EndedInput},
		{"page not turned", func(e *Evidence) {
			e.At.State, e.At.Painted, e.Input.Screen, e.Screen = classify.Menu, true, screenOf("a\r\nhelp"), screenOf("a")
		}, LongQuiet + gap, EndedInput},
		{"known prompt", func(*Evidence) {}, 2 * gap, EndedPrompt},
		{"likely form", func(e *Evidence) { e.TypedAhead = true }, LikelyQuiet + gap, EndedPrompt},
		{"likely form", func(e *Evidence) { e.At.Confidence, e.Modes.BracketedPaste = classify.Likely, true }, LikelyQuiet + gap, EndedPrompt},
		{"likely form", func(e *Evidence) { e.At.State = classify.Confirmation }, LikelyQuiet + gap, EndedInput},
		{"back asleep", keyAnswered(4*time.Second, link.Rest{Timer: 4 * time.Second, Undisturbed: true}), 0, EndedInput},
		{"back asleep", keyAnswered(100*time.Millisecond, link.Rest{Timer: 100 * time.Millisecond, Undisturbed: true}), 0, EndedInput},
		{"likely form", keyAnswered(20*time.Millisecond, link.Rest{Timer: 20 * time.Millisecond, Undisturbed: true}), LikelyQuiet + gap, EndedInput},
		{"likely form", keyAnswered(100*time.Millisecond, link.Rest{Timer: 80 * time.Millisecond, Undisturbed: true}), LikelyQuiet + gap, EndedInput},
		{"likely form", keyAnswered(0, link.Rest{}), LikelyQuiet + gap, EndedInput},
		{"timer set", keyAnswered(4*time.Second, link.Rest{Timer: shortTimer, Undisturbed: true}), shortTimer + LikelyQuiet + gap, EndedInput},
		{"timer set", keyAnswered(0, link.Rest{Timer: time.Millisecond}), time.Millisecond + LikelyQuiet + gap, EndedInput},
		{"blocked reading", func(e *Evidence) {
			keyAnswered(0, link.Rest{Undisturbed: true})(e)
			e.At.Facts.Activity = link.Reading
		}, 0, EndedInput},
		{"blocked reading", func(e *Evidence) { // one process of a relay reads the keys, and another draws what comes back
			keyAnswered(0, link.Rest{})(e)
			e.At.Facts.Activity = link.Reading
		}, gap, EndedInput},
		{"key ignored", func(e *Evidence) {
			keyAnswered(0, link.Rest{Timer: time.Second, Undisturbed: true})(e)
			e.Answered = false
		}, gap, EndedInput},
		{"key taken silently", func(e *Evidence) {
			keyAnswered(100*time.Millisecond, link.Rest{Timer: 100 * time.Millisecond, Undisturbed: true})(e)
			e.Answered = false
		}, 4 * (LikelyQuiet + gap), EndedInput},
		{"key taken silently", func(e *Evidence) {
			keyAnswered(0, link.Rest{Timer: shortTimer, Undisturbed: true})(e)
			e.Answered = false
		}, shortTimer + LikelyQuiet + gap, EndedInput},
		{"frame done", func(e *Evidence) {
			keyAnswered(0, link.Rest{})(e)
			e.FrameDone, e.HasKernel, e.At.Facts = true, false, link.Facts{}
		}, gap, EndedInput},
		{"likely form", func(e *Evidence) {
			keyAnswered(16*time.Millisecond, link.Rest{Timer: 16 * time.Millisecond})(e)
			e.FrameDone = true
		}, LikelyQuiet + gap, EndedInput},
		// What holds a wait open although its rule is content.
		{"known prompt", func(e *Evidence) { e.Drained = false }, never, ""},
		{"likely form", func(e *Evidence) { e.At.State, e.Modes.Synchronized = classify.Fullscreen, true }, DoubtfulQuiet, EndedInput},
		{"drawing on a timer", func(e *Evidence) {
			e.At.State, e.At.Painted, e.Modes.AltScreen, e.At.Facts = classify.Fullscreen, true, true, local(link.Working)
		}, never, ""},
	}
	tested := map[string]bool{"streaming": true} // it depends on the time, so it has a test of its own
	for _, row := range rows {
		tested[row.rule] = true
		e := farPrompt()
		row.change(e)
		at := row.quiet
		if at == never {
			at = time.Hour
		}
		if d, _ := decide(*e, &Memory{}, at); d.Rule != row.rule || d.Done != (row.quiet != never) || d.Ending != row.ending {
			t.Errorf("%s: after %v, rule %q says done is %v, as %q", row.rule, at, d.Rule, d.Done, d.Ending)
		}
		if row.quiet <= 0 {
			continue
		}
		if d, _ := decide(*e, &Memory{}, row.quiet-1); d.Done || d.Limit == 0 {
			t.Errorf("%s: just before %v, it is done or would not look again: %+v", row.rule, row.quiet, d.Pause)
		}
	}
	depth := Marks
	for _, r := range rules {
		if !tested[r.name] || r.reason == "" || r.needs < depth {
			t.Errorf("the rule %q has no row or no reason, or needs less than the one before it", r.name)
		}
		depth = r.needs
	}
}

func TestStreamingOutputIsSeldomLookedAt(t *testing.T) {
	for altScreen, want := range map[bool]int{false: 10, true: 100} {
		var memory Memory
		e, looks := farPrompt(), 0
		e.At.State, e.Modes.AltScreen = classify.Running, altScreen
		for age := time.Duration(0); age <= time.Second; age += time.Millisecond {
			e.LastOutput = start.Add(age)
			if d, depth := decide(*e, &memory, age); depth > Marks {
				looks++
			} else if d.Rule != "streaming" || d.WakeOn != monitor.Urgent {
				t.Fatalf("got %+v", d)
			}
		}
		if looks != want {
			t.Errorf("it looked %d times in a second, want %d", looks, want)
		}
	}
}

func TestFarJobThatIsWorkingIsAskedAboutAgain(t *testing.T) {
	e := farPrompt()
	e.At.Facts, e.AskFarIn = link.Facts{Known: true, Remote: true, Activity: link.Working}, time.Second
	if d, depth := decide(*e, &Memory{}, time.Hour); d.Done || depth != Screen || d.Limit != time.Second || d.WakeOn != monitor.Output {
		t.Errorf("at depth %d: %+v", depth, d)
	}
}

func TestSilentJobIsAskedAboutEverLessOften(t *testing.T) {
	for _, activity := range []link.Activity{link.Working, link.Sleeping} {
		e := farPrompt()
		e.At.Facts = local(activity)
		for silence, want := range map[time.Duration]time.Duration{100 * time.Millisecond: briskPoll, 4 * time.Second: time.Second, time.Hour: slowestPoll} {
			d, _ := decide(*e, &Memory{}, silence)
			if d.Done || d.Limit != want || want > briskPoll && d.WakeOn != monitor.Output {
				t.Errorf("activity %v after %v: got %+v", activity, silence, d.Pause)
			}
		}
	}
}

func TestWorkingJobSparesTheClassifier(t *testing.T) {
	e := farPrompt()
	e.At.Facts = local(link.Working)
	if d, depth := decide(*e, &Memory{}, time.Second); depth != Kernel || d.At.State != classify.Running || d.Limit == 0 {
		t.Errorf("at depth %d: %+v", depth, d)
	}
}

func TestAnimationEndsAWaitAndEndlessDrawingDoesLater(t *testing.T) {
	for name, test := range map[string]struct {
		rows           int
		facts          link.Facts
		earliest, last time.Duration
	}{
		"a spinner":   {rows: 1, earliest: LikelyQuiet, last: 100 * time.Millisecond},
		"a game":      {rows: 6, earliest: restlessLimit, last: restlessLimit + 50*time.Millisecond},
		"a recording": {rows: 6, facts: link.Facts{Known: true, Canonical: true, Activity: link.Working}, earliest: time.Second, last: time.Hour},
	} {
		var memory Memory
		e, age := farPrompt(), 10*time.Millisecond
		e.At.State, e.At.Painted, e.Modes.AltScreen, e.At.Facts = classify.Fullscreen, true, true, test.facts
		for ; age < time.Second; age += 10 * time.Millisecond {
			var text string
			for range test.rows {
				text += fmt.Sprintf("%v\r\n", age)
			}
			e.Screen, e.LastOutput = screenOf(text), start.Add(age)
			if d, _ := decide(*e, &memory, age+gap); d.Done {
				break
			}
		}
		if age < test.earliest || age > test.last {
			t.Errorf("%s was waited for until %v", name, age)
		}
	}
}

func TestGoals(t *testing.T) {
	decision := func(state classify.State, ending Ending, quiet time.Duration) Decision {
		d := Decision{Pause: monitor.Pause{Done: ending != ""}, Ending: ending, Quiet: quiet}
		d.At.State = state
		return d
	}
	asleep := decision(classify.Running, "", time.Minute)
	asleep.At.Facts = local(link.Sleeping)
	for name, test := range map[string]struct {
		got  monitor.Pause
		done bool
	}{
		"a first prompt":                 {decision(classify.AtPrompt, EndedPrompt, 0).UntilStarted(true, time.Second), true},
		"silent rc files":                {decision(classify.Unknown, EndedQuiet, LongQuiet).UntilStarted(true, time.Second), false},
		"rc files that sleep":            {asleep.UntilStarted(true, time.Second), false},
		"a program that says nothing":    {asleep.UntilStarted(false, time.Second), true},
		"ready for the next line":        {decision(classify.AtPrompt, EndedPrompt, 0).UntilReady(time.Hour, true), true},
		"a pause in a line":              {decision(classify.Unknown, EndedQuiet, time.Minute).UntilReady(time.Hour, true), false},
		"a pause, without patience":      {decision(classify.Unknown, EndedQuiet, LongQuiet).UntilReady(time.Hour, false), true},
		"a weak question that stands":    {decision(classify.InputPrompt, EndedQuiet, DoubtfulQuiet).UntilReady(time.Hour, true), true},
		"a far reader without a prompt":  {decision(classify.Running, "", time.Second).UntilReady(time.Second, false), true},
		"a silent job that doesn't read": {asleep.UntilReady(time.Second, false), false},
		"a command may yet ask":          {asleep.UntilAsked(0), false},
		"a command doesn't ask":          {asleep.UntilAsked(time.Second), true},
		"no match after an exit":         {decision(classify.Exited, EndedExit, 0).UntilNoMatchCanCome(false), true},
		"no match from an idle shell":    {decision(classify.AtPrompt, EndedPrompt, 0).UntilNoMatchCanCome(true), true},
		"a device may log a match":       {decision(classify.AtPrompt, EndedPrompt, time.Hour).UntilNoMatchCanCome(false), false},
		"a new question":                 {decision(classify.Confirmation, EndedInput, 0).UntilNoMatchCanCome(false), false},
		"a question that stands":         {decision(classify.Confirmation, EndedInput, questionPatience).UntilNoMatchCanCome(false), true},
		"a question that is a guess":     {decision(classify.InputPrompt, EndedQuiet, time.Hour).UntilNoMatchCanCome(false), false},
	} {
		if test.got.Done != test.done {
			t.Errorf("%s: got %+v", name, test.got)
		}
	}
}

func TestSlowPaintingIsNoClock(t *testing.T) {
	var painted, clock Redraw
	for i := range 20 {
		now := start.Add(time.Duration(i) * 50 * time.Millisecond)
		if quiet, restless := painted.Quiet(screenOf(strings.Repeat("-", i)), now, now); quiet > 0 || restless {
			t.Fatalf("after %d cells, painting was quiet for %v, restless %v", i, quiet, restless)
		}
		if quiet, _ := clock.Quiet(screenOf(string(rune('a'+i))), now, now); i > tickAfter && quiet == 0 {
			t.Fatalf("tick %d broke the quiet", i)
		}
	}
}
