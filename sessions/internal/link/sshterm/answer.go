package sshterm

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"pty-mcp/sessions/internal/link"
)

// maxCommand is where probe.sh cuts a command line, in bytes.
const maxCommand = 512

// answer is what probe.sh printed. The top of that file gives the format.
type answer struct {
	// shell has the login shell's stat from before and after the rest.
	shell            []stat
	readCall         string
	processes        []process
	changed, partial bool
	modes            []string
}

// stat holds fields of /proc/PID/stat.
type stat struct {
	pid, device, foreground int
	name                    string
}

type process struct {
	stat
	threads     []thread
	descriptors map[int]descriptorKind
	// command has a NUL after each word. It is empty if it was too long.
	command []byte
}

type thread struct {
	state, wchan string
	// call is the number of the system call that it is in, if that is known, and fd the call's first argument.
	call string
	fd   int
}

type descriptorKind string

const (
	terminalKind descriptorKind = "terminal"
	pipeKind     descriptorKind = "pipe"
	socketKind   descriptorKind = "socket"
	// fileKind never keeps a reader waiting.
	fileKind descriptorKind = "file"
	// otherKind is another device, or the like of inotify.
	otherKind descriptorKind = "other"
)

// parseAnswer skips lines of no known kind, which a job that a start-up file began may print.
func parseAnswer(lines []string) answer {
	var a answer
	for _, line := range lines {
		switch kind, rest, _ := strings.Cut(line, " "); kind {
		case "shell":
			a.shell = append(a.shell, parseStat(rest))
		case "read":
			a.readCall = rest
		case "process":
			a.processes = append(a.processes, process{stat: parseStat(rest), descriptors: map[int]descriptorKind{}})
		case "changed":
			a.changed = true
		case "partial":
			a.partial = true
		case "modes":
			a.modes = strings.Fields(rest)
		default:
			if len(a.processes) > 0 {
				a.processes[len(a.processes)-1].parseDetail(kind, rest)
			}
		}
	}
	return a
}

func (p *process) parseDetail(kind, text string) {
	switch fields := strings.Fields(text); {
	case kind == "thread" && len(fields) >= 2:
		t := thread{state: fields[0], wchan: fields[1]}
		if len(fields) > 2 {
			t.call, t.fd = fields[2], number(fields[len(fields)-1])
		}
		p.threads = append(p.threads, t)
	case kind == "fd" && len(fields) == 2:
		p.descriptors[number(fields[0])] = descriptorKind(fields[1])
	case kind == "command" && len(text) < maxCommand:
		p.command = []byte(strings.ReplaceAll(text, "\t", "\x00"))
	}
}

// parseStat returns the zero value for what isn't a stat file. The name may itself hold parentheses.
func parseStat(text string) stat {
	pid, rest, _ := strings.Cut(text, " (")
	end := strings.LastIndexByte(rest, ')')
	fields := strings.Fields(rest[end+1:])
	if end < 0 || len(fields) < 6 {
		return stat{}
	}
	return stat{pid: number(pid), name: rest[:end], device: number(fields[4]), foreground: number(fields[5])}
}

// number reads decimal or 0x hexadecimal, and returns -1 for anything else.
func number(text string) int {
	n, err := strconv.ParseInt(text, 0, 32)
	if err != nil {
		return -1
	}
	return int(n)
}

// deviceNumber returns a pseudo-terminal's number as stat files give it. Comparing that is surer than
// looking at the shell's descriptor 0, which is something else during a redirected loop.
func deviceNumber(path string) (int, error) {
	const major = 136
	name, isPTY := strings.CutPrefix(path, "/dev/pts/")
	minor, err := strconv.ParseUint(name, 10, 19)
	if !isPTY || err != nil {
		return 0, errors.New("the shell is not on a Linux pseudo-terminal")
	}
	return int(minor&0xff | major<<8 | minor&^0xff<<12), nil
}

// facts fails unless the login shell was on the given device throughout.
func (a answer) facts(device int) (link.Facts, error) {
	if len(a.shell) != 2 {
		return link.Facts{}, errors.New("the shell is not in /proc")
	}
	if a.shell[0].device != device || a.shell[1].device != device {
		return link.Facts{}, errors.New("the shell is not on the terminal that it named")
	}
	f := link.Facts{Remote: true}
	if slices.Contains(a.modes, "icanon") || slices.Contains(a.modes, "-icanon") {
		f.Known, f.Canonical, f.Echo = true, slices.Contains(a.modes, "icanon"), slices.Contains(a.modes, "echo")
	}
	group := a.shell[0].foreground
	f.SetJob(group, a.members(f))
	if a.shell[1].foreground != group {
		f.Activity = link.Working
	}
	f.Shell = f.Activity >= link.Listening && slices.ContainsFunc(a.processes, func(p process) bool {
		return p.pid == f.PID && link.IsInteractiveShell(p.command)
	})
	return f, nil
}

// members lists the job's live processes, and then nameless ones that stand for what wasn't seen.
func (a answer) members(flags link.Facts) []link.Member {
	var members []link.Member
	for _, p := range a.processes {
		if !p.ended() {
			members = append(members, link.Member{PID: p.pid, Name: p.name, Activity: p.activity(flags, a.readCall)})
		}
	}
	if a.changed {
		members = append(members, link.Member{Activity: link.Working})
	}
	if a.partial {
		members = append(members, link.Member{Activity: link.Unknown})
	}
	return members
}
