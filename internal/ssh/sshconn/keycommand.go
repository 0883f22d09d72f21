package sshconn

import (
	"bytes"
	"errors"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lastbytes"
)

const maxKeyCommandOutput = 16 << 20

// commandEntries runs the KnownHostsCommand, if there is one. The connect timer bounds it. As in ssh, its failure
// ends the attempt, since it might have named a revoked key.
func (h *hop) commandEntries(name string, key ssh.PublicKey) ([]entry, error) {
	if h.host.KnownHostsCommand == nil {
		return nil, nil
	}
	args := h.host.KnownHostsCommand.Args(name, key)
	var stdout boundedBuffer
	var stderr lastbytes.Buffer
	cmd := exec.CommandContext(h.conn.life, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	// Its own session keeps it off the client's terminal, and lets its children be ended with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var entries []entry
	err := cmd.Run()
	if err == nil {
		entries, err = parseKnownHosts(&stdout.text, fromCommand)
	}
	if err != nil {
		return nil, fault.New(fault.SSHHostKeyUnknown, "cannot check the key of %s, because its KnownHostsCommand failed (%s); tell the user", h.name, plain(err.Error()+" "+stderr.String()))
	}
	return entries, nil
}

type boundedBuffer struct{ text bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxKeyCommandOutput {
		return 0, errors.New("too much output")
	}
	return b.text.Write(p)
}
