package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// message is anything that the server writes.
type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ProgressToken string
		Progress      float64
		Total         int64
		Message       string
		RequestID     json.RawMessage
	}
	Result json.RawMessage
	Error  *struct{ Code int }
	// batch is the size of the one that it came in, or zero.
	batch int
}

type toolResult struct {
	Content           []struct{ Type, Text string }
	IsError           bool
	ResultType        string
	StructuredContent json.RawMessage
}

// client speaks to a server over pipes, with control of every byte and its order.
type client struct {
	testing.TB
	in       io.WriteCloser
	messages chan message
	// early holds what arrived while another reply was awaited.
	early  []message
	lastID int
	// meta is the members of each call's _meta.
	meta string
}

func testService(t testing.TB, extra ...*tool) *service {
	t.Helper()
	testenv.Home(t)
	manager, err := sessions.NewManager(4)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(manager.Shutdown)
	s := newService(manager, append(allTools(), extra...))
	t.Cleanup(s.close)
	return s
}

func connect(t testing.TB, s *service) *client {
	serverIn, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	out, serverOut := io.Pipe()
	c := &client{TB: t, in: in, messages: make(chan message, 4*maxFlights)}
	served := make(chan error, 1)
	go func() { served <- s.serve(context.Background(), serverIn, serverOut) }()
	go func() {
		defer close(c.messages)
		lines := bufio.NewScanner(out)
		lines.Buffer(nil, maxMessage)
		for lines.Scan() {
			var batch []message
			if json.Unmarshal(lines.Bytes(), &batch) == nil && len(batch) > 0 {
				for _, m := range batch {
					m.batch = len(batch)
					c.messages <- m
				}
				continue
			}
			var m message
			if err := json.Unmarshal(lines.Bytes(), &m); err != nil {
				t.Errorf("the server wrote %q: %v", lines.Bytes(), err)
			}
			c.messages <- m
		}
	}()
	t.Cleanup(func() {
		_ = in.Close()
		if err := receive(t, served); err != nil {
			t.Errorf("serve: %v", err)
		}
		_, _ = serverIn.Close(), serverOut.Close()
	})
	return c
}

func receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(testenv.Patience):
		t.Fatal("nothing arrived")
	}
	return value
}

func (c *client) write(line string) {
	c.Helper()
	if _, err := io.WriteString(c.in, line+"\n"); err != nil {
		c.Fatal(err)
	}
}

func (c *client) request(method, params string) (id string) {
	c.lastID++
	id = strconv.Itoa(c.lastID)
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params))
	return id
}

func (c *client) start(tool, arguments string) (id string) {
	return c.request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s,"_meta":{%s}}`, tool, arguments, c.meta))
}

func (c *client) cancel(id string) {
	c.write(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
}

func (c *client) reply(id string) message {
	c.Helper()
	for i, m := range c.early {
		if string(m.ID) == id {
			c.early = append(c.early[:i], c.early[i+1:]...)
			return m
		}
	}
	for {
		m := receive(c, c.messages)
		if string(m.ID) == id {
			return m
		}
		c.early = append(c.early, m)
	}
}

func (c *client) ping() {
	c.Helper()
	if m := c.reply(c.request("ping", "{}")); m.Error != nil {
		c.Fatalf("ping failed with %d", m.Error.Code)
	}
}

func parse[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("parse %.200q: %v", text, err)
	}
	return value
}

func (c *client) result(id string) toolResult {
	c.Helper()
	return parse[toolResult](c, string(c.reply(id).Result))
}

// expect awaits a success whose text holds every one of the parts.
func (c *client) expect(id string, parts ...string) string {
	c.Helper()
	result := c.result(id)
	text := result.Content[0].Text
	if result.IsError {
		c.Fatalf("call %s failed: %s", id, text)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.Fatalf("no %s in %s", part, text)
		}
	}
	return text
}

func (c *client) call(tool, arguments string, parts ...string) string {
	c.Helper()
	return c.expect(c.start(tool, arguments), parts...)
}

func (c *client) refused(id string, code fault.Code, mention string) fault.Error {
	c.Helper()
	result := c.result(id)
	got := parse[fault.Error](c, result.Content[0].Text)
	if !result.IsError || got.Code != code || !strings.Contains(got.Message, mention) {
		c.Fatalf("got %s, want %s mentioning %q", result.Content[0].Text, code, mention)
	}
	return got
}

// shell opens a session named "s" and returns its id.
func (c *client) shell(program string) string {
	c.Helper()
	arguments := fmt.Sprintf(`{"name":"s","command":%q,"timeout_ms":60000}`, program)
	return parse[sessions.Opened](c, c.call("create_local_session", arguments, `"at_prompt"`)).ID
}
