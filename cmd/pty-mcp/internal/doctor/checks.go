package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"

	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/sys/unix"

	"pty-mcp/cmd/pty-mcp/internal/config"
	"pty-mcp/internal/audit"
	"pty-mcp/internal/brake"
	"pty-mcp/internal/rules"
	"pty-mcp/internal/secret/ask"
	"pty-mcp/internal/ssh/sshconfig"
	"pty-mcp/internal/sys/dirs"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

// typeInNewSession types a line into a new local session.
func typeInNewSession(ctx context.Context, command, line string) (sessions.Observation, error) {
	manager, err := sessions.NewManager(1)
	if err != nil {
		return sessions.Observation{}, err
	}
	defer manager.Shutdown()
	const stepTimeout = checkTimeout / 3
	if _, err := manager.OpenLocal(ctx, sessions.Options{Timeout: stepTimeout}, sessions.LocalOptions{Command: command}); err != nil {
		return sessions.Observation{}, err
	}
	return manager.Near()[0].Send(ctx, sessions.Input{Kind: sessions.Text, Text: line, Wait: sessions.Wait{Timeout: stepTimeout}})
}

func pause(context.Context) finding {
	switch err := brake.Check(); {
	case err == nil:
		return passed("agents may type")
	case errors.Is(err, brake.ErrPaused):
		return warning("agents are paused, so their input and new sessions are refused", "run `pty-mcp resume`")
	default:
		return failure(err, "make that folder readable")
	}
}

// unlessPaused is for a check that opens a session.
func unlessPaused(try func(context.Context) finding) func(context.Context) finding {
	return func(ctx context.Context) finding {
		if brake.Engaged() {
			return warning("not tried, since agents are paused", "")
		}
		return try(ctx)
	}
}

func terminal(ctx context.Context) finding {
	o, err := typeInNewSession(ctx, "/bin/sh", "command -p stty size")
	if err == nil && o.Output != "40 120" {
		err = fmt.Errorf("stty size printed %q", o.Output)
	}
	if err != nil {
		return failure(err, "mount /dev/pts, and check ulimit -n and any PTY_MCP_ variables")
	}
	return passed("sh runs on a pty of 40 by 120")
}

func integration(ctx context.Context) finding {
	o, err := typeInNewSession(ctx, "", "(exit 7)")
	switch {
	case err != nil:
		return failure(err, "check that your shell's rc files neither exit nor exec another program when PTY_MCP=1")
	case o.ExitCode == nil || *o.ExitCode != 7:
		return warning("the default shell gave no exit code; its state was "+string(o.State),
			"install bash, unset PTY_MCP_SHELL_INTEGRATION, and keep ~/.bashrc from asking or exec'ing when PTY_MCP=1")
	}
	return passed("bash reports exit codes and folders")
}

func runtimeFolder(context.Context) finding {
	var published *tmuxd.Published
	manager, err := sessions.NewManager(1)
	if err == nil {
		published, err = tmuxd.Publish(manager)
	}
	if err != nil {
		return failure(err, "set PTY_MCP_RUNTIME_DIR to a short, private path, for the server and the viewer alike")
	}
	published.Close()
	return passed("a socket can be made in it")
}

func daemon(ctx context.Context) finding {
	path, err := tmuxd.FindDaemon()
	if err != nil {
		return warning("ai-tmux was not found, so there are no persistent sessions here", "put ai-tmux beside pty-mcp or on PATH")
	}
	client := tmuxd.Place{}.Client()
	defer client.Close()
	rows, err := client.List(ctx)
	if err != nil {
		return failure(err, "run `ai-tmux server` to see why")
	}
	return passed("%s answers, and has %d sessions", path, len(rows))
}

func anyHost(ctx context.Context) (sshconfig.Host, error) {
	return sshconfig.Resolve(ctx, sshconfig.Target{Host: "localhost"})
}

