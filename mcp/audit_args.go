package mcp

import (
	"cmp"
	"fmt"
	"strings"

	"pty-mcp/internal/audit"
)

// describer is the arguments of an audited tool that have more to say than the session's id.
// Inputs are not among them, since their text is recorded as it is typed.
type describer interface{ describe(*audit.Command) }

func (a *resizeArgs) describe(c *audit.Command) {
	c.Cmd = fmt.Sprintf("%d rows, %d columns", a.Rows, a.Cols)
}

func (a *configureArgs) describe(c *audit.Command) {
	var given []string
	if a.BaudRate != 0 {
		given = append(given, fmt.Sprint("baud_rate=", a.BaudRate))
	}
	for _, setting := range [][2]string{{"flow_control", a.FlowControl}, {"encoding", a.Encoding}, {"shell_integration", a.ShellIntegration}} {
		if setting[1] != "" {
			given = append(given, setting[0]+"="+setting[1])
		}
	}
	c.Cmd = strings.Join(given, " ")
}

func (a *transferArgs) describe(c *audit.Command) {
	c.Cmd = fmt.Sprintf("%s local_path=%q remote_path=%q method=%s overwrite=%t", a.Direction, a.LocalPath, a.RemotePath, cmp.Or(a.Method, "auto"), a.Overwrite)
}

func (a *injectArgs) describe(c *audit.Command) { c.SessionID = cmp.Or(a.PTYSessionID, a.SessionID) }

func (a *localArgs) describe(c *audit.Command) {
	c.Type, c.Target, c.Cmd, c.SessionID = a.kind("local"), cmp.Or(a.Command, "bash"), a.Command, a.Reattach
	c.Cwd, c.Env = a.Cwd, a.Env
	a.describeFiles(c)
}

func (a *sshArgs) describe(c *audit.Command) {
	c.Type, c.Cmd, c.SessionID = a.kind("ssh"), a.Command, a.Reattach
	c.Cwd, c.Env = a.Cwd, a.Env
	a.describeLogin(c, a.Host)
	a.describeFiles(c)
}

func (a *serialArgs) describe(c *audit.Command) {
	c.Type, c.Target, c.SessionID = a.kind("serial"), a.Device, a.Reattach
	if a.Host != "" {
		c.Type, c.Target = "remote", strings.TrimSuffix(a.Host+":"+a.Device, ":")
	}
	c.AITmuxPath = a.AITmuxPath
	a.describeFiles(c)
}

func (a *listRemoteArgs) describe(c *audit.Command) {
	c.Type = "remote"
	a.describeLogin(c, a.Host)
}

func (a *openArgs) describeFiles(c *audit.Command) { c.LogFile, c.RecordFile = a.LogFile, a.RecordFile }

func (a *loginArgs) describeLogin(c *audit.Command, host string) {
	c.Target, c.Port, c.Jump = strings.TrimPrefix(a.User+"@"+host, "@"), a.Port, a.Jump
	c.KeyPath, c.AITmuxPath, c.HostKeyFingerprint, c.IgnoreHostKey = a.KeyPath, a.AITmuxPath, a.HostKeyFingerprint, a.IgnoreHostKey
}

func (a *persistArgs) kind(otherwise string) string {
	if a.wanted() {
		return "remote"
	}
	return otherwise
}
