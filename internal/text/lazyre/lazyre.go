// Package lazyre has regular expressions that are compiled when they are first used. A process needs few of the
// hundreds that it has, and compiling them all would cost it megabytes.
package lazyre

import (
	"regexp"
	"sync"
)

// Regexp returns the compiled expression. Its methods are short for the commonest uses. It is safe for concurrent use.
type Regexp func() *regexp.Regexp

// New is regexp.MustCompile for a package's variable. An invalid expression panics when it is used.
// Inlined, it would leave a copy of its closures in the program for each expression.
//
//go:noinline
func New(expr string) Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Match is regexp.Regexp's.
func (r Regexp) Match(text []byte) bool { return r().Match(text) }

// MatchString is regexp.Regexp's.
func (r Regexp) MatchString(text string) bool { return r().MatchString(text) }
