package sshconn

import (
	"context"
	"slices"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/ssh/sshconfig"
)

const maxJumps = 8

// route lists the hosts on the way to t, nearest first and ending with t, using at most jumpsLeft jumps.
func route(ctx context.Context, t sshconfig.Target, jumpsLeft int) ([]sshconfig.Host, error) {
	host, err := sshconfig.Resolve(ctx, t)
	if err != nil {
		return nil, err
	}
	if len(host.Jumps) > jumpsLeft {
		return nil, fault.New(fault.InvalidParams, "the way through %s has more than %d jumps; if ProxyJump loops, give the jump host `ProxyJump none`", host.Alias, maxJumps)
	}
	if len(host.Jumps) == 0 {
		return []sshconfig.Host{host}, nil
	}
	// As in OpenSSH, only the first hop's own proxy settings count: the chain says how to reach the others.
	hosts, err := route(ctx, host.Jumps[0], jumpsLeft-len(host.Jumps))
	if err != nil {
		return nil, err
	}
	for _, jump := range host.Jumps[1:] {
		next, err := sshconfig.Resolve(ctx, jump)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, next)
	}
	return append(hosts, host), nil
}

func (o Options) target() sshconfig.Target {
	return sshconfig.Target{Host: o.Host, User: o.User, Port: o.Port, Jump: o.Jump}
}

// Names returns the Names that a connection would have, without making one.
func Names(ctx context.Context, o Options) ([]string, error) {
	host, err := sshconfig.Resolve(ctx, o.target())
	return namesOf(host), err
}

func namesOf(h sshconfig.Host) []string { return slices.Compact([]string{h.Alias, h.HostName}) }
