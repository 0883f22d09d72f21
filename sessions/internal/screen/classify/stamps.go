package classify

import (
	"regexp"
	"regexp/syntax"
	"sync"
)

const (
	month = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	clock = `\d\d?:\d\d:\d\d`
	// logLevel is how grave an entry is.
	logLevel = `(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERR(?:OR)?|CRIT(?:ICAL)?|FATAL)`
)

// stamps start the entries of a console's log. They are matched at the start of a text.
var stamps = forms{
	{
		name: "uptime", example: "[   12.345678] usb 1-1: reset",
		reason: "Kernels count seconds since boot, perhaps after a priority.",
		shape:  re(`(?:<\d{1,3}>)?\[ *\d+\.\d{3,}\]|\[ *\d+\.\d+\]\[ *[TC]\d+\]`),
	},
	{
		name: "month, day and time", example: "*Mar  1 00:01:02.123: link down",
		reason: "It is the stamp of syslog. Devices put a sign, a weekday or the year first.",
		shape:  re(`(?:<\d{1,3}>|[*.%#]|\d{4} |(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?` + month + ` +\d\d?,? +(?:\d{4} +)?` + clock),
	},
	{
		name: "date and time", example: "2026-03-01T00:01:02Z link down",
		reason: "ISO 8601 and its looser kin put the year first; others put it last or leave it out.",
		shape:  re(`(?:<\d{1,3}>\d? ?|[\[*%#])?(?:\d{4}[-/.](?:\d\d?|` + month + `)[-/.]\d\d?|\d\d[-/](?:\d\d|` + month + `)(?:[-/]\d\d(?:\d\d)?)?)(?:[T,_-]| +)` + clock),
	},
	{
		name: "sequence number", example: "000123: link down",
		reason: "Devices number their entries, so that a lost one shows.",
		shape:  re(`0\d{5}: |\d+: [*.]?` + month + ` +\d`),
	},
	{
		name: "facility and severity", example: "%LINK-3-UPDOWN: down",
		reason: "The code stands first where stamps are off, or after an uptime or a card.",
		shape:  re(`(?:(?:` + clock + `|\d+[wd]\d+[dh]): |[A-Z]+/\d[\w/]+:)?%%?[A-Z\d][A-Z_\d-]*[-/]\d[-/][A-Z]|[A-Z]+/\d[\w/]+:` + month + ` +\d`),
	},
	{
		name: "level letter and ticks", example: "I (312) wifi: started",
		reason: "Small boards have no clock.",
		shape:  re(`[EWIDV] \((?:\d+|` + clock + `\.\d+)\) `),
	},
	{
		name: "level letter, tag and process", example: "W/Radio( 412): no signal",
		reason: "It is the brief format of a phone's log.",
		shape:  re(`[EWIDVF]/[\w.-]+ *\( *\d+\): `),
	},
	{
		name: "bracketed time", example: "[12:00:01] link down",
		reason: "The brackets set it off from a time in a sentence.",
		shape:  re(`\[` + clock + `[.,\d]*\]`),
	},
	{
		name: "bare time", example: "12:00:01.123 link down",
		reason: "A fraction or a level sets it off from a column of times.",
		shape:  re(clock + `(?:[.,]\d{3}| +\[?` + logLevel + `)`),
	},
	{
		name: "bracketed result", example: "[  OK  ] Started cron.",
		reason: "A service manager reports on each unit.",
		shape:  re(`\[(?: +OK +|FAILED|DEPEND| +TIME +| +SKIP +)\]`),
	},
	{
		name: "bracketed level", example: "[INFO] link down",
		reason: "Logging libraries start with it when they have no clock.",
		shape:  re(`\[ ?(?i:` + logLevel + `) *\]`),
	},
}

var (
	// stamp matches a text that starts with a whole stamp.
	stamp pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + stamps.either()) })
	// cutStamp matches a text that is no more than the start of one.
	cutStamp pattern = sync.OnceValue(func() *regexp.Regexp {
		tree, err := syntax.Parse(stamps.either(), syntax.Perl)
		if err != nil {
			panic(err) // each part has been compiled
		}
		return regexp.MustCompile("^(?:" + allowEnd(tree).String() + ")$")
	})
)

// allowEnd rewrites an expression so that the text may end in place of any character.
func allowEnd(tree *syntax.Regexp) *syntax.Regexp {
	orEnd := func(char *syntax.Regexp) *syntax.Regexp {
		return &syntax.Regexp{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{char, {Op: syntax.OpEndText}}}
	}
	switch tree.Op {
	case syntax.OpCharClass:
		return orEnd(tree)
	case syntax.OpLiteral:
		chars := &syntax.Regexp{Op: syntax.OpConcat}
		for _, r := range tree.Rune {
			chars.Sub = append(chars.Sub, orEnd(&syntax.Regexp{Op: syntax.OpLiteral, Flags: tree.Flags, Rune: []rune{r}}))
		}
		return chars
	}
	for i, sub := range tree.Sub {
		tree.Sub[i] = allowEnd(sub)
	}
	return tree
}
