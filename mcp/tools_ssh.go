package mcp

import (
	"cmp"
	"context"

	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

func sshTool() *tool {
	return declare(spec{
		name:        "create_ssh_session",
		title:       "Open an SSH terminal",
		description: "Open a terminal over SSH, using the user's ssh config, keys and agent.",
	}, createSSHSession)
}

// loginArgs is how to log in to a host.
type loginArgs struct {
	User               string `arg:"user"`
	Port               int    `arg:"port"`
	Password           string `arg:"password"`
	KeyPath            string `arg:"key_path"`
	Jump               string `arg:"jump"`
	HostKeyFingerprint string `arg:"host_key_fingerprint"`
	IgnoreHostKey      bool   `arg:"ignore_host_key"`
	LegacyAlgorithms   bool   `arg:"legacy_algorithms"`
	AITmuxPath         string `arg:"ai_tmux_path"`
}

func (a *loginArgs) place(c *call, host string) (tmuxd.Place, error) {
	key, err := localPath("key_path", a.KeyPath)
	return tmuxd.Place{Program: a.AITmuxPath, SSH: sessions.SSHOptions{
		Host: host, User: a.User, Port: a.Port, Password: a.Password, KeyPath: key, Jump: a.Jump, Asker: c.service.person.ForLogin(),
		HostKeyFingerprint: a.HostKeyFingerprint, IgnoreHostKey: a.IgnoreHostKey, LegacyAlgorithms: a.LegacyAlgorithms,
	}}, err
}

type sshArgs struct {
	openArgs
	loginArgs
	persistArgs
	Host    string `arg:"host,required" help:"Alias, name or user@host"`
	Command string `arg:"command"`
}

func createSSHSession(ctx context.Context, c *call, a *sshArgs) (sessions.Opened, error) {
	options, optionsErr := a.options(c)
	place, loginErr := a.place(c, a.Host)
	if err := cmp.Or(optionsErr, loginErr); err != nil {
		return sessions.Opened{}, err
	}
	if a.wanted() {
		return c.service.daemons.Open(ctx, c.service.manager, place, options, sessions.LocalOptions{Command: a.Command}, a.Reattach)
	}
	return c.service.manager.OpenSSH(ctx, options, place.SSH, a.Command)
}
