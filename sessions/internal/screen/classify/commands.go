package classify

import (
	"strings"
	"unicode"
)

// form is a shape of command prompt. Its pattern matches the prompt, and its first group
// is the prompt alone if the pattern has to look further.
type form struct {
	kind  Kind
	shape pattern
}

const (
	// environment is what virtualenv, conda and chroots put before a prompt.
	environment = `(?:\([^()]+\) ?)*`
	// promptGlyphs end the prompts of themes. The last three are Powerline's separators.
	promptGlyphs = "❯➜➤➔→λ»›▶▸►⟩〉❱⮞∙§±✗✘⚡\ue0b0\ue0b1\ue0b4"
	// ends closes a form whose prompt is set off by a space from what is typed.
	ends = `)(?: |$)`
)

// strongForms are hardly ever anything but a command prompt, whatever follows them.
var strongForms = []form{
	// Junos, PAN-OS, RouterOS and SR OS show user@host without a folder.
	{Device, re(`^((?:[AB]:)?[\w.-]+@[\w.-]+(?:\([\w :-]+\))?[>#]|\[[\w.-]+@[^\]]+\] (?:/[\w /-]*)?(?:<SAFE)?>` + ends)},
	// user@host and a folder, as most Unix systems ship.
	{Shell, re(`^(` + environment + `(?:\[[\d: ]+\] ?|[\w.-]+:\S* )?\[?[\w.\\-]+@[\w.-]*(?:[: \]][^$#%>]*?)??(?:[$#❯»λ]|[^\s\d=-][%>]| [%>]|[/~]\S*\d[%>]|\b[%>])` + ends)},
	// A shell's own name, where no prompt was set.
	{Shell, re(`^(` + environment + `-?(?:ba|z|k|a|da|rba)?sh(?:-[\d.]+)?[$#%]` + ends)},
	// A folder, perhaps after a host: BusyBox, Alpine, Android, Zephyr, ESXi and macOS.
	{Shell, re(`^(` + environment + `(?:\d+\|)?\[?(?:[\w.-]+:)?[~/][^\s$#]*(?: \([^()]+\)| [a-z][\w.-]*)?\]? ?[$#]|[\w.-]+:\S+ [a-z][\w.-]*[$#]` + ends)},
	// PowerShell, also remote and in its debugger, and cmd.
	{Shell, re(`^` + environment + `(?:(?:\[[^\]]+\]: )*PS(?: [^>]*)?>+|(?:\S+@\S+ )?[A-Za-z]:\\[^<>|]*>)`)},
	// oh-my-zsh's default puts its arrow first.
	{Shell, re(`^(` + environment + `➜ +\S+(?: (?:git|hg|svn):\([^)]*\))?(?: ✗)?` + ends)},
	// The second line of a framed prompt.
	{Shell, re(`^((?:╰─+|└─+|┗━+)(?:╼ ?)?[$#%>❯➤▶λ]|╰─` + ends)},
	// Powerline segments end in a separator.
	{Shell, re(`^(.*[\x{e0b0}\x{e0b4}]` + ends)},
	// Python, IPython, Ruby, Elixir, Erlang and others that count their inputs.
	{REPL, re(`^(>>>>?|In \[\d+\]:|(?:irb|iex|pry|\[\d+\] pry)(?:\([^()]*\))+(?::\d+)*[>*"']|\d\.\d+\.\d+ :\d+ >|octave:\d+>|DB<+\d+>+|\?-|\d:\d+>|\(\w+@[\w.-]+\)\d+>` + ends)},
	// Debuggers and consoles that put their name in brackets.
	{REPL, re(`^(\(+(?i:gdb|lldb|pdb\+*|dlv|rdbg|byebug|cmd|qemu|dbx|rr|cuda-gdb|parted|cadaver)\)+` + ends)},
	// Interpreters and clients that are known by name.
	{REPL, re(`^((?i:sqlite|mysql|duckdb|sql|s?ftp|tftp|lftp [^>]*|telnet|ipdb|pwndbg|gef|debug|julia|scala|ghci|prelude|jshell|groovy:\d+|php |lua|gnuplot|cqlsh(?::\w+)?|redis|hive|trino|smb: \S+ ?|gpg(?:/card)?|diskpart|msf\d? [^>]*|meterpreter |(?:mariadb|mysql) \[[^\]]*\]|[\w.-]+:\d{2,5}(?:\[\d+\])?|[\w.-]+ \[[\w: ]+\] \w+)>|virsh #|\S+ :\)` + ends)},
	// psql and Clojure show a name and =.
	{REPL, re(`^([A-Za-z_][\w.-]*=[*!?]?[#>]` + ends)},
	// A configuration mode in brackets: IOS and its many imitators, FortiOS, ArubaOS.
	{Device, re(`^(?:[A-Za-z][\w./:-]* ?\([\w./: ,-]+\) ?#|\([\w .-]+\) (?:[*^]*\[[^\]]+\] ?)?(?:\([^()]+\) ?)?[#>])`)},
	// IOS XR and SR OS name the card, EXOS counts commands, and F5 names its shell.
	{Device, re(`^(?:RP/\d[\w/]+:[\w.-]+(?:\([^()]*\))?#|\*?[AB]:[\w.>-]+[#$]|[*!] (?:Slot-\d+ )?[\w-]+\.\d+ [#>]|\S+@\(.*\(tmos[\w.]*\)#)`)},
	// Boot loaders and firmware shells.
	{Device, re(`^(?:(?i:grub(?: rescue)?|rommon \d+ |loader(?:-\w)?|u-boot ?=?|cfe|redboot|ipxe|shell|fs\d+:\\\S*|nsh|msh [^>]*)>|\(initramfs\)|\{\d+\} ok)`)},
}

