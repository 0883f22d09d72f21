package sessions_test

import (
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func search(s termtest.Term, req sessions.SearchRequest) sessions.Match {
	s.T.Helper()
	return termtest.Must(s.Search(s.T.Context(), req))(s.T)
}

func TestSearchReturnsWhatItPassed(t *testing.T) {
	s := termtest.Bash(t)
	gate, open := termtest.Gate(t)
	s.Until("echo go; "+gate+"; echo FAILED; seq 5000; echo finished; echo bye", "^go")
	open()
	m := s.Find("finished")
	if !strings.HasPrefix(m.Output, "FAILED\n1\n") || !strings.HasSuffix(m.Output, "\n5000\nfinished") || m.Omitted == nil || len(m.Output) > 8200 {
		t.Errorf("got %.300s", termtest.Show(m))
	}
	s.Unread().Prints("bye").Exits(0)
}

func TestSearchEndsWithTheCommandUnlessSomethingMayStillPrint(t *testing.T) {
	nearAndFar(t, func(t *testing.T, s termtest.Term) {
		ready := sessions.SearchRequest{Pattern: "^READY", Timeout: testenv.Patience}
		s.Until("echo go; sleep 0.3; echo boom; (exit 3)", "^go")
		if m := search(s, ready); m.Matched || m.TimedOut || m.ExitCode == nil || *m.ExitCode != 3 || m.Tail != "boom" {
			t.Errorf("got %s", termtest.Show(m))
		}
		if m := search(s, sessions.SearchRequest{Pattern: "^READY", Timeout: 50 * time.Millisecond}); !m.TimedOut {
			t.Errorf("at an idle prompt it gave %s", termtest.Show(m))
		}
		s.Until("echo go; sleep 0.3", "^go")
		s.Do(sessions.Input{Text: "sleep 0.6; echo READY", Wait: sessions.Wait{Timeout: time.Millisecond}})
		s.Find("^READY")
		s.Await(sessions.AtPrompt).Until("echo go; sleep 0.3; (sleep 0.6; echo READY) &", "^go")
		s.Find("^READY")
	})
}

func TestReadUntilOutput(t *testing.T) {
	s := termtest.Bash(t)
	gate, open := termtest.Gate(t)
	s.Until("echo go; "+gate+"; echo 1 failed; sleep 600", "^go")
	if o := termtest.Must(s.Read(t.Context(), sessions.Wait{Until: "output", Timeout: 200 * time.Millisecond}))(t); !o.TimedOut {
		t.Errorf("without output it gave %s", termtest.Show(o))
	}
	open()
	o := termtest.Must(s.Read(t.Context(), sessions.Wait{Until: "output", Timeout: testenv.Patience}))(t)
	if o.Output != "1 failed" || o.State != sessions.Running || !o.IsComplete {
		t.Errorf("got %s", termtest.Show(o))
	}
	_, err := s.Read(t.Context(), sessions.Wait{Until: "prompt"})
	termtest.Refused(t, fault.InvalidParams, err)
}

func TestReadWaitsWhileAJobRuns(t *testing.T) {
	needProc(t)
	nearAndFar(t, func(_ *testing.T, s termtest.Term) {
		s.Line("(sleep 0.4; echo late) &")
		s.Unread().Prints("late").Is(sessions.AtPrompt)
	})
	s := termtest.Bash(t)
	s.Line("sleep 0.4 &")
	r := s.Unread().Prints("")
	r.Check(r.WaitEnded == sessions.EndedPrompt, "an end once the job has gone")
}

func TestOpeningAProgramThatHasExitedGivesItsOutput(t *testing.T) {
	testenv.Home(t)
	s := start(t, "echo no such host; exit 2")
	if s.Opened.Output != "no such host" || s.Opened.State != sessions.Exited {
		t.Errorf("got %s", termtest.Show(s.Opened))
	}
	s.Unread().Prints("no such host").Exits(2)
}

func TestAutoPageReadsAllOfLess(t *testing.T) {
	testenv.Need(t, "less")
	nearAndFar(t, func(_ *testing.T, s termtest.Term) {
		s.Line("seq 200 >~/long; seq 3 >~/short; cp ~/long ~/'a (END) b'")
		for command, lines := range map[string]int{
			"(seq 60; sleep 0.6; seq 61 99) | less": 99, "less ~/a\\ *": 200,
			"seq 200 | less": 200, "less ~/long": 200, "less -X ~/long": 200, "less -Ps- ~/long": 200, "less ~/short": 3,
		} {
			s.Do(sessions.Input{Text: command + "; echo after", AutoPage: true}).Prints(termtest.Numbers(lines) + "\nafter").Exits(0)
		}
		r := s.Do(sessions.Input{Text: "less ~/long ~/short", AutoPage: true}).Is(sessions.Pager)
		r.Check(strings.HasPrefix(r.Output, termtest.Numbers(200)) && strings.Contains(r.LastPrompt, "Next"), "the first file, and a stop before the second")
	})
}
