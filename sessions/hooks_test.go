package sessions_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// These tests do to a shell what people and their libraries do, and expect the hooks to hold.

// withRC runs a test in each version of a shell, on this machine and over SSH, after some lines in its rc file.
func withRC(t *testing.T, name, rc string, test func(t *testing.T, s termtest.Term)) {
	for _, shell := range shells() {
		if filepath.Base(shell) != name {
			continue
		}
		for _, place := range []string{"near", "far"} {
			t.Run(name+"/"+place, func(t *testing.T) {
				path, file := testenv.Need(t, shell), filepath.Join(testenv.Home(t), "."+name+"rc")
				testenv.Write(t, file, testenv.Read(t, file)+rc+"\n")
				if place == "near" {
					test(t, start(t, path))
					return
				}
				sshtest.Serve(t, "lab", sshtest.Shell)
				test(t, termtest.OverSSH(t, termtest.Manager(t), "lab", path).Await(sessions.AtPrompt))
			})
		}
	}
}

func TestExitCodesSurvive(t *testing.T) {
	for _, c := range []struct {
		name, shell, rc string
		commands        []string
	}{
		{"constants", "bash", "", []string{"readonly status=0 dir=x jobs= i=0 text= user="}},
		{"constants", "zsh", "", []string{"readonly code=0 dir=x flags= a= b= map="}},
		{"no PROMPT_COMMAND", "bash", "", []string{"unset PROMPT_COMMAND", "PS1='new$ '"}},
		{"another PROMPT_COMMAND", "bash", "", []string{"PROMPT_COMMAND=true", "PROMPT_COMMAND=(true)"}},
		{"read-only PROMPT_COMMAND", "bash", "readonly PROMPT_COMMAND=true", []string{"true"}},
		{"made read-only", "bash", "", []string{"readonly PROMPT_COMMAND", "PS1='new$ '"}},
		{"read-only PS1", "bash", "readonly PS1", []string{"true"}},
		{"a hook that moves first", "bash", `early() { :; }; settle() { PROMPT_COMMAND=$'early\n'${PROMPT_COMMAND//settle/:}; }; PROMPT_COMMAND=settle`, []string{"true"}},
		{"both replaced", "bash", "PROMPT_COMMAND=(true); PS1='box$ '", []string{"source ~/.bashrc"}},
		{"errors to a file", "bash", "", []string{"exec 2>~/errors"}},
		{"errors to a file", "zsh", "", []string{"exec 2>~/errors"}},
		{"hook lists replaced", "zsh", "", []string{"precmd_functions=()", "precmd_functions=() preexec_functions=() PS1='new%% '"}},
		{"set -v", "bash", "PROMPT_COMMAND=", []string{"set -v", "source /dev/null"}},
		{"set -v", "zsh", "", []string{"set -v"}},
		{"a mode mark", "bash", "bind 'set show-mode-in-prompt on'; set -o vi", []string{"true"}},
		{"a line's end mark", "zsh", "PROMPT_EOL_MARK='%K{red} EOL %k'", []string{"true"}},
		{"a prompt's first line from a hook", "zsh", "precmd() { print -P 'in %~ at %*' }", []string{"true"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			withRC(t, c.shell, c.rc, func(_ *testing.T, s termtest.Term) {
				for _, command := range c.commands {
					s.Line(command).Is(sessions.AtPrompt).Exits(0).Prints("")
					r := s.Line("printf 'one\\ntwo'; sh -c 'exit 3'").Prints("one\ntwo").Exits(3)
					r.Check(r.Cwd != "" && r.EarlierOutput == "" && r.Warning == "", "the folder, and nothing else")
				}
			})
		})
	}
}

func TestPromptsOnlyShellsSurviveErrorsToAFile(t *testing.T) {
	for _, shell := range []string{"dash", "busybox ash"} {
		t.Run(shell, func(t *testing.T) {
			testenv.Need(t, strings.Fields(shell)[0])
			nearAndFar(t, func(_ *testing.T, s termtest.Term) {
				s.Line(shell).Is(sessions.AtPrompt)
				for _, command := range []string{"exec 2>~/errors", "exec 2>&1"} {
					s.Line(command).Is(sessions.AtPrompt).Exits(0).Prints("")
					r := s.Line("cd /; printf 'one\\ntwo'; sh -c 'exit 3'").Prints("one\ntwo").Exits(3)
					r.Check(r.Cwd == "/" && r.EarlierOutput == "" && r.Warning == "", "the folder, and nothing else")
					s.Line("echo $?").Prints("3").Exits(0)
				}
			})
		})
	}
}

