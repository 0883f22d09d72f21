package sshconfig

import (
	"errors"
	"strings"
)

// proxyLine finds the ProxyJump or ProxyCommand line in force, or nil for a direct connection. Whichever comes
// first wins, except that "ProxyJump none" only overrides other ProxyJump lines.
func (s selection) proxyLine() *line {
	l := s.first("proxyjump", "proxycommand")
	if l != nil && l.key == "proxyjump" && isNone(jumpChain(l)) {
		l = s.first("proxycommand")
	}
	if l == nil || isNone(l.rest) {
		return nil
	}
	return l
}

// jumpChain gives the value of a ProxyJump line, in which a comment needs no space before it.
func jumpChain(l *line) string {
	chain, _, _ := strings.Cut(l.args[0], "#")
	return chain
}

func (s selection) proxied(t Target) bool {
	if t.Jump != "" {
		return !isNone(t.Jump)
	}
	return s.proxyLine() != nil
}

// lastJumpHost is the value of %j: the host of the hop next to the target, with no user or port.
func (s selection) lastJumpHost(t Target) string {
	chain := t.Jump
	if l := s.proxyLine(); chain == "" && l != nil && l.key == "proxyjump" {
		chain = jumpChain(l)
	}
	last := chain[strings.LastIndexByte(chain, ',')+1:]
	hop, err := parseDestination(last)
	if err != nil || isNone(chain) {
		return ""
	}
	return hop.Host
}

func (s *settings) jumps(l *line) []Target {
	if len(l.args) > 1 && jumpChain(l) == l.args[0] {
		s.fail(l, errors.New("separate hops with commas alone"))
	}
	chain, err := s.expand.text(jumpChain(l))
	s.fail(l, err)
	hops, err := parseJumps(chain)
	s.fail(l, err)
	return hops
}
