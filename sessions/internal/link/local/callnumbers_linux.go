package local

import (
	"runtime"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// hasOurCallNumbers reports whether a process's syscall files can be read by the numbers that we were compiled with.
// They can't under an emulator, or for a 32-bit program beside a 64-bit pty-mcp, or the other way round.
func hasOurCallNumbers(pid int) bool {
	if !seesOwnCalls() {
		return false
	}
	theirs, known := architectureOf(procPath(pid, "exe"))
	return !known || theirs == ownArchitecture() // if it has ended or is another user's, its syscall file says so
}

// seesOwnCalls has a thread read its own syscall file, which must then show a read. An emulator makes the host's call instead.
var seesOwnCalls = sync.OnceValue(func() bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	data, _ := readSmall("/proc/thread-self/syscall")
	return strings.HasPrefix(string(data), strconv.Itoa(unix.SYS_READ)+" ")
})

// architecture is the word size and the machine in an ELF header.
type architecture struct {
	class   byte
	machine [2]byte
}

var ownArchitecture = sync.OnceValue(func() architecture {
	own, _ := architectureOf("/proc/self/exe")
	return own
})

func architectureOf(executable string) (architecture, bool) {
	const classAt, machineAt = 4, 18
	header, _ := readSmall(executable)
	if len(header) < machineAt+2 {
		return architecture{}, false
	}
	return architecture{header[classAt], [2]byte(header[machineAt:])}, true
}
