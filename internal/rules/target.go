package rules

import (
	"errors"
	"net/netip"
	"path"
	"slices"
	"strings"
)

// target is the names of one machine or device, folded for matching.
type target struct {
	names []string
	// bare are the host names whose domain is not known. A shell gives its host's name that way.
	bare []string
}

func newTarget(names []string) target {
	var t target
	var shortened []string
	for _, name := range names {
		if name == "" {
			continue
		}
		_, notAddress := netip.ParseAddr(name)
		isHostName := notAddress != nil && name != "local" && !strings.Contains(name, "/")
		name = fold(strings.TrimSuffix(name, "."))
		t.names = append(t.names, name)
		if host, _, hasDomain := strings.Cut(name, "."); isHostName && hasDomain {
			shortened = append(shortened, host)
		} else if isHostName {
			t.bare = append(t.bare, name)
		}
	}
	t.names = append(t.names, shortened...)
	t.bare = slices.DeleteFunc(t.bare, func(name string) bool { return slices.Contains(shortened, name) })
	return t
}

// fold drops letter case, and hides slashes from path.Match so that * crosses them.
func fold(text string) string { return strings.ReplaceAll(strings.ToLower(text), "/", "\x00") }

// glob is a rule's target.
type glob struct {
	whole string
	// host is the part before the domain, for names that have none. It is "" if it would match any host.
	host string
}

func newGlob(text string) (*glob, error) {
	g := &glob{whole: strings.ReplaceAll(fold(strings.TrimSpace(text)), "[!", "[^")}
	if g.whole == "" {
		return nil, errors.New("it is empty; leave it out to mean any target")
	}
	if strings.ContainsAny(g.whole, "{|") || strings.HasPrefix(g.whole, "^") || strings.HasSuffix(g.whole, "$") {
		return nil, errors.New("a glob has only *, ? and [a-z]; write a rule for each target")
	}
	if _, err := path.Match(g.whole, ""); err != nil {
		return nil, errors.New(`a [ is not closed, a range is not whole, or it ends in \`)
	}
	if host, _, hasDomain := strings.Cut(g.whole, "."); hasDomain && strings.Trim(host, "*?") != "" {
		g.host = host
	}
	return g, nil
}

func (g *glob) matches(t target) bool {
	return matchesAny(g.whole, t.names) || g.host != "" && matchesAny(g.host, t.bare)
}

func matchesAny(glob string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(glob, name) // newGlob has checked the syntax
		return matched
	})
}

// narrowAllowances keeps an allow rule for db.test.example from applying to a host known only as db, which may
// be db.prod.example. One that is an exception to a stricter rule on the same target must apply wherever that does.
func narrowAllowances(rules []*rule) {
	restricted := map[string]bool{}
	for _, r := range slices.Backward(rules) {
		switch {
		case r.target == nil:
		case r.action != Allow:
			restricted[r.target.whole] = true
		case !restricted[r.target.whole]:
			r.target.host = ""
		}
	}
}
