package sessions

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/sessions/internal/link/linktest"
)

// scripted puts a session on a device that shows "r1#", and answers each write with the text that is given for it.
// It echoes any other.
func scripted(t *testing.T, answers map[string]string) (*linktest.Wire, *Session) {
	wire := linktest.New()
	wire.Console = true
	wire.Take = func(_ context.Context, data []byte) (int, error) {
		answer, ok := answers[string(data)]
		if !ok {
			answer = strings.ReplaceAll(string(data), "\r", "\r\n")
		}
		if answer != "" {
			wire.Say(answer)
		}
		return len(data), nil
	}
	wire.Say("r1#")
	_, s := onWire(t, wire.Transport())
	_, _ = s.Read(t.Context(), Wait{})
	return wire, s
}

func text(input string) Input { return Input{Kind: Text, Text: input} }

func TestNoEnterFollowsHelp(t *testing.T) {
	const erased = "\r\x1b[Kr1#"
	for name, test := range map[string]struct {
		answers       map[string]string
		output, typed string
		warns         bool
	}{
		"over several pages": {
			answers: map[string]string{"?": "?\r\n  one\r\n --More-- ", " ": "\r\x1b[K  two\r\nr1#no router ", "\x15": erased},
			output:  "  one\n  two", typed: "no router ? \x15",
		},
		"from a device without ctrl+u": {
			answers: map[string]string{"?": "\r\n  one\r\nr1#no router ", "\x15": "", strings.Repeat("\b", 12): erased},
			output:  "  one", typed: "no router ?\x15" + strings.Repeat("\b", 12),
		},
		"when the ? is swallowed": {answers: map[string]string{"?": "", "\x15": erased}, typed: "no router ?\x15", warns: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			wire, s := scripted(t, test.answers)
			o, err := s.Send(t.Context(), text("no router ?"))
			if err != nil || o.Output != test.output || wire.Typed() != test.typed || (o.Warning != "") != test.warns || o.PendingInput != "" {
				t.Errorf("%s: typed %q, and got %+v, %v", name, wire.Typed(), o, err)
			}
		})
	}
}

func TestHelpThatIsSlowToComeGetsNoEnter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, s := scripted(t, map[string]string{"\x15": "\r\x1b[Kr1#"})
		time.AfterFunc(800*time.Millisecond, func() { wire.Say("\r\n  one\r\nr1#no router ") })
		if _, err := s.Send(t.Context(), text("no router ?\nshutdown")); CodeOf(err) != fault.WriteFailed || wire.Typed() != "no router ?\x15" {
			t.Errorf("typed %q (%v)", wire.Typed(), err)
		}
	})
}

func TestNothingIsTypedAheadAtABusyDeviceUnasked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, s := scripted(t, nil)
		_, _ = s.Send(t.Context(), text("write"))
		for _, line := range []string{"no router ?", "no router ?", "no ip as-path permit ^$?", "undo shutdown"} {
			if _, err := s.Send(t.Context(), text(line)); CodeOf(err) != fault.NotAtPrompt || wire.Typed() != "write\r" {
				t.Errorf("typed %q (%v)", wire.Typed(), err)
			}
		}
		if _, err := s.Send(t.Context(), text("again")); err != nil || wire.Typed() != "write\ragain\r" {
			t.Errorf("the second time, typed %q (%v)", wire.Typed(), err)
		}
	})
}

func TestTextOfABannerMayComeInCallsOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, s := scripted(t, nil)
		for _, line := range []string{"banner motd ^", "Are you staff?", "Keep out"} {
			if _, err := s.Send(t.Context(), text(line)); err != nil {
				t.Errorf("typed %q (%v)", wire.Typed(), err)
			}
		}
	})
}

func TestQuestionMarkWaitsForTheFirstPrompt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		_, s := onWire(t, wire.Transport())
		if _, err := s.Send(t.Context(), text("no router ?")); CodeOf(err) != fault.NotAtPrompt || wire.Typed() != "" {
			t.Errorf("typed %q (%v)", wire.Typed(), err)
		}
	})
}

func TestLineUnderAPausedHelpIsNeverEntered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, s := scripted(t, map[string]string{
			"?": "?\r\n  one\r\nPress any key to continue", "\r": "\r\n  two\r\nPress any key to continue", "q": "\r\nr1#no router ", "\x15": "\r\x1b[Kr1#",
		})
		for _, step := range []struct {
			in   Input
			want Code
		}{
			{text("no router ?"), ""}, {text(""), ""}, {text("q\n\n"), fault.NotAtPrompt}, {text("/x"), fault.NotAtPrompt},
			{Input{Kind: Keys, Text: "q<Enter>"}, fault.NotAtPrompt}, {text("q"), ""}, {text("show"), ""},
		} {
			if _, err := s.Send(t.Context(), step.in); CodeOf(err) != step.want {
				t.Errorf("%q gave %v", step.in.Text, err)
			}
		}
		if wire.Typed() != "no router ?\rq\x15show\r" {
			t.Errorf("typed %q", wire.Typed())
		}
	})
}

func TestRestOfASearchNeverFallsFromAOneKeyPagerToThePrompt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, s := scripted(t, map[string]string{"show\r": "show\r\none\r\n --More-- ", "/": "\r\x1b[Kr1#"})
		_, _ = s.Send(t.Context(), text("show"))
		if o, err := s.Send(t.Context(), text("/reload")); err != nil || o.Warning == "" || wire.Typed() != "show\r/" {
			t.Errorf("typed %q, and got %+v, %v", wire.Typed(), o, err)
		}
	})
}

