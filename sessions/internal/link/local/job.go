package local

import (
	"os"

	"pty-mcp/sessions/internal/link"
)

// jobReader is one operating system's way to look at a foreground job.
type jobReader interface {
	// inspect fills in the job's name and activity, as far as they can be known.
	inspect(group int, f *link.Facts)
	// commandLine returns a process's words, with a NUL after each, or nothing.
	commandLine(pid int) []byte
}

func mayInspect() bool { return os.Getenv("PTY_MCP_PROC") != "0" }

// activityOfThreads is for a kernel that doesn't say what a thread is waiting for. One that sleeps may be reading
// the terminal or not, so that proves neither; only a process that has no such thread is known to want no input.
func activityOfThreads(running, all int) link.Activity {
	if running > 0 && running >= all {
		return link.Working
	}
	return link.Unknown
}

// sleepsAlone reports whether a job is one process that is not running. Where nothing says what it waits for, that is the
// sign of an interactive shell that is reading: a command that it ran would have the foreground, or be in the job with it.
func sleepsAlone(members []link.Member) bool {
	return len(members) == 1 && members[0].Activity == link.Unknown
}
