package link

import (
	"context"
	"time"

	"pty-mcp/internal/text/lazyre"
)

// Kernel is a Transport that can ask the operating system about its program. It is safe for concurrent use.
// Probe, KnownEditor, Jobs and HasChildren read /proc, so they must not be called under a session's lock.
type Kernel interface {
	// Flags fills in what the terminal driver knows.
	Flags() Facts
	// Probe also looks at the foreground job's processes.
	Probe() Facts
	// Untaken reports whether input is waiting to be read.
	Untaken() bool
	// KnownEditor reports whether a process is a shell, line editor or text editor, which reads keys as they are.
	KnownEditor(pid int) bool
	// Drained reports whether the program has written nothing beyond the first n bytes read.
	Drained(n int64) bool
	// Jobs reports whether a process outside the foreground job could still print.
	Jobs() (exist, known bool)
	// HasChildren reports whether the program that we started has any, whatever they do with the terminal.
	HasChildren() bool
}

// FarKernel is a Transport that can ask the operating system at its far end, at the cost of a round trip.
type FarKernel interface {
	// ProbeFar returns the facts of the terminal that a login shell is on. It must be called only once that shell has proved
	// to be a Unix shell, since it runs a command on the host. Calls never overlap. After an error, asking again is no use.
	ProbeFar(ctx context.Context, shell LoginShell) (Facts, error)
}

// LoginShell is what a far shell has said of itself.
type LoginShell struct {
	PID int
	// TTY is the path of its terminal.
	TTY string
}

// noKernel stands in where there is none to ask. It claims nothing.
type noKernel struct{}

func (noKernel) Flags() Facts              { return Facts{} }
func (noKernel) Probe() Facts              { return Facts{} }
func (noKernel) Untaken() bool             { return false }
func (noKernel) KnownEditor(int) bool      { return false }
func (noKernel) Drained(int64) bool        { return true }
func (noKernel) Jobs() (exist, known bool) { return false, false }
func (noKernel) HasChildren() bool         { return true }

// Activity is what the foreground job is doing about the terminal.
type Activity int

// The activities.
const (
	// Unknown is all that a remote terminal, another user's process, or a sleeping one on macOS, gives.
	Unknown Activity = iota
	// Working jobs are on a processor, or have input still to read or output still to write.
	Working
	// Sleeping jobs wait for something other than the terminal.
	Sleeping
	// Listening jobs wait for the terminal among other things, as ssh and node always do. It proves nothing.
	Listening
	// Reading jobs can do nothing until something is typed.
	Reading
)

// Rest says what else may wake a job that is Listening or Reading. The zero value says nothing.
type Rest struct {
	// Timer is the shortest timeout with which any of it waits for a descriptor, or zero if none is seen.
	Timer time.Duration
	// Undisturbed is set if nothing but a key, a signal or that timer can wake any of it.
	Undisturbed bool
}

// And returns the rest of two threads or processes together.
func (r Rest) And(other Rest) Rest {
	if r.Timer == 0 || other.Timer != 0 && other.Timer < r.Timer {
		r.Timer = other.Timer
	}
	r.Undisturbed = r.Undisturbed && other.Undisturbed
	return r
}

// Facts are what a kernel says about a terminal. The zero value says nothing.
type Facts struct {
	// Known is set if the flags below are. Remote is set if they come from a FarKernel.
	Known, Remote bool
	// Canonical is line mode; Echo is the driver's own echo.
	Canonical, Echo bool
	// LeaderInFront is set if the program that we started holds the foreground.
	LeaderInFront bool

	Activity Activity
	Rest     Rest
	// Foreground names the process that reads the terminal, or else the foreground job.
	Foreground string
	// PID is that process.
	PID int
	// Shell is set if it is an interactive shell that is waiting for the terminal.
	Shell bool
}

var shellCommand = lazyre.New(`^(\S*/)?(busybox\x00)?-?(ba|da|a|z|k|mk|fi|c|tc)?sh\x00(-[a-bd-z]+\x00|--(rcfile|init-file|init-command)\x00[^\x00]*\x00|--[\w-]+\x00)*$`)

// IsInteractiveShell reports whether a command line, with a NUL after each word, starts a shell without a script.
func IsInteractiveShell(commandLine []byte) bool { return shellCommand.Match(commandLine) }

// NamesShell reports whether Foreground is a shell's name, whatever that process is doing.
func (f Facts) NamesShell() bool { return IsInteractiveShell([]byte(f.Foreground + "\x00")) }

// Busy reports whether the job is plainly not reading the terminal.
func (f Facts) Busy() bool { return f.Activity == Working || f.Activity == Sleeping }

// relays are programs that pass the keyboard on to a terminal of their own.
var relays = map[string]bool{
	"ssh": true, "sudo": true, "su": true, "docker": true, "podman": true, "kubectl": true, "tmux: client": true, "tmux": true, "screen": true, "script": true, "telnet": true,
	"dbclient": true, "doas": true, "runuser": true, "docker-compose": true, "nerdctl": true, "oc": true, "lxc": true, "incus": true, "lxc-attach": true,
	"machinectl": true, "adb": true,
}

// Relayed reports whether the foreground program stands between us and the one that takes the keys,
// so that the facts say little about that one.
func (f Facts) Relayed() bool { return relays[f.Foreground] || isMachine(f.Foreground) }

// Local reports whether this machine's kernel gave the facts.
func (f Facts) Local() bool { return f.Known && !f.Remote }

// Far reports whether the program that takes the keys is across a link, or behind a relay.
func (f Facts) Far() bool { return !f.Local() || f.Relayed() }
