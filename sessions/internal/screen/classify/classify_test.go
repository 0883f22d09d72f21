package classify

import (
	"fmt"
	"strings"
	"testing"

	"pty-mcp/sessions/internal/link"
)

func settle(seen *Prompts, text string) Verdict {
	in := screen(text)
	in.Seen = seen
	found := Classify(in)
	seen.Learn(in, found)
	return found
}

func TestVerdictFields(t *testing.T) {
	prompt := func(kind Kind, text string, confidence Confidence) Verdict {
		return Verdict{State: AtPrompt, Kind: kind, Prompt: text, Confidence: confidence}
	}
	above := func(v Verdict) Verdict { v.Above = 1; return v }
	more := func(v Verdict) Verdict { v.Continuation = true; return v }
	for _, c := range []struct {
		earlier, text string
		want          Verdict
	}{
		{"box$ ", "unfinishedbox$ ", prompt(Shell, "box$", Likely)},
		{"$ ", "$ printf abc\nabc$ ", prompt(Shell, "$", Likely)},
		{"$ ", "ada@box:~$ ", prompt(Shell, "ada@box:~$", Likely)},
		{">>> ", "abc>>> ", prompt(REPL, ">>>", Likely)},
		{"sw1#", "sw1(config-if)#", prompt(Device, "sw1(config-if)#", Known)},
		{"sw1>", "sw1#", prompt(Device, "sw1#", Known)},
		{"sw1#", "sw2#", prompt(Device, "sw2#", Likely)},
		{"distribution-switch-12#", "distribution-s(config)#", prompt(Device, "distribution-s(config)#", Known)},
		{"<R1>", "[R1-vlan10]", prompt(Device, "[R1-vlan10]", Known)},
		{"ada@box:~$ ", "ada@box:/tmp$ ", prompt(Shell, "ada@box:/tmp$", Known)},
		{"ada@box:~$ ", "(venv) ada@box:~$ ", prompt(Shell, "(venv) ada@box:~$", Known)},
		{"In [9]: ", "In [10]: ", prompt(REPL, "In [10]:", Known)},
		{"", "out\n[edit]\nada@mx1# ", above(prompt(Device, "ada@mx1#", Likely))},
		{"", "out\nada@box ~/src (main)\n$ ", above(prompt(Shell, "$", Likely))},
		{"", "out\n┌──(kali㉿kali)-[~]\n└─$ ", above(prompt(Shell, "└─$", Likely))},
		{"", "out\n\n\x1b[36mshop\x1b[m on main\n❯ ", above(prompt(Shell, "❯", Likely))},
		{"", "$ pwd\n/home/ada\n$ ", prompt(Shell, "$", Likely)},
		{"", "❯ pwd\n/home/ada\n❯ ", prompt(Shell, "❯", Likely)},
		{"", "$ echo 'a\n> b\n> ", more(prompt(Shell, ">", Likely))},
		{"", "$ node\n> ", prompt(Generic, ">", Likely)},
		{"", "box% echo \"a\ndquote> ", more(prompt(Shell, "dquote>", Likely))},
		{"", ">>> if a:\n...     ", more(prompt(REPL, "...", Likely))},
		{"", "ada@box:~$ ls -l", Verdict{State: AtPrompt, Kind: Shell, Prompt: "ada@box:~$", Typed: "ls -l", Confidence: Likely}},
		{"", "/ # [    3.141592] usb 1-1: new device\n", Verdict{State: AtPrompt, Kind: Shell, Prompt: "/ #", Buried: true, Confidence: Likely}},
		{"", "a\n --More-- ", Verdict{State: Pager, Prompt: "--More--", LinePager: true, Confidence: Likely}},
		{"", "Building: ", Verdict{State: InputPrompt, Prompt: "Building:"}},
		{"", "\x1b[1;1Ha\x1b[2;1Hb\x1b[3;1Hc\ndone\n", Verdict{State: Running}},
	} {
		var seen Prompts
		settle(&seen, c.earlier)
		if got := settle(&seen, c.text); got != c.want {
			t.Errorf("%q after %q:\n got %+v\nwant %+v", c.text, c.earlier, got, c.want)
		}
	}
}

