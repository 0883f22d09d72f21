package local

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/link"
)

func (p *PTY) foregroundGroup() int {
	var group int
	_ = link.Control(p.master, func(fd int) (err error) {
		group, err = unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		return err
	})
	return max(0, int(int32(group)))
}

// Flags implements link.Kernel.
func (p *PTY) Flags() link.Facts {
	var f link.Facts
	_ = link.Control(p.master, func(fd int) error {
		t, err := unix.IoctlGetTermios(fd, link.GetTermios)
		if err == nil {
			f.Known, f.Canonical, f.Echo = true, t.Lflag&unix.ICANON != 0, t.Lflag&unix.ECHO != 0
			f.LeaderInFront = p.foregroundGroup() == p.pid
		}
		return err
	})
	return f
}

// Probe implements link.Kernel.
func (p *PTY) Probe() link.Facts {
	// Polling the slave also makes the kernel deliver what we wrote, so a process that is seen
	// blocked afterwards has really read it.
	untaken := readable(p.slave)
	group := p.foregroundGroup()
	before := p.Flags()
	f := before
	p.job.inspect(group, &f)
	if after := p.Flags(); untaken || after != before || p.foregroundGroup() != group {
		f.Activity = link.Working
	}
	return f
}

// Untaken implements link.Kernel.
func (p *PTY) Untaken() bool { return readable(p.slave) }

// KnownEditor implements link.Kernel.
func (p *PTY) KnownEditor(pid int) bool {
	line := p.job.commandLine(pid)
	if link.IsInteractiveShell(line) || editorCommand.Match(line) {
		return true
	}
	// An interpreter may have readline loaded and yet run a script that reads keys by itself.
	maps, _ := os.ReadFile(procPath(pid, "maps"))
	return editorLibrary.Match(maps) && !interpreterCommand.Match(line)
}

var (
	editorCommand      = lazyre.New(`^(\S*/)?((n?vim?|vim\.\w+|view|nano|emacs|less|more|mc|dialog|whiptail|fzf|fish|pwsh|redis-cli|sqlite3)\x00|(node|deno|[Pp]ython[\d.]*|lua[\d.]*)\x00(-[a-bd-df-lp-z]+\x00)*$)`)
	interpreterCommand = lazyre.New(`^(\S*/)?(python|ruby|perl|php|node|lua)`)
	editorLibrary      = lazyre.New(`/lib(readline|edit)[.-]`)
)

// Drained implements link.Kernel.
func (p *PTY) Drained(n int64) bool {
	p.reading.Lock()
	defer p.reading.Unlock()
	return p.count == n && !readable(p.master)
}

// Jobs implements link.Kernel.
func (p *PTY) Jobs() (exist, known bool) {
	return p.procs.jobs(p.foregroundGroup(), p.traits.StartsShell)
}

// HasChildren implements link.Kernel.
func (p *PTY) HasChildren() bool {
	children, err := readSmall(procPath(p.pid, "task/"+strconv.Itoa(p.pid)+"/children"))
	return err != nil || len(children) > 0
}

func readable(file *os.File) bool {
	fds := []unix.PollFd{{Events: unix.POLLIN}}
	_ = link.Control(file, func(fd int) error {
		fds[0].Fd = int32(fd)
		for {
			if _, err := unix.Poll(fds, 0); err != unix.EINTR {
				return err
			}
		}
	})
	return fds[0].Revents&unix.POLLIN != 0
}
