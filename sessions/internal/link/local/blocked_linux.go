package local

import (
	"bytes"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"pty-mcp/sessions/internal/link"
)

type call int

const (
	otherCall call = iota
	readCall
	writeCall
	selectCall  // its timeout has microseconds
	pselectCall // its timeout has nanoseconds
	pollCall    // its timeout is a number
	ppollCall   // its timeout is a pointer
	epollCall
	epoll2Call // its timeout is a pointer
	childCall  // it waits for a child, or for any signal
	signalCall // it waits for a signal, as the thread does that glibc starts for a program's timers
	restartCall
)

var calls = func() map[int]call {
	m := map[int]call{
		unix.SYS_READ: readCall, unix.SYS_READV: readCall, unix.SYS_SPLICE: readCall,
		unix.SYS_WRITE: writeCall, unix.SYS_WRITEV: writeCall,
		unix.SYS_PSELECT6: pselectCall, unix.SYS_PPOLL: ppollCall,
		unix.SYS_EPOLL_PWAIT: epollCall, unix.SYS_EPOLL_PWAIT2: epoll2Call, unix.SYS_RESTART_SYSCALL: restartCall,
		unix.SYS_WAIT4: childCall, unix.SYS_WAITID: childCall, unix.SYS_RT_SIGSUSPEND: childCall, unix.SYS_RT_SIGTIMEDWAIT: signalCall,
	}
	// The older calls, which only some architectures have.
	switch runtime.GOARCH {
	case "amd64":
		m[23], m[7], m[232] = selectCall, pollCall, epollCall
	case "arm":
		m[142], m[168], m[252], m[413], m[414] = selectCall, pollCall, epollCall, pselectCall, ppollCall
	}
	return m
}()

// activity says what a process is doing about the terminal, from the system calls its threads are in.
func (t processTable) activity(p process, canonical bool) (link.Activity, link.Rest) {
	if !hasOurCallNumbers(p.pid) {
		return p.activityByState(), link.Rest{}
	}
	if p.state == 'T' || p.state == 't' { // it is stopped, and still shows the call that it was in
		return link.Sleeping, link.Rest{}
	}
	best, working := link.Sleeping, false
	rest := link.Rest{Undisturbed: true}
	for _, thread := range p.threadIDs() {
		a, r := t.threadActivity(p.pid, thread, canonical)
		rest = rest.And(r)
		switch a {
		case link.Unknown:
			return a, link.Rest{}
		case link.Working:
			working = true
		default:
			best = max(best, a)
		}
	}
	switch {
	case best == link.Sleeping && (working || p.state == 'D'):
		return link.Working, link.Rest{}
	case best == link.Reading && p.threads > 1 && (working || !canonical):
		// A thread of its own may read keys all the time, while others draw.
		return link.Listening, rest
	}
	return best, rest
}

func (t processTable) threadActivity(pid, thread int, canonical bool) (link.Activity, link.Rest) {
	path := procPath(pid, "task/"+strconv.Itoa(thread)+"/syscall")
	data, err := readSmall(path)
	if errors.Is(err, fs.ErrPermission) {
		return link.Unknown, link.Rest{}
	}
	fields := strings.Fields(string(data))
	if len(fields) < 7 {
		if len(fields) > 0 && fields[0] == "-1" { // stopped
			return link.Sleeping, link.Rest{}
		}
		return link.Working, link.Rest{}
	}
	number, _ := strconv.Atoi(fields[0])
	var args [6]uint64
	for i := range args {
		args[i], _ = strconv.ParseUint(fields[i+1], 0, 64)
	}
	switch calls[number] {
	case writeCall:
		if t.isTerminal(pid, int(args[0])) { // it is waiting for us to take its output
			return link.Working, link.Rest{}
		}
		return link.Sleeping, link.Rest{}
	case restartCall: // a sleep or a poll that was stopped and continued
		return link.Unknown, link.Rest{}
	case childCall:
		return link.Sleeping, link.Rest{Undisturbed: true}
	case signalCall:
		return link.Sleeping, link.Rest{Undisturbed: args[2] == 0}
	case otherCall:
		return link.Sleeping, link.Rest{}
	}
	watched, timer, known := awaited(pid, calls[number], args)
	if !known {
		return link.Unknown, link.Rest{}
	}
	rest := link.Rest{Timer: timer}
	if !slices.ContainsFunc(watched, func(fd int) bool { return t.isTerminal(pid, fd) }) {
		return link.Sleeping, rest
	}
	if len(watched) > 1 {
		return link.Listening, rest
	}
	if timer == 0 || canonical {
		return link.Reading, link.Rest{Timer: timer, Undisturbed: true}
	}
	again, _ := readSmall(path) // a timeout that is in its memory means something only while the call lasts
	rest.Undisturbed = bytes.Equal(data, again)
	return link.Listening, rest
}

// activityByState is for a process whose system calls can't be told apart.
func (p process) activityByState() link.Activity {
	running := 0
	if p.state == 'R' { // the state is that of the first thread
		running = 1
	}
	return activityOfThreads(running, p.threads)
}
