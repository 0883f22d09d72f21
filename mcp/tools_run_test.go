package mcp

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/mcp/internal/tally"
	"pty-mcp/sessions"
)

// run calls run_command with a patient timeout, unless the arguments have their own.
func (c *client) run(arguments string) tally.Answer {
	c.Helper()
	return parse[tally.Answer](c, c.call("run_command", `{"timeout":60,`+arguments+`}`))
}

// gives checks an answer's results, as JSON without the messages of errors.
func (c *client) gives(a tally.Answer, want ...string) {
	c.Helper()
	var got []string
	for _, r := range a.Results {
		if r.Error != nil {
			r.Error = &tally.Failure{Code: r.Error.Code}
		}
		if r.SessionID != "" {
			r.SessionID = "id"
		}
		got = append(got, termtest.Show(r))
	}
	if !slices.Equal(got, want) {
		c.Fatalf("got %s, want %s", termtest.Show(a), want)
	}
}

func (c *client) openSessions() int {
	return len(parse[[]sessions.Summary](c, c.call("list_sessions", `{}`)))
}

// aliases gives the host "lab" further names, web1 and so on, and returns them as JSON.
func aliases(t *testing.T, count int) string {
	var names []string
	for i := range count {
		names = append(names, fmt.Sprint("web", i+1))
	}
	sshtest.Alias(t, "lab", names...)
	return termtest.Show(names)
}

func TestRunHere(t *testing.T) {
	testenv.Need(t, "bash")
	c := connect(t, testService(t))
	c.gives(c.run(`"command":"echo $A\npwd; (exit 3)","cwd":"/usr","env":{"A":"1"}`), `{"targets":["local"],"output":"1\n/usr","exit_code":3,"state":"at_prompt"}`)
	c.gives(c.run(`"command":"echo one\necho % bad\necho three","stop_on":"^%"`),
		`{"targets":["local"],"output":"one\n% bad","exit_code":0,"state":"at_prompt","stopped_at":{"line":2,"text":"echo % bad"}}`)
	c.gives(c.run(`"command":"exec sh -c 'exit 4'"`), `{"targets":["local"],"output":"","exit_code":4,"state":"exited"}`)
	if text := c.call("run_command", `{"timeout":60,"command":"seq 100000","max_bytes":1000}`, `1\n2\n`, `\n100000"`, `"omitted_bytes"`); len(text) > 1000 {
		t.Errorf("the answer has %d bytes", len(text))
	}
	if n := c.openSessions(); n != 0 {
		t.Errorf("%d sessions are left", n)
	}
	for _, arguments := range []string{`"hosts":[]`, `"hosts":[" "]`, `"sessions":["a"],"cwd":"/"`, `"command":" "`} {
		c.refused(c.start("run_command", `{"command":"touch ~/ran",`+arguments+`}`), fault.InvalidParams, "")
	}
}

func TestRunLeavesOpenWhatIsNotDone(t *testing.T) {
	testenv.Need(t, "bash")
	c := connect(t, testService(t))
	asks := c.run(`"command":"read -p 'Sure? [y/n] ' a; echo got $a"`)
	c.gives(asks, `{"targets":["local"],"output":"Sure? [y/n]","state":"confirmation","session_id":"id","last_prompt":"Sure? [y/n]"}`)
	id := asks.Results[0].SessionID
	// A command must never be taken for the answer.
	c.gives(c.run(`"command":"y","sessions":["`+id+`"]`),
		`{"targets":["`+id+`"],"output":"","state":"confirmation","error":{"code":"NOT_AT_PROMPT"},"session_id":"id","last_prompt":"Sure? [y/n]"}`)
	c.call("send_input", `{"session_id":"`+id+`","input":"n","timeout":60}`, `"output":"got n"`)
	c.call("send_input", `{"session_id":"`+id+`","input":"rm -r ","raw":true}`)
	if r := c.run(`"command":"ls","sessions":["` + id + `"]`).Results[0]; r.Error == nil || !strings.Contains(r.Error.Message, "unfinished") {
		t.Errorf("got %s", termtest.Show(r))
	}
	c.gives(c.run(`"command":"sleep 600","timeout_ms":1500`), `{"targets":["local"],"output":"","state":"running","session_id":"id","timed_out":true}`)
}