// continuations are the prompts for the rest of a command.
var continuations = []form{
	// zsh names what is open.
	{Shell, re(`^((?:(?:[db]?quote|heredocd?|for|foreach|while|until|if|then|else|elif|case|pipe|cmdand|cmdor|cmdsubst|subsh|cursh|function|braceparam|math) ?)+>|∙` + ends)},
	// Dots in Python, node, IPython and SQLite; an arrow or the open quote in MySQL.
	{REPL, re(`^(?:(\.\.\.|\.{3,}:|\(?[\w;'"]*\.{2,3}>)(?: |$))`)},
	{REPL, re("^(->|['\"`]>|/\\*>" + ends)},
	// psql swaps its = for what is open.
	{REPL, re(`^([A-Za-z_]\w*[-('"$][*!]?[#>]` + ends)},
}

// looseForms could be a question or output as well, so they count only with nothing typed.
var looseForms = []form{
	// A bare sign, or one after a host or folder. A number before it makes a price or a percentage.
	{Shell, re(`^(?:[$#%]|` + environment + `[\pL~/\[][^\s#]*(?:[$%]|[\]/~]#)|` + environment + `(?:\S+ ){0,3}\S*[^\s\d#] \$|\S*[^\s\d#] %|(?:\S+ ){0,3}\S*[\])]\$)$`)},
	// user@host and a folder in brackets, with no sign, as on ESXi.
	{Shell, re(`^\[[\w.-]+@[\w.-]+[: ][~/][^\]]*\]$`)},
	// A host name and # or >, as most network devices have.
	{Device, re(`^(?:[\pL\d][\pL\w./:@-]*(?: [\w./-]+)?(?: ?\([^()]*\))? ?#|=>|ok|(?:switch|boot|ap):)$`)},
	// A few words and >.
	{Generic, re(`^(?:>{1,2}|[\pL\d~/\[(*][^<>\s]*(?: [^<>\s]+){0,2} ?>{1,3}|[\w.-]*=>)$`)},
	// A tool's name in brackets, as Python's cmd module suggests, or DuckDB's initial.
	{REPL, re(`^(?:\([a-z][\w-]*\)|D)$`)},
}

