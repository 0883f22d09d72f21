package vt

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const maxTitle = 256

// MarkKind says what a shell integration mark announces.
type MarkKind byte

// The marks of OSC 133, and OSC 7.
const (
	PromptStart MarkKind = 'A'
	PromptEnd   MarkKind = 'B'
	OutputStart MarkKind = 'C'
	CommandEnd  MarkKind = 'D'
	Directory   MarkKind = '7'
)

// Mark is a shell integration mark.
type Mark struct {
	Kind MarkKind
	// Args are the fields after the kind. A Directory has one: its URL.
	Args []string
	// Own is set if the mark carries the Config's MarkKey, alone or before a dot.
	Own bool
	// Start and End are the sequence's offsets in the stream.
	Start, End int64
	// Feeds is Terminal.Feeds at the mark.
	Feeds int64
	// Prompt is the text before the cursor, for a PromptStart or a PromptEnd.
	Prompt string
}

// endString acts on a finished control string. Only OSC matters; the clipboard is never touched.
func (t *Terminal) endString() {
	if t.parser.kind != ']' || t.parser.malformed {
		return
	}
	command, rest, _ := strings.Cut(string(t.parser.text), ";")
	switch {
	case command == "0" || command == "2":
		t.title = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return -1
			}
			return r
		}, strings.ToValidUTF8(rest[:min(len(rest), maxTitle)], ""))
	case command == "7":
		t.announce(Mark{Kind: Directory, Args: []string{rest}})
	case (command == "133" || command == "633") && rest != "" && rest[0] >= 'A' && rest[0] <= 'D':
		m := Mark{Kind: MarkKind(rest[0]), Args: strings.Split(rest, ";")[1:]}
		m.Own = t.markKey != "" && slices.ContainsFunc(m.Args, t.isOwnKey)
		if m.Own {
			t.believeProgram()
		}
		if m.Own && m.Kind == CommandEnd {
			code, _ := strconv.Atoi(m.Args[0])
			t.recoverModes(code > 128)
		}
		t.announce(m)
	case command == "10" && rest == "?":
		t.answerColor(command, DefaultForeground)
	case command == "11" && rest == "?":
		t.answerColor(command, DefaultBackground)
	case command == "4" && strings.HasSuffix(rest, ";?"):
		if n, err := strconv.ParseUint(strings.TrimSuffix(rest, ";?"), 10, 8); err == nil {
			t.answerColor("4;"+strconv.Itoa(int(n)), colorIndexed|Color(n))
		}
	}
}

func (t *Terminal) isOwnKey(arg string) bool {
	rest, ok := strings.CutPrefix(arg, "key="+t.markKey)
	return ok && (rest == "" || rest[0] == '.')
}

func (t *Terminal) announce(m Mark) {
	if t.mark == nil {
		return
	}
	m.Start, m.End, m.Feeds = t.parser.start, t.offset, t.feeds
	if m.Kind == PromptEnd || m.Kind == PromptStart && t.x > 0 {
		first := t.y
		for first > 0 && t.y-first < 3 && t.grid.lines[first-1].wrapped {
			first--
		}
		var text []byte
		for y := first; y <= t.y; y++ {
			cells := t.load(t.grid, y).cells
			if y == t.y {
				cells = cells[:min(t.x, len(cells))]
			}
			text = t.clusters.appendCells(text, cells)
		}
		m.Prompt = strings.TrimSpace(string(text))
	}
	t.mark(m)
}
