package stream

import (
	"fmt"
	"strings"
	"testing"

	"pty-mcp/sessions/internal/link/linktest"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/shell"
)

// oldBash is the end of a command in bash 3.2, which marks no start.
func oldBash(code, sequence int) string {
	return fmt.Sprintf("\x1b]133;D;%d;key=k;n=%d\a", code, sequence) + linktest.Prompt
}

func (s *Stream) codeSince(in *Input) int {
	if code := s.ExitCodeSince(in.Offset, s.look()); code != nil {
		return *code
	}
	return -1
}

func TestOldBashLosesNoLineAfterACommandThatFillsTheRow(t *testing.T) {
	for _, wrap := range []string{" \r\x1b[A\r\n", " \r\r\n", "\r\n"} {
		s, command := newStream(oldBash(0, 1)), "echo "+strings.Repeat("x", 33)
		in := s.enter(command, true)
		if s.say(command + wrap + "first\r\nsecond\r\n" + oldBash(0, 2)); strings.TrimLeft(s.outputSince(in.Offset), "\n") != "first\nsecond" {
			t.Errorf("after %q the output is %q", wrap, s.outputSince(in.Offset))
		}
	}
}

func TestOldBashGivesACodeAfterAnInterrupt(t *testing.T) {
	s := newStream(oldBash(0, 1))
	s.enter("sleep 9", true)
	s.say("sleep 9\r\n")
	interrupt := func() *Input {
		in := s.BeginInput(Keys{Bytes: Interrupt, Text: "^C", Submits: true}, s.look(), false, someTime)
		s.EndWrite(in, true, someTime)
		return in
	}
	in := interrupt()
	if s.say("^C\r\n" + oldBash(130, 2)); s.codeSince(in) != 130 {
		t.Errorf("the code is %d", s.codeSince(in))
	}
	in = interrupt()
	if s.say("\r\n" + oldBash(1, 3)); s.codeSince(in) != -1 {
		t.Errorf("an empty line has the code %d", s.codeSince(in))
	}
}

func TestOldBashGivesACodeFromItsPromptAlone(t *testing.T) {
	s := newStream(oldBash(0, 1))
	in := s.enter("PROMPT_COMMAND=x; false", true)
	s.say("PROMPT_COMMAND=x; false\r\n\x1b]133;A;key=k;n=2;status=1;jobs=0;cwd=/a;b\a$ \x1b]133;B;key=k\a")
	if s.SetShellMode(shell.Auto); s.codeSince(in) != 1 || s.Cwd(s.look()) != "/a;b" || !s.WantsHooks(s.look()) {
		t.Errorf("the code is %d and the folder %q, or the hooks are not missed", s.codeSince(in), s.Cwd(s.look()))
	}
}

func TestJobsLineThatOvertakesTheEchoIsKept(t *testing.T) {
	s := newStream(strings.Replace(linktest.CommandEnds(0, 1), "n=1", "n=1;jobs", 1) + linktest.Prompt)
	in := s.enter("true", true)
	if s.say("fan failed\r\ntrue\r\n" + linktest.OutputStart + linktest.CommandEnds(0, 2) + linktest.Prompt); !strings.Contains(s.outputSince(in.Offset), "fan failed") {
		t.Errorf("the output is %q", s.outputSince(in.Offset))
	}
}

// setUp plays a shell's part in a set-up, and returns its key.
func (s *Stream) setUp(prompt func(key string) string) (key string, u *SetUp) {
	u = s.BeginSetUp(shell.Start{}, s.look(), someTime)
	key = u.level.key
	s.say(string(s.Divert([]byte(shell.Probe + "\r\n\\ pm=0=i==\r\n\r\n"))))
	echo := strings.ReplaceAll(u.Reply(false), "\n", "\r\n")
	s.say(string(s.Divert([]byte(echo + "\x1b]133;C;key=" + key + ";hello;pid=7;where=ada@far.example\a" + prompt(key)))))
	return key, u
}

func markedAs(key string, code, sequence int) string {
	return strings.ReplaceAll(oldBash(code, sequence), "key=k", "key="+key)
}

func TestInnerShellCannotSpeakForTheOuter(t *testing.T) {
	s := newStream(linktest.CommandEnds(0, 1) + linktest.Prompt)
	s.enter("ssh far", true)
	s.say("ssh far\r\n" + linktest.OutputStart + "$ ")
	key, _ := s.setUp(func(key string) string { return markedAs(key, 0, 1) })
	in := s.enter("x", true)
	if s.say("x\r\n" + markedAs("k.guess", 0, 9) + markedAs("k", 0, 1)); s.FreshPrompt() || s.Where() != "ada@far" {
		t.Fatalf("a guessed key or a mark that was seen before has ended the command at %q", s.Where())
	}
	if s.say("\r\n" + markedAs(key, 3, 2)); s.codeSince(in) != 3 {
		t.Errorf("the inner code is %d", s.codeSince(in))
	}
	in = s.enter("exit", true)
	if s.say("exit\r\n" + linktest.CommandEnds(255, 2) + linktest.Prompt); s.codeSince(in) != 255 || s.Where() != "" {
		t.Errorf("the outer code is %d, at %q", s.codeSince(in), s.Where())
	}
	if s.enter("cat log", true); s.say("cat log\r\n" + linktest.OutputStart + markedAs(key, 0, 3)) {
		t.Error("a shell that has gone ended a command")
	}
}

func TestShThatDoesNotExpandItsPromptIsNoticed(t *testing.T) {
	s := newStream("$ ")
	_, u := s.setUp(func(string) string { return "${__pm_s+${__pm_o}D}$ " })
	if u.Over() || !u.Prompted() {
		t.Fatal("the prompt was not seen to have come back without marks")
	}
	u.End()
	if s.say(string(s.Divert(nil))); !u.SpoiltPrompts() {
		t.Error("the prompts would stay as they are")
	}
}

func TestPromptOfAShellWithoutAnEditorProvesNothingAfterTypingAhead(t *testing.T) {
	s := newStream("\x1b]133;C;key=k;hello;pid=1;plain\a" + oldBash(0, 1))
	s.enter("sleep 1", true)
	s.say("sleep 1\r\n")
	in := s.enter("sleep 9; false", true)
	if s.say("sleep 9; false\r\n" + oldBash(0, 2)); !s.look().MayRunAhead || s.codeSince(in) != -1 {
		t.Fatalf("the earlier command's code %d is given", s.codeSince(in))
	}
	if s.say(oldBash(1, 3)); s.look().MayRunAhead || s.codeSince(in) != 1 || s.look().State != classify.AtPrompt {
		t.Errorf("the later command's code is %d", s.codeSince(in))
	}
}

func TestShellThatDrawsElsewhereMayOrMayNotEcho(t *testing.T) {
	for _, echo := range []string{"", "make all\r\n"} {
		s := newStream(linktest.CommandEnds(0, 1) + "\x1b]133;A;key=k\a\x1b]133;B;key=k;unseen\a")
		in := s.enter("make all", true)
		if s.say(echo + "make\r\n" + linktest.CommandEnds(0, 2) + linktest.Prompt); s.outputSince(in.Offset) != "make" {
			t.Errorf("after %q the output is %q", echo, s.outputSince(in.Offset))
		}
	}
}