func TestRunOnHostsFoldsOnlyWhatIsEqual(t *testing.T) {
	testenv.Need(t, "bash")
	t.Setenv("PTY_MCP_MAX_SESSIONS", "3")
	s, collector := auditedService(t)
	setRules(t, s, termtest.Rule{Target: "web2", Command: "^echo ", Action: "deny"})
	sshtest.Serve(t, "lab", sshtest.Shell)
	aliases(t, 8)
	c := connect(t, s)
	c.shell("bash")
	got := c.run(`"command":"echo same >>ran; echo $A","hosts":"web1,web2, web3 web4,web5,web6,web7,web8,web1","env":{"A":"b"}`)
	c.gives(got, `{"targets":["web1","web3","web4","web5","web6","web7","web8"],"output":"b","exit_code":0,"state":"at_prompt"}`,
		`{"targets":["web2"],"output":"","state":"at_prompt","error":{"code":"NOT_ALLOWED"}}`)
	if ran := testenv.Read(t, filepath.Join(os.Getenv("HOME"), "ran")); ran != strings.Repeat("same\n", 7) || !strings.Contains(got.Warning, "web1") || c.openSessions() != 1 {
		t.Errorf("it ran as %q, and the warning is %q", ran, got.Warning)
	}
	collector.recorded(`@web8","tool":"run_command","cmd":"echo same`)
	if got := c.run(`"command":"echo $$","hosts":["web1","web3"]`); len(got.Results) != 2 {
		t.Errorf("got %s", termtest.Show(got))
	}
	c.call("create_local_session", `{}`)
	c.call("create_local_session", `{}`)
	c.gives(c.run(`"command":"true","hosts":["web1","web3"]`), `{"targets":["web1","web3"],"output":"","error":{"code":"SESSION_LIMIT_REACHED"}}`)
}

func TestRunInSessionsKeepsOrderAndEarlierOutput(t *testing.T) {
	s := testService(t)
	runDaemon(t)
	t.Cleanup(s.manager.Shutdown)
	c := connect(t, s)
	c.shell(testenv.Need(t, "bash"))
	c.call("create_local_session", `{"name":"kept","persistent":true,"timeout":60}`)
	wait, open := termtest.Gate(t)
	c.call("send_input", `{"session_id":"kept","input":"cd /usr; echo begun; `+wait+`; echo earlier","wait_for":"^begun","timeout":60}`)
	first := c.start("send_input", `{"session_id":"s","input":"cd /usr","timeout":60}`)
	second := c.start("run_command", `{"command":"pwd","sessions":["s","nobody","kept"],"timeout":60}`)
	open()
	c.expect(first)
	got := parse[tally.Answer](t, c.expect(second))
	c.gives(got, `{"targets":["s","kept"],"output":"/usr","exit_code":0,"state":"at_prompt"}`, `{"targets":["nobody"],"output":"","error":{"code":"SESSION_NOT_FOUND"}}`)
	if got.Earlier["kept"] != "earlier" || c.openSessions() != 2 {
		t.Errorf("got %s", termtest.Show(got))
	}
}

func TestRunTakesNoGuessForTheEnd(t *testing.T) {
	s := testService(t)
	finish := make(chan struct{})
	sshtest.Serve(t, "lab", func(ch sshtest.Channel) int {
		_, _ = fmt.Fprint(ch, "sw# ")
		_, _ = ch.Read(make([]byte, 100))
		_, _ = fmt.Fprint(ch, "sw# dir") // it never ends the line
		<-finish
		return 0
	})
	defer close(finish)
	c := connect(t, s)
	if r := c.run(`"command":"dir","hosts":["lab"],"timeout_ms":3000`).Results[0]; !r.TimedOut || r.SessionID == "" {
		t.Errorf("got %s", termtest.Show(r))
	}
}

// stallingDevice answers its first line with a text and then nothing. typed returns all that it was sent, once it is closed.
func stallingDevice(t *testing.T, text string) (link *sshtest.Link, typed func() string) {
	all := make(chan string, 1)
	link = sshtest.Serve(t, "lab", func(ch sshtest.Channel) int {
		_, _ = fmt.Fprint(ch, "sw#")
		keys := bufio.NewReader(ch)
		first, _ := keys.ReadString('\r')
		_, _ = fmt.Fprint(ch, first, "\n", text)
		rest, _ := io.ReadAll(keys)
		all <- first + string(rest)
		return 0
	})
	return link, func() string { return receive(t, all) }
}

func TestRunTypesALaterLineOnlyWhereItIsMeant(t *testing.T) {
	for _, text := range []string{"<rpc-reply>", "Proceed with reload? [confirm]"} {
		t.Run(text, func(t *testing.T) {
			s := testService(t)
			_, typed := stallingDevice(t, text)
			c := connect(t, s)
			r := c.run(`"command":"go\nend","hosts":["lab"],"timeout_ms":4000`).Results[0]
			c.call("close_session", `{"session_id":"`+r.SessionID+`"}`)
			if got := typed(); got != "go\r" || r.Error == nil || r.Error.Code != fault.WriteFailed {
				t.Errorf("it typed %q, and gave %s", got, termtest.Show(r))
			}
		})
	}
}

