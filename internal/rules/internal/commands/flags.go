package commands

import (
	"slices"
	"strings"
)

// flagSyntax names the flags of a program that take a value. All others are taken to have none.
type flagSyntax struct {
	short    string // letters whose value is the rest of the word, or else the next word
	attached string // letters whose value can only be the rest of the word
	long     string // names, with spaces between
}

// flags are the values of those that were given, by letter or by long name.
type flags map[string][]word

func (f flags) last(names ...string) (word, bool) {
	for _, name := range names {
		if values := f[name]; len(values) > 0 {
			return values[len(values)-1], true
		}
	}
	return word{}, false
}

func (f flags) has(names ...string) bool {
	_, given := f.last(names...)
	return given
}

// parse reads flags up to the first operand, as getopt does, and returns the words that are left.
func (syntax flagSyntax) parse(args []word) (flags, []word) {
	found := flags{}
	return found, syntax.parseInto(found, args)
}

func (syntax flagSyntax) parseInto(found flags, args []word) []word {
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		arg := args[0]
		if args = args[1:]; arg.text == "--" {
			break
		}
		read := syntax.shortFlags
		if strings.HasPrefix(arg.text, "--") {
			read = syntax.longFlag
		}
		if needsValue := read(found, arg); needsValue != "" && len(args) > 0 {
			found[needsValue], args = append(found[needsValue], args[0]), args[1:]
		}
	}
	return args
}

// longFlag notes a flag, or returns its name if its value is the next word.
func (syntax flagSyntax) longFlag(found flags, arg word) (needsValue string) {
	name, value, hasValue := strings.Cut(arg.text[2:], "=")
	names := strings.Fields(syntax.long)
	if i := slices.IndexFunc(names, func(full string) bool { return strings.HasPrefix(full, name) }); i >= 0 { // it may be abbreviated
		if name = names[i]; !hasValue {
			return name
		}
	}
	found[name] = append(found[name], word{text: value, computed: arg.computed})
	return ""
}

// shortFlags notes a group such as -abc, and returns the last letter if its value is the next word.
func (syntax flagSyntax) shortFlags(found flags, arg word) (needsValue string) {
	for i := 1; i < len(arg.text); i++ {
		letter, rest := arg.text[i:i+1], arg.text[i+1:]
		if rest == "" && strings.Contains(syntax.short, letter) {
			return letter
		}
		if strings.Contains(syntax.short+syntax.attached, letter) {
			found[letter] = append(found[letter], word{text: rest, computed: arg.computed})
			break
		}
		found[letter] = []word{{}}
	}
	return ""
}
