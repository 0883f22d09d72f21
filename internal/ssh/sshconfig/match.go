package sshconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// openSSHVersion is the release whose rules we follow, and what Match version compares with.
const openSSHVersion = "OpenSSH_10.5p1"

// A criterion is one condition of a Match line, such as "!host a,b".
type criterion struct {
	name, arg string
	negated   bool
}

// parseCriteria takes "host a", "host=a" and, as OpenSSH 9 does, "host = a".
func parseCriteria(words []string) (criteria []criterion, err error) {
	for len(words) > 0 {
		name, arg, _ := strings.Cut(words[0], "=")
		name, negated := strings.CutPrefix(strings.ToLower(name), "!")
		words = words[1:]
		switch {
		case name == "all" && len(words) > 0:
			return nil, errors.New("no criterion may follow all")
		case name == "all" || name == "final" || name == "canonical" || arg != "":
		default:
			if len(words) > 1 && words[0] == "=" {
				words = words[1:]
			}
			mayBeEmpty := name == "tagged" || name == "command"
			if len(words) == 0 || words[0] == "" && !mayBeEmpty {
				return nil, fmt.Errorf("%.80q needs an argument", name)
			}
			arg, words = words[0], words[1:]
		}
		criteria = append(criteria, criterion{name: name, arg: arg, negated: negated})
	}
	return criteria, nil
}

// matches reports whether a Match line's block applies. Every criterion is checked for mistakes, but a command
// runs only while the block may still apply.
func (e *evaluator) matches(ctx context.Context, l *line, reachable bool) (bool, error) {
	criteria, err := parseCriteria(l.args)
	if err != nil {
		return false, l.wrap(err)
	}
	values, err := e.tokensSoFar()
	if err != nil {
		return false, err
	}
	applies := reachable
	for _, c := range criteria {
		var met bool
		if c.name == "exec" {
			var command string
			if command, err = values.command(c.arg); err == nil && applies {
				met, err = succeeds(ctx, command)
			}
		} else {
			met, err = e.meets(c)
		}
		if err != nil {
			return false, l.wrap(err)
		}
		applies = applies && met != c.negated
		e.wantsFinalPass = e.wantsFinalPass || c.name == "final" && !c.negated
	}
	return applies, nil
}

// meets tests any criterion but exec, ignoring negation.
func (e *evaluator) meets(c criterion) (bool, error) {
	switch c.name {
	case "all":
		return true, nil
	case "final", "canonical":
		return e.finalPass, nil
	case "host":
		return matchFold(c.arg, e.hostName), nil
	case "originalhost":
		return matchFold(c.arg, e.target.Host), nil
	case "user":
		return matchList(c.arg, e.user), nil
	case "localuser":
		return matchList(c.arg, account().Username), nil
	case "localnetwork":
		return onNetwork(c.arg)
	case "version":
		return matchList(c.arg, openSSHVersion), nil
	case "tagged":
		if tag := e.value("tag"); tag != "" {
			return matchList(c.arg, tag), nil
		}
		return c.arg == "", nil // Not even * matches the lack of a tag.
	case "command":
		return c.arg == "", nil // The config is read as for a plain "ssh host", since a connection may serve many commands.
	case "sessiontype":
		kind := strings.ToLower(e.value("sessiontype"))
		if kind == "" || kind == "default" {
			kind = "shell"
		}
		return matchList(c.arg, kind), nil
	}
	return false, fmt.Errorf("unsupported Match criterion %.80q", c.name)
}

// succeeds runs a command in the user's shell, away from our terminal. If ctx ends, so do the command's children.
func succeeds(ctx context.Context, command string) (bool, error) {
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return false, nil
	}
	return err == nil, err
}

// onNetwork reports whether an interface that is up has an address in a comma-separated list of networks.
func onNetwork(list string) (bool, error) {
	var networks []netip.Prefix
	for text := range strings.SplitSeq(list, ",") {
		network, err := netip.ParsePrefix(text)
		if addr, addrErr := netip.ParseAddr(text); addrErr == nil {
			network, err = addr.Prefix(addr.BitLen())
		}
		if err != nil || network != network.Masked() {
			return false, fmt.Errorf("%.80q is not a network such as 192.0.2.0/24", text)
		}
		networks = append(networks, network)
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return false, err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp == 0 {
			continue
		}
		addrs, _ := i.Addrs() // An interface that has just gone has none.
		for _, addr := range addrs {
			own, err := netip.ParsePrefix(addr.String())
			if err == nil && slices.ContainsFunc(networks, func(n netip.Prefix) bool { return n.Contains(own.Addr()) }) {
				return true, nil
			}
		}
	}
	return false, nil
}
