package local

import (
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// maxWatched bounds the descriptors that are read from one select or poll.
const maxWatched = 1024

// awaited returns the descriptors from which a system call waits for input, and its timeout, which is zero if it has none.
func awaited(pid int, c call, args [6]uint64) (fds []int, timeout time.Duration, known bool) {
	switch c {
	case selectCall:
		fds, known = selected(pid, args[0], args[1])
		timeout = timeoutAt(pid, args[4], time.Microsecond)
	case pselectCall:
		fds, known = selected(pid, args[0], args[1])
		timeout = timeoutAt(pid, args[4], time.Nanosecond)
	case pollCall:
		fds, known = polled(pid, args[0], args[1])
		timeout = milliseconds(args[2])
	case ppollCall:
		fds, known = polled(pid, args[0], args[1])
		timeout = timeoutAt(pid, args[2], time.Nanosecond)
	case epollCall:
		fds, known = epolled(pid, args[0])
		timeout = milliseconds(args[3])
	case epoll2Call:
		fds, known = epolled(pid, args[0])
		timeout = timeoutAt(pid, args[3], time.Nanosecond)
	default:
		fds, known = []int{int(args[0])}, true
	}
	return fds, timeout, known
}

// shortestTimeout stands for a timeout of nothing, and for one that can't be read.
const shortestTimeout = time.Nanosecond

func milliseconds(argument uint64) time.Duration {
	if n := int32(argument); n >= 0 {
		return max(time.Duration(n)*time.Millisecond, shortestTimeout)
	}
	return 0
}

// timeoutAt reads seconds and a fraction in some unit. A 32-bit system has two layouts for them, so there it doesn't try.
func timeoutAt(pid int, address uint64, unit time.Duration) time.Duration {
	const day = 24 * 60 * 60
	if address == 0 {
		return 0
	}
	data, ok := readMemory(pid, address, 16)
	if !ok || strconv.IntSize < 64 {
		return shortestTimeout
	}
	seconds, fraction := min(binary.NativeEndian.Uint64(data), day), binary.NativeEndian.Uint64(data[8:])
	return max(time.Duration(seconds)*time.Second+time.Duration(fraction)*unit, shortestTimeout)
}

func readMemory(pid int, address uint64, size int) ([]byte, bool) {
	fd, err := unix.Open(procPath(pid, "mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	defer func() { _ = unix.Close(fd) }()
	data := make([]byte, size)
	n, _ := unix.Pread(fd, data, int64(address))
	return data, n == size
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
	fds := []int{-1} // its owner can be woken by more than shows here, so it is never the terminal alone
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
