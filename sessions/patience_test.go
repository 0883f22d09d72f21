package sessions

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pty-mcp/internal/secret"
	"pty-mcp/sessions/internal/link/linktest"
)

// pause stands in a reply where the device stops for a while.
const pause = "|"

// busyDevice answers each line with the next reply, and each key that is no line with the next one too.
func busyDevice(t *testing.T, rest time.Duration, replies ...string) (*linktest.Wire, *Session) {
	return deviceAt(t, "sw1#", rest, replies...)
}

func deviceAt(t *testing.T, prompt string, rest time.Duration, replies ...string) (*linktest.Wire, *Session) {
	wire := linktest.New()
	wire.Console = true
	wire.Take = func(_ context.Context, data []byte) (int, error) {
		reply := replies[0]
		if replies = replies[1:]; strings.HasSuffix(string(data), "\r") {
			reply = strings.TrimSuffix(string(data), "\r") + "\n" + reply
		}
		go func() {
			for i, part := range strings.Split(strings.ReplaceAll(reply, "\n", "\r\n"), pause) {
				select {
				case <-time.After(time.Duration(min(i, 1)) * rest):
					wire.Say(part)
				case <-t.Context().Done():
					return
				}
			}
		}()
		return len(data), nil
	}
	wire.Say(prompt)
	_, s := onWire(t, wire.Transport())
	return wire, s
}

// timed sends a line, and says how long the answer took.
func timed(t *testing.T, s *Session, in Input) (Observation, time.Duration) {
	t.Helper()
	start := time.Now()
	in.Timeout = time.Minute
	o, err := s.Send(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return o, time.Since(start)
}

func read(t *testing.T, s *Session, w Wait) Observation {
	t.Helper()
	o, err := s.Read(t.Context(), w)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestPausesInAnAnswerEndNoWait(t *testing.T) {
	for rest, reply := range map[time.Duration]string{
		10 * time.Second:       "Uptime is 3 we|eks\n|Serial FOC|123\n",
		900 * time.Millisecond: "a\nb\nSerial Number:| FOC123\nnameserver 192.0.2.3 #| mgmt\nready?| yes\n<core>| x\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			_, s := busyDevice(t, rest, reply+"sw1#")
			o, took := timed(t, s, text("show version"))
			late := took - time.Duration(strings.Count(reply, pause))*rest
			if o.Output+"\n" != strings.ReplaceAll(reply, pause, "") || o.WaitEnded != EndedPrompt || late > 2*s.link.Pace().Gap {
				t.Errorf("%v after its last byte: %+v", late, o)
			}
		})
	}
}

func TestNewQuestionComesSoonAndOneThatWasAnsweredAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		question := strings.Repeat("a line\n", 30) + "Destination filename [startup-config]? "
		_, s := busyDevice(t, 0, question, "sw1#", question)
		first, slow := timed(t, s, text("copy"))
		timed(t, s, text(""))
		again, quick := timed(t, s, text("copy"))
		if first.WaitEnded != EndedInput || again.WaitEnded != EndedInput || slow > 1500*time.Millisecond || quick > 50*time.Millisecond {
			t.Errorf("it took %v, and then %v: %+v", slow, quick, first)
		}
	})
}

func TestWrongGuessLosesNoTextAndIsNotLearnt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const reply = "hostname sw1\n  relay 192.0.2.3 #| vrf mgmt\nsw1#"
		_, s := busyDevice(t, 3*time.Second, reply, reply)
		for range 2 {
			first, took := timed(t, s, text("show run"))
			time.Sleep(3 * time.Second)
			if rest := read(t, s, Wait{}); first.Output != "hostname sw1" || rest.Output != "  relay 192.0.2.3 # vrf mgmt" || took < 500*time.Millisecond {
				t.Fatalf("after %v it gave %q, and then %q", took, first.Output, rest.Output)
			}
		}
	})
}

func TestLogAfterAKnownPromptDoesNotRepeatIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const entry = "*Mar  1 00:01:02.123: %LINK-3-UPDOWN: Interface Gi0/1, changed state to up"
		_, s := busyDevice(t, time.Second, "12:00\nsw1#|\n"+entry+"\n")
		timed(t, s, text("show clock"))
		if o := read(t, s, Wait{Until: UntilOutput}); strings.TrimSpace(o.Output) != entry {
			t.Errorf("got %q", o.Output)
		}
	})
}

func TestReadAfterAGuessWaitsForMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, s := busyDevice(t, 10*time.Second, "Serial Number:| FOC123\nsw1#")
		if o, _ := timed(t, s, text("show version")); o.WaitEnded != EndedQuiet {
			t.Fatalf("got %+v", o)
		}
		start := time.Now()
		if o := read(t, s, Wait{Timeout: time.Second}); !o.IsComplete || o.State != InputPrompt || time.Since(start) != time.Second {
			t.Errorf("with nothing new, after %v: %+v", time.Since(start), o)
		}
		if o := read(t, s, Wait{Timeout: time.Minute}); o.Output != " FOC123" || o.WaitEnded != EndedPrompt {
			t.Errorf("got %+v", o)
		}
		if start = time.Now(); read(t, s, Wait{}).Output != "" || time.Since(start) != 0 {
			t.Error("it waited at a known prompt")
		}
	})
}

