package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lazyre"
)

// Start is the folder and the variables that a shell is given along with its hooks.
type Start struct {
	// Dir may begin with ~/, and is otherwise relative to where the shell is. Empty leaves it there.
	Dir string
	Env map[string]string
}

const (
	// maxStart keeps the echo of the script within what a set-up holds back.
	maxStart = 16 << 10
	maxVars  = 200
	// pieceSize is how much of a value goes on one line. Each byte takes up to four, and a BSD terminal takes 1,024.
	pieceSize = 200
	// failedDir stands for the folder where a hello says what could not be set. No variable has that name.
	failedDir = "."
)

var variableName = lazyre.New(`^[A-Za-z_]\w{0,199}$`)

// IsZero reports whether there is nothing to set.
func (s Start) IsZero() bool { return s.Dir == "" && len(s.Env) == 0 }

// Check refuses what no shell could be given.
func (s Start) Check() error {
	size, hasNUL := len(s.Dir), strings.Contains(s.Dir, "\x00")
	for name, value := range s.Env {
		if !variableName.MatchString(name) || strings.HasPrefix(name, "__pm") {
			return fault.New(fault.InvalidParams, "env: a shell can't set %.80q; use letters, digits and _ in a name, and no digit first", name)
		}
		size, hasNUL = size+len(name)+len(value), hasNUL || strings.Contains(value, "\x00")
	}
	switch {
	case hasNUL:
		return fault.New(fault.InvalidParams, "cwd and env can't hold a NUL")
	case size > maxStart || len(s.Env) > maxVars:
		return fault.New(fault.InvalidParams, "cwd and env may hold %d bytes and %d variables; put more in a file on the host, and source it", maxStart, maxVars)
	}
	return nil
}

// Failure says what a shell could not set, going by its hello. It is nil if all went in.
func (s Start) Failure(hello Fields) error {
	switch failed := hello.Value("failed"); failed {
	case "":
		return nil
	case failedDir:
		return fault.New(fault.PTYOpenFailed, "cwd %q is not a folder on the host that this account can enter; create it or choose another", s.Dir)
	default:
		return fault.New(fault.InvalidParams, "env: the host's shell keeps %.200s for itself, and can't give it that value; leave it out", failed)
	}
}

// startSyntax is how a kind of shell does each step. A value is gathered in __pm_w, and a failure added to __pm_said.
// Every line is ASCII, so that no terminal, locale or encoding changes it.
type startSyntax struct {
	// escape spells one byte. The others are formats for a whole line.
	escape, empty, home, add, cd, export string
}

var (
	// The x keeps a final newline. A variable is tried in a subshell first, since a read-only one would end the script.
	posixStart = startSyntax{
		escape: `\%03o`, empty: `__pm_w=`, home: `__pm_w=$HOME`,
		add:    `__pm_w=$__pm_w$(printf '%sx');__pm_w=${__pm_w%%x}`,
		cd:     `[ -d "$__pm_w" ]&&%s cd "$__pm_w"||__pm_said="$__pm_said;failed=%s"`,
		export: `(export %[1]s="$__pm_w"&&[ "$%[1]s" = "$__pm_w" ])&&export %[1]s="$__pm_w"||__pm_said="$__pm_said;failed=%[1]s"`,
	}
	fishStart = startSyntax{
		escape: `\X%02x`, empty: `set -g __pm_w ''`, home: `set -g __pm_w "$HOME"`,
		add:    `set -g __pm_w "$__pm_w"%s`,
		cd:     `%s cd "$__pm_w" 2>/dev/null;or set -g __pm_said "$__pm_said;failed=%s"`,
		export: `set -gx %[1]s "$__pm_w" 2>/dev/null;or set -g __pm_said "$__pm_said;failed=%[1]s"`,
	}
)

// Probe returns the probe that goes with it. fish is told there how many lines to read.
func (s Start) Probe() string {
	const head = "head -n%d"
	return strings.Replace(Probe, fmt.Sprintf(head, fishLines), fmt.Sprintf(head, fishLines+len(s.forFish())), 1)
}

func (s Start) forFish() []string { return s.lines(fishStart, "builtin") }

// lines returns the commands. builtin is the word that gets past a function named cd, which might guess at another folder.
func (s Start) lines(syntax startSyntax, builtin string) (lines []string) {
	if s.Dir != "" {
		begin, dir := syntax.empty, s.Dir
		switch {
		case dir == "~" || strings.HasPrefix(dir, "~/"):
			begin, dir = syntax.home, dir[1:]
		case dir[0] != '/': // which keeps it from being an option, or looked for in CDPATH
			dir = "./" + dir
		}
		lines = append(syntax.gather(begin, dir), fmt.Sprintf(syntax.cd, builtin, failedDir))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		lines = append(append(lines, syntax.gather(syntax.empty, s.Env[name])...), fmt.Sprintf(syntax.export, name))
	}
	return lines
}

// gather spells every byte by its number, so a value is not readable in an echo either.
func (x startSyntax) gather(begin, value string) []string {
	lines := []string{begin}
	for piece := range slices.Chunk([]byte(value), pieceSize) {
		var spelt strings.Builder
		for _, b := range piece {
			fmt.Fprintf(&spelt, x.escape, b)
		}
		lines = append(lines, fmt.Sprintf(x.add, spelt.String()))
	}
	return lines
}