var (
	// VRP and Comware wrap the host name, in <> or, when configuring, in [].
	wrappedHost = re(`^(?:<[A-Za-z][\w.-]*>|\[[~*]?[A-Za-z][\w./:-]*\])`)
	statusTag   = terms(`ok, info, warn, warning, error, debug, done, fail, failed, pass, passed, notice, trace, skip, skipped`)
	// typedAfter is a loose prompt with the start of a command.
	typedAfter = re(`^(?:([A-Za-z][\w.-]*(?: ?#|>)) ?|([$#%>❯λ]|=>|[A-Za-z][\w.-]*[$%]) )[A-Za-z./]`)
	// trailingPrompt is the commonest prompt of all, after output that lacked a newline.
	trailingPrompt = re(`(?:I have no name!|[\w.-]+)@[\w.-]+:[~/]\S*[$#]$`)
	// progress is a bar, a percentage, a spinner, an arrow, or dots after an announcement.
	progress = re(`(?:^|[\s(\[:])\d+(?:[.,]\d+)? ?%|[#=.*!█▓░━-]{4,}>?$|[=#]{3,}>? *\]|(?:\.\.\.|…)$|^[\x{2800}-\x{28ff}◐◓◑◒]|\d ?[kKMG]i?B/s|\S [-=]+>$`)
	// header is the upper line of a two-line prompt: a frame, user@host and a folder, a folder and a branch, or a device's context.
	header = re(`^(?:[╭┌┏][─━]|\[edit(?: .*)?\]$|\{(?:master|backup|primary|secondary|linecard)[:\w]*\}(?:\[edit.*\])?$|[*!]?(?:\(\w+\))?\[(?:\w+:)?/[^\]]*\]$|--\{.*\}--|(?:# )?` + environment + `\[?[\w.-]+ ?@ ?[\w.-]+(?::| | in | MINGW\d+ | MSYS )[~/])`)
	// themeHeader is the upper line of Starship, Pure and the like, which is coloured.
	themeHeader = re(`^(?:[~/]|\S+ (?:on|via|in|took) )`)
	// openCommand is a shell command that can't end on its line.
	openCommand = re("<<|[\\\\|({]$|&&$|^(?:if|for|while|until|case|select|function)\\b|^[^'\"`]*(?:(?:'[^']*'|\"[^\"]*\")[^'\"`]*)*(?:'[^']*|\"[^\"]*|`[^`]*)$")
)

// split finds the first form that starts a line.
func split(forms []form, text string) (Verdict, bool) {
	for _, f := range forms {
		if m := f.shape().FindStringSubmatch(text); m != nil {
			return atPrompt(f.kind, m[len(m)-1], text), true
		}
	}
	return Verdict{}, false
}

func atPrompt(kind Kind, prompt, line string) Verdict {
	return Verdict{State: AtPrompt, Confidence: Likely, Kind: kind, Prompt: prompt, Typed: strings.TrimSpace(line[len(prompt):])}
}

// clearPrompt recognises a prompt that is learnt or unmistakable, so that nothing typed after it is a question.
func (v *view) clearPrompt() (Verdict, bool) {
	if v.text == "" {
		return Verdict{}, false
	}
	if found, ok := v.recall(); ok {
		return found, true
	}
	if found, ok := split(strongForms, v.text); ok {
		return found, true
	}
	// Dots and arrows also open lines of output, which don't stop after exactly one space.
	if found, ok := split(continuations, v.text); ok && (found.Typed == "" && v.spaced() || found.Typed != "" && v.follows(found.Kind)) {
		found.Continuation = true
		return found, true
	}
	if (v.text == ">" || strings.HasPrefix(v.text, "> ")) && v.commandIsOpen() {
		found := atPrompt(Shell, ">", v.text)
		found.Continuation = true
		return found, true
	}
	if found, ok := v.Seen.startOf(v.text); ok && (len(found.Prompt) > 2 || !endsIn(v.text, askingMarks)) {
		return found, true
	}
	return Verdict{}, false
}

