package link

import (
	"strings"

	"pty-mcp/internal/text/lazyre"
)

// Member is one process of a foreground job.
type Member struct {
	PID      int
	Name     string
	Activity Activity
	Rest     Rest
}

// lenders pass the terminal to a server outside the job, which reads it while they sleep. ssh does with ControlMaster.
var lenders = lazyre.New(`^(ssh$|tmux|screen|emacsclient)`)

// isMachine reports whether a program runs a virtual machine, which is at work even while its console waits for a key.
func isMachine(name string) bool {
	return strings.HasPrefix(name, "qemu-system") || name == "qemu-kvm" || name == "kvm" || name == "firecracker"
}

// SetJob fills in Activity, Rest, Foreground and PID from the members of a process group. Canonical must be set first.
func (f *Facts) SetJob(group int, members []Member) {
	var seen [Reading + 1]bool
	best := Unknown
	f.Rest = Rest{Undisturbed: len(members) > 0}
	for _, m := range members {
		f.Rest = f.Rest.And(m.Rest)
		activity := m.Activity
		if !f.Canonical && (activity == Sleeping && lenders.MatchString(m.Name) || isMachine(m.Name)) {
			activity, f.Rest.Undisturbed = Listening, false
		}
		seen[activity] = true
		if f.PID == 0 || activity >= Listening && activity >= best || m.PID == group && best < Listening {
			f.Foreground, f.PID = m.Name, m.PID
		}
		best = max(best, activity)
	}
	switch {
	case best == Reading && seen[Working]: // the other may be about to print
		f.Activity = Listening
	case best >= Listening:
		f.Activity = best
	case seen[Unknown]:
		f.Activity = Unknown
	case best == Sleeping && !seen[Working]:
		f.Activity = Sleeping
	default:
		f.Activity = Working
	}
}
