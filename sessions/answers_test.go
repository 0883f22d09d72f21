package sessions_test

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

type answer = sessions.Answer

// scripted is a device at the prompt "sw#" that replies to some lines, and to any other with its prompt.
func scripted(t *testing.T, replies map[string]string) (*termtest.Device, termtest.Term) {
	testenv.Home(t)
	d := &termtest.Device{Answer: func(_ *termtest.Device, line string) string {
		if reply, known := replies[line]; known {
			return "\n" + reply
		}
		return "\nsw# "
	}}
	s := d.Start(t, sessions.Options{})
	s.Line("").Is(sessions.AtPrompt)
	return d, s
}

func TestAnswersOnADevice(t *testing.T) {
	for name, c := range map[string]struct {
		replies map[string]string
		input   string
		answers []answer
		state   sessions.State
		lines   []string
	}{
		"the first in the list wins": {
			map[string]string{"copy": "Overwrite a? [y/n] ", "n": "Overwrite b? [y/n] "}, "copy",
			[]answer{{When: `a\? \[y/n\]`, Keys: "n<Enter>"}, {When: `\[y/n\]`, Keys: "y<Enter>", Times: 5}}, sessions.AtPrompt, []string{"copy", "n", "y"},
		},
		"a question that is drawn again is answered once": {
			map[string]string{"boot": "Stop? 3\rStop? 2\rStop? 1\n"}, "boot",
			[]answer{{When: `Stop\?`, Keys: "y<Enter>", Times: 5}}, sessions.AtPrompt, []string{"boot", "y"},
		},
		"an answer's own echo is not answered": {
			map[string]string{"go": "Type yes: "}, "go",
			[]answer{{When: "yes", Keys: "yes<Enter>", Times: 5}}, sessions.AtPrompt, []string{"go", "yes"},
		},
		"an answer comes before the next line": {
			map[string]string{"copy run start": "Destination filename [startup-config]? "}, "copy run start\nshow clock",
			[]answer{{When: `\]\?`, Keys: "<Enter>"}}, sessions.AtPrompt, []string{"copy run start", "", "show clock"},
		},
		"later keys stop at a password prompt": {
			map[string]string{"login": "Username: ", "ada": "Password: "}, "login",
			[]answer{{When: "Username:", Keys: "ada<Enter>guess<Enter>"}}, sessions.PasswordPrompt, []string{"login", "ada"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, s := scripted(t, c.replies)
			s.Do(sessions.Input{Text: c.input, Wait: termtest.Answering(c.answers...)}).Is(c.state)
			s.Line("end") // it would have any stray keys before it
			d.Received(t, append(append([]string{""}, c.lines...), "end")...)
		})
	}
}

func TestUnusedAnswerWaitsPastAnotherQuestion(t *testing.T) {
	d, s := scripted(t, map[string]string{"reload": "Save? [y/n] "})
	w := termtest.Answering(answer{When: "confirm", Keys: "<Enter>"})
	w.Timeout = time.Second
	r := s.Do(sessions.Input{Text: "reload", Wait: w})
	r.Gave(0).Check(r.TimedOut, "a timeout")
	d.Say("\nProceed? [confirm]")
	s.Shows("confirm")
	s.Line("late").Is(sessions.AtPrompt)
	d.Received(t, "", "reload", "late")
}

func TestPasswordPromptThatArrivesSlowlyIsNotAnswered(t *testing.T) {
	testenv.Home(t)
	d := &termtest.Device{Answer: func(d *termtest.Device, _ string) string {
		d.Say("\nPassword")
		d.Work(5 * time.Millisecond)
		return ": "
	}}
	s := d.Start(t, sessions.Options{})
	s.Do(sessions.Input{Text: "enable", Wait: termtest.Answering(answer{When: "Password", Keys: "y<Enter>"})}).Is(sessions.PasswordPrompt).Gave(0)
}

func TestAnswerInTheMiddleOfALineLeavesItWhole(t *testing.T) {
	testenv.Home(t)
	d := &termtest.Device{Answer: func(d *termtest.Device, _ string) string {
		d.Say("\nHit any key")
		d.Key()
		return " to stop autoboot\n=> "
	}}
	s := d.Start(t, sessions.Options{})
	w := termtest.Answering(answer{When: "any key", Keys: "x"})
	s.Do(sessions.Input{Text: "reset", Wait: w}).Prints("Hit any key to stop autoboot")
	w.For = "key to stop"
	r := s.Do(sessions.Input{Text: "reset", Wait: w})
	r.Check(*r.Matched, "a match")
}

