package sshterm

import (
	"slices"
	"strings"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/link"
)

// A wchan names the kernel function in which a thread waits. The names differ between versions and with what the compiler
// inlined, so each wait has several. One that isn't listed proves nothing. probe.sh lists descriptors only for reads and polls.
var (
	readWaits  = wchans(`wait_woken n_tty_read`)
	pollWaits  = wchans(`do_select core_sys_select do_poll do_sys_poll poll_schedule_timeout ep_poll do_epoll_wait epoll_p?wait`)
	otherWaits = wchans(`hrtimer_nanosleep do_nanosleep (clock_)?nanosleep common_nsleep
		do_wait kernel_wait4 (rt_)?sigsuspend pause do_sigtimedwait
		(anon_|fifo_)?pipe_(read|write) pipe_wait(_readable|_writable)? wait_for_partner
		futex_wait futex_do_wait futex_wait_queue(_me)?
		sk_wait_data inet_csk_accept unix_stream_read_generic unix_stream_data_wait inotify_read locks_lock_inode_wait`)

	// ashCommand may be busybox ash, whose read polls first.
	ashCommand = lazyre.New(`^(\S*/)?(busybox\x00)?-?a?sh\x00`)
)

// wchans matches any of the names, also as in __x64_sys_pause or do_poll.constprop.0.
func wchans(names string) lazyre.Regexp {
	return lazyre.New(`^[._]*(\w*(?i:sys)_)?(` + strings.Join(strings.Fields(names), "|") + `)(\.|$)`)
}

func (t thread) ended() bool { return t.state == "Z" || t.state == "X" }

func (p process) ended() bool { return len(p.threads) == 1 && p.threads[0].ended() }

// activity says what a process is doing about the terminal. In doubt it is Listening or Unknown:
// a wrong Reading says that a running command wants input, and a wrong Sleeping misses a question.
func (p process) activity(flags link.Facts, readCall string) link.Activity {
	var seen [link.Reading + 1]bool
	for _, t := range p.threads {
		seen[p.threadActivity(t, flags, readCall)] = true
	}
	// A thread of its own may read keys all the time, while others draw.
	othersMayDraw := len(p.threads) > 1 && (!flags.Canonical || seen[link.Working] || seen[link.Listening])
	switch {
	case seen[link.Unknown] || len(p.threads) == 0:
		return link.Unknown
	case seen[link.Reading] && !othersMayDraw:
		return link.Reading
	case seen[link.Reading] || seen[link.Listening]:
		return link.Listening
	case seen[link.Working]:
		return link.Working
	}
	return link.Sleeping
}

func (p process) threadActivity(t thread, flags link.Facts, readCall string) link.Activity {
	switch {
	case t.state == "R" || t.state == "D":
		return link.Working
	case t.state == "T" || t.state == "t" || t.ended() || otherWaits.MatchString(t.wchan):
		return link.Sleeping
	case readWaits.MatchString(t.wchan):
		return p.readActivity(t, readCall)
	case !pollWaits.MatchString(t.wchan):
		return link.Unknown
	case p.pollsOnlyTerminal(flags):
		return link.Reading
	}
	return link.Listening
}

// readActivity judges a wait that terminals share with sockets, inotify and other devices.
// A write to a terminal that is full or stopped waits there too, and only the system call tells that from a read.
func (p process) readActivity(t thread, readCall string) link.Activity {
	if t.call == "" {
		if p.holds(terminalKind) && !p.holds(socketKind, otherKind) {
			return link.Reading
		}
		return link.Listening
	}
	switch kind, listed := p.descriptors[t.fd]; {
	case t.call != readCall || !listed:
		return link.Listening
	case kind == terminalKind:
		return link.Reading
	}
	return link.Sleeping
}

// pollsOnlyTerminal recognizes shells, which poll before they read. What a poll watches doesn't show.
func (p process) pollsOnlyTerminal(flags link.Facts) bool {
	if p.descriptors[0] != terminalKind || p.holds(socketKind) {
		return false
	}
	interactive := link.IsInteractiveShell(p.command)
	if flags.Known && !flags.Canonical {
		// That is a line editor. A script may be looking for a key between two steps, with a timeout.
		return interactive
	}
	// The shell may be in its read command, which -u can point at any descriptor that isn't for output.
	for fd, kind := range p.descriptors {
		if fd != 1 && fd != 2 && kind != terminalKind && kind != fileKind {
			return false
		}
	}
	return interactive || ashCommand.Match(p.command)
}

func (p process) holds(kinds ...descriptorKind) bool {
	for _, kind := range p.descriptors {
		if slices.Contains(kinds, kind) {
			return true
		}
	}
	return false
}
