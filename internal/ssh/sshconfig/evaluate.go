package sshconfig

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// An evaluator goes through the config and collects the lines that apply to a target.
//
// As in OpenSSH there are one or two passes. The first matches Host lines against the name that was asked for, and
// fixes the host name. CanonicalizeHostname or a Match final asks for a second, which matches them against that
// host name. Its lines go after those of the first, so they can only set what is still unset.
type evaluator struct {
	selection
	target Target
	// finalPass is set during the second pass.
	finalPass, wantsFinalPass bool
}

func evaluate(ctx context.Context, t Target, sources []source) (selection, error) {
	e := &evaluator{target: t}
	if err := e.pass(ctx, sources); err != nil {
		return selection{}, err
	}
	name, err := e.canonicalName(ctx, t)
	if err != nil {
		return selection{}, err
	}
	e.hostName = name
	if e.wantsFinalPass || e.canonicalizes() {
		e.finalPass = true
		if err := e.pass(ctx, sources); err != nil {
			return selection{}, err
		}
	}
	err = e.expandUser()
	return e.selection, err
}

func (e *evaluator) pass(ctx context.Context, sources []source) error {
	for _, s := range sources {
		ld := &loader{source: s}
		lines, err := ld.readTop()
		if err == nil {
			err = e.walk(ctx, ld, lines, 0, true)
		}
		if err != nil {
			return err
		}
	}
	return e.updateDestination()
}

// walk goes through one file. A file that is included from a block that doesn't apply is not reachable: none of
// its lines apply, but its mistakes are still reported.
func (e *evaluator) walk(ctx context.Context, ld *loader, lines []*line, depth int, reachable bool) (err error) {
	active := reachable
	for _, l := range lines {
		switch {
		case l.key == "host":
			active = reachable && matchAny(l.args, e.nameForHostLines())
		case l.key == "match":
			active, err = e.matches(ctx, l, reachable)
		case l.key == "include":
			err = e.include(ctx, ld, l, depth, active)
		case !known(l.key):
			err = e.checkUnknown(l, ld.source)
		case active && l.key == "refuseconnection":
			err = l.wrap(fmt.Errorf("RefuseConnection: %.500s", l.args[0]))
		case active:
			e.lines = append(e.lines, l)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluator) nameForHostLines() string {
	if e.finalPass {
		return e.hostName
	}
	return e.target.Host
}

func (e *evaluator) include(ctx context.Context, ld *loader, l *line, depth int, active bool) error {
	values, err := e.tokensSoFar()
	if err != nil {
		return err
	}
	paths, err := ld.includedPaths(l, values, depth)
	if err != nil {
		return l.wrap(err)
	}
	for _, path := range paths {
		lines, err := ld.read(path, true)
		if err == nil {
			err = e.walk(ctx, ld, lines, depth+1, active)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkUnknown refuses a keyword that may be a typing mistake: a lost ProxyJump would send us to the wrong host.
// The system's files came with its ssh, which may be newer than our list of keywords.
func (e *evaluator) checkUnknown(l *line, from source) error {
	if from.system || matchFold(e.value("ignoreunknown"), l.key) {
		return nil
	}
	return l.wrap(fmt.Errorf("unknown keyword %.80q; correct it, or if your ssh knows it, list it in an IgnoreUnknown line at the top", l.key))
}

// updateDestination works out the host name, user and port from the lines so far.
func (e *evaluator) updateDestination() (err error) {
	port, _ := parseService(e.value("port")) // Checked when it was read, so an error means unset.
	e.port = cmp.Or(e.target.Port, port, 22)
	e.user = cmp.Or(e.target.User, e.value("user"), account().Username)
	if e.finalPass {
		return nil
	}
	e.hostName = e.target.Host
	if l := e.first("hostname"); l != nil {
		if e.hostName, err = (tokens{'h': e.target.Host}).text(l.args[0]); err != nil {
			return l.wrap(err)
		}
	}
	return nil
}

// tokensSoFar gives the tokens of Match exec and Include, where %k falls back on the host name, not the alias.
func (e *evaluator) tokensSoFar() (tokens, error) {
	if err := e.updateDestination(); err != nil {
		return nil, err
	}
	values := e.tokens(e.target)
	values['k'] = cmp.Or(e.value("hostkeyalias"), e.hostName)
	return values, nil
}

// expandUser expands the tokens and variables in a User line. Before version 10, OpenSSH took the line literally,
// so a name with a % that starts no token is left as it is.
func (e *evaluator) expandUser() (err error) {
	l := e.first("user")
	if l == nil || e.target.User != "" || !strings.ContainsAny(e.user, "%$") {
		return nil
	}
	values := e.tokens(e.target)
	delete(values, 'r') // These two are made from the user.
	delete(values, 'C')
	if _, badToken := values.text(e.user); badToken == nil {
		if e.user, err = values.replace(percentOrVariable, e.user); err != nil {
			return l.wrap(err)
		}
	}
	return nil
}
