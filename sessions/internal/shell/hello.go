package shell

import (
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/internal/text/runes"
)

// Fields are those of one of our marks, after its kind. cwd comes last, since it may hold anything.
type Fields []string

func (f Fields) split() (before Fields, cwd string) {
	i := slices.IndexFunc(f, func(field string) bool { return strings.HasPrefix(field, "cwd=") })
	if i < 0 {
		return f, ""
	}
	return f[:i], strings.Join(f[i:], ";")[len("cwd="):]
}

// Cwd returns the folder, or "".
func (f Fields) Cwd() string {
	_, cwd := f.split()
	return cwd
}

// Has reports whether a flag is there.
func (f Fields) Has(flag string) bool {
	before, _ := f.split()
	return slices.Contains(before, flag)
}

// Value returns what follows name=, or "".
func (f Fields) Value(name string) string {
	before, _ := f.split()
	for _, field := range before {
		if value, ok := strings.CutPrefix(field, name); ok && strings.HasPrefix(value, "=") {
			return value[1:]
		}
	}
	return ""
}

// Number returns a value as a number, or zero.
func (f Fields) Number(name string) (n int) {
	if value := f.Value(name); value != "" { // most are absent, and an error is costly to make
		n, _ = strconv.Atoi(value)
	}
	return n
}

// Hello is what a shell says of itself once its hooks are in.
type Hello struct {
	PID int
	// Where is user@host. A shell that we started leaves it out.
	Where string
	// LoginTTY is its terminal, if it has come from an SSH server for an account whose own shell is a Unix shell.
	LoginTTY string
	// MarksStart is set if it marks a command's start, which sh and bash before 4.4 can't.
	MarksStart bool
	// Plain is set if it has no line editor, and so doesn't show a line again that was typed ahead.
	Plain bool
	// Editor is how it takes a command literally.
	Editor Editor
	// Rewrites is set if the person has bindings that would change a command typed without that.
	Rewrites bool
}

var accountShell = lazyre.New(`^(ba|da|a|z|fi)?sh$`)

// ReadHello reads the mark that has the flag hello.
func ReadHello(f Fields) Hello {
	h := Hello{PID: f.Number("pid"), MarksStart: f.Has("starts"), Plain: f.Has("plain"), Editor: editors[f.Value("editor")], Rewrites: f.Has("rewrites")}
	if where := f.Value("where"); strings.Contains(where, "@") {
		at := strings.LastIndexByte(where, '@')
		h.Where = Where(where[:at], where[at+1:])
	}
	if accountShell.MatchString(path.Base(f.Value("shell"))) {
		h.LoginTTY = f.Value("tty")
	}
	return h
}

// Where names an account on a host, without the host's domain.
func Where(user, host string) string {
	const longest = 64
	if _, err := netip.ParseAddr(host); err != nil {
		host, _, _ = strings.Cut(host, ".")
	}
	return runes.First(user, longest) + "@" + runes.First(host, longest)
}
