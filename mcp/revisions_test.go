package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
)

// stateless is what every request of 2026-07-28 carries in its _meta.
const stateless = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
	`"io.modelcontextprotocol/clientInfo":{"name":"test","version":"1"}`

// speak has the client use a revision from now on, and returns the server's introduction.
func (c *client) speak(revision string) string {
	if mcpgo.IsModernProtocol(revision) {
		c.meta = stateless
		return string(c.reply(c.request("server/discover", `{"_meta":{`+stateless+`}}`)).Result)
	}
	return string(c.reply(c.request("initialize", `{"protocolVersion":"`+revision+`","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)).Result)
}

func TestEveryRevision(t *testing.T) {
	for _, revision := range mcpgo.ValidProtocolVersions {
		t.Run(revision, func(t *testing.T) {
			c := connect(t, testService(t))
			if hello := c.speak(revision); !strings.Contains(hello, revision) || !strings.Contains(hello, "Real terminals") {
				t.Fatalf("the introduction is %s", hello)
			}
			c.shell("sh")
			for arguments, fails := range map[string]bool{
				`{"session_id":"s","input":"echo hi","wait_for_previous":true}`: false,
				`{"session_id":"other","input":""}`:                             true,
				`{"input":"` + strings.Repeat("x", maxMessage) + `"}`:           true,
			} {
				got := c.result(c.start("send_input", arguments))
				if got.IsError != fails || strings.Contains(got.Content[0].Text, "warning") || c.meta != "" && got.ResultType != "complete" {
					t.Errorf("%.80s gave %+v", arguments, got)
				}
			}
		})
	}
}

func TestListsComeWithAnObject(t *testing.T) {
	c := connect(t, testService(t))
	c.shell("sh")
	got := c.result(c.start("list_sessions", `{"misspelt":1}`))
	object := parse[listing](t, string(got.StructuredContent))
	if text := got.Content[0].Text; string(object.Sessions) != text || len(parse[[]json.RawMessage](t, text)) != 1 || !strings.Contains(object.Warning, "misspelt") {
		t.Errorf("got %s and %s", text, got.StructuredContent)
	}
}

func TestListeningIsAcknowledgedAndEnds(t *testing.T) {
	c := connect(t, testService(t))
	reply := c.reply(c.request("subscriptions/listen", `{"notifications":{"toolsListChanged":true},"_meta":{`+stateless+`}}`))
	if reply.Error != nil || len(c.early) != 1 || c.early[0].Method != "notifications/subscriptions/acknowledged" {
		t.Errorf("got %+v after %+v", reply, c.early)
	}
}

func TestChangedRowsGoOnlyToWhoSawTheScreen(t *testing.T) {
	c := connect(t, testService(t))
	c.call("create_local_session", fmt.Sprintf(`{"name":"s","command":"%s /etc/passwd","timeout":60}`, testenv.Need(t, "less")), `"screen"`)
	thread := func(name string) string { return stateless + `,"x-codex-turn-metadata":{"thread_id":"` + name + `"}` }
	for _, step := range []struct{ meta, screen, want string }{
		{"", "", `"changed_rows"`},
		{thread("parent"), "", `"screen"`}, {thread("parent"), "", `"changed_rows"`}, {thread("child"), "", `"screen"`},
		{stateless, "", `"screen"`}, {stateless, "", `"screen"`}, {stateless, "auto", `"changed_rows"`},
	} {
		c.meta = step.meta
		c.call("read_output", `{"session_id":"s","screen":"`+step.screen+`"}`, step.want)
	}
}

func TestBatch(t *testing.T) {
	gate := newLatch()
	c := connect(t, testService(t, gate.tool()))
	c.write(`[{"jsonrpc":"2.0","id":"early","method":"ping"}]`)
	if c.reply("null").Error == nil {
		t.Error("a batch was taken outside its revision")
	}
	c.speak(batchRevision)
	c.shell("sh")
	call := func(id, tool, arguments string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
	}
	const notice = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	c.write("[" + notice + "]")
	c.write("[" + strings.Join([]string{
		call("101", "send_input", `{"session_id":"s","input":"x=4","timeout":60}`), call("102", "send_input", `{"session_id":"s","input":"echo $x$x","timeout":60}`),
		call("103", gate.tool().name, "{}"), call("104", "send_input", "{}"), notice, `{"jsonrpc":"2.0","id":105,"method":"ping"}`,
	}, ",") + "]")
	c.cancel("103")
	c.expect("102", `"output":"44"`)
	c.expect("101")
	c.refused("104", fault.InvalidParams, "required")
	if ping := c.reply("105"); ping.batch != 4 || len(c.early) > 0 {
		t.Errorf("the ping's answer was one of %d, and these were not asked for: %+v", ping.batch, c.early)
	}
	c.write("[]")
	if reply := c.reply("null"); reply.Error == nil || reply.batch != 0 {
		t.Errorf("an empty batch gave %+v", reply)
	}
}
