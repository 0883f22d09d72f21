package sessions_test

import (
	"context"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// answerLate sends a command, and holds its answer at the gate while something else happens.
func answerLate(s termtest.Term, in sessions.Input, when string, meanwhile func()) termtest.Result {
	ctx := gate.With(s.T.Context(), func(_ context.Context, e gate.Entry) error {
		if e.Answer {
			meanwhile()
		}
		return nil
	})
	pattern := in.For
	in.Kind, in.Wait = sessions.Text, termtest.Answering(answer{When: when, Keys: "yes<Enter>"})
	in.For, in.ForTimeout = pattern, testenv.Patience
	return s.Saw(termtest.Must(s.Send(ctx, in))(s.T))
}

func passedOver(r termtest.Result, why string) {
	r.Check(r.Answered == nil && strings.Contains(r.Warning, why), "no answer, and the warning "+why)
}

func TestNoAnswerForACommandThatHasFinished(t *testing.T) {
	s := program(t, "bash", "")
	passedOver(answerLate(s, sessions.Input{Text: "echo Sure?"}, "Sure", func() { s.Await(sessions.AtPrompt) }), "had finished")
}

func TestNoAnswerForAnUnfinishedLineOfACommandThatHasFinished(t *testing.T) {
	s := program(t, "bash", "")
	wait, open := termtest.Gate(t)
	passedOver(answerLate(s, sessions.Input{Text: "printf 'Last chance'; " + wait}, "chance", func() {
		open()
		s.Await(sessions.AtPrompt)
	}), "had finished")
}

func TestNoAnswerForAQuestionWhoseCommandFinishesAtTheGate(t *testing.T) {
	s := program(t, "bash", "")
	file := t.TempDir() + "/pid"
	passedOver(answerLate(s, sessions.Input{Text: `bash -c 'echo $$ >` + file + `; read -p "Sure? [y/n] "'`}, "^Sure", func() {
		pid := termtest.Must(strconv.Atoi(strings.TrimSpace(testenv.Read(t, file))))(t)
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		s.Await(sessions.AtPrompt)
	}), "had finished")
}

func TestNoAnswerWhileASlowPromptIsOnItsWay(t *testing.T) {
	eachShell(t, func(t *testing.T, s termtest.Term, shell string) {
		wait, _ := termtest.Gate(t)
		prompt := "PS1='$({ echo slow$((1+1)); " + wait + "; } >/dev/tty)$ '"
		setUp := map[string]string{
			"bash": prompt, "zsh": "setopt promptsubst; " + prompt, "fish": "function fish_prompt; echo slow(math 1+1) >/dev/tty; " + wait + "; end",
		}[shell]
		in := sessions.Input{Text: setUp + "; echo Sure'?'", Wait: sessions.Wait{For: "slow2"}}
		passedOver(answerLate(s, in, `^Sure\?`, func() { s.Shows("slow2") }), "had finished")
	})
}

func TestNoAnswerOnceEchoHasGoneOffAtTheGate(t *testing.T) {
	s := program(t, "bash", "")
	wait, open := termtest.Gate(t)
	passedOver(answerLate(s, sessions.Input{Text: "printf 'Your %s: ' word; " + wait + "; read -s"}, "Your word", func() {
		open()
		s.Await(sessions.PasswordPrompt)
	}), "password")
}

func TestAnswerReachesALaterCommandOfTheSamePaste(t *testing.T) {
	eachShell(t, func(t *testing.T, s termtest.Term, _ string) {
		r := answerLate(s, sessions.Input{Text: "echo Name'?'\nhead -n1"}, `^Name\?`, func() {
			testenv.Eventually(t, "head reading", func() bool { return s.Now().Foreground == "head" && s.Now().State != sessions.Running })
		})
		r.Check(r.Answered != nil, "an answer")
	})
}
