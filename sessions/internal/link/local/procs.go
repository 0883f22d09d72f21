package local

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"pty-mcp/sessions/internal/link"
)

// maxProcesses bounds one look at a job, which may be a build with hundreds of compilers.
const maxProcesses = 256

// forkedWithoutExec is Linux's PF_FORKNOEXEC.
const forkedWithoutExec = 0x40

// processTable reads Linux's /proc about one terminal's processes. Without /proc it knows nothing.
type processTable struct {
	present bool
	leader  int
	device  uint64 // the terminal's
}

type process struct {
	pid, group, session, threads int
	name                         string
	state                        byte
	// forked is set for a copy of its parent, which has started no program of its own.
	forked bool
}

func newProcessTable(leader int, slave *os.File) processTable {
	t := processTable{leader: leader}
	var stat unix.Stat_t
	if runtime.GOOS == "linux" && mayInspect() && unix.Stat(slave.Name(), &stat) == nil {
		_, t.present = readProcess(os.Getpid())
		t.device = uint64(stat.Rdev) //nolint:unconvert // narrower on other systems
	}
	return t
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// readSmall reads a short /proc file with a third of the system calls that os.ReadFile makes.
func readSmall(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(fd) }()
	var buffer [4096]byte
	n, err := unix.Read(fd, buffer[:])
	return bytes.Clone(buffer[:max(n, 0)]), err
}

func readProcess(pid int) (process, bool) {
	data, _ := readSmall(procPath(pid, "stat"))
	return parseStat(pid, data)
}

// parseStat reports false for a process that has ended. A name may hold any byte, brackets and spaces included.
func parseStat(pid int, data []byte) (process, bool) {
	open, shut := bytes.IndexByte(data, '('), bytes.LastIndexByte(data, ')')
	fields := strings.Fields(string(data[shut+1:]))
	if open < 0 || shut < open || len(fields) < 18 || fields[0] == "Z" && fields[17] == "1" {
		return process{}, false
	}
	p := process{pid: pid, name: string(data[open+1 : shut]), state: fields[0][0]}
	p.group, _ = strconv.Atoi(fields[2])
	p.session, _ = strconv.Atoi(fields[3])
	p.threads, _ = strconv.Atoi(fields[17])
	flags, _ := strconv.ParseUint(fields[6], 10, 32)
	p.forked = flags&forkedWithoutExec != 0
	return p, true
}

// numbered lists the entries of a /proc folder that are ids.
func numbered(path string) []int {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	names, _ := dir.Readdirnames(0)
	return numbers(names)
}

func numbers(words []string) []int {
	var ids []int
	for _, word := range words {
		if id, err := strconv.Atoi(word); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func (p process) threadIDs() []int {
	if p.threads == 1 {
		return []int{p.pid}
	}
	ids := numbered(procPath(p.pid, "task"))
	return ids[:min(len(ids), maxProcesses)]
}

// session lists the terminal's processes, orphans included. It reads all of /proc.
func (t processTable) session() []process {
	if !t.present {
		return nil
	}
	var found []process
	for _, pid := range numbered("/proc") {
		if sid, err := unix.Getsid(pid); err == nil && sid == t.leader {
			if p, ok := readProcess(pid); ok {
				found = append(found, p)
			}
		}
	}
	return found
}

// group lists a job by walking down from the session's leader, which is much cheaper than session.
func (t processTable) group(id int) []process {
	var found []process
	queue := []int{t.leader}
	for i := 0; i < len(queue) && i < maxProcesses; i++ {
		p, ok := readProcess(queue[i])
		if !ok || p.session != t.leader {
			continue
		}
		if p.group == id {
			found = append(found, p)
		}
		for _, thread := range p.threadIDs() {
			children, err := readSmall(procPath(p.pid, "task/"+strconv.Itoa(thread)+"/children"))
			if err != nil && thread == t.leader { // a kernel built without these files
				return slices.DeleteFunc(t.session(), func(p process) bool { return p.group != id })
			}
			queue = append(queue, numbers(strings.Fields(string(children)))...)
		}
	}
	return found
}

// inspect fills in what a job is doing.
func (t processTable) inspect(group int, f *link.Facts) {
	if !t.present {
		return
	}
	job := t.group(group)
	members := make([]link.Member, len(job))
	look := func() {
		for i, p := range job {
			members[i] = link.Member{PID: p.pid, Name: p.name}
			members[i].Activity, members[i].Rest = t.activity(p, f.Canonical)
		}
		f.PID = 0
		f.SetJob(group, members)
	}
	look()
	// The reader may have handed its output to a process that had just been seen asleep.
	if len(job) > 1 && (f.Activity == link.Reading || f.Activity == link.Listening && f.Rest.Undisturbed) {
		look()
	}
	waits := f.Activity >= link.Listening || sleepsAlone(members) && !hasOurCallNumbers(f.PID)
	f.Shell = waits && link.IsInteractiveShell(t.commandLine(f.PID))
}

// isTerminal reports whether a process's descriptor is this terminal, by its own name or as /dev/tty.
func (t processTable) isTerminal(pid, fd int) bool {
	var stat unix.Stat_t
	if unix.Stat(procPath(pid, "fd/"+strconv.Itoa(fd)), &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFCHR {
		return false
	}
	device := uint64(stat.Rdev) //nolint:unconvert // narrower on other systems
	return device == t.device || device == unix.Mkdev(5, 0)
}

func (t processTable) usesTerminal(pid int) bool {
	return t.isTerminal(pid, 0) || t.isTerminal(pid, 1) || t.isTerminal(pid, 2)
}

// attached lists the members of a job that still use the terminal, which those under nohup don't.
func (t processTable) attached(group int) []int {
	if !t.present {
		return nil
	}
	pids := []int{}
	for _, p := range t.group(group) {
		if p.pid != t.leader && (p.pid == group || t.usesTerminal(p.pid)) {
			pids = append(pids, p.pid)
		}
	}
	return pids
}

// lives reports whether a process, or a group if pid is negative, is still there.
func (t processTable) lives(pid int) bool {
	if t.present {
		p, ok := readProcess(pid)
		return ok && p.session == t.leader
	}
	return pid < -1 && syscall.Kill(pid, 0) == nil
}

// isFork reports whether a process is known to be a copy of its parent, as a subshell is.
func (t processTable) isFork(pid int) bool {
	if !t.present {
		return false
	}
	p, _ := readProcess(pid)
	return p.forked
}

func (t processTable) eachInSession(do func(pid int)) {
	for _, p := range t.session() {
		do(p.pid)
	}
}

// jobs looks for processes other than the foreground shell and the shells that it is nested in.
// A shell that reports its own jobs may keep helpers for its prompt, which don't use the terminal.
func (t processTable) jobs(front int, reportsOwn bool) (exist, known bool) {
	for _, p := range t.session() {
		if p.pid != t.leader && p.pid != front && (!reportsOwn || front != t.leader || t.usesTerminal(p.pid)) {
			return true, true
		}
	}
	return false, t.present
}

func (t processTable) commandLine(pid int) []byte {
	if !t.present {
		return nil
	}
	line, _ := readSmall(procPath(pid, "cmdline"))
	return line
}
