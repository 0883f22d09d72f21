package typist

import (
	"testing"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

func promptOf(kind classify.Kind, prompt string) stream.Situation {
	return stream.Situation{Verdict: classify.Verdict{State: classify.AtPrompt, Kind: kind, Prompt: prompt}}
}

func TestWhichQuestionMarksAreHeld(t *testing.T) {
	device, farShell, localShell := promptOf(classify.Device, "r1#"), promptOf(classify.Shell, "vyos@r1:~$"), promptOf(classify.Shell, "$")
	localShell.Facts = link.Facts{Known: true}
	for _, test := range []struct {
		at   stream.Situation
		text string
		want int
	}{
		{device, "show ?", 5}, {device, "a? b", 1}, {device, "a\x16? b", -1}, {device, "permit ^$?", 9}, {farShell, "echo $?", -1},
		{farShell, "show ? ", 5}, {farShell, "ls a? b", -1}, {localShell, "ls ?", -1}, {promptOf(classify.REPL, "In [1]:"), "len?", -1},
	} {
		if got := nextHelpKey(test.text, test.at); got != test.want {
			t.Errorf("%q at %q: got %d", test.text, test.at.Prompt, got)
		}
	}
}

func TestOwnKeysOfAPagerOrAPause(t *testing.T) {
	pause := stream.Situation{Verdict: classify.Verdict{Pause: true, Prompt: "Autoboot in 2 seconds, 'tpl' stops it"}}
	for line, want := range map[string]bool{
		"": true, " ": true, "q": true, "G": true, "100g": true, ":n": true, "/a word": true, "?word": true, "tpl": true,
		"ls": false, "end": false, "quit": false, "seconds": false, "show ip route": false,
	} {
		if isOwnKey(line, pause) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}

func TestWhereAPasteRunsAsAScript(t *testing.T) {
	for prompt, want := range map[string]bool{">>>": true, "In [3]:": true, ">": true, "(gdb)": false, "lab=#": false, "sqlite>": false, "r1(config)#": false} {
		if runsPasteAsScript(promptOf(classify.REPL, prompt)) != want {
			t.Errorf("%q: want %v", prompt, want)
		}
	}
}

func TestSilentReaders(t *testing.T) {
	const none = "no reader"
	for _, test := range []struct {
		kind              classify.Kind
		line, output, end string
	}{
		{classify.Device, "banner motd #", "", "last line#"},
		{classify.Device, "banner motd ^C", "", "^C"},
		{classify.Device, "banner login", "Enter TEXT message. Type 'EOF' on its own line to end.", "EOF"},
		{classify.Device, "crypto pki authenticate ca", "Enter the certificate.\nEnd with a blank line or the word \"quit\"", ""},
		{classify.Device, "load set terminal", "[Type ^D at a new line to end input]", "\x04"},
		{classify.Shell, "read -r name", "", "Ada"},
		{classify.Shell, "head -n 2 > f", "", "\x04"},
		{classify.Device, "banner motd #whole#", "", none},
		{classify.Device, "write memory", "Building configuration...", none},
		{classify.Device, "ping 192.0.2.1", "Type escape sequence to abort.", none},
		{classify.Shell, "cat file | ssh host", "", none},
		{classify.Shell, "./deploy", "", none},
	} {
		r := findSilentReader(test.line, test.kind, test.output)
		if (r == nil) != (test.end == none) || r != nil && (!r.endsAt(test.end) || r.endsAt("text") != r.oneLine) {
			t.Errorf("%q gives %+v", test.line, r)
		}
	}
}
