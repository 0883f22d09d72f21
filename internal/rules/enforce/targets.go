package enforce

import (
	"slices"
	"strings"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/rules"
)

// targetsOf returns the names of each target that keys may reach. There are several where a login may have ended
// by the time that they are read.
func targetsOf(p gate.Proposal) [][]string {
	targets := [][]string{slices.Clone(p.Names)}
	for i := 0; ; i++ {
		if last := &targets[len(targets)-1]; i == p.WhereAfter && p.Where != "" {
			*last = append(*last, p.Where[strings.LastIndexByte(p.Where, '@')+1:])
		}
		if i == len(p.Logins) {
			return slices.DeleteFunc(targets, func(names []string) bool { return len(names) == 0 })
		}
		host, alone := rules.Hop(p.Logins[i])
		typedAhead := i == len(p.Logins)-1 && i >= p.WhereAfter && (p.State == "running" || p.State == "unknown")
		switch {
		case host == "":
		case alone && !typedAhead:
			targets = [][]string{{host}}
		default:
			targets = append(targets, []string{host})
		}
	}
}

// Opening is the proposal to run a command line on a target as a session opens.
func Opening(names []string, command string) gate.Proposal {
	return gate.Proposal{Subject: gate.Lines, Text: command, Grammar: gate.Shell, Place: gate.Place{Names: names}}
}
