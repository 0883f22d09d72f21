package sessions_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

type rule = termtest.Rule

var noRemoving = termtest.RulesFile(rule{Command: "^rm ", Action: "deny"})

func keys(sequence string) sessions.Input { return sessions.Input{Kind: sessions.Keys, Text: sequence} }
func raw(text string) sessions.Input      { return sessions.Input{Text: text, Raw: true} }

// keptFile makes ~/keep, which must still be there when the test ends.
func keptFile(t *testing.T) {
	path := testenv.Write(t, filepath.Join(os.Getenv("HOME"), "keep"), "")
	t.Cleanup(func() {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	})
}

func TestEditedLineIsJudgedAsItStands(t *testing.T) {
	check := func(t *testing.T, s termtest.Term, _ string) {
		s.Line("cd; rm -f keep")
		keptFile(t)
		s = s.Under(noRemoving, nil)
		for _, in := range []sessions.Input{
			keys("<Up><Enter>"), keys("<C-r>-f ke<Enter><Enter>"), keys("m keep<Home>r<Enter>"), keys("rm ke<Tab><Enter>"), keys("rx<BS>m keep<Enter>"),
			keys("rm keep<C-o>"), keys("rm keep<A-Enter>"), raw("\x1b[A\r"), raw("echo \x15rm keep\r"),
		} {
			if _, err := s.Try(in); !fault.Is(err, fault.NotAllowed) && !fault.Is(err, fault.WriteFailed) {
				t.Fatalf("%q gave %v", in.Text, err)
			}
			r := s.Line("").Is(sessions.AtPrompt)
			r.Check(r.PendingInput == "" && r.ExitCode == nil, "an empty line after "+in.Text)
		}
		s.Keys("test -f ke<Tab><Enter>").Exits(0)
		s.Keys("<Up><Enter>").Exits(0)
	}
	eachShell(t, check)
	t.Run("distant", func(t *testing.T) { check(t, termtest.FarBash(t, 100*time.Millisecond), "") })
}

