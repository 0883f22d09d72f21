package mcp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// job opens a shell whose command waits until finish is called, and then does the rest.
func (c *client) job(name string, persistent bool, rest string) (finish func()) {
	c.Helper()
	gate, open := termtest.Gate(c)
	c.call("create_local_session", fmt.Sprintf(`{"name":%q,"persistent":%t,"timeout":60}`, name, persistent))
	c.call("send_input", fmt.Sprintf(`{"session_id":%q,"input":%q,"wait_for":"^begun","timeout":60}`, name, "echo begun; "+gate+"; "+rest), `"matched":true`)
	return open
}

// awaitPrompt tells no news.
func (c *client) awaitPrompt(name string) {
	c.Helper()
	testenv.Eventually(c, name+" is at its prompt", func() bool {
		return strings.Contains(c.call("get_session_state", fmt.Sprintf(`{"session_id":%q}`, name)), `"at_prompt"`)
	})
}

func (c *client) names(digest string) (names []string) {
	for _, news := range parse[sessions.Digest](c, digest).Sessions {
		names = append(names, news.Name)
	}
	return names
}

func TestWaitForAnyGivesAllThatAreReadyOnce(t *testing.T) {
	t.Setenv("PTY_MCP_MAX_SESSIONS", "10")
	s := testService(t)
	runDaemon(t)
	c := connect(t, s)
	c.call("wait_for_sessions", `{}`, `"sessions":[]`, "no session is open")
	c.job("slow", true, "true")
	want := []string{"a", "b", "c", "d"}
	for i, name := range want {
		c.job(name, i%2 == 0, "echo broke; (exit 2)")()
		c.awaitPrompt(name)
	}
	if got := c.call("wait_for_sessions", `{"timeout":60}`, `"exit_code":2`, `"tail":"broke"`, `"timed_out":false`); !slices.Equal(c.names(got), want) {
		t.Errorf("got %s", got)
	}
	c.call("wait_for_sessions", `{"timeout":0}`, `{"sessions":[],"timed_out":true}`)
	for _, row := range parse[[]sessions.Summary](t, c.call("list_sessions", `{}`)) {
		if (row.UnreadBytes == 0) != (row.Name == "slow") {
			t.Errorf("%s has %d unread bytes", row.Name, row.UnreadBytes)
		}
	}
	c.call("read_output", `{"session_id":"a","timeout":60}`, `"output":"broke"`)
}

func TestNewsThatRacesIsToldExactlyOnce(t *testing.T) {
	t.Setenv("PTY_MCP_MAX_SESSIONS", "10")
	s := testService(t)
	runDaemon(t)
	c := connect(t, s)
	want := []string{"0", "1", "2", "3", "4", "5", "6", "7"}
	var finishes []func()
	for i, name := range want {
		finishes = append(finishes, c.job(name, i%2 == 0, "true"))
	}
	first := c.start("wait_for_sessions", `{"timeout":60}`)
	for _, finish := range finishes {
		finish()
	}
	got := c.names(c.expect(first))
	for len(got) < len(want) {
		got = append(got, c.names(c.call("wait_for_sessions", `{"timeout":30}`, `"timed_out":false`))...)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	c.call("wait_for_sessions", `{"timeout":0}`, `"sessions":[]`)
}

func TestWaitForAll(t *testing.T) {
	s := testService(t)
	runDaemon(t)
	c := connect(t, s)
	c.shell("bash")
	finishSlow := c.job("slow", false, "true")
	c.job("quick", true, "true")()
	c.awaitPrompt("quick")
	cancelled := c.start("wait_for_sessions", `{"until":"all","timeout":600}`)
	c.call("wait_for_sessions", `{"sessions":["slow"],"timeout":0.2}`, `"timed_out":true`) // meanwhile the other takes the news of quick
	c.cancel(cancelled)
	testenv.Eventually(t, "the cancelled call's news comes again", func() bool {
		return slices.Equal(c.names(c.call("wait_for_sessions", `{"until":"all","timeout":0.1}`, `"timed_out":true`, "slow: not ready yet")), []string{"quick"})
	})
	waiting := c.start("wait_for_sessions", `{"until":"all","sessions":["s","slow","quick","slow","nobody"],"timeout":60}`)
	finishSlow()
	if got := c.expect(waiting, `"timed_out":false`, "nobody: not waited for"); !slices.Equal(c.names(got), []string{"slow"}) {
		t.Errorf("got %s", got)
	}
	c.refused(c.start("wait_for_sessions", `{"sessions":["nobody"]}`), fault.SessionNotFound, "nobody")
	c.refused(c.start("wait_for_sessions", `{"until":"some"}`), fault.InvalidParams, "any or all")
}

func TestWaitForAllToMatch(t *testing.T) {
	c := connect(t, testService(t))
	c.job("web", false, "echo ready; sleep 600")()
	startDB := c.job("db", false, "echo ready; sleep 600")
	c.call("wait_for_sessions", `{"wait_for":"^ready","timeout":60}`, `"name":"web","state":"running","match_line":"ready"`)
	waiting := c.start("wait_for_sessions", `{"until":"all","wait_for":"^ready","timeout":60}`)
	startDB()
	if got := c.expect(waiting, `"timed_out":false`); !slices.Equal(c.names(got), []string{"db"}) {
		t.Errorf("got %s", got)
	}
}

func TestSessionThatGoesEndsTheWait(t *testing.T) {
	s := testService(t)
	runDaemon(t)
	c := connect(t, s)
	c.job("stays", false, "true")
	for name, tool := range map[string]string{"near": "close_session", "far": "close_session", "left": "detach_session"} {
		c.job(name, name != "near", "true")
		waiting := c.start("wait_for_sessions", `{"timeout":60}`)
		c.call("wait_for_sessions", `{"timeout":0.3}`, `"timed_out":true`) // meanwhile the other begins
		c.call(tool, fmt.Sprintf(`{"session_id":%q}`, name))
		if got := c.expect(waiting, `"timed_out":false`); !slices.Equal(c.names(got), []string{name}) {
			t.Errorf("got %s", got)
		}
	}
}

func TestNewsOfManySessionsIsBounded(t *testing.T) {
	c := connect(t, testService(t))
	const count = 55
	for i := range count {
		gate, open := termtest.Gate(t)
		c.call("create_local_session", fmt.Sprintf(`{"name":"n%d","command":"%s; seq -s, 2000","timeout_ms":1}`, i, gate))
		open()
		c.call("get_screen", fmt.Sprintf(`{"session_id":"n%d","wait_for":"never","timeout":60}`, i), `"exited"`)
	}
	first := c.call("wait_for_sessions", `{"until":"all","timeout":60}`, "call again", `1999,2000"`)
	rest := c.call("wait_for_sessions", `{"timeout":60}`)
	if len(first) > 12000 || len(c.names(first)) != 50 || len(c.names(rest)) != count-50 {
		t.Errorf("got %d sessions in %d bytes, and then %d", len(c.names(first)), len(first), len(c.names(rest)))
	}
}
