package stream

import (
	"slices"

	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/shell"
	"pty-mcp/vt"
)

// maxLevels bounds the shells that are remembered. One that has gone by exec is never seen to end.
const maxLevels = 32

// level is one shell that has our hooks. The zero value stands for none.
type level struct {
	key string
	shell.Hello
	// near is set if it runs on this machine, and leader if it is the session's own program.
	near, leader bool

	marks
	// sequence is the latest number in its marks.
	sequence int
	// jobs is set if it had any at its latest prompt, and rewrites is Hello.Rewrites as of then.
	jobs, rewrites bool
	// drawsElsewhere is set if its prompt and the echo go to a file.
	drawsElsewhere bool
	// hooksAt is where its hooks said that a command had ended, until the prompt follows. hadJobs is jobs as it was before that.
	hooksAt *vt.Mark
	hadJobs bool
	// hooksRan is set if they did so before its latest prompt. damaged is set if they no longer do, and only the prompt is left.
	hooksRan, damaged bool
	// hookText is what the person's own hooks printed before the latest prompt.
	hookText string
}

// levels is the stack of shells, one inside the other.
type levels struct {
	// own is the innermost. It is never nil.
	own   *level
	outer []*level
	// due is being set up, and goes on the stack with its first prompt.
	due *level
}

// withKey returns the level that has a key, or nil.
func (l *levels) withKey(key string) *level {
	has := func(one *level) bool { return one != nil && one.key == key }
	switch {
	case has(l.own):
		return l.own
	case has(l.due):
		return l.due
	}
	if i := slices.IndexFunc(l.outer, has); i >= 0 {
		return l.outer[i]
	}
	return nil
}

// enter makes a level the innermost, and reports whether that is a return from others.
func (l *levels) enter(next *level) (returned bool) {
	switch i := slices.Index(l.outer, next); {
	case i >= 0:
		l.outer, returned = l.outer[:i], true
	case next == l.due:
		l.due = nil
		if replaces := next.PID == l.own.PID && next.Where == l.own.Where; replaces {
			next.leader = l.own.leader
		} else {
			l.outer = append(l.outer, l.own)
		}
		if len(l.outer) > maxLevels {
			l.outer = slices.Delete(l.outer, 1, 2) // the outermost is the likeliest to come back
		}
	}
	l.own = next
	return returned
}

// inFront reports whether the kernel shows the shell itself, and no command, to have the terminal.
func (l *level) inFront(facts link.Facts) bool {
	return l.leader && facts.LeaderInFront || facts.Shell && facts.PID == l.PID
}

// ShellIsLeader reports whether our shell is the session's own program on this machine.
func (s *Stream) ShellIsLeader() bool { return s.shell.own.leader }

// ShellIsNear reports whether it runs on this machine.
func (s *Stream) ShellIsNear() bool { return s.shell.own.near }

// Where is user@host of the innermost shell that has hooks, or empty.
func (s *Stream) Where() string {
	if s.shell.own.sequence == 0 {
		return ""
	}
	return s.shell.own.Where
}

// Depth counts the shells with our hooks that run one inside the other.
func (s *Stream) Depth() int { return len(s.shell.outer) }

// InFish reports whether the innermost of them is fish, which alone has no second prompt.
func (s *Stream) InFish() bool { return s.shell.own.Editor.Redraws }

// LoginShell returns the shell that an SSH server started for us, once it has proved to be a Unix shell. It may be nil.
func (s *Stream) LoginShell() *link.LoginShell { return s.shell.login }

// InLoginShell reports whether that is the innermost shell with hooks. One that has taken its place by exec doesn't count,
// since it may have another root.
func (s *Stream) InLoginShell() bool {
	return s.shell.login != nil && s.shell.own.key == s.shell.loginKey
}

// InStartedShell is InLoginShell for a shell that we started on this machine, with our hooks.
func (s *Stream) InStartedShell() bool {
	return s.shell.own.leader && s.shell.own.key == s.setUps.family
}

// muchOutput is more than a command prints before some of it may be queued on the way to us.
const muchOutput = 16 << 10

// MayHaveBacklog reports whether the running command has printed so much that a far kernel's word could pass the rest.
func (s *Stream) MayHaveBacklog() bool {
	return s.End()-max(s.shell.own.done.offset, s.setUps.opener.offset) > muchOutput
}

// IsOwnEditor reports whether facts show the line editor of the innermost shell with hooks.
func (s *Stream) IsOwnEditor(facts link.Facts) bool {
	return facts.Shell && facts.PID == s.shell.own.PID && (!facts.Canonical || s.shell.own.Plain)
}

// BackFromCommand reports whether this machine's kernel shows that shell, or nothing, in front while its command is still open.
// Either the command has ended and its mark is yet to come, or the shell is running it itself.
func (s *Stream) BackFromCommand(facts link.Facts) bool {
	own := s.shell.own
	return s.shell.commandOpen() && facts.Local() && (facts.PID == 0 || facts.PID == own.PID || own.inFront(facts))
}

// CommandsEnded counts the ends that shells with hooks have marked.
func (s *Stream) CommandsEnded() int64 { return s.shell.ended }
