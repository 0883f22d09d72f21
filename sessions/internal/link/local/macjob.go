package local

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"pty-mcp/sessions/internal/link"
)

// macKernel is what is asked of macOS. The answers are the kernel's own bytes, so that the code that reads them runs anywhere.
type macKernel interface {
	// processGroup returns a struct kinfo_proc for each member.
	processGroup(id int) ([]byte, error)
	// taskInfo returns a struct proc_taskinfo. It fails for another user's process.
	taskInfo(pid int) ([]byte, error)
	// arguments returns the value of kern.procargs2. It fails for another user's process.
	arguments(pid int) ([]byte, error)
}

// The layout of struct kinfo_proc (sys/sysctl.h), which is the same on amd64 and arm64.
const (
	kinfoSize     = 648
	kinfoStateAt  = 36
	kinfoPIDAt    = 40
	kinfoNameAt   = 243
	kinfoNameSize = 17
	// macZombie is one of the states. They don't tell running from sleeping, which only threads do.
	macZombie = 5
)

// The layout of struct proc_taskinfo (sys/proc_info.h).
const (
	taskInfoSize  = 96
	taskThreadsAt = 84
	taskRunningAt = 88
)

// macJobReader names a job and says whether it is running. Nothing on macOS says that a process is blocked reading.
type macJobReader struct{ kernel macKernel }

func (r macJobReader) inspect(group int, f *link.Facts) {
	if group <= 0 { // the terminal has no foreground, and group 0 is the kernel's
		return
	}
	records, err := r.kernel.processGroup(group)
	if err != nil || len(records)%kinfoSize != 0 {
		return
	}
	var members []link.Member
	for record := range slices.Chunk(records[:min(len(records), maxProcesses*kinfoSize)], kinfoSize) {
		if record[kinfoStateAt] != macZombie {
			pid := int32At(record, kinfoPIDAt)
			name, _, _ := bytes.Cut(record[kinfoNameAt:][:kinfoNameSize], []byte{0})
			members = append(members, link.Member{PID: pid, Name: string(name), Activity: r.activity(pid)})
		}
	}
	// The kernel lists the newest first. Once its leader has gone, a job is named after the oldest.
	slices.SortFunc(members, func(a, b link.Member) int { return cmp.Compare(a.PID, b.PID) })
	f.SetJob(group, members)
	f.Shell = sleepsAlone(members) && link.IsInteractiveShell(r.commandLine(f.PID))
}

// commandLine takes the words from between their count, the program's path and its padding, and the environment.
func (r macJobReader) commandLine(pid int) []byte {
	const countSize = 4
	data, err := r.kernel.arguments(pid)
	if err != nil || len(data) < countSize {
		return nil
	}
	_, words, _ := bytes.Cut(data[countSize:], []byte{0})
	words = bytes.TrimLeft(words, "\x00")
	rest := words
	for range int32At(data, 0) {
		var found bool
		if _, rest, found = bytes.Cut(rest, []byte{0}); !found {
			return nil
		}
	}
	return words[:len(words)-len(rest)]
}

func (r macJobReader) activity(pid int) link.Activity {
	info, err := r.kernel.taskInfo(pid)
	if err != nil || len(info) < taskInfoSize {
		return link.Unknown
	}
	return activityOfThreads(int32At(info, taskRunningAt), int32At(info, taskThreadsAt))
}

func int32At(data []byte, offset int) int {
	return int(int32(binary.LittleEndian.Uint32(data[offset:])))
}