// follows reports whether the line above is an input to a program of this kind.
func (v *view) follows(kind Kind) bool {
	above := v.justAbove()
	if _, ok := split(continuations, above); ok {
		return true
	}
	found, ok := v.promptOn(above)
	return ok && found.Kind == kind
}

// commandIsOpen reports whether the lines above are an unfinished shell command and its "> " lines.
func (v *view) commandIsOpen() bool {
	text, y := v.lineAbove(v.top)
	for text == ">" || strings.HasPrefix(text, "> ") {
		if text, y = v.lineAbove(y); y < 0 {
			return v.Screen.Scrolled > 0 && v.Seen.lastKind() == Shell
		}
	}
	found, ok := v.promptOn(text)
	return ok && found.Kind == Shell && openCommand.matches(found.Typed)
}

// promptOn reads any line as a prompt and a command.
func (v *view) promptOn(text string) (Verdict, bool) {
	if found, ok := v.Seen.startOf(text); ok {
		return found, true
	}
	if found, ok := split(strongForms, text); ok {
		return found, true
	}
	if found, ok := split(looseForms, text); ok {
		return found, true
	}
	m := typedAfter().FindStringSubmatch(text)
	if m == nil {
		return Verdict{}, false
	}
	found, ok := split(looseForms, m[1]+m[2])
	if !ok {
		found.Kind = Shell
	}
	return atPrompt(found.Kind, m[1]+m[2], text), true
}

// typedCommand recognises a loose prompt with a command after it, however that command ends.
// Prompt libraries start their questions with > and ❯, so those don't count.
func (v *view) typedCommand() (Verdict, bool) {
	if startsIn(v.text, ">❯") || v.spaced() || !typedAfter.matches(v.text) {
		return Verdict{}, false
	}
	found, ok := v.promptOn(v.text)
	found.Confidence = Weak
	return found, ok && !progress.matches(v.text)
}

// loosePrompt recognises a prompt by its outline, once questions have been ruled out.
func (v *view) loosePrompt() (Verdict, bool) {
	text := v.text
	if found, ok := v.recallSign(); ok && !progress.matches(text) {
		return found, true
	}
	if prompt := trailingPrompt().FindString(text); prompt != "" {
		return atPrompt(Shell, prompt, prompt), true
	}
	if host := wrappedHost().FindString(text); host != "" {
		// Markup has lower-case names and closing tags; log tags are followed by a space.
		found, above := atPrompt(Device, host, text), v.justAbove()
		markup := strings.Contains(text+above, "</") || startsIn(above, "<") && endsIn(above, ">") && above != host
		named := strings.ContainsFunc(host, func(r rune) bool { return unicode.IsUpper(r) || unicode.IsDigit(r) })
		spaced := strings.HasPrefix(strings.TrimLeft(v.before, " ")[len(host):], " ")
		if !v.Seen.resembles(host) && (markup || !named || spaced || startsIn(v.before, " ") || statusTag.in(strings.ToLower(host))) {
			return Verdict{}, false
		}
		return found, true
	}
	if progress.matches(text) && (!v.spaced() || !endsIn(text, "$"+promptGlyphs)) {
		return Verdict{}, false
	}
	if found, ok := split(looseForms, text); ok {
		switch {
		case found.Kind == Device && endsIn(text, "#") && v.spaced() && isShell(v.Facts.Foreground):
			found.Kind = Shell
		case found.Kind == Generic && !v.spaced() && hasLetter(text):
			found.Kind = Device
		case text == ">>":
			found.Continuation = v.follows(Shell)
		case text == "ok" || !v.spaced() && found.Kind != Device:
			found.Confidence = Weak
		}
		return found, true
	}
	if endsIn(text, promptGlyphs) && v.spaced() && len(strings.Fields(text)) <= 8 {
		return atPrompt(Shell, text, text), true
	}
	if v.repeatsSign() {
		found := atPrompt(Generic, text, text)
		found.Confidence = Weak
		return found, true
	}
	return Verdict{}, false
}