func TestKernelFacts(t *testing.T) {
	facts := func(name string, activity link.Activity, canonical, echo bool) link.Facts {
		return link.Facts{Known: true, Foreground: name, Activity: activity, Canonical: canonical, Echo: echo}
	}
	line, hidden := facts("bash", link.Reading, true, true), facts("bash", link.Reading, true, false)
	blind := facts("", link.Unknown, true, true)
	for _, c := range []struct {
		facts link.Facts
		text  string
		want  State
		sure  Confidence
	}{
		{facts("sleep", link.Sleeping, true, true), "Password: ", Running, Weak},
		{facts("vim", link.Working, false, false), "\x1b[?1049hPassword: ", Fullscreen, Likely},
		{line, "Nombre › ", InputPrompt, Likely},
		{line, "Name> ", InputPrompt, Likely},
		{line, "", InputPrompt, Likely},
		{line, "sqlite> ", AtPrompt, Likely},
		{line, "(Pdb) ", AtPrompt, Likely},
		{line, "Go on? [y/N] ", Confirmation, Likely},
		{hidden, "Clave del día › ", PasswordPrompt, Likely},
		{hidden, "Magic word> ", PasswordPrompt, Likely},
		{hidden, "Type your password.\n", PasswordPrompt, Likely},
		{hidden, "hello\n", InputPrompt, Likely},
		{hidden, "Press Enter to go on", Confirmation, Likely},
		{hidden, "Username: ", InputPrompt, Likely},
		{hidden, "bash-5.2$ ", AtPrompt, Likely},
		{facts("dash", link.Reading, true, false), "$ ", AtPrompt, Likely},
		{facts("dash", link.Reading, true, true), "new> ", AtPrompt, Likely},
		{facts("zsh", link.Reading, false, false), "src 🐟 ", AtPrompt, Likely},
		{blind, "Password: ", InputPrompt, Weak},
		{blind, "box$ ", AtPrompt, Weak},
	} {
		in := screen(c.text)
		in.Facts = c.facts
		if got := Classify(in); got.State != c.want || got.Confidence != c.sure {
			t.Errorf("%q with %+v: got %+v, want %s at %d", c.text, c.facts, got, c.want, c.sure)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	var seen Prompts
	for n := range 3 * maxLearnt {
		settle(&seen, fmt.Sprintf("In [%d]: ", n))
	}
	if len(seen.learnt) != maxLearnt {
		t.Errorf("remembers %d prompts, want %d", len(seen.learnt), maxLearnt)
	}
}

func FuzzClassify(f *testing.F) {
	for _, r := range recordings(f) {
		f.Add(r.Bytes, uint8(r.Rows), uint8(r.Cols), uint8(len(r.Bytes)))
	}
	f.Fuzz(func(t *testing.T, data []byte, rows, cols, flags uint8) {
		in := replay(int(rows%60)+1, int(cols)+2, data)
		in.Facts = link.Facts{Known: flags&1 != 0, Canonical: flags&2 != 0, Echo: flags&4 != 0, Activity: link.Activity(flags >> 3 % 5)}
		in.Seen = &Prompts{}
		in.Seen.Learn(in, Classify(in))
		got := Classify(in)
		switch {
		case in.Facts.Busy() && got.State == PasswordPrompt,
			in.Facts.Activity == link.Reading && (got.State == Running || got.State == Unknown),
			in.Screen.AltScreen && !got.Painted,
			got.Above > in.Screen.CursorRow:
			t.Errorf("%+v with %+v", got, in.Facts)
		}
	})
}

func BenchmarkClassify(b *testing.B) {
	for name, text := range map[string]string{"shell": "ada@box:~/src$ ", "device": "sw1#", "output": "Compiling shop v0.1.0", "empty": ""} {
		in := screen(strings.Repeat("a line of ordinary output\n", 30) + text)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Classify(in)
			}
		})
	}
}
