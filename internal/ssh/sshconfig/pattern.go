package sshconfig

import "strings"

// match compares s with a pattern of * and ?. It backtracks only to the latest star, so no pattern takes exponential time.
func match(pattern, s string) bool {
	p, i, star, resume := 0, 0, -1, 0
	for i < len(s) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, i
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == s[i]):
			p++
			i++
		case star >= 0:
			resume++
			p, i = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// matchAny reports whether s matches some pattern and no negated one.
func matchAny(patterns []string, s string) (found bool) {
	for _, pattern := range patterns {
		if pattern, negated := strings.CutPrefix(pattern, "!"); match(pattern, s) {
			if negated {
				return false
			}
			found = true
		}
	}
	return found
}

func matchList(list, s string) bool { return matchAny(strings.Split(list, ","), s) }

// matchFold is matchList for names in which case doesn't count.
func matchFold(list, s string) bool { return matchList(strings.ToLower(list), strings.ToLower(s)) }
