package serve

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// serveHost serves a host until the test ends, and returns its socket.
func serveHost(t *testing.T, home string, host Host) string {
	path := filepath.Join(home, "s.sock")
	server := rpc.NewServer(t.Context(), rpc.Config{})
	Sessions(server, host)
	sock := termtest.Must(rpc.Listen(path))(t)
	var serving sync.WaitGroup
	serving.Go(func() { server.Run(sock) })
	t.Cleanup(serving.Wait)
	return path
}

func endedSession() *sessions.Session {
	return sessions.Restore(sessions.Remains{Info: sessions.Info{ID: "ended"}, Unread: "a\nb"}, func() {})
}

type panicsWhenIdle struct{ *sessions.Session }

func (panicsWhenIdle) Idle() (bool, time.Time) { panic("a bug in the classifier") }

func TestSessionThatPanicsIsStillListed(t *testing.T) {
	if row := describe(t.Context(), panicsWhenIdle{endedSession()}); row.ID != "ended" {
		t.Errorf("got %+v", row)
	}
}

func TestOnlyTheViewerInControlTypes(t *testing.T) {
	home, m := testenv.Home(t), termtest.Manager(t)
	opened, err := m.OpenLocal(t.Context(), sessions.Options{Timeout: testenv.Patience}, sessions.LocalOptions{})
	s := termtest.Wrap(t, m, opened, err)
	dial := rpc.DialSocket(serveHost(t, home, ManagerHost{m}))
	holder, other := rpc.NewClient(dial, false), rpc.NewClient(dial, false)
	var controlling sync.WaitGroup
	defer controlling.Wait()
	defer holder.Close()
	defer other.Close()
	granted := make(chan struct{})
	controlling.Go(func() {
		_ = rpc.Follow(t.Context(), holder, wire.Control, opened.ID, rpc.Stream[wire.None, wire.Handover]{OnEvent: func(wire.Handover) { close(granted) }})
	})
	<-granted
	paste := func(c *rpc.Client, text string) error {
		_, err := rpc.Call(t.Context(), c, wire.Type, opened.ID, wire.TypeParams{Inputs: []sessions.HumanInput{{Paste: text}}}, testenv.Patience)
		return err
	}
	termtest.Refused(t, fault.InvalidParams, paste(other, "other"))
	if err := paste(holder, "holder"); err != nil {
		t.Fatal(err)
	}
	s.Shows(`^box\$ holder`)
}

// endedHost has one session, which has ended, so that the fuzzer can start nothing.
type endedHost struct {
	ManagerHost
	session *sessions.Session
}

func (h endedHost) Get(string) (*sessions.Session, error) { return h.session, nil }
func (endedHost) List(context.Context) []wire.Row         { return nil }

func FuzzProtocol(f *testing.F) {
	for op := range strings.FieldsSeq("list open attach info resize close hold tap send read search page screen awaits_secret " +
		"send_secret stage_secret watch peek control type questions answer ack ping context verdict") {
		f.Add(`{"id":"1","op":"` + op + `","params":{"pattern":"a","since":-1,"rows":9,"max_bytes":3,"scrollback":2}}` + "\n" + `{"id":"1","op":"cancel"}`)
	}
	f.Add(`{"id":"1","op":"send","gate":true,"keep":true,"params":{"kind":"text"}}` + "\n" + `{"id":"1","op":"verdict","params":{"number":0}}`)
	f.Fuzz(func(t *testing.T, input string) {
		conn := termtest.Must(net.Dial("unix", serveHost(t, testenv.Home(t), endedHost{session: endedSession()})))(t)
		var writing sync.WaitGroup
		defer writing.Wait()
		defer func() { _ = conn.Close() }()
		writing.Go(func() { _, _ = io.WriteString(conn, input+"\n"+`{"id":"the last","op":"novel"}`+"\n") })
		for lines := bufio.NewScanner(conn); !strings.Contains(lines.Text(), "the last"); {
			if !lines.Scan() || !json.Valid(lines.Bytes()) || strings.Contains(lines.Text(), string(fault.Internal)) {
				t.Fatalf("the server answered %q", lines.Text())
			}
		}
	})
}
