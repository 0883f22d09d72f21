package sshconfig

import (
	"slices"
	"strings"
)

// A selection is the lines that apply to a target, in order, and the destination they lead to.
type selection struct {
	lines          []*line
	hostName, user string
	port           int
}

// first finds the line that wins among those with any of the keys.
func (s selection) first(keys ...string) *line {
	for _, l := range s.lines {
		if slices.Contains(keys, l.key) {
			return l
		}
	}
	return nil
}

func (s selection) value(key string) string {
	if l := s.first(key); l != nil {
		return l.args[0]
	}
	return ""
}

// ipVersion is "4" or "6" if AddressFamily allows only one, and otherwise empty.
func (s selection) ipVersion() string {
	return map[string]string{"inet": "4", "inet6": "6"}[strings.ToLower(s.value("addressfamily"))]
}

// list gives all the values on the line that wins, or nil if there is no such line or it says "none".
func (s selection) list(key string) []string {
	if l := s.first(key); l != nil && !isNone(l.args[0]) {
		return l.args
	}
	return nil
}
