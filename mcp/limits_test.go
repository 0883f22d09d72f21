package mcp

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// showing opens a session named "s" that has printed a text.
func (c *client) showing(rows, cols int, text string) {
	c.Helper()
	file := testenv.Write(c, filepath.Join(c.TempDir(), "text"), text+"the end")
	c.call("create_local_session", fmt.Sprintf(`{"name":"s","rows":%d,"cols":%d,"command":"read go; cat %s; read go; cat %[3]s; read go"}`, rows, cols, file))
	c.call("send_input", `{"session_id":"s","input":"","wait_for":"the end","wait_for_timeout":60,"screen":"none"}`, `"matched":true`)
}

// within checks that a result is within the limit, and has a warning.
func within[R any](c *client, tool, arguments, warning string) R {
	c.Helper()
	text := c.call(tool, arguments)
	if got := parse[sessions.Notes](c, text).Warning; len(text) > sessions.MaxMaxBytes || !strings.Contains(got, warning) {
		c.Fatalf("%s %s gave %d bytes, with the warning %q", tool, arguments, len(text), got)
	}
	return parse[R](c, text)
}

func TestColoursGiveWayBeforeText(t *testing.T) {
	c := connect(t, testService(t))
	var text strings.Builder
	for range 150 {
		for range 399 {
			fmt.Fprintf(&text, "\x1b[38;2;%d;%d;%dm\"", rand.N(256), rand.N(256), rand.N(256))
		}
		text.WriteString("\x1b[m\n")
	}
	c.showing(101, 400, text.String())
	view := within[sessions.ScreenView](c, "get_screen", `{"session_id":"s","format":"ansi","scrollback":50}`, "colours are left out from row")
	if !strings.HasPrefix(*view.Screen, "\x1b[") || strings.Count(*view.Screen+view.Scrollback, `"`) != 150*399 || !strings.Contains(view.Warning, "of scrollback") {
		t.Errorf("text is missing, or all colour is; the warning is %q", view.Warning)
	}
}

func TestLongClustersAreCutInEveryResult(t *testing.T) {
	c := connect(t, testService(t))
	row := strings.Repeat("e"+strings.Repeat("\u0301", 15), 399) + "\n"
	c.showing(101, 400, strings.Repeat(row, 120))
	const cut = "longest rows are cut"
	view := within[sessions.ScreenView](c, "get_screen", `{"session_id":"s","scrollback":10}`, cut)
	if rows := strings.Split(*view.Screen, "\n"); len(rows) != 101 || !strings.HasSuffix(rows[0], "…") || rows[100] != "the end" {
		t.Errorf("%d rows are left, and the last is %.40q", len(rows), rows[len(rows)-1])
	}
	if !strings.Contains(view.Warning, "scrollback has only the last 0 of 10") {
		t.Errorf("the warning is %q", view.Warning)
	}
	within[sessions.Observation](c, "read_output", `{"session_id":"s","screen":"full","timeout_ms":1}`, cut)
}

func TestChangedRowsAreCut(t *testing.T) {
	c := connect(t, testService(t))
	row := strings.Repeat("e"+strings.Repeat("\u0301", 15), 399) + "\n"
	c.showing(200, 400, strings.Repeat(row, 90)+"\n")
	version := parse[sessions.ScreenView](c, c.call("get_screen", `{"session_id":"s"}`)).Version
	c.call("send_input", `{"session_id":"s","input":"","wait_for":"the end","wait_for_timeout":60,"screen":"none"}`)
	c.call("get_screen", `{"session_id":"s","wait_for":"(?s)the end.*the end","timeout":60}`)
	view := within[sessions.ScreenView](c, "get_screen", fmt.Sprintf(`{"session_id":"s","since_version":%d}`, version), "rows are cut")
	if len(view.ChangedRows) != 91 || view.ChangedRows[0].Row != 94 {
		t.Errorf("%d rows have changed", len(view.ChangedRows))
	}
}

func TestPictureWaitsItsTurnAndCanBeCancelled(t *testing.T) {
	s := testService(t)
	c := connect(t, s)
	c.shell("sh")
	for range easelTurns {
		s.easel.turns <- struct{}{}
	}
	const arguments = `{"session_id":"s","format":"png"}`
	waiting := c.start("get_screen", arguments)
	c.call("get_screen", `{"session_id":"s"}`)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	given := &call{service: s, session: termtest.Must(s.manager.Get("s"))(t)}
	if _, err := given.photograph(ctx, sessions.ScreenRequest{Format: "png"}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
	if c.ping(); len(c.early) > 0 {
		t.Fatal("a picture was drawn out of turn")
	}
	<-s.easel.turns
	if content := c.result(waiting).Content; len(content) != 2 || content[1].Type != "image" {
		t.Errorf("the answer is %v", content)
	}
	c.call("get_screen", arguments) // the turn has been given back
}