func TestLateEchoOfAnAnswerIsNotAnswered(t *testing.T) {
	testenv.Home(t)
	d := &termtest.Device{Echo: func(*termtest.Device, string) {}, Answer: func(_ *termtest.Device, line string) string {
		if line == "adduser" {
			return line + "\nName: "
		}
		return line + "\nsw# "
	}}
	s := d.Start(t, sessions.Options{})
	w := termtest.Answering(answer{When: "Name:", Keys: "operator<Enter>"}, answer{When: "operator", Keys: "y<Enter>"})
	s.Do(sessions.Input{Text: "adduser", Wait: w}).Gave(1).Prints("Name:")
}

func TestReadAnswersOnlyWhatStillStands(t *testing.T) {
	d, s := scripted(t, nil)
	d.Say("\nHit any key to stop autoboot: 0\nBooting\nRepair? [y/n] ")
	s.Await(sessions.Confirmation)
	seen := termtest.Must(s.Read(t.Context(), termtest.Answering(answer{When: "autoboot", Keys: "x"}, answer{When: "Repair", Keys: "y<Enter>"})))(t)
	if seen.State != sessions.AtPrompt || !strings.Contains(seen.Output, "Booting") {
		t.Errorf("got %s", termtest.Show(seen))
	}
	d.Received(t, "", "y")
}

func TestTwoCallsNeverAnswerOneQuestion(t *testing.T) {
	d, s := scripted(t, map[string]string{"go": "Sure? [y/n] "})
	w := termtest.Answering(answer{When: `Sure\?`, Keys: "y<Enter>"})
	ctx, stop := context.WithCancel(t.Context())
	read := make(chan struct{})
	go func() {
		defer close(read)
		_, _ = s.Search(ctx, sessions.SearchRequest{Pattern: "never", Timeout: testenv.Patience, Answers: w.Answers}) // it is cancelled
	}()
	s.Do(sessions.Input{Text: "go", Wait: w}).Is(sessions.AtPrompt)
	stop()
	<-read
	s.Line("end")
	d.Received(t, "", "go", "y", "end")
}

func TestAnswersThatAreRefused(t *testing.T) {
	d, s := scripted(t, nil)
	for _, answers := range [][]answer{{{When: "a"}}, {{Keys: "a"}}, {{When: "a", Keys: "<Entre>"}}, {{When: "a", Keys: "a", Times: -1}}, make([]answer, 17)} {
		_, err := s.Try(sessions.Input{Text: "reload", Wait: termtest.Answering(answers...)})
		termtest.Refused(t, fault.InvalidParams, err)
	}
	if err := brake.Engage(); err != nil {
		t.Fatal(err)
	}
	_, err := s.Read(t.Context(), termtest.Answering(answer{When: "a", Keys: "a"}))
	termtest.Refused(t, fault.HumanInControl, err)
	d.Received(t, "")
}

func TestAnswerAfterAnInterruptDoesNotFallToTheNextQuestion(t *testing.T) {
	testenv.Home(t)
	d := &termtest.Device{Answer: func(*termtest.Device, string) string { return "\nsw# " }, Echo: func(d *termtest.Device, line string) {
		if line == "\x03" {
			d.Say("\nAbort? [y/n] ")
		}
	}}
	s := d.Start(t, sessions.Options{})
	ctx := gate.With(t.Context(), func(_ context.Context, e gate.Entry) error {
		if e.Answer {
			d.Say("\nErase flash? [y/n] ")
			s.Shows("Erase")
		}
		return nil
	})
	seen, _ := s.Send(ctx, sessions.Input{Kind: sessions.Key, Text: "ctrl+c", Wait: termtest.Answering(answer{When: `Abort\? \[y/n\]`, Keys: "y<Enter>"})})
	if seen.Answered != nil {
		t.Errorf("got %s", termtest.Show(seen))
	}
	s.Line("n")
	d.Received(t, "\x03n")
}

