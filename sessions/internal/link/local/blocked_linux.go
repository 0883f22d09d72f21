package local

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"pty-mcp/sessions/internal/link"
)

// maxWatched bounds the descriptors that are read from one select or poll.
const maxWatched = 1024

type call int

const (
	otherCall call = iota
	readCall
	writeCall
	selectCall
	pollCall  // its timeout is a number
	ppollCall // its timeout is a pointer
	epollCall
	restartCall
)

var calls = func() map[int]call {
	m := map[int]call{
		unix.SYS_READ: readCall, unix.SYS_READV: readCall, unix.SYS_SPLICE: readCall,
		unix.SYS_WRITE: writeCall, unix.SYS_WRITEV: writeCall,
		unix.SYS_PSELECT6: selectCall, unix.SYS_PPOLL: ppollCall,
		unix.SYS_EPOLL_PWAIT: epollCall, unix.SYS_EPOLL_PWAIT2: epollCall, unix.SYS_RESTART_SYSCALL: restartCall,
	}
	// The older calls, which only some architectures have.
	switch runtime.GOARCH {
	case "amd64":
		m[23], m[7], m[232] = selectCall, pollCall, epollCall
	case "arm":
		m[142], m[168], m[252], m[413], m[414] = selectCall, pollCall, epollCall, selectCall, ppollCall
	}
	return m
}()

// activity says what a process is doing about the terminal, from the system calls its threads are in.
func (t processTable) activity(p process, canonical bool) link.Activity {
	if !hasOurCallNumbers(p.pid) {
		return p.activityByState()
	}
	best, working := link.Sleeping, false
	for _, thread := range p.threadIDs() {
		switch a := t.threadActivity(p.pid, thread, canonical); a {
		case link.Unknown:
			return a
		case link.Working:
			working = true
		default:
			best = max(best, a)
		}
	}
	switch {
	case best == link.Sleeping && (working || p.state == 'D'):
		return link.Working
	case best == link.Reading && p.threads > 1 && (working || !canonical):
		// A thread of its own may read keys all the time, while others draw.
		return link.Listening
	}
	return best
}

func (t processTable) threadActivity(pid, thread int, canonical bool) link.Activity {
	data, err := readSmall(procPath(pid, "task/"+strconv.Itoa(thread)+"/syscall"))
	if errors.Is(err, fs.ErrPermission) {
		return link.Unknown
	}
	fields := strings.Fields(string(data))
	if len(fields) < 7 {
		if len(fields) > 0 && fields[0] == "-1" { // stopped
			return link.Sleeping
		}
		return link.Working
	}
	number, _ := strconv.Atoi(fields[0])
	var args [6]uint64
	for i := range args {
		args[i], _ = strconv.ParseUint(fields[i+1], 0, 64)
	}
	var watched []int
	var timed, known bool
	switch calls[number] {
	case readCall:
		watched, known = []int{int(args[0])}, true
	case selectCall:
		watched, known = selected(pid, args[0], args[1])
		timed = args[4] != 0
	case pollCall:
		watched, known = polled(pid, args[0], args[1])
		timed = int32(args[2]) >= 0
	case ppollCall:
		watched, known = polled(pid, args[0], args[1])
		timed = args[2] != 0
	case epollCall:
		watched, known = epolled(pid, args[0])
		watched = append(watched, -1) // its timers don't show, so it is never the terminal alone
	case writeCall:
		if t.isTerminal(pid, int(args[0])) { // it is waiting for us to take its output
			return link.Working
		}
		return link.Sleeping
	case restartCall: // a sleep or a poll that was stopped and continued
		return link.Unknown
	case otherCall:
		return link.Sleeping
	}
	if !known {
		return link.Unknown
	}
	for _, fd := range watched {
		if t.isTerminal(pid, fd) {
			if len(watched) > 1 || timed && !canonical {
				return link.Listening
			}
			return link.Reading
		}
	}
	return link.Sleeping
}

// activityByState is for a process whose system calls can't be told apart.
func (p process) activityByState() link.Activity {
	running := 0
	if p.state == 'R' { // the state is that of the first thread
		running = 1
	}
	return activityOfThreads(running, p.threads)
}

func readMemory(pid int, address uint64, size int) ([]byte, bool) {
	file, err := os.Open(procPath(pid, "mem"))
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, size)
	_, err = file.ReadAt(data, int64(address))
	return data, err == nil
}

// selected lists the descriptors in select's read set.
func selected(pid int, count, set uint64) ([]int, bool) {
	if set == 0 || count == 0 {
		return nil, true
	}
	n := int(min(count, maxWatched))
	bits, ok := readMemory(pid, set, (n+7)/8)
	var fds []int
	for fd := 0; ok && fd < n; fd++ {
		if bits[fd/8]&(1<<(fd%8)) != 0 {
			fds = append(fds, fd)
		}
	}
	return fds, ok
}

// polled lists the descriptors that poll watches for input.
func polled(pid int, array, count uint64) ([]int, bool) {
	if count == 0 {
		return nil, true
	}
	data, ok := readMemory(pid, array, 8*int(min(count, maxWatched)))
	var fds []int
	for ; ok && len(data) > 0; data = data[8:] {
		if fd := int32(binary.NativeEndian.Uint32(data)); fd >= 0 && binary.NativeEndian.Uint16(data[4:])&unix.POLLIN != 0 {
			fds = append(fds, int(fd))
		}
	}
	return fds, ok
}

// epolled lists the descriptors that an epoll instance watches for input.
func epolled(pid int, instance uint64) ([]int, bool) {
	data, err := readSmall(procPath(pid, "fdinfo/"+strconv.FormatUint(instance, 10)))
	var fds []int
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) >= 4 && fields[0] == "tfd:" {
			fd, _ := strconv.Atoi(fields[1])
			if events, _ := strconv.ParseUint(fields[3], 16, 32); events&unix.EPOLLIN != 0 {
				fds = append(fds, fd)
			}
		}
	}
	return fds, err == nil
}
