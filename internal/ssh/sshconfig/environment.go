package sshconfig

import (
	"maps"
	"os"
	"slices"
	"strings"
)

// neverSent is pty-mcp's own secret, which the environment of the user's ssh would not hold.
const neverSent = "PTY_MCP_AUDIT_TOKEN"

// sentEnv returns the variables of this process that SendEnv names. Its lines add up, and -pattern takes earlier ones back.
func (s selection) sentEnv() map[string]string {
	var patterns []string
	for _, l := range s.lines {
		if l.key != "sendenv" {
			continue
		}
		for _, arg := range l.args {
			if removed, ok := strings.CutPrefix(arg, "-"); ok {
				patterns = slices.DeleteFunc(patterns, func(earlier string) bool { return match(removed, earlier) })
			} else {
				patterns = append(patterns, arg)
			}
		}
	}
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if name != neverSent && slices.ContainsFunc(patterns, func(p string) bool { return match(p, name) }) {
			env[name] = value
		}
	}
	return env
}

// setEnv returns the variables of the first SetEnv line. Before version 10, OpenSSH took the values literally,
// so one that can't be expanded is left as it is.
func (s *settings) setEnv() map[string]string {
	env := map[string]string{}
	for _, arg := range slices.Backward(s.list("setenv")) { // the first for a name wins
		name, value, _ := strings.Cut(arg, "=")
		if expanded, err := s.expand.replace(percentOrVariable, value); err == nil {
			value = expanded
		}
		env[name] = value
	}
	return env
}

func (s *settings) environment(h *Host) {
	sent, set := s.sentEnv(), s.setEnv()
	maps.Copy(sent, set)
	h.Term = set["TERM"]
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		h.Env = append(h.Env, Variable{name, sent[name]})
	}
}
