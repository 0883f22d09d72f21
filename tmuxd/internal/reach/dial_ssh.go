package reach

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
	"pty-mcp/tmuxd/internal/rpc"
)

// DialSSH reaches another machine's daemon by running `ai-tmux client` there. An empty program is looked for.
func DialSSH(host sessions.SSHOptions, program string) rpc.Dialer {
	return dialSSH(host, program, func(string) {})
}

// dialSSH gives warn each connection's warning, which may be empty.
func dialSSH(host sessions.SSHOptions, program string, warn func(string)) rpc.Dialer {
	return func(ctx context.Context, _ bool) (io.ReadWriteCloser, error) {
		conn, err := sshconn.Dial(ctx, host)
		if err != nil {
			return nil, err
		}
		warn(conn.Warning(true))
		defer context.AfterFunc(ctx, conn.Close)()
		s := &sshStream{conn: conn, host: host.Host}
		if err := s.start(clientCommand(program)); err != nil {
			conn.Close()
			return nil, fault.New(fault.SSHConnectFailed, "start ai-tmux on %s: %v; try again", conn.Target, err)
		}
		return s, nil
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

// sshStream is the stream to a remote `ai-tmux client`.
type sshStream struct {
	io.Reader
	io.Writer
	conn    *sshconn.Conn
	host    string
	session *ssh.Session
	stderr  lastbytes.Buffer
}

func (s *sshStream) start(command string) (err error) {
	s.session, err = s.conn.NewSession()
	if err != nil {
		return err
	}
	s.session.Stderr = &s.stderr
	s.Writer, err = s.session.StdinPipe()
	if err != nil {
		return err
	}
	s.Reader, err = s.session.StdoutPipe()
	if err != nil {
		return err
	}
	s.conn.SendEnv(s.session) // new sessions take their environment from this command
	return s.session.Start(command)
}

func (s *sshStream) Close() error {
	s.conn.Close()
	return nil
}

// Diagnose implements rpc.Diagnoser.
func (s *sshStream) Diagnose(printed string) error {
	err := s.session.Wait()
	exit, failed := errors.AsType[*ssh.ExitError](err)
	hint := "install it there with `pty-mcp install-remote " + s.host + "`, or name it in ai_tmux_path"
	switch {
	case err != nil && !failed:
		return fault.New(fault.SSHConnectFailed, "the connection to %s was lost; try again", s.conn.Target)
	case failed && exit.ExitStatus() == 127:
		return fault.New(fault.DaemonUnavailable, "ai-tmux was not found on %s; %s", s.conn.Target, hint)
	}
	return fault.New(fault.DaemonUnavailable, "ai-tmux on %s is too old or could not start (it printed %q); %s",
		s.conn.Target, strings.TrimSpace(printed+" "+s.stderr.String()), hint)
}
