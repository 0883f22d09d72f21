package termtest

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

// shellBehaviours need no more than a POSIX shell.
var shellBehaviours = map[string]behaviour{
	"a command gives its code, its folder and its place": func(t *testing.T, s Term) {
		r := s.Line("cd /usr; echo in; (exit 3)").Prints("in").Exits(3)
		r.Check(r.Cwd == "/usr" && r.Warning == "", "the folder")
		s.Line(`echo $? "a!b" # note`).Prints("3 a!b").Exits(0)
		s.Line("").Prints("").NoCode()
		host, _, _ := strings.Cut(Must(os.Hostname())(t), ".")
		if where := s.Now().Where; !strings.HasSuffix(where, "@"+host) {
			t.Errorf("it is at %q", where)
		}
	},
	"an interrupted command gives its code": func(_ *testing.T, s Term) {
		s.Until("sh -c 'echo started; exec sleep 600'", "^started")
		s.Key("ctrl+c").Is(sessions.AtPrompt).Exits(130)
	},
	"text like a prompt ends no command": func(_ *testing.T, s Term) {
		s.Line("printf 'box$ '; sleep 0.6; echo ok; false").Prints("box$ ok").Exits(1)
	},
	"an earlier prompt finishes no later command": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		s.Until("echo first; "+gate, "^first")
		done := make(chan sessions.Observation)
		go func() {
			o, _ := s.Try(sessions.Input{Text: "sleep 1; echo second; (exit 5)"})
			done <- o
		}()
		s.Shows("exit 5")
		open()
		r := Result{<-done, t}.Exits(5)
		r.Check(strings.HasSuffix(r.Output, "second"), "its own output")
	},
	"the hooks leave no trace": func(t *testing.T, s Term) {
		s.Line("(exit 3)").Exits(3)
		for _, shown := range []string{*s.Shows("").Screen, Must(s.Page(t.Context(), sessions.PageRequest{}))(t).Output} {
			if !strings.HasSuffix("\n"+strings.TrimSpace(shown), "\nbox$ (exit 3)\nbox$") || strings.Contains(shown, "pm") || strings.Contains(shown, "box$\nbox$") {
				t.Errorf("it shows %q", shown)
			}
		}
	},
	"a shell keeps its state": func(_ *testing.T, s Term) {
		s.Line("cd /usr && COLOUR=teal").Prints("")
		r := s.Line("echo $PWD $COLOUR").Prints("/usr teal").Is(sessions.AtPrompt)
		r.Check(r.LastPrompt == "box$" && r.WaitEnded == sessions.EndedPrompt, "the prompt")
	},
	"several lines arrive whole": func(_ *testing.T, s Term) {
		r := s.Line("cat <<E | tr '\\t ' '>_'\n\ta\tb\nE\necho end")
		r.Check(r.Output == ">a>b\nend" || r.Output == "_a_b\nend" && strings.Contains(r.Warning, "tab"), "the tabs, or a word about them")
		s.Line("cat <<E | wc -l | tr -d ' '\n" + Numbers(100) + "\nE").Prints("100")
	},
	"a timeout loses nothing": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		s.Until("echo one; "+gate+"; echo two", "^one").Prints("one")
		o := Must(s.Read(t.Context(), sessions.Wait{Timeout: 50 * time.Millisecond}))(t)
		if o.IsComplete || !o.TimedOut || o.ExitCode != nil || o.WaitEnded != sessions.EndedTimeout {
			t.Fatalf("a waiting command was reported as %s", Show(o))
		}
		open()
		s.Unread().Prints("two").Is(sessions.AtPrompt)
		s.Unread().Prints("").NoCode()
	},
	"a cancelled call leaves its output unread": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := s.Send(ctx, sessions.Input{Kind: sessions.Text, Text: "echo early; " + gate + "; echo late", Wait: Patient})
			ended <- err
		}()
		s.Shows("^early")
		cancel()
		if err := <-ended; err == nil {
			t.Fatal("a cancelled call succeeded")
		}
		s.Now() // a far session has seen the cancellation once it answers this
		open()
		s.Shows("^late\nbox")
		r := s.Await(sessions.AtPrompt).Line("echo next").Prints("next")
		r.Check(strings.HasSuffix("\n"+r.EarlierOutput, "\nearly\nlate"), "the earlier output")
	},
	"ctrl+c overtakes a waiting input": func(t *testing.T, s Term) {
		ended := make(chan sessions.Observation)
		go func() {
			o, _ := s.Try(sessions.Input{Text: "sh -c 'echo started; exec sleep 600'"})
			ended <- o
		}()
		s.Shows("^started")
		_, err := s.Try(sessions.Input{Text: "echo queued", Wait: sessions.Wait{Timeout: 20 * time.Millisecond}})
		Refused(t, fault.Timeout, err)
		s.Key("ctrl+c").Is(sessions.AtPrompt)
		if o := <-ended; !strings.HasPrefix(o.Output, "started") || !o.IsComplete {
			t.Fatalf("the interrupted call returned %s", Show(o))
		}
	},
	"wait_for skips the echo and what is older": func(_ *testing.T, s Term) {
		s.Line("echo FIN old")
		r := s.Until("echo FIN new", "FIN")
		r.Check(r.MatchLine == "FIN new", "the new line")
	},
	"the echo of input typed ahead is no match": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		s.Until("echo go; "+gate, "^go")
		done := make(chan sessions.Observation)
		go func() {
			o, _ := s.Try(sessions.Input{Text: "sleep 0.1; echo FIN", Wait: sessions.Wait{For: "FIN"}})
			done <- o
		}()
		s.Shows("FIN")
		open()
		if o := <-done; o.MatchLine != "FIN" {
			t.Fatalf("got %s", Show(o))
		}
	},
	"a job's output at the prompt is kept": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		s.Line("(" + gate + "; echo '    indented'; echo later) &")
		open()
		s.Shows("^later")
		Must(s.Search(t.Context(), sessions.SearchRequest{Pattern: "never", Since: new(s.Now().Cursor), Timeout: time.Millisecond}))(t)
		r := s.Line("echo next")
		r.Check(r.EarlierOutput == "    indented\nlater", "the job's lines")
	},
	"each search finds the next match": func(t *testing.T, s Term) {
		gate, open := Gate(t)
		s.Until("echo go; "+gate+"; printf 'a\\nhit 1\\nb\\nhit 2\\n'", "^go")
		open()
		s.Shows("^hit 2")
		m := Must(s.Search(t.Context(), sessions.SearchRequest{Pattern: "hit", ContextLines: 1}))(t)
		if m.Context != "a\nhit 1\nb" || s.Find("hit").MatchLine != "hit 2" {
			t.Fatalf("the first match was %s", Show(m))
		}
	},
	"a flood is cut, and pages hold every line once": func(t *testing.T, s Term) {
		r := s.Line("seq 30000")
		r.Check(len(r.Output) < 8200 && r.Omitted != nil && strings.HasPrefix(r.Output, "1\n2\n") && strings.HasSuffix(r.Output, "\n30000"), "head and tail")
		var text strings.Builder
		for page := (sessions.Page{Cursor: r.CursorStart, HasMore: true}); page.HasMore; {
			page = Must(s.Page(t.Context(), sessions.PageRequest{Since: page.Cursor, MaxBytes: 20001}))(t)
			text.WriteString(page.Output)
		}
		if !strings.HasSuffix(text.String(), Numbers(30000)+"\nbox$ ") {
			t.Fatalf("the pages hold %d bytes: %.200q", text.Len(), text.String())
		}
	},
}