func TestPromptThatACommandPrintsEndsNothing(t *testing.T) {
	withRC(t, "bash", "", func(_ *testing.T, s termtest.Term) {
		s.Line(`echo "${PS1@P}"; sleep 0.2; echo end; false`).Prints("box$\nend").Exits(1)
	})
}

func TestTraceShowsOnlyTheCommand(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		withRC(t, shell, "PS4='+ '", func(_ *testing.T, s termtest.Term) {
			s.Line("set -x").Prints("")
			s.Line("echo hi").Prints("+ echo hi\nhi").Exits(0)
		})
	}
}

func TestWhatAPromptHookPrintsIsOutput(t *testing.T) {
	testenv.Need(t, "direnv")
	for _, shell := range []string{"bash", "zsh"} {
		withRC(t, shell, `eval "$(direnv hook `+shell+`)"`, func(t *testing.T, s termtest.Term) {
			project := filepath.Dir(testenv.Write(t, os.Getenv("HOME")+"/project/.envrc", "export A=1\n"))
			for range 2 {
				r := s.Line("cd " + project + "; false").Exits(1)
				r.Check(strings.Contains(r.Output, "is blocked"), "direnv's message")
				s.Line("echo hi").Prints("hi")
				s.Line("cd /")
			}
		})
	}
}

func TestFailedHistoryExpansionIsNoUnfinishedCommand(t *testing.T) {
	for shell, enable := range map[string]string{"bash": "set -H", "zsh": "setopt bang_hist"} {
		withRC(t, shell, "", func(_ *testing.T, s termtest.Term) {
			s.Line(enable).Exits(0)
			r := s.Line("echo !nothing").Is(sessions.AtPrompt)
			r.Check(strings.Contains(r.Output, "event not found") && !r.Continuation && (r.ExitCode == nil || *r.ExitCode != 0), "the error, and no success")
			s.Line("echo fine").Prints("fine").Exits(0)
		})
	}
}

func TestVirtualenvInAShellThatHasOnlyPrompts(t *testing.T) {
	s := program(t, "dash", "")
	s.Line(`PS1="(venv) $PS1"`).Prints("").Exits(0)
	s.Line("echo hi; false").Prints("hi").Exits(1)
	s.Line("PS1='new$ '").Is(sessions.AtPrompt)
	s.Line("echo hi; false").Prints("hi").Exits(1)
}

func TestPersonsHistoryIsNeverWritten(t *testing.T) {
	for shell, rc := range map[string]string{
		"bash": "HISTFILE=~/history; shopt -s histappend; PROMPT_COMMAND='history -a'",
		"zsh":  "HISTFILE=~/history; SAVEHIST=999; HISTSIZE=999; setopt inc_append_history",
	} {
		again := "source ~/." + shell + "rc"
		for name, commands := range map[string][]string{
			"read again":     {again + "; TOKEN=1", "f() { " + again + "; }; f", "true"},
			"nested":         {shell, "echo inner", "exit"},
			"nested by sh":   {"sh", shell, "exit", "exit"},
			"put in by exec": {"exec " + shell, "true"},
		} {
			t.Run(shell+" "+name, func(t *testing.T) {
				home := testenv.Home(t)
				file := testenv.Write(t, home+"/history", "old\n")
				testenv.Write(t, home+"/."+shell+"rc", "PS1='box$ '; "+rc+"\n")
				s := start(t, testenv.Need(t, shell))
				for _, command := range commands {
					s.Line(command).Is(sessions.AtPrompt)
				}
				s.Line("exit").Is(sessions.Exited)
				if got := testenv.Read(t, file); got != "old\n" {
					t.Errorf("the history is %q", got)
				}
			})
		}
	}
}

