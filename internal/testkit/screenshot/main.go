// Command screenshot makes docs/viewer.png: the real viewer, in a terminal of ours, listing sessions while an approval
// waits. It needs bash and vim. Run it from the repository's root:
//
//	go run ./internal/testkit/screenshot
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"time"

	"pty-mcp/internal/person"
	"pty-mcp/internal/record/picture"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

const config = `# Edge proxy. 邊緣代理
server {
    listen 443 ssl;
    server_name shop.example.com;

    location /api/ {
        proxy_pass http://127.0.0.1:8080;
        proxy_read_timeout 30s;
    }
}
`

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir := testenv.Build()
	defer func() { _ = os.RemoveAll(dir) }()
	err := errors.Join(os.Setenv("PTY_MCP_RUNTIME_DIR", filepath.Join(dir, "run")), os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600))
	if err != nil {
		return err
	}
	manager, err := sessions.NewManager(8)
	if err != nil {
		return err
	}
	defer manager.Shutdown()
	published, err := tmuxd.Publish(manager)
	if err != nil {
		return err
	}
	defer published.Close()

	// The person's terminal is in a manager of its own, which keeps it out of the list.
	desk, err := sessions.NewManager(1)
	if err != nil {
		return err
	}
	defer desk.Shutdown()
	open := func(m *sessions.Manager, name, command string, rows int, lines ...string) (sessions.Handle, error) {
		options := sessions.Options{Name: name, Rows: rows, Cols: 110}
		if _, err := m.OpenLocal(ctx, options, sessions.LocalOptions{Command: command, Dir: dir, Env: map[string]string{"HOME": dir}}); err != nil {
			return nil, err
		}
		session, err := m.Get(name)
		for _, line := range lines {
			if err == nil {
				_, err = session.Send(ctx, sessions.Input{Kind: sessions.Text, Text: line, Wait: sessions.Wait{Timeout: time.Second}})
			}
		}
		return session, err
	}
	for _, s := range [][]string{
		{"edge-proxy", "vim --clean -c 'set number background=dark' nginx.conf", ":%s/30s/90s/"},
		{"logs", "tail -f nginx.conf"},
		{"deploy", "export API_TOKEN=hunter2"},
		{"backup", "read -rsp 'Passphrase: ' key"},
		{"cleanup", "mkdir -p releases/v1", "ls releases"},
	} {
		if _, err := open(manager, s[0], "", 13, s[1:]...); err != nil {
			return err
		}
	}
	terminal, err := open(desk, "person", "pty-mcp view", 22)
	if err != nil {
		return err
	}
	// Choosing a session with a key is also what has the question flagged, and not opened over the list.
	if _, err := terminal.Send(ctx, sessions.Input{Kind: sessions.Keys, Text: "j", Wait: sessions.Wait{For: "timeout 90s"}}); err != nil {
		return err
	}
	asking, withdraw := context.WithCancel(ctx)
	defer withdraw()
	go func() { // nobody answers
		_, _ = published.Approve(asking, person.Approval{Session: "cleanup", SessionID: manager.Near()[4].ID(), Target: "local", Text: "rm -rf releases/v1"})
	}()
	view, err := terminal.Screen(ctx, sessions.ScreenRequest{Format: "png", For: "WAITING 1", Timeout: time.Minute})
	if err != nil {
		return err
	}
	if !*view.Matched {
		return errors.New("the viewer never flagged the question:\n" + *view.Screen)
	}
	drawn, err := picture.PNG(view.Cells)
	if err != nil {
		return err
	}
	return os.WriteFile("docs/viewer.png", drawn.Data, 0o644)
}
