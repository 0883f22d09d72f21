package vt

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Modifier is a set of modifier keys, with xterm's bit values.
type Modifier int

// The modifiers.
const (
	Shift Modifier = 1 << iota
	Alt
	Ctrl
)

// Key is a key press: a named key such as "up", or else a character.
type Key struct {
	Name string   `json:"name,omitempty"`
	Rune rune     `json:"rune,omitempty"`
	Mod  Modifier `json:"mod,omitempty"`
}

// functionKey is sent as CSI number ~, or if it has no number as CSI or SS3 and a letter.
type functionKey struct {
	number int
	letter byte
}

var functionKeys = map[string]functionKey{
	"up": {0, 'A'}, "down": {0, 'B'}, "right": {0, 'C'}, "left": {0, 'D'}, "home": {0, 'H'}, "end": {0, 'F'},
	"insert": {2, '~'}, "delete": {3, '~'}, "pageup": {5, '~'}, "pagedown": {6, '~'},
	"f1": {0, 'P'}, "f2": {0, 'Q'}, "f3": {0, 'R'}, "f4": {0, 'S'}, "f5": {15, '~'}, "f6": {17, '~'},
	"f7": {18, '~'}, "f8": {19, '~'}, "f9": {20, '~'}, "f10": {21, '~'}, "f11": {23, '~'}, "f12": {24, '~'},
}

var characterKeys = map[string]rune{"enter": '\r', "tab": '\t', "escape": esc, "space": ' ', "backspace": 0x7f}

var keyAliases = map[string]string{
	"return": "enter", "cr": "enter", "ret": "enter", "esc": "escape", "bs": "backspace", "bspace": "backspace",
	"del": "delete", "ins": "insert", "pgup": "pageup", "pgdn": "pagedown", "pgdown": "pagedown",
	"ppage": "pageup", "npage": "pagedown", "spacebar": "space",
	"arrowup": "up", "arrowdown": "down", "arrowleft": "left", "arrowright": "right",
	"uparrow": "up", "downarrow": "down", "leftarrow": "left", "rightarrow": "right",
}

var namedCharacters = map[string]rune{"lt": '<', "gt": '>', "bar": '|', "bslash": '\\', "nl": '\n', "lf": '\n', "nul": 0}

var modifierNames = map[string]Modifier{
	"ctrl": Ctrl, "control": Ctrl, "ctl": Ctrl, "c": Ctrl,
	"alt": Alt, "meta": Alt, "option": Alt, "a": Alt, "m": Alt,
	"shift": Shift, "s": Shift,
}

// ParseKey reads a key's name in any usual spelling: "ctrl+c", "C-c", "^C", "Page_Up", "x".
func ParseKey(name string) (Key, error) {
	var k Key
	rest := name
	if utf8.RuneCountInString(rest) > 1 {
		rest = strings.TrimSpace(rest)
	}
	if len(rest) > 1 && rest[0] == '^' {
		k.Mod, rest = Ctrl, rest[1:]
	}
	for {
		i := strings.IndexAny(rest, "+-_ ")
		if i <= 0 || i == len(rest)-1 || modifierNames[strings.ToLower(rest[:i])] == 0 {
			break
		}
		k.Mod |= modifierNames[strings.ToLower(rest[:i])]
		if rest = rest[i+1:]; len(rest) > 2 {
			rest = strings.TrimLeft(rest, "+ ")
		}
	}
	word := strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(rest))
	if alias, ok := keyAliases[word]; ok {
		word = alias
	}
	character, isNamed := namedCharacters[word]
	switch {
	case word == "backtab" || word == "btab":
		k.Name, k.Mod = "tab", k.Mod|Shift
	case functionKeys[word].letter != 0 || characterKeys[word] != 0:
		k.Name = word
	case isNamed:
		k.Rune = character
	case utf8.RuneCountInString(rest) == 1 && utf8.ValidString(rest):
		k.Rune, _ = utf8.DecodeRuneInString(rest)
		if k.Mod != 0 { // only shift makes a capital
			k.Rune = unicode.ToLower(k.Rune)
		}
	default:
		return Key{}, fmt.Errorf("unknown key %q", name)
	}
	if _, ok := controlCode(k.Rune); k.Name == "" && k.Mod&Ctrl != 0 && !ok {
		return Key{}, fmt.Errorf("a terminal has no code for %q", name)
	}
	return k, nil
}

func controlCode(r rune) (rune, bool) {
	switch {
	case r >= '@' && r <= '_', r >= 'a' && r <= 'z':
		return r & 0x1f, true
	case r == ' ' || r == '2':
		return 0, true
	case r >= '3' && r <= '7':
		return r - '3' + esc, true
	case r == '/' || r == '-':
		return 0x1f, true
	case r == '?' || r == '8':
		return 0x7f, true
	case r == 0x7f:
		return '\b', true
	}
	return r, false
}

// Encode returns the bytes that xterm sends for the key in these modes.
func (k Key) Encode(m Modes) []byte {
	if f, ok := functionKeys[k.Name]; ok {
		switch {
		case k.Mod != 0:
			return appendCSI(nil, f.letter, max(f.number, 1), int(k.Mod)+1)
		case f.number != 0:
			return appendCSI(nil, f.letter, f.number)
		case m.AppCursor || f.letter >= 'P':
			return []byte{esc, 'O', f.letter}
		}
		return appendCSI(nil, f.letter)
	}
	var out []byte
	if k.Mod&Alt != 0 {
		out = append(out, esc)
	}
	r := k.Rune
	if k.Name != "" {
		r = characterKeys[k.Name]
	}
	if k.Mod&Shift != 0 {
		if r == '\t' {
			return appendCSI(out, 'Z')
		}
		r = unicode.ToUpper(r)
	}
	if k.Mod&Ctrl != 0 {
		r, _ = controlCode(r)
	}
	return utf8.AppendRune(out, r)
}
