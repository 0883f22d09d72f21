package sessions_test

import (
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
)

func TestEchoIsFoundHoweverTheDeviceDrawsIt(t *testing.T) {
	for name, echo := range map[string]func(d *termtest.Device, line string){
		"plain":       nil,
		"none":        func(*termtest.Device, string) {},
		"backspacing": func(d *termtest.Device, line string) { d.Say(line[len(line)-1:] + "_\b \b") },
		"redrawing":   func(d *termtest.Device, line string) { d.Say("\rsw1#" + line + "\x1b[K") },
		"sideways": func(d *termtest.Device, line string) {
			if len(line) <= 70 {
				d.Say(line[len(line)-1:])
			} else {
				d.Say(strings.Repeat("\b", 70) + "$" + line[len(line)-69:])
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			device := &termtest.Device{Echo: echo, Answer: func(_ *termtest.Device, line string) string {
				reply := "bad command: " + line + "\nsw1#"
				if name != "none" {
					reply = "\n" + reply
				}
				return reply
			}}
			s := device.Start(t, sessions.Options{})
			s.Line("")
			for _, line := range []string{"show version", "description " + termtest.Show(termtest.Numbers(60)), "x"} {
				s.Line(line).Prints("bad command: " + line).Is(sessions.AtPrompt)
			}
		})
	}
}

func TestLinesWaitForADeviceThatDropsEarlyInput(t *testing.T) {
	device := &termtest.Device{Answer: func(d *termtest.Device, line string) string {
		d.Say("\n")
		d.Work(100 * time.Millisecond)
		return "did " + line + "\n" + map[bool]string{true: "sw1(config-if)#", false: "sw1#"}[strings.HasPrefix(line, "int")]
	}}
	s := device.Start(t, sessions.Options{})
	s.Line("")
	r := s.Line("one\nint\tgi0\nint 2").Prints("did one\ndid int\tgi0\ndid int 2")
	r.Check(r.LastPrompt == "sw1(config-if)#" && r.WaitEnded == sessions.EndedPrompt, "the changed prompt")
	device.Received(t, "", "one", "int\tgi0", "int 2")
}

func TestPromptUnderLogLinesEndsTheWait(t *testing.T) {
	const logged = "*Mar  1 00:04:11.003: %LINK-3-UPDOWN: Interface Gi0/1, changed state to up"
	device := &termtest.Device{Answer: func(_ *termtest.Device, line string) string {
		return "\nsw1#" + map[string]string{"no shut": "\n" + logged + "\n"}[line]
	}}
	s := device.Start(t, sessions.Options{})
	s.Line("")
	r := s.Line("no shut").Is(sessions.AtPrompt)
	r.Check(r.WaitEnded == sessions.EndedPrompt && r.Output == logged, "the prompt, and the log line")
}

func TestNextLineIsNotTypedIntoAPagerAQuestionOrAPause(t *testing.T) {
	device := &termtest.Device{Answer: func(d *termtest.Device, line string) string {
		switch line {
		case "show":
			d.Say("\none\n --More-- ")
			d.Key()
			return "\r          \rtwo\nsw1#"
		case "copy":
			d.Say("\nLoading image: ")
			d.Work(600 * time.Millisecond)
		case "reload":
			return "\nProceed with reload? [confirm]"
		}
		return "\nsw1#"
	}}
	s := device.Start(t, sessions.Options{})
	s.Line("")
	s.Do(sessions.Input{Text: "show\ncopy\nno shutdown", AutoPage: true}).Prints("one\ntwo\nLoading image:")
	s.Keys("copy<Enter>end<Enter>")
	for first, answer := range map[string]string{"show": " ", "reload": "<Enter>"} {
		_, err := s.Try(sessions.Input{Text: first + "\nno shutdown"})
		termtest.Refused(t, fault.WriteFailed, err)
		s.Keys(answer).Is(sessions.AtPrompt)
	}
	if typed := *s.Shows("").Screen; strings.Count(typed, "shutdown") != 1 || !strings.Contains(typed, "sw1#end") {
		t.Errorf("the screen is\n%s", typed)
	}
}

func TestQuestionMarkThatIsTextGetsItsEnter(t *testing.T) {
	device := &termtest.Device{Answer: func(*termtest.Device, string) string { return "\nsw1#" }}
	s := device.Start(t, sessions.Options{})
	s.Line("")
	s.Do(sessions.Input{Text: "description really?", Wait: sessions.Wait{Timeout: time.Millisecond}})
	device.Received(t, "", "description really?")
}

func TestLinesReachADeviceThatSaysItReadsThem(t *testing.T) {
	for first, invitation := range map[string]string{
		"banner motd ^":           "",
		"crypto pki import lab":   "Enter the certificate.\nEnd with a blank line or the word \"^\" on a line by itself\n",
		"copy running-config ftp": "busy",
	} {
		reading := false
		device := &termtest.Device{Answer: func(d *termtest.Device, line string) string {
			switch {
			case line == first && invitation == "busy":
				d.Say("\n")
				d.Work(time.Second)
			case line == first:
				reading = true
				return "\n" + invitation
			case line == "^": // the next line must wait for the prompt again
				d.Say("\n")
				d.Work(200 * time.Millisecond)
				reading = false
			}
			return map[bool]string{true: "\n", false: "\nsw1(config)#"}[reading]
		}}
		s := device.Start(t, sessions.Options{})
		s.Line("")
		s.Line(first + "\nPress any key\nStaff only\n^\nhostname lab").Is(sessions.AtPrompt)
		device.Received(t, "", first, "Press any key", "Staff only", "^", "hostname lab")
	}
}
