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
	KeyPath            string `arg:"key_path" help:"Private key file"`
	Jump               string `arg:"jump" help:"Hosts to go through, as for ssh -J"`
	HostKeyFingerprint string `arg:"host_key_fingerprint" help:"SHA256:… of an unknown host, once the user confirms it"`
	IgnoreHostKey      bool   `arg:"ignore_host_key" help:"Skip known_hosts; unsafe"`
	LegacyAlgorithms   bool   `arg:"legacy_algorithms" help:"Allow weak ciphers, for old devices"`
	AITmuxPath         string `arg:"ai_tmux_path" help:"Where ai-tmux is on the host"`
}

func (a *loginArgs) place(c *call, host string) (tmuxd.Place, error) {
	key, err := localPath("key_path", a.KeyPath)
	return tmuxd.Place{Program: a.AITmuxPath, SSH: sessions.SSHOptions{
		Host: host, User: a.User, Port: a.Port, Password: a.Password, KeyPath: key, Jump: a.Jump, Asker: c.loginAsker(),
		HostKeyFingerprint: a.HostKeyFingerprint, IgnoreHostKey: a.IgnoreHostKey, LegacyAlgorithms: a.LegacyAlgorithms,
	}}, err
}

type sshArgs struct {
	openArgs
	loginArgs
	persistArgs
	Host    string            `arg:"host,required" help:"Alias, name or user@host"`
	Command string            `arg:"command" help:"Run in place of the login shell"`
	Cwd     string            `arg:"cwd" help:"Folder on the host; Unix shells only"`
	Env     map[string]string `arg:"env" help:"Variables; Unix shells only"`
}

func createSSHSession(ctx context.Context, c *call, a *sshArgs) (sessions.Opened, error) {
	options, optionsErr := a.options(c)
	place, loginErr := a.place(c, a.Host)
	if err := cmp.Or(optionsErr, loginErr); err != nil {
		return sessions.Opened{}, err
	}
	if a.wanted() {
		if a.Reattach != "" && (a.Cwd != "" || len(a.Env) > 0) {
			c.notes.Warn("cwd and env were ignored: the session keeps its own")
		}
		return c.service.daemons.Open(ctx, c.service.manager, place, options, sessions.LocalOptions{Command: a.Command, Dir: a.Cwd, Env: a.Env}, a.Reattach)
	}
	return c.service.manager.OpenSSHIn(ctx, options, sessions.SSHProgram{Options: place.SSH, Command: a.Command}, a.Cwd, a.Env)
}
