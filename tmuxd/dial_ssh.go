package tmuxd

import (
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/internal/text/lastbytes"
	"pty-mcp/internal/text/shellword"
	"pty-mcp/sessions"
)

// DialSSH reaches another machine's daemon by running `ai-tmux client` there. An empty program is looked for.
func DialSSH(host sessions.SSHOptions, program string) Dialer {
	return func(ctx context.Context, _ bool) (io.ReadWriteCloser, error) {
		conn, err := sshconn.Dial(ctx, host)
		if err != nil {
			return nil, err
		}
		defer context.AfterFunc(ctx, conn.Close)()
		b := &bridge{conn: conn, host: host.Host}
		if err := b.start(clientCommand(program)); err != nil {
			conn.Close()
			return nil, fault.New(fault.SSHConnectFailed, "start ai-tmux on %s: %v; try again", conn.Target, err)
		}
		return b, nil
	}
}

// clientCommand is one line for sh, so that it reads the same in any login shell.
func clientCommand(program string) string {
	candidates := []string{program}
	if program == "" {
		candidates = []string{"ai-tmux"}
		for _, dir := range usualPlaces {
			candidates = append(candidates, dir+"/ai-tmux")
		}
	}
	for i, path := range candidates {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			candidates[i] = `"$HOME"/` + shellword.Quote(rest)
		} else {
			candidates[i] = shellword.Quote(path)
		}
	}
	return "sh -c " + shellword.Quote("for p in "+strings.Join(candidates, " ")+
		`; do if command -v -- "$p" >/dev/null; then exec "$p" client; fi; done; exit 127`)
}

// bridge is the stream to a remote `ai-tmux client`.
type bridge struct {
	io.Reader
	io.Writer
	conn    *sshconn.Conn
	host    string
	session *ssh.Session
	stderr  lastbytes.Buffer
}

func (b *bridge) start(command string) (err error) {
	if b.session, err = b.conn.NewSession(); err != nil {
		return err
	}
	b.session.Stderr = &b.stderr
	if b.Writer, err = b.session.StdinPipe(); err != nil {
		return err
	}
	if b.Reader, err = b.session.StdoutPipe(); err != nil {
		return err
	}
	return b.session.Start(command)
}

func (b *bridge) Close() error {
	b.conn.Close()
	return nil
}

func (b *bridge) diagnose(printed string) error {
	err := b.session.Wait()
	exit, failed := errors.AsType[*ssh.ExitError](err)
	hint := "install it there with `pty-mcp install-remote " + b.host + "`, or name it in ai_tmux_path"
	switch {
	case err != nil && !failed:
		return fault.New(fault.SSHConnectFailed, "the connection to %s was lost; try again", b.conn.Target)
	case failed && exit.ExitStatus() == 127:
		return fault.New(fault.DaemonUnavailable, "ai-tmux was not found on %s; %s", b.conn.Target, hint)
	}
	return fault.New(fault.DaemonUnavailable, "ai-tmux on %s is too old or could not start (it printed %q); %s",
		b.conn.Target, strings.TrimSpace(printed+" "+b.stderr.String()), hint)
}