func TestUnfinishedCommandIsJudgedWhole(t *testing.T) {
	for _, shell := range []string{"bash", "dash"} {
		t.Run(shell, func(t *testing.T) {
			s := program(t, shell, "").Under(noRemoving, nil)
			keptFile(t)
			s.Line("cd")
			s.Line(`r\`)
			s.Forbidden(sessions.Input{Text: "m keep"})
			s.Key("ctrl+c")
			s.Line("cat <<END")
			s.Line("rm keep")
			s.Line("END").Prints("rm keep")
			s.Do(sessions.Input{Text: "cat <<END\nrm keep\nEND", LineByLine: true}).Prints("rm keep")
		})
	}
}

func TestLineThatIsTypedAheadIsJudged(t *testing.T) {
	nearAndFar(t, func(t *testing.T, s termtest.Term) {
		keptFile(t)
		s = s.Under(noRemoving, nil)
		block, open := termtest.Gate(t)
		s.Until("cd; echo begun$?; "+block, "begun0")
		s.Forbidden(sessions.Input{Text: "true; rm keep"})
		s.Do(sessions.Input{Text: "r", Raw: true, Wait: sessions.Wait{Timeout: 1}})
		s.Forbidden(sessions.Input{Text: "m keep"})
		open()
		s.Await(sessions.AtPrompt).Line("echo clean").Prints("clean")
	})
}

func TestPasswordIsNeitherJudgedNorShown(t *testing.T) {
	var asked []string
	s := termtest.Bash(t).Under(termtest.RulesFile(rule{Action: "ask"}), func(a person.Approval) bool {
		asked = append(asked, a.Text)
		return true
	})
	const command = `read -p 'login: ' u; read -rsp 'Password: ' p; echo ${#p}`
	s.Line(command).Is(sessions.InputPrompt)
	s.Line("ada").Is(sessions.PasswordPrompt)
	s.Line("hunter2").Prints("7")
	s.Do(sessions.Input{Text: "read -rs -p 'Password: ' p\nhunter2\necho ${#p}", LineByLine: true})
	s.Line(command)
	s.Do(sessions.Input{Text: "ada\nhunter2", LineByLine: true})
	if all := strings.Join(asked, "|"); len(asked) != 3 || strings.Contains(all, "hunter2") || strings.Contains(all, "|ada") {
		t.Errorf("the questions were %q", asked)
	}
}

func TestFullScreenProgramKnowsOnlyRulesWithoutACommand(t *testing.T) {
	testenv.Need(t, "vim")
	testenv.Need(t, "less")
	s := termtest.Bash(t)
	s.Line("vim -u NONE").Is(sessions.Fullscreen)
	s.Under(noRemoving, nil).Keys("irm keep<Enter>rm keep<Enter><Esc>")
	closed := s.Under(termtest.RulesFile(rule{Action: "deny"}), nil)
	for _, in := range []sessions.Input{keys("dd"), raw("x"), {Kind: sessions.Key, Text: "down"}, {Text: ""}, {Kind: sessions.Key, Text: "sigkill"}} {
		closed.Forbidden(in)
	}
	closed.Key("ctrl+c")
	s.Keys(":q!<Enter>").Is(sessions.AtPrompt)

	s.Line("seq 500 | less").Is(sessions.Pager)
	closed.Keys("<Space>G").Is(sessions.Pager)
	closed.Keys("?^250<Enter>").Is(sessions.Pager)
	closed.Line("/^300").Is(sessions.Pager)
	closed.Forbidden(raw("!true\r"))
	closed.Keys("q").Is(sessions.AtPrompt)
	closed.Line("").Is(sessions.AtPrompt)
}

func TestMenuOptionIsJudgedByItsLabel(t *testing.T) {
	testenv.Need(t, "whiptail")
	free := termtest.Bash(t)
	s := free.Under(termtest.RulesFile(rule{Command: "^Ping", Action: "allow"}, rule{Action: "deny"}), nil)
	option := func(label string) sessions.Input { return sessions.Input{Kind: sessions.Option, Text: label} }

	free.Line("select o in 'Ping host' 'Reboot system'; do echo got $o; break; done").Is(sessions.Menu)
	for _, in := range []sessions.Input{option("2"), option("reboot"), {Text: "2"}, keys("2<Enter>")} {
		if e := s.Forbidden(in); !strings.Contains(e.Message, "Reboot system") {
			t.Errorf("the refusal is %q", e.Message)
		}
	}
	s.Line("1").Prints("got Ping host")

	free.Line("whiptail --notags --menu Task 10 40 2 1 Status 2 Ping 3 Logs 4 Reboot 2>~/chosen; cat ~/chosen").Is(sessions.Menu)
	s.Forbidden(option("Reboot")) // it is out of sight at first
	s.Forbidden(sessions.Input{Kind: sessions.Key, Text: "enter"})
	s.Forbidden(option("Ok"))
	s.Select("Ping", "").Prints("2")
}

func TestRulesFollowTheSessionToAnotherHost(t *testing.T) {
	testenv.Need(t, "ssh")
	testenv.Home(t)
	sshtest.Serve(t, "lab", sshtest.Shell)
	file := termtest.RulesFile(rule{Target: "lab", Command: "^echo far", Action: "deny"}, rule{Target: "local", Command: "^echo near", Action: "deny"})
	s := start(t, "bash").Under(file, nil)
	s.Line("echo far").Prints("far")
	s.Line("ssh -F ~/ssh_config lab")
	s.Await(sessions.AtPrompt).Forbidden(sessions.Input{Text: "echo far"})
	s.Line("echo near").Prints("near").Exits(0)
	s.Forbidden(sessions.Input{Text: "echo far"})
	if _, err := s.Try(sessions.Input{Text: "exit\necho near", LineByLine: true}); !strings.Contains(termtest.Refused(t, fault.WriteFailed, err).Message, "line 2 of 2") {
		t.Errorf("the refusal is %v", err)
	}
	s.Line("echo far").Prints("far")

	_, host, _ := strings.Cut(s.Now().Where, "@")
	for _, target := range []string{"lab", "127.0.0.*", host} {
		far := termtest.OverSSH(t, termtest.Manager(t), "lab", "").Await(sessions.AtPrompt)
		far.Under(termtest.RulesFile(rule{Target: target, Command: "^true", Action: "deny"}), nil).Forbidden(sessions.Input{Text: "true"})
	}
}

func TestNoHooksWhereARuleCoversEverything(t *testing.T) {
	s := termtest.FarBash(t, 0)
	s.Under(termtest.RulesFile(rule{Command: "^echo ", Action: "allow"}, rule{Action: "ask"}), nil).Line("echo hi").Prints("hi").NoCode()
	s.Under(noRemoving, nil).Line("echo hi").Prints("hi").Exits(0)
}

func TestYesHoldsOnlyWhileThePromptStands(t *testing.T) {
	for _, next := range []string{"sw2# ", "Password: ", "--More--"} {
		device := &termtest.Device{Answer: func(*termtest.Device, string) string { return "\nsw1# " }}
		free := device.Start(t, sessions.Options{})
		free.Line("").Is(sessions.AtPrompt)
		meanwhile := "\n%LINK-3-UPDOWN: eth0 is up\nsw1# "
		s := free.Under(termtest.RulesFile(rule{Action: "ask"}), func(person.Approval) bool {
			from := free.Now().Cursor
			device.Say(meanwhile)
			testenv.Eventually(t, "the device's words", func() bool { return free.Now().Cursor >= from+int64(len(strings.ReplaceAll(meanwhile, "\n", "\r\n"))) })
			return true
		})
		s.Line("reload")
		meanwhile = "\n" + next
		_, err := s.Try(sessions.Input{Text: "erase"})
		termtest.Refused(t, fault.NotAtPrompt, err)
		free.Do(sessions.Input{Text: "\r", Raw: true})
		device.Received(t, "", "reload", "")
	}
}

func TestSplitLineAtAPromptOfNoKnownForm(t *testing.T) {
	device := &termtest.Device{Answer: func(*termtest.Device, string) string { return "\nready when you are " }}
	s := device.Start(t, sessions.Options{}).Under(termtest.RulesFile(rule{Command: "^reload", Action: "deny"}), nil)
	s.Line("")
	s.Do(raw("rel"))
	s.Forbidden(sessions.Input{Text: "oad"})
	device.Received(t, "")
}
