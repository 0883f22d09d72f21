package shell

import (
	"strings"
	"testing"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/vt"
)

const (
	pasteOn = "\x1b[?2004h"
	title   = "\x1b]0;ada@box: ~\a"
)

var zshMark = "\x1b[1m\x1b[7m%\x1b[27m\x1b[1m\x1b[0m" + strings.Repeat(" ", 79) + "\r \r\r\x1b[0m\x1b[J"

// see shows output on a terminal, and returns what is then known of its prompt.
func see(t *testing.T, output, opener string, facts link.Facts) Sight {
	t.Helper()
	term := vt.New(vt.Config{Rows: 24, Cols: 80})
	term.Write([]byte(output))
	at := classify.Classify(classify.Input{Screen: term.Screen(), Tail: []byte(output), Facts: facts})
	if at.State != classify.AtPrompt {
		t.Fatalf("%q is no prompt, but %s", output, at.State)
	}
	return Sight{Prompt: at.Prompt, Kind: at.Kind, Tail: []byte(output), Pasting: term.Modes().BracketedPaste, Opener: opener, Program: opener, Facts: facts}
}

func reader(name string, shell bool) link.Facts {
	return link.Facts{Known: true, Activity: link.Reading, Foreground: name, PID: 9, Shell: shell}
}

func TestSigns(t *testing.T) {
	var none link.Facts
	ssh := link.Facts{Known: true, Activity: link.Listening, Foreground: "ssh"}
	for _, c := range []struct {
		output, opener string
		facts          link.Facts
		auto, on       bool
	}{
		{pasteOn + "ada@box:~$ ", "", none, true, true},
		{pasteOn + "[root@box etc]# ", "ssh box", ssh, true, true},
		{title + "ada@box:~$ ", "", none, true, true},
		{pasteOn + "ada@box ~> ", "vagrant ssh", ssh, true, true},
		{"BusyBox v1.36.1 (2024-09-23 12:34:46 UTC) built-in shell (ash)\r\n\r\nroot@OpenWrt:~# ", "", none, true, true},
		{"/ # \x1b[6n", "", none, true, true},
		{"# ", "docker exec -it web sh", none, true, true},
		{"$ ", "kubectl exec -it web-0 -- /bin/sh", none, true, true},
		{zshMark + "box# " + pasteOn, "", none, true, true},
		{"> ", "dash", reader("dash", true), true, true},
		// One sign is not enough, unless the caller vouches for the form.
		{"ada@box:~$ ", "", none, false, true},
		{"$ ", "ssh box", ssh, false, true},
		{"uart:~$ ", "", none, false, true},
		{title + "a\r\nb\r\nc\r\nada@box:~$ ", "", none, false, true},
		{pasteOn + "FW-60F $ ", "", none, false, true},
		{pasteOn + "admin@ncs% ", "", none, false, true},
		{pasteOn + "admin@sw:/config/> ", "", none, false, true},
		{pasteOn + "root@localhost:26257/defaultdb> ", "", none, false, true},
		{pasteOn + "ada@box:~$ ", "./console", ssh, false, true},
		// Several signs, but none of this prompt.
		{pasteOn + "r1# ", "su - operator", none, false, false},
		{title + pasteOn + "r1# ", "sudo -i", none, false, false},
		{pasteOn + "admin@fw1> ", "", none, false, false},
		{"\r" + strings.Repeat(" ", 40) + "\r\r" + pasteOn + "sw1#", "", none, false, false},
		{title + pasteOn + ">>> ", "bash", none, false, false},
		{title + pasteOn + "PS /home/ada> ", "", none, false, false},
		// The kernel or the command knows better.
		{pasteOn + "ada@box:~$ ", "./game", reader("python3", false), false, false},
		{pasteOn + "ada@box:~$ ", "read -ep 'ada@box:~$ ' x", none, false, false},
		{"box:~# ", "tcsh", reader("tcsh", true), false, false},
	} {
		s := see(t, c.output, c.opener, c.facts)
		if s.IsShell(Auto) != c.auto || s.IsShell(On) != c.on || s.IsShell(Off) {
			t.Errorf("%q after %q: auto says %v, and on %v", c.output, c.opener, s.IsShell(Auto), s.IsShell(On))
		}
	}
}

func TestCommandsThatOpenAShell(t *testing.T) {
	for commands, want := range map[string][2]bool{
		"bash, exec zsh -l, /bin/sh, busybox ash, cd /; A=1 fish, su, su - ada, sudo su -, sudo -i, sudo -iu ada, sudo -u ada -s, sudo -u ada bash, chroot /mnt /bin/bash": {true, true},
		"docker exec -it web sh, sudo podman run --rm -it alpine /bin/ash, kubectl exec -it web -- bash, ssh -t box bash -l":                                               {true, false},
		"bash run.sh, sh -c true, su -c vtysh, sudo vtysh, sudo ls -s, ssh box, docker exec -it frr vtysh, echo bash, which sh, ./flash, clish":                            {false, false},
	} {
		for command := range strings.SplitSeq(commands, ", ") {
			if got := [2]bool{OpensShell(command), OpensNearShell(command)}; got != want {
				t.Errorf("%s: opens a shell, and a near one: %v", command, got)
			}
		}
	}
}
