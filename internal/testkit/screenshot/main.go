// Command screenshot makes docs/viewer.png: the real viewer, in a terminal of ours, watching an agent in vim.
// It needs vim. Run it from the repository's root:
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
	manager, err := sessions.NewManager(2)
	if err != nil {
		return err
	}
	defer manager.Shutdown()
	published, err := tmuxd.Publish(manager)
	if err != nil {
		return err
	}
	defer published.Close()

	open := func(name, command string, rows int) (sessions.Handle, error) {
		options := sessions.Options{Name: name, Rows: rows, Cols: 110}
		if _, err := manager.OpenLocal(ctx, options, sessions.LocalOptions{Command: command, Dir: dir, Env: map[string]string{"HOME": dir}}); err != nil {
			return nil, err
		}
		return manager.Get(name)
	}
	agent, err := open("edge-proxy", "bash --norc", 13)
	if err != nil {
		return err
	}
	for _, line := range []string{"vim --clean -c 'set number background=dark' nginx.conf", ":%s/30s/90s/"} {
		if _, err := agent.Send(ctx, sessions.Input{Kind: sessions.Text, Text: line}); err != nil {
			return err
		}
	}
	person, err := open("person", "pty-mcp view edge-proxy", 15)
	if err != nil {
		return err
	}
	view, err := person.Screen(ctx, sessions.ScreenRequest{Format: "png", For: "timeout 90s", Timeout: time.Minute})
	if err != nil {
		return err
	}
	if !*view.Matched {
		return errors.New("the viewer never showed the edit:\n" + *view.Screen)
	}
	image, err := picture.PNG(view.Cells)
	if err != nil {
		return err
	}
	return os.WriteFile("docs/viewer.png", image, 0o644)
}