func TestStoppedAtNeverGivesAPassword(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, s := scripted(t, map[string]string{"enable\r": "enable\r\nPassword: ", "hunter2\r": "\r\n% Bad secrets\r\nr1#"})
		o, err := s.Send(t.Context(), Input{Kind: Text, Text: "enable\nhunter2\nconf t", StopOn: "^%"})
		if err != nil || o.StoppedAt == nil || *o.StoppedAt != (StoppedAt{Line: 2, Text: "(hidden)"}) {
			t.Errorf("got %+v, %v", o.StoppedAt, err)
		}
	})
}

func TestFailureNamesTheLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, s := scripted(t, map[string]string{"one\r": "one\r\nr1#"})
		if _, err := s.Send(t.Context(), text("one\ntwo\nthree\nfour")); CodeOf(err) != fault.WriteFailed || !strings.Contains(err.Error(), "line 3 of 4") {
			t.Errorf("got %v", err)
		}
	})
}

func TestReopenedPortIsToldBeforeAnythingIsTyped(t *testing.T) {
	for name, tell := range map[string]func(context.Context, *Session) bool{
		"a refusal": func(ctx context.Context, s *Session) bool {
			_, err := s.Send(ctx, text("write erase"))
			o, _ := s.Read(ctx, Wait{})
			return CodeOf(err) == fault.NotAtPrompt && o.Reconnected
		},
		"an empty input": func(ctx context.Context, s *Session) bool {
			o, _ := s.Send(ctx, text(""))
			return o.Reconnected && o.LastPrompt == "core#" && o.Output+o.EarlierOutput == ""
		},
		"the state": func(ctx context.Context, s *Session) bool {
			_, _ = s.Info(ctx) // as a list or a viewer asks
			info, _ := s.Report(ctx)
			return info.Reconnected && info.LastPrompt == ""
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			wire, s := scripted(t, map[string]string{"\r": "\r\ncore#", "show\r": "show\r\nPassword: "})
			value, _ := secret.New([]byte("hunter2"))
			_ = s.StageSecret(t.Context(), SecretRequest{Value: value, AutoSend: true})
			wire.Reopen()
			synctest.Wait()
			if !tell(t.Context(), s) {
				t.Errorf("%s didn't tell of it", name)
			}
			if o, err := s.Send(t.Context(), text("show")); err != nil || o.Reconnected || strings.Trim(wire.Typed(), "\r") != "show" {
				t.Errorf("after %s, typed %q and got %+v, %v", name, wire.Typed(), o, err)
			}
		})
	}
}

func TestInputsThatWereUnderWayNeverReachAReopenedPort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, s := scripted(t, nil)
		c := caller{s: s}
		block := c.start(t.Context(), text("reload\nwrite erase"))
		first, second := c.start(t.Context(), text("a")), c.start(t.Context(), text("b"))
		time.Sleep(time.Second)
		wire.Reopen()
		wire.Say("core#")
		c.calls.Wait()
		if wire.Typed() != "reload\r" || CodeOf(*block) != fault.WriteFailed || CodeOf(*first) != fault.NotAtPrompt || CodeOf(*second) != fault.NotAtPrompt {
			t.Errorf("typed %q (%v; %v; %v)", wire.Typed(), *block, *first, *second)
		}
	})
}

func TestShellThatTakesNoPasteGetsEachKeyQuoted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		wire.MarkKey = "k"
		wire.Say("\x1b]133;C;key=k;hello;pid=1;editor=quoted\a\x1b]133;D;0;key=k;n=1\a\x1b]133;A;key=k\a$ \x1b]133;B;key=k\a")
		_, s := onWire(t, wire.Transport())
		if _, err := s.Send(t.Context(), text("jké")); err != nil || wire.Typed() != "\x16j\x16ké\x1ee" {
			t.Errorf("typed %q (%v)", wire.Typed(), err)
		}
	})
}

func TestCommandWaitsForTheReplyToAQueryThatFollowsThePrompt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := linktest.New()
		wire.MarkKey = "k"
		wire.Say("\x1b]133;C;key=k;hello;pid=1;editor=ash\a\x1b]133;D;0;key=k;n=1\a\x1b]133;A;key=k\a# \x1b]133;B;key=k\a")
		_, s := onWire(t, wire.Transport())
		c := &caller{s: s}
		c.start(t.Context(), text("cat"))
		wire.Say("\x1b[6n")
		if c.calls.Wait(); wire.Typed() != "\x1b[1;3Rcat\r" {
			t.Errorf("typed %q", wire.Typed())
		}
	})
}

func TestInterruptThatAShellPutsOffEatsNoKeyOfTheCommand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, putOff, received := linktest.New(), false, ""
		wire.MarkKey = "k"
		wire.Take = func(_ context.Context, data []byte) (int, error) {
			if received += string(data); putOff {
				received = string(data[1:])
				wire.Say("^C\r\n\x1b]133;D;130;key=k;n=2\a" + linktest.Prompt)
			}
			putOff = string(data) == "\x03"
			return len(data), nil
		}
		wire.Say("\x1b]133;D;0;key=k;n=1\a" + linktest.Prompt)
		_, s := onWire(t, wire.Transport())
		_, _ = s.Send(t.Context(), Input{Kind: Key, Text: "escape"})
		if _, err := s.Send(t.Context(), text("echo hi")); err != nil || received != "echo hi\r" {
			t.Errorf("the shell got %q (%v)", received, err)
		}
	})
}