func sshConfig(ctx context.Context) finding {
	if _, err := anyHost(ctx); err != nil {
		return failure(err, "mend that line, or name another file in PTY_MCP_SSH_CONFIG")
	}
	return passed("it can be read")
}

func sshAgent(ctx context.Context) finding {
	const cure = "start ssh-agent, run ssh-add, and have your client pass SSH_AUTH_SOCK on (see pty-mcp setup)"
	socket := os.Getenv("SSH_AUTH_SOCK")
	if host, err := anyHost(ctx); err == nil {
		socket = host.AgentSocket
	}
	if socket == "" {
		return warning("there is none, so only key files and passwords work", cure)
	}
	conn, err := (&net.Dialer{}).DialContext(ctx, "unix", socket)
	if err != nil {
		return warning(err.Error(), cure)
	}
	defer func() { _ = conn.Close() }()
	deadline, _ := ctx.Deadline()
	_ = conn.SetDeadline(deadline)
	keys, err := agent.NewClient(conn).List()
	if err != nil || len(keys) == 0 {
		return warning("it offers no key", cure)
	}
	return passed("it holds %d keys", len(keys))
}

// serialPorts opens none, because that would reset many boards.
func serialPorts(context.Context) finding {
	ports := sessions.SerialPorts()
	for _, port := range ports {
		if err := unix.Access(port, unix.R_OK|unix.W_OK); err != nil {
			return warning(port+": "+err.Error(), "join the dialout group (uucp on Arch, dialer on FreeBSD) and log in again")
		}
	}
	return passed("%d present and permitted %s", len(ports), strings.Join(ports, " "))
}

func secretDialog(ctx context.Context) finding {
	channels := ask.Available(ctx)
	switch {
	case os.Getenv("PTY_MCP_ASKPASS") != "" && (len(channels) == 0 || channels[0] != "PTY_MCP_ASKPASS"):
		return failure(errors.New("PTY_MCP_ASKPASS can't be run"), "point it at an executable, or unset it")
	case len(channels) == 0 || channels[0] == "/dev/tty": // an MCP client's own interface is usually using that terminal
		return warning("there is no desktop dialog", "keep `pty-mcp view` open, install zenity or kdialog, or set PTY_MCP_ASKPASS")
	}
	return passed("a person is asked through %s", channels[0])
}

func settingsFile(context.Context) finding {
	source, overlooked := config.Source()
	if overlooked {
		return warning(source, "move any lines that you need into the first file, and remove the rest once raychao-oao/pty-mcp is no longer used")
	}
	return passed("%s", source)
}

func rulesFile(context.Context) finding {
	set, err := rules.Load()
	switch {
	case err != nil:
		return failure(err, "mend the file; the server doesn't start until then")
	case set == nil:
		return passed("none, so everything is allowed; `pty-mcp rules init` writes a starter")
	case set.Len() == 0:
		return passed("%s has none turned on, so everything is allowed", set.Name())
	}
	return passed("%d in %s", set.Len(), set.Name())
}

// identityKey doesn't read or make one.
func identityKey(context.Context) finding {
	key, err := dirs.IdentityKey()
	if err == nil {
		_, err = os.Stat(key.InUse)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return passed("none yet; it is made when cred-mcp is first used")
	case err != nil:
		return warning(err.Error(), "set HOME, and check the folder's permissions; only cred-mcp needs the key")
	case len(key.Unused) > 0:
		return warning(key.InUse+"; not read: "+strings.Join(key.Unused, ", "), "if cred-mcp knows only the second key, move the first away")
	}
	return passed("%s", key.InUse)
}

func collector(ctx context.Context, settings AuditSettings) finding {
	s, on, err := settings()
	if err != nil {
		return failure(err, "mend that setting; the server doesn't start until then")
	}
	if !on {
		return passed("off")
	}
	if err := audit.Probe(ctx, s); err != nil {
		return failure(err, "start `pty-mcp audit serve` with the same token, or run `pty-mcp audit disable`")
	}
	return passed("%s answers", s.URL)
}
