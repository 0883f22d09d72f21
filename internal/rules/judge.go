package rules

import (
	"slices"
	"strings"

	"pty-mcp/internal/rules/internal/commands"
	"pty-mcp/internal/text/linebreak"
)

// maxMatching bounds the bytes that regexps read for one Line. What is left after that can't be known.
const maxMatching = 16 << 20

// Judge returns a decision for each distinct command that a rule decided, or that can't be known.
// The strictest stands, and none means allow. names are all the names of one target.
func (s *Set) Judge(names []string, l Line) []Decision {
	if s == nil || len(s.rules) == 0 {
		return nil
	}
	j := judge{set: s, here: s.rulesFor(names), elsewhere: map[string][]*rule{}}
	var decisions []Decision
	seen, given := map[commands.Command]bool{}, map[Decision]bool{}
	for _, command := range l.commands() {
		if seen[command] {
			continue
		}
		seen[command] = true
		if d, decided := j.decide(command); decided && !given[d] {
			given[d] = true
			decisions = append(decisions, d)
		}
	}
	return decisions
}

func (l Line) commands() []commands.Command {
	before, text := strings.TrimSuffix(linebreak.Unify(l.Before, "\n"), "\n"), linebreak.Unify(l.Text, "\n")
	var found []commands.Command
	switch l.Grammar {
	case Shell:
		found = commands.InShell(before, text)
	case Fish:
		found = commands.InFish(before, text)
	case REPL:
		found = commands.InLines(before, text)
	default:
		found = commands.InAnything(before, text)
	}
	if l.Unknown {
		found = append(found, commands.Command{Text: strings.TrimSpace(text), Unknown: "the line could not be read for certain"})
	}
	return found
}

// judge is the state of one call to Judge.
type judge struct {
	set       *Set
	here      []*rule
	elsewhere map[string][]*rule // by the host that ssh was given
	matched   int                // bytes, towards maxMatching
}

func (j *judge) decide(c commands.Command) (Decision, bool) {
	rules := j.rulesAt(c.Host)
	first := j.firstMatch(rules, c)
	if first != nil && first.action != Allow {
		return first.decide(c.Text), true
	}
	if j.matched > maxMatching {
		c.Unknown = commands.TooBig
	}
	switch {
	case c.Unknown != "" && restricts(rules):
		return unknown(c.Text, c.Unknown), true
	case c.HostUnknown && j.restrictedSomewhere(c):
		return unknown(c.Text, "the host is worked out when the line runs"), true
	case first == nil || c.Kind != commands.Plain:
		return Decision{}, false
	}
	return first.decide(c.Text), true
}

func unknown(command, why string) Decision {
	return Decision{Action: Ask, Command: command, Reason: "What this would run can't be known: " + why + "."}
}

func (j *judge) rulesAt(host string) []*rule {
	if host == "" {
		return j.here
	}
	if _, listed := j.elsewhere[host]; !listed {
		j.elsewhere[host] = j.set.rulesFor([]string{host})
	}
	return j.elsewhere[host]
}

func (j *judge) restrictedSomewhere(c commands.Command) bool {
	return slices.ContainsFunc(j.set.rules, func(r *rule) bool {
		return r.target != nil && r.action != Allow && (c.Unknown != "" || j.firstMatch([]*rule{r}, c) != nil)
	})
}

func (j *judge) firstMatch(rules []*rule, c commands.Command) *rule {
	folded := foldCase(c.Text)
	for _, r := range rules {
		switch {
		case r.command == nil && r.action != Allow && c.Kind == commands.Incidental:
		case r.command == nil && r.action == Ask && c.Kind == commands.Inert:
			return nil
		case r.command == nil:
			return r
		case r.action != Allow && c.Kind == commands.Inert:
		case j.matched > maxMatching || !r.command.mayMatch(folded):
		case j.matches(r, c.Text):
			return r
		case r.action != Allow && c.Unredirected != "" && j.matches(r, c.Unredirected): // ^reboot$ stops reboot > log
			return r
		}
	}
	return nil
}

func (j *judge) matches(r *rule, text string) bool {
	j.matched += len(text)
	return r.command.MatchString(text)
}
