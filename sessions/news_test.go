package sessions_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestDevicesPromptIsNewsAfterACommandOnly(t *testing.T) {
	device := &termtest.Device{Answer: func(_ *termtest.Device, line string) string {
		if line == "copy" {
			return "\nCopying\n"
		}
		return "\nRouter#"
	}}
	s := device.Start(t, sessions.Options{})
	s.Line("").Is(sessions.AtPrompt)
	device.Say("\n%LINK-3-UPDOWN: Interface Gi0/1, changed state to up\nRouter#")
	s.Shows("state to up\nRouter#")
	s.NoNews("")
	s.Until("copy", "^Copying")
	device.Say("50 percent")
	s.Shows("50 percent")
	if got := termtest.Must(s.Handle.(sessions.NewsSource).AwaitNews(t.Context(), sessions.NewsRequest{Timeout: 3 * time.Second}))(t); got.News != nil {
		t.Fatalf("a pause was taken for news: %s", termtest.Show(got))
	}
	device.Say("\nDone\nRouter#")
	s.News("", `"state":"at_prompt","last_prompt":"Router#"`, "Done")
	s.NoNews("")
}

func TestNewsOfASilentQuestionAndAnExit(t *testing.T) {
	s := termtest.Bash(t)
	gate, open := termtest.Gate(t)
	s.Until("echo begun; "+gate+"; read -r answer; "+gate+"; exit 3", "^begun")
	open()
	s.News("", `"state":"input_prompt"`)
	s.Do(sessions.Input{Text: "yes", Wait: sessions.Wait{For: "never", ForTimeout: time.Millisecond}})
	open()
	s.News("", `"state":"exited","exit_code":3`)
	s.NoNews("")
}

func TestReadTellsTheNews(t *testing.T) {
	s := termtest.Bash(t)
	s.NoNews("")
	gate, open := termtest.Gate(t)
	s.Until("echo begun; "+gate+"; echo built", "^begun")
	open()
	s.Unread().Prints("built")
	s.NoNews("built")
}

func TestPersonsPromptsAreNoNewsUntilTheyHandBack(t *testing.T) {
	s := termtest.Bash(t)
	gate, open := termtest.Gate(t)
	s.Until("echo begun; "+gate+"; (exit 4)", "^begun")
	handBack := takeOver(t, s, "")
	open()
	s.Await(sessions.AtPrompt).NoNews("")
	handBack()
	s.News("", `"exit_code":4`)
}

func TestTransferNeitherMakesNewsNorTakesIt(t *testing.T) {
	s := termtest.Bash(t)
	files, folder := throughShell(s), t.TempDir()
	s.Line("true")
	termtest.Must(0, files.put(folder+"/a", []byte("a")))(t)
	s.NoNews("")
	gate, open := termtest.Gate(t)
	s.Until("echo begun; "+gate+"; (exit 4)", "^begun")
	open()
	s.Await(sessions.AtPrompt)
	termtest.Must(0, files.put(folder+"/b", []byte("b")))(t)
	s.News("", `"exit_code":4`)
}

func TestMatchBetweenTheLinesOfAnInputEndsNothing(t *testing.T) {
	s := termtest.Bash(t)
	between, resume := make(chan struct{}), make(chan struct{})
	ctx := gate.With(t.Context(), func(_ context.Context, e gate.Entry) error {
		if e.Text == "echo second" {
			close(between)
			<-resume
		}
		return nil
	})
	var sending sync.WaitGroup
	defer sending.Wait()
	defer close(resume)
	sending.Go(func() {
		in := sessions.Input{Kind: sessions.Text, Text: "echo first\necho second", LineByLine: true, Wait: sessions.Wait{Timeout: testenv.Patience}}
		if _, err := s.Send(ctx, in); err != nil {
			t.Error(err)
		}
	})
	select {
	case <-between:
	case <-time.After(testenv.Patience):
		t.Fatal("the second line never came")
	}
	s.News("^first", `"state":"running","match_line":"first"`)
}