func TestPromptUnderASteadyLog(t *testing.T) {
	const entry = "[  123.456789] wlan0: deauth\n"
	for prompt, state := range map[string]State{"sw1#": AtPrompt, "Password: ": PasswordPrompt, " --More-- ": Pager} {
		synctest.Test(t, func(t *testing.T) {
			_, s := busyDevice(t, 100*time.Millisecond, "Linux\n"+prompt+entry+strings.Repeat(pause+entry, 200))
			o, took := timed(t, s, text("uname"))
			if o.State != state || took > time.Second || !strings.HasSuffix(o.Output+"\n", entry) || state == AtPrompt && !strings.HasPrefix(o.Output, "Linux\n"+entry) {
				t.Errorf("after %v: %+v", took, o)
			}
			time.Sleep(10 * time.Second) // it scrolls away
			if o = read(t, s, Wait{}); (o.State == state) == (state == PasswordPrompt) {
				t.Errorf("later it is %s", o.State)
			}
		})
	}
}

var screenfulOfLog = strings.Repeat("[  123.456789] wlan0: deauth\n", 70)

func TestPromptThatOtherTextHasFollowedDoesNotComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, s := busyDevice(t, time.Second, "sw1#|\nRebooting now\n"+screenfulOfLog)
		timed(t, s, text("reload in 1"))
		time.Sleep(2 * time.Second)
		if o := read(t, s, Wait{}); o.State != Running {
			t.Errorf("it is %s", o.State)
		}
	})
}

func TestPromptUnderALogIsFoundAfterTheScreenWasCleared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, s := busyDevice(t, 0, "a\nb\nc\nsw1#", "\x1b[H\x1b[Jsw1#[  123.456789] wlan0: deauth\n")
		timed(t, s, text("show"))
		if o, _ := timed(t, s, text("clear")); o.WaitEnded != EndedPrompt {
			t.Errorf("got %+v", o)
		}
	})
}

func TestPreparedSecretIsNotSentToAPromptUnderALog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, s := busyDevice(t, 100*time.Millisecond, "Password: \n"+strings.Repeat("[  123.456789] wlan0: deauth\n|", 30)+"sw1#", "")
		value, _ := secret.New([]byte("tangerine"))
		if err := s.StageSecret(t.Context(), SecretRequest{Value: value, AutoSend: true}); err != nil {
			t.Fatal(err)
		}
		timed(t, s, text("show logging"))
		if time.Sleep(time.Minute); wire.Typed() != "show logging\r" {
			t.Errorf("typed %q", wire.Typed())
		}
	})
}

func TestDoubtfulMarkerGetsNoKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, s := busyDevice(t, 2*time.Second, "-- More (see log)|\nErase flash? [confirm]", "")
		in := text("erase")
		in.AutoPage = true
		if timed(t, s, in); wire.Typed() != "erase\r" {
			t.Errorf("typed %q", wire.Typed())
		}
	})
}

func TestWrongGuessComesBackWhateverFollowsIt(t *testing.T) {
	for _, next := range []string{"\n", "\n*Mar  1 00:01:02.123: %LINK-3-UPDOWN: up\nsw1#"} {
		synctest.Test(t, func(t *testing.T) {
			_, s := busyDevice(t, 3*time.Second, "first\nrouter-b>|"+next)
			timed(t, s, text("show"))
			time.Sleep(3 * time.Second)
			if o := read(t, s, Wait{}); !strings.HasPrefix(o.Output, "router-b>") {
				t.Errorf("before %q it gave %q", next, o.Output)
			}
		})
	}
}

func TestSearchRepeatsNothingThatAnotherCallHasReturned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, s := busyDevice(t, 0, "one\nsw1#")
		found := make(chan Match)
		go func() {
			m, _ := s.Search(t.Context(), SearchRequest{Pattern: "READY"})
			found <- m
		}()
		synctest.Wait()
		timed(t, s, text("show"))
		if wire.Say("\r\nREADY\r\n"); strings.TrimSpace((<-found).Output) != "READY" {
			t.Error("it repeated the command's output")
		}
	})
}

func TestAnsweredQuestionUnderALogIsNotAskedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire, s := busyDevice(t, 0, "Password: ")
		timed(t, s, text("enable"))
		wire.Take = nil
		c := &caller{s: s}
		c.start(t.Context(), text("secret"))
		wire.Say("\r\n[  123.456789] login accepted\r\n")
		c.calls.Wait()
		if _, err := s.AwaitsSecret(t.Context()); err == nil {
			t.Error("a secret would be typed a second time")
		}
	})
}

func TestPromptOfNoKnownFormIsLearntFromItsFirstShowing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const odd = "UNIT READY "
		_, s := deviceAt(t, odd, 0, "pong\n"+odd)
		read(t, s, Wait{})
		if o, took := timed(t, s, text("ping")); o.Output != "pong" || o.State != AtPrompt || took > 2*s.link.Pace().Gap {
			t.Errorf("after %v: %+v", took, o)
		}
	})
}

func TestMarkerInMidLineLeavesTheLineWhole(t *testing.T) {
	for erase, want := range map[string]string{
		"\b\b\b\b\b\b\b\b        \b\b\b\b\b\b\b\b": "a\nset rule 1\nb", "\x1b[8D\x1b[K": "a\nset rule 1\nb", "\n": "a\nset rule\n1\nb",
	} {
		synctest.Test(t, func(t *testing.T) {
			wire, s := busyDevice(t, 0, "a\nset rule --More--", erase+"1\nb\nsw1#")
			in := text("show")
			in.AutoPage = true
			if o, _ := timed(t, s, in); o.Output != want || wire.Typed() != "show\r " {
				t.Errorf("%q gave %q for %q", erase, o.Output, wire.Typed())
			}
		})
	}
}
