package sshconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"strings"
)

// A walker evaluates Host and Match where there is no ssh to ask.
type walker struct {
	selection
	target Target
	// final is set during the second pass, which a Match final asks for by setting again.
	final, again bool
}

func selectBuiltin(ctx context.Context, files []file, t Target) (selection, error) {
	w := &walker{target: t}
	if err := w.pass(ctx, files); err != nil {
		return selection{}, err
	}
	if w.again {
		w.final = true
		if err := w.pass(ctx, files); err != nil {
			return selection{}, err
		}
	}
	if l := w.first("canonicalizehostname"); l != nil && !isNo(l.args[0]) {
		return selection{}, l.blame(errors.New("CanonicalizeHostname needs OpenSSH's ssh on PATH"))
	}
	return w.selection, nil
}

func (w *walker) pass(ctx context.Context, files []file) error {
	if err := w.walk(ctx, files, true); err != nil {
		return err
	}
	if err := w.settle(); err != nil {
		return err
	}
	if _, err := netip.ParseAddr(w.hostName); err != nil {
		w.hostName = strings.ToLower(w.hostName)
	}
	return nil
}

// settle works out the destination from the lines so far. The first pass fixes the host name.
func (w *walker) settle() (err error) {
	port, _ := parsePort(w.value("port")) // Checked when it was read, so an error means unset.
	w.port = cmp.Or(w.target.Port, port, 22)
	w.user = cmp.Or(w.target.User, w.value("user"), account().Username)
	if w.final {
		return nil
	}
	w.hostName = w.target.Host
	if l := w.first("hostname"); l != nil {
		if w.hostName, err = (tokens{'h': w.target.Host}).text(l.args[0]); err != nil {
			return l.blame(err)
		}
	}
	return nil
}

// walk goes through files that are out of reach too, to find their mistakes.
func (w *walker) walk(ctx context.Context, files []file, reachable bool) (err error) {
	for _, f := range files {
		active := reachable
		for _, l := range f {
			switch {
			case l.key == "host":
				name := w.target.Host
				if w.final {
					name = w.hostName
				}
				active = reachable && matchAny(l.args, name)
			case l.key == "match":
				if err = w.settle(); err != nil {
					return err
				}
				if active, err = w.matches(ctx, l.args, reachable); err != nil {
					return l.blame(err)
				}
			case l.key == "include":
				if err = w.walk(ctx, l.included, active); err != nil {
					return err
				}
			case !known(l.key) && !matchList(strings.ToLower(w.value("ignoreunknown")), l.key):
				return l.blame(fmt.Errorf("unknown keyword %.80q", l.key))
			case active:
				w.lines = append(w.lines, l)
			}
		}
	}
	return nil
}

func (w *walker) matches(ctx context.Context, args []string, holds bool) (bool, error) {
	for len(args) > 0 {
		name, arg, joined := strings.Cut(args[0], "=")
		name, negated := strings.CutPrefix(strings.ToLower(name), "!")
		args = args[1:]
		if name != "all" && name != "final" && name != "canonical" {
			if !joined && len(args) > 0 {
				arg, args = args[0], args[1:]
			}
			if arg == "" {
				return false, fmt.Errorf("%.80q needs an argument", name)
			}
		}
		var met bool
		switch name {
		case "all":
			if len(args) > 0 {
				return false, errors.New("no criterion may follow all")
			}
			met = true
		case "final", "canonical":
			met, w.again = w.final, w.again || name == "final"
		case "host":
			met = matchList(strings.ToLower(arg), strings.ToLower(w.hostName))
		case "originalhost":
			met = matchList(strings.ToLower(arg), strings.ToLower(w.target.Host))
		case "user":
			met = matchList(arg, w.user)
		case "localuser":
			met = matchList(arg, account().Username)
		case "tagged":
			met = matchList(arg, w.value("tag"))
		case "exec":
			command, err := w.tokens(w.target).command(arg)
			if err == nil && holds {
				met, err = succeeds(ctx, command)
			}
			if err != nil {
				return false, err
			}
		default:
			return false, fmt.Errorf("unsupported Match criterion %.80q", name)
		}
		holds = holds && met != negated
	}
	return holds, nil
}

func succeeds(ctx context.Context, command string) (bool, error) {
	_, _, err := run(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", command)
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && exit.Exited() {
		return false, nil
	}
	return err == nil, err
}