func TestKeysHeldBackAtAPasswordPromptPassNoGate(t *testing.T) {
	_, s := scripted(t, map[string]string{"login": "Username: ", "ada": "Password: "})
	ctx := gate.With(t.Context(), func(_ context.Context, e gate.Entry) error {
		if strings.Contains(e.Text, "S3CR3T") {
			t.Errorf("the gate saw %s", termtest.Show(e))
		}
		return nil
	})
	s.Do(sessions.Input{Text: "login", Raw: true, Wait: sessions.Wait{Timeout: time.Millisecond}})
	in := sessions.Input{Kind: sessions.Key, Text: "enter", Wait: termtest.Answering(answer{When: "Username:", Keys: "ada<Enter>S3CR3T<Enter>"})}
	if seen := termtest.Must(s.Send(ctx, in))(t); seen.State != sessions.PasswordPrompt || !strings.Contains(seen.Warning, "not given whole") {
		t.Errorf("got %s", termtest.Show(seen))
	}
}

func TestAnswerHasTimeOfItsOwnWhileAMatchIsAwaited(t *testing.T) {
	testenv.Home(t)
	d := &termtest.Device{Answer: func(d *termtest.Device, line string) string {
		d.Work(20 * time.Millisecond)
		return map[string]string{"reset": "\nloader> ", "setenv a": "\nloader> ", "boot": "\nStarting\n"}[line]
	}}
	s := d.Start(t, sessions.Options{})
	w := termtest.Answering(answer{When: "loader> $", Keys: "setenv a<Enter>boot<Enter>"})
	w.Timeout, w.For, w.ForTimeout = time.Millisecond, "Starting", testenv.Patience
	s.Do(sessions.Input{Text: "reset", Wait: w}).Gave(1)
	d.Received(t, "reset", "setenv a", "boot")
}

func TestRefusedAnswerIsToldWithStopOn(t *testing.T) {
	d, s := scripted(t, map[string]string{"reload": "Sure? [y/n] "})
	ruled := s.Under(termtest.RulesFile(termtest.Rule{Command: "^y$", Action: "deny"}), nil)
	w := termtest.Answering(answer{When: `Sure\? \[y/n\]`, Keys: "y<Enter>"})
	w.Timeout = 2 * time.Second
	_, err := ruled.Try(sessions.Input{Text: "write\nreload", StopOn: "Error", Wait: w})
	termtest.Refused(t, fault.WriteFailed, err)
	d.Received(t, "", "write", "reload")
}

func TestHelpIsNotAnswered(t *testing.T) {
	testenv.Home(t)
	d := &termtest.Device{Answer: func(*termtest.Device, string) string { return "\nsw# " }, Echo: func(d *termtest.Device, line string) {
		key := line[len(line)-1:]
		d.Say(cmp.Or(map[string]string{"?": "?\n  force  Don't confirm\nsw# reload ", "\x15": "\r\x1b[Ksw# "}[key], key))
	}}
	s := d.Start(t, sessions.Options{})
	s.Line("").Is(sessions.AtPrompt)
	s.Do(sessions.Input{Text: "reload ?", Wait: termtest.Answering(answer{When: "confirm", Keys: "y<Enter>"})}).Gave(0)
	s.Line("end")
	d.Received(t, "", "reload ?\x15end")
}

func TestNoAnswerAfterTheEndThatAFarShellMarks(t *testing.T) {
	const prompt = "\x1b]133;A\afar$ \x1b]133;B\a"
	d, s := scripted(t, map[string]string{"sh": prompt, "ask": "\x1b]133;C\aSure?\n\x1b]133;D;0\a" + prompt})
	s.Line("sh").Is(sessions.AtPrompt)
	s.Do(sessions.Input{Text: "ask", Wait: termtest.Answering(answer{When: "Sure", Keys: "y<Enter>"})}).Gave(0)
	s.Line("end")
	d.Received(t, "", "sh", "ask", "end")
}

func TestAPauseThatStopsAnswersIsTold(t *testing.T) {
	d, s := scripted(t, nil)
	d.Say("\nOne? ")
	ctx := gate.With(t.Context(), func(ctx context.Context, e gate.Entry) error {
		if e.Line == 2 {
			defer func() { <-ctx.Done() }()
			return brake.Engage()
		}
		return nil
	})
	seen := termtest.Must(s.Read(ctx, termtest.Answering(answer{When: "One", Keys: "a<Enter>b"}, answer{When: "Two", Keys: "c"})))(t)
	if !strings.Contains(seen.Warning, "no more answers") {
		t.Errorf("got %s", termtest.Show(seen))
	}
}