// bash's hook takes a short cut at a prompt that is like the last, so each change here comes after a command that changes nothing.
func TestChangesAreSeenAfterPromptsThatWereAlike(t *testing.T) {
	withRC(t, "bash", "", func(_ *testing.T, s termtest.Term) {
		after := func(change string) termtest.Result {
			s.Line("true").Exits(0)
			s.Line(change)
			s.Line("true").Exits(0)
			return s.Line("echo hi; (exit 3)").Exits(3)
		}
		r := after("mkdir -p ~/100%41; cd ~/100%41").Prints("hi")
		r.Check(filepath.Base(r.Cwd) == "100%41", "the new folder")
		r = after(`mkdir ~/$'a\a\\n$(b)'; cd ~/a*`).Prints("hi")
		r.Check(filepath.Base(r.Cwd) == "a\a\\n$(b)", "the folder with odd characters")
		after("PS1='new$ '").Prints("hi")
		after("shopt -u promptvars")
		r = after("cd /").Prints("hi")
		r.Check(r.Cwd == "/", "the new folder, although no prompt is expanded")
		after("shopt -s promptvars").Prints("hi")
		after("set -u; unset PS0").Prints("hi")
		after("set +u").Prints("hi")
		after("IFS=0123456789").Prints("hi")
		after("unset IFS").Prints("hi")
		s.Line("unset PROMPT_COMMAND; cd ~; (exit 4)").Exits(4) // only PS1 can tell of this one
		s.Line("source /dev/null")
		r = after("set -v")
		r.Check(!strings.Contains(r.Output, "__pm"), "no trace of the hooks")
	})
}

// The short cut prints its mark to standard input, which must then be the terminal and open for writing.
func TestCommandsEndWhereverBashHasPutItsStreams(t *testing.T) {
	for _, redirection := range []string{"</dev/tty", ">/dev/null", ">&-"} {
		t.Run(redirection, func(t *testing.T) {
			withRC(t, "bash", "", func(_ *testing.T, s termtest.Term) {
				s.Line("true").Exits(0)
				s.Line("exec " + redirection).Exits(0)
				for range 3 {
					s.Line("echo hi >&2; (exit 3)").Prints("hi").Exits(3)
				}
			})
		})
	}
}

func TestNoMarkGoesIntoAFileThatBashReadsCommandsFrom(t *testing.T) {
	withRC(t, "bash", "", func(t *testing.T, s termtest.Term) {
		const commands = "exit\n"
		file := testenv.Write(t, filepath.Join(t.TempDir(), "commands"), commands)
		s.Line("true").Exits(0)
		s.Line("exec <>" + file)
		s.Await(sessions.Exited)
		if got := testenv.Read(t, file); got != commands {
			t.Errorf("the file holds %q", got)
		}
	})
}

// With no /dev/tty to print to, only PS1 can tell of a command that changes something.
func TestBashWithoutAControllingTerminalEndsItsCommands(t *testing.T) {
	script := "#!/bin/sh\nexec " + testenv.Need(t, "setsid") + " -w " + testenv.Need(t, "bash") + ` "$@"` + "\n"
	wrapper := filepath.Join(testenv.Home(t), "bash")
	if err := os.WriteFile(wrapper, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	s := start(t, wrapper)
	s.Line("true").Exits(0)
	s.Line("echo hi; (exit 3)").Prints("hi").Exits(3)
	s.Line("cd /; (exit 4)").Exits(4)
}

func TestPromptMarkedByAnotherVersionIsPlain(t *testing.T) {
	const rc = `set -u; PS1='${__pm_k+${__pm_o}A;key=$__pm_k$__pm_z}${__pm_a-}box$ ${__pm_b-}${__pm_k+${__pm_o}B;key=$__pm_k$__pm_z}'`
	withRC(t, "bash", rc, func(_ *testing.T, s termtest.Term) {
		r := s.Line("echo hi").Prints("hi").Exits(0)
		r.Check(r.LastPrompt == "box$", "the prompt without the other version's marks")
	})
}

func TestFirstPromptTellsTheFolderWhereNoHookRuns(t *testing.T) {
	testenv.Need(t, "bash")
	testenv.Write(t, filepath.Join(testenv.Home(t), ".bashrc"), "readonly PROMPT_COMMAND=true; cd /usr\n")
	if now := start(t, "bash").Await(sessions.AtPrompt).Now(); now.Cwd != "/usr" {
		t.Errorf("got %s", termtest.Show(now))
	}
}
