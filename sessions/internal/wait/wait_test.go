package wait

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/linktest"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

// newWaiter returns one whose monitor is locked.
func newWaiter(t link.Transport) *Waiter {
	w := &Waiter{Monitor: &monitor.Monitor{}, Link: link.New(t)}
	w.Stream = stream.New(stream.Config{Rows: 5, Cols: 40, RingSize: stream.MinRing, Traits: t.Traits(), Now: time.Now()})
	w.Keyboard = keyboard.New(w.Monitor, w.Link, w.Stream)
	w.Monitor.Lock()
	return w
}

func (w *Waiter) say(output string) {
	w.Stream.Write([]byte(output), len(output), time.Now(), [2]int64{})
	w.Monitor.Signal(monitor.Output)
}

func TestDrainedLookTakesNoHalfLineForAQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w *Waiter
		output := []string{"Start your receiver now.", "\r\n"}
		w = newWaiter(linktest.New().WithKernel(func() link.Facts {
			if len(output) > 0 {
				w.Monitor.Lock()
				w.say(output[0])
				output = output[1:]
				w.Monitor.Unlock()
			}
			return link.Facts{Known: true, Activity: link.Reading}
		}))
		if at, err := w.AwaitDrainedLook(t.Context()); at.Prompt != "" || err != nil {
			t.Errorf("got %+v, %v", at, err)
		}
	})
}

// The shell reads keys, and more may be behind its last line: its mark, or nothing if it is a builtin that asks.
func TestLastLineOfACommandIsNotTakenForOurShellsPrompt(t *testing.T) {
	for line, want := range map[string]classify.State{"Last chance": classify.Running, "Password: ": classify.PasswordPrompt} {
		var w *Waiter
		wire := linktest.New()
		wire.MarkKey = "k"
		w = newWaiter(wire.WithKernel(func() link.Facts {
			w.Monitor.Lock()
			defer w.Monitor.Unlock()
			w.say(line)
			return link.Facts{Known: true, Activity: link.Reading, Foreground: "bash", PID: 1, Shell: true}
		}))
		w.say(linktest.CommandEnds(0, 1) + linktest.Prompt + "\r\n" + linktest.OutputStart)
		if at := w.AwaitLook(); at.State != want {
			t.Errorf("after %q, got %+v", line, at)
		}
	}
}

func TestKernelsWordIsNotBelievedIfOutputCameMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w *Waiter
		output := []string{"Name", ": "}
		w = newWaiter(linktest.New().WithKernel(func() link.Facts {
			if !w.Monitor.TryLock() {
				t.Fatal("the kernel is asked under the lock")
			}
			defer w.Monitor.Unlock()
			if len(output) > 0 {
				w.say(output[0])
				output = output[1:]
			}
			return link.Facts{Known: true, Canonical: true, Echo: true, Activity: link.Reading}
		}))
		outcome, err := w.AwaitAnswer(t.Context(), time.Now().Add(time.Hour), Settled)
		if err != nil || !outcome.Done || outcome.At.State != classify.InputPrompt || outcome.At.Prompt != "Name:" {
			t.Errorf("got %+v, %v", outcome, err)
		}
	})
}

func TestUnfinishedLineIsTriedOnlyOnceOutputPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWaiter(linktest.New().Transport())
		pattern, _ := stream.Compile("", `^\d+$`)
		search := w.StartSearch(SearchOptions{Pattern: pattern})
		for _, digit := range []string{"5", "1", "2"} {
			w.say(digit)
			w.Monitor.Unlocked(func() { time.Sleep(link.LocalGap / 2) })
		}
		search.AwaitFinish(t.Context())
		if found, warning, err := search.Result(); found == nil || found.Line != "512" || warning != "" || err != nil {
			t.Errorf("found %+v (%q, %v)", found, warning, err)
		}
	})
}

func TestSearchLetsOnlyAFloodGather(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWaiter(linktest.New().Transport())
		pattern, _ := stream.Compile("", `Continue\? $`)
		search := w.StartSearch(SearchOptions{Pattern: pattern, AtOnce: true})
		lag := func(output string) int64 {
			w.say(output)
			w.Monitor.Unlocked(synctest.Wait)
			return w.Stream.End() - search.Searched()
		}
		if lag("a line\r\n") > 0 || lag("another\r\n") > 0 {
			t.Error("a little output was left to wait")
		}
		if lag(strings.Repeat("flood\r\n", floodBytes/5)); lag("Continue? ") == 0 {
			t.Error("each read of a flood wakes the search")
		}
		w.Monitor.Unlocked(func() {
			time.Sleep(gatherTime)
			synctest.Wait()
		})
		if !search.Over() {
			t.Error("a question after a flood was not found in time")
		}
		search.AwaitStop()
	})
}

// lateJobs is a kernel that says that there are no jobs, while something else happens.
type lateJobs struct {
	link.Kernel
	meanwhile func()
}

func (k lateJobs) Jobs() (exist, known bool) {
	k.meanwhile()
	return false, true
}

func TestWordOnJobsIsNotBelievedIfOutputCameMeanwhile(t *testing.T) {
	w := newWaiter(linktest.New().Transport())
	w.Link.Kernel = lateJobs{w.Link.Kernel, func() { w.say("hi\r\n") }}
	at := stream.Situation{Verdict: classify.Verdict{State: classify.AtPrompt, Kind: classify.Shell}}
	if !w.AwaitJobMayPrint(at) || w.AwaitNothingCanPrint(at) {
		t.Error("a wait would end on what was seen before that output")
	}
}
