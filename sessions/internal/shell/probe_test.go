package shell

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

func TestRepliesFitABSDTerminalAndASlowLine(t *testing.T) {
	const limit = 3 << 10 // 3.2 s at 9600 baud
	for _, kind := range []string{"b", "z", "f", "", "k"} {
		answer, end := FindAnswer([]byte(Probe + "\r\n\\ pm=0=im=" + kind + "=\r\n\r\n"))
		if end == 0 || answer.TakesHooks() == (kind == "k") {
			t.Fatalf("%q: %+v", kind, answer)
		}
		for line := range strings.Lines(answer.Reply(Install{Key: NewKey(""), Near: true})) {
			if len(line) >= 1024 || strings.Contains(line, "@KEY@") {
				t.Errorf("%q has the line %q", kind, line)
			}
		}
		if size := len(answer.Reply(Install{Key: NewKey(""), Slow: true})); size > limit {
			t.Errorf("%q takes %d bytes", kind, size)
		}
	}
	if _, end := FindAnswer([]byte(Probe + "\r\n% Invalid input\r\n")); end != 0 {
		t.Error("the echo was taken for an answer")
	}
}

// The terminal echoes the hooks at that time, and the two could not be told apart.
func TestNothingIsTracedAfterTheAnswer(t *testing.T) {
	for _, name := range []string{"bash", "zsh", "dash", "busybox ash"} {
		words := strings.Fields(name)
		shell := exec.CommandContext(t.Context(), testenv.Need(t, words[0]), append(words[1:], "-xc", Probe)...)
		shell.Stdin = strings.NewReader("echo ran;false\n")
		output, _ := shell.CombinedOutput() // false has failed
		if _, end := FindAnswer(output); string(output[end:]) != "ran\n" {
			t.Errorf("%s printed %q", name, output)
		}
	}
}

func TestManualShowsTheProbe(t *testing.T) {
	if page, err := os.ReadFile("../../../docs/shells.md"); err != nil || !strings.Contains(string(page), "\n"+Probe+"\n") {
		t.Errorf("docs/shells.md lacks the line (%v)", err)
	}
}

func FuzzFields(f *testing.F) {
	f.Add("key=a;n=1", "/tmp/a;n=9;jobs;cwd=x")
	f.Add("hello;pid=x;where=@", "")
	f.Fuzz(func(t *testing.T, before, folder string) {
		plain := Fields(strings.Split(before, ";"))
		if slices.ContainsFunc(plain, func(field string) bool { return strings.HasPrefix(field, "cwd=") }) {
			return
		}
		all := Fields(strings.Split(before+";cwd="+folder, ";"))
		if all.Cwd() != folder || all.Number("n") != plain.Number("n") || all.Has("jobs") != plain.Has("jobs") || ReadHello(all) != ReadHello(plain) {
			t.Errorf("the folder %q changed the meaning of %q", folder, before)
		}
	})
}