func TestRunFailsWhereTheLinkIsCut(t *testing.T) {
	s := testService(t)
	link, _ := stallingDevice(t, "half\r\n")
	c := connect(t, s)
	c.call("create_ssh_session", `{"host":"lab","name":"s","timeout":60}`)
	id := c.start("run_command", `{"command":"go","sessions":["s"],"timeout":60}`)
	c.call("get_screen", `{"session_id":"s","wait_for":"half","timeout":60}`, `"matched":true`)
	link.Cut()
	c.expect(id, `"output":"half"`, `"code":"SESSION_CLOSED"`)
}

func TestRunTellsOfATakeover(t *testing.T) {
	d := newHelpDesk(t, testService(t))
	wait, open := termtest.Gate(t)
	id := d.start("run_command", `{"command":"echo begun$?; `+wait+`","sessions":["s"],"timeout":60}`)
	d.call("get_screen", `{"session_id":"s","wait_for":"begun0","timeout":60}`, `"matched":true`)
	handBack := d.takeOver()
	d.personRuns("# noted", "noted")
	handBack()
	open()
	d.expect(id, "a person has had control")
}

func TestRunGivesADaemonTimeForPromptAndCommand(t *testing.T) {
	testenv.Need(t, "bash")
	s := testService(t)
	runDaemon(t)
	t.Cleanup(s.manager.Shutdown)
	c := connect(t, s)
	c.call("create_local_session", `{"name":"kept","persistent":true,"timeout":60}`)
	// The wait for the prompt must outlast the slack that any call to a daemon gets.
	c.call("send_input", `{"session_id":"kept","input":"echo begun; sleep 6","wait_for":"^begun","timeout":60}`)
	if r := c.run(`"command":"sleep 600","sessions":["kept"],"timeout_ms":7000`).Results[0]; r.Error != nil && r.Error.Code != fault.NotAtPrompt {
		t.Errorf("got %s", termtest.Show(r))
	}
}

func TestCancelledRunClosesWhatItOpened(t *testing.T) {
	testenv.Need(t, "bash")
	s := testService(t)
	sshtest.Serve(t, "lab", sshtest.Shell)
	hosts := aliases(t, 3)
	c := connect(t, s)
	// The first host asks, and is left open; the second is running; the third must never start.
	id := c.start("run_command", `{"command":"mkdir once && read -p 'Sure? [y/n] ' a; echo >>ran; sleep 600","parallel":1,"timeout":60,"hosts":`+hosts+`}`)
	ran := filepath.Join(os.Getenv("HOME"), "ran")
	testenv.Eventually(t, "the second host", func() bool { _, err := os.Stat(ran); return err == nil })
	c.cancel(id)
	testenv.Eventually(t, "no sessions", func() bool { return c.openSessions() == 0 })
	if got := testenv.Read(t, ran); got != "\n" {
		t.Errorf("it ran as %q", got)
	}
}

func TestRunTriesALoginThatIsTurnedAwayAgain(t *testing.T) {
	testenv.Need(t, "bash")
	s := testService(t)
	link := sshtest.Serve(t, "lab", sshtest.Shell)
	link.TurnAway.Store(3)
	c := connect(t, s)
	c.gives(c.run(`"command":"echo hi","hosts":["lab"]`), `{"targets":["lab"],"output":"hi","exit_code":0,"state":"at_prompt"}`)
}

func TestRunAsksOnceForAPassword(t *testing.T) {
	testenv.Need(t, "bash")
	for typed, want := range map[string]struct {
		result string
		tries  int64
	}{
		sshtest.Password: {`"output":"hi","exit_code":0,"state":"at_prompt"}`, 5},
		"mistyped":       {`"output":"","error":{"code":"SSH_AUTH_FAILED"}}`, 1},
	} {
		t.Run(typed, func(t *testing.T) {
			s := testService(t)
			link := sshtest.Serve(t, "lab", sshtest.Shell)
			link.WantsPassword.Store(true)
			hosts, asked := aliases(t, 5), filepath.Join(os.Getenv("HOME"), "asked")
			t.Setenv("PTY_MCP_ASKPASS", testenv.Write(t, asked+".sh", "#!/bin/sh\necho \"$1\" >>"+asked+"\necho "+typed+"\n"))
			c := connect(t, s)
			c.gives(c.run(`"command":"echo hi","hosts":`+hosts), `{"targets":`+hosts+`,`+want.result)
			questions := testenv.Read(t, asked)
			if strings.Count(questions, "asks for a secret") != 1 || !strings.Contains(questions, "web1, web2, web3, web4, web5") || link.Passwords.Load() != want.tries {
				t.Errorf("it was tried %d times, after %q", link.Passwords.Load(), questions)
			}
		})
	}
}
