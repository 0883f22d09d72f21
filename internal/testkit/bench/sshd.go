package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"pty-mcp/internal/testkit/sshtest"
)

// host is OpenSSH's server on loopback, behind a link that can be delayed. It needs root.
type host struct {
	*sshtest.Link
	// config is an SSH config that knows it as "lab". Servers that start later use it, and ssh takes it with -F.
	config string
	scope  *scope
}

// startSshd takes further lines for the server's config. Only one may run at a time, and the caller must stop it.
func startSshd(settings ...string) host {
	s := new(scope)
	s.life, s.end = context.WithCancel(interrupted)
	link := sshtest.Sshd(s, "lab", append(settings, "Subsystem sftp internal-sftp")...)
	return host{link, os.Getenv("PTY_MCP_SSH_CONFIG"), s}
}

func (h host) stop() {
	h.scope.end()
	for _, cleanUp := range slices.Backward(h.scope.cleanUps) {
		cleanUp()
	}
	check(os.Remove(h.config))
}

// scope is as much of a test as the test kit's servers need.
type scope struct {
	testing.TB
	life     context.Context
	end      context.CancelFunc
	cleanUps []func()
}

func (s *scope) Helper()                   {}
func (s *scope) Context() context.Context  { return s.life }
func (s *scope) Cleanup(f func())          { s.cleanUps = append(s.cleanUps, f) }
func (s *scope) Setenv(name, value string) { check(os.Setenv(name, value)) }
func (s *scope) Fatal(args ...any)         { panic(fmt.Sprint(args...)) }
func (s *scope) Skip(args ...any)          { s.Fatal(args...) }