// repeatsSign reports whether the line is a short sign, such as "." or "* ", that was given a command further up
// or stands as a prompt does, before one space.
func (v *view) repeatsSign() bool {
	if len(v.text) > 4 || strings.ContainsFunc(v.text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) || v.Screen.CursorHidden {
		return false
	}
	if v.before == v.text+" " && !endsIn(v.text, `|/\-.:?`) {
		return true
	}
	for y := range v.top {
		if rest, ok := strings.CutPrefix(v.row(y), v.before); ok && unicode.IsLetter(firstRune(rest)) {
			return true
		}
	}
	return false
}

// linesAbove counts the upper lines of the prompt. They are dropped from output, so doubt means none.
func (v *view) linesAbove(found Verdict) int {
	if found.Continuation || found.Buried || found.Kind == REPL || v.row(v.top-1) == "" || !strings.HasPrefix(v.text, found.Prompt) {
		return 0
	}
	above, y := v.lineAbove(v.top)
	bare := !hasLetter(found.Prompt)
	if typed, ok := split(strongForms, above); ok && !startsIn(above, "╭┌┏") && (typed.Typed != "" || !bare) {
		return 0
	}
	switch {
	case header.matches(above):
		framed, context := startsIn(above, "╭┌┏"), startsIn(above, "[{*!(-") && endsIn(above, "]}-")
		if framed && startsIn(found.Prompt, "╰└┗") || !framed && bare || context && found.Kind == Device {
			return 1
		}
	case bare && len(v.Screen.Lines[y].Runs) > 0 && endsIn(found.Prompt, promptGlyphs):
		// Themes set themselves off with an empty line.
		if v.row(y-1) == "" || themeHeader.matches(above) && v.Seen.hadHeader(found.Prompt) {
			return 1
		}
	case bare && endsIn(found.Prompt, promptGlyphs) && v.row(y-1) == "" && themeHeader.matches(above):
		return 1
	}
	if bare && v.headsEarlierPrompt(above, found.Prompt, y) {
		return 1
	}
	return 0
}

// headsEarlierPrompt reports whether a line also stands over the session's first prompt, at the very top,
// and names a folder. Elsewhere a repeated line may be repeated output.
func (v *view) headsEarlierPrompt(line, prompt string, y int) bool {
	return y > 1 && v.Screen.Scrolled == 0 && v.row(0) == line && strings.HasPrefix(v.row(1), prompt) && strings.ContainsAny(line, "~/")
}

// logEntry starts a line from a kernel, syslog, IOS, ESP-IDF or Zephyr.
var logEntry = re(`\[ *\d+\.\d{3,}\] |[*.]?(?:\d+: )?[A-Z][a-z]{2} +\d+ (?:\d{4} )?\d\d:\d\d:\d\d|(?:\d\d:\d\d:\d\d: )?%[A-Z_\d]+-\d-[A-Z]|\d{4}[-/ ]\w{2,3}[-/ ]+\d\d?[ T]\d\d:\d\d:\d\d|[IWE] \(\d+\) |\[\d\d:\d\d:\d\d[.,\d]*\] <`)

// buried finds a prompt that nothing but log entries have followed.
func (v *view) buried() (Verdict, bool) {
	const maxEntries = 12
	text, y := v.text, v.top
	if text == "" {
		text, y = v.lineAbove(y)
	}
	for entries := 0; entries < maxEntries && y >= 0; entries++ {
		at := logEntry().FindStringIndex(text)
		if at == nil && entries == 0 {
			break
		}
		if at != nil {
			text = strings.TrimSpace(text[:at[0]])
		}
		if text == "" || text == "%" && at != nil {
			text, y = v.lineAbove(y)
			continue
		}
		if endsIn(text, ":") && strings.HasSuffix(strings.ToLower(text), "login:") && at != nil && !strings.HasPrefix(text, "Last") {
			return Verdict{State: InputPrompt, Prompt: text}, true
		}
		found, ok := v.promptOn(text)
		found.Buried = true
		return found, ok && found.Typed == ""
	}
	return Verdict{}, false
}
