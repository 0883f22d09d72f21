package rules

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pty-mcp/internal/text/linebreak"
)

const (
	maxFileSize = 1 << 20
	lookAlikes  = "\u00a0\u2007\u200b\u202f\u2060\u3000\ufeff" // spaces that come with text copied from a page
	quoteHint   = `put a regexp in single quotes, as in command = '^rm\b', because TOML gives \ its own meaning in double quotes`
)

// Parse reads the content of a rules file. Its errors start with name and the line.
func Parse(name string, data []byte) (*Set, error) {
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: a rules file may hold 1 MiB at most", name)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("%s: line 1: this is not text that we can read; save it as UTF-8", name)
	}
	f := fileReader{line: 1, keys: map[string]bool{}}
	f.toml.Reset([]byte(linebreak.Unify(string(data), "\n")))
	if err := f.readAll(); err != nil {
		return nil, fmt.Errorf("%s: line %d: %w", name, f.line, err)
	}
	narrowAllowances(f.rules)
	return &Set{name: name, rules: f.rules}, nil
}

// fileReader takes TOML's expressions one by one. Decoding into a struct would lose their lines.
type fileReader struct {
	toml         unstable.Parser
	offset, line int // of what is being read, and so of an error
	versioned    bool
	rules        []*rule
	keys         map[string]bool // those seen in the last rule, or above the first
}

func (f *fileReader) readAll() error {
	for f.toml.NextExpression() {
		if err := f.expression(f.toml.Expression()); err != nil {
			return err
		}
	}
	if err := f.toml.Error(); err != nil {
		return f.explain(err)
	}
	if err := f.endRule(); err != nil {
		return err
	}
	if !f.versioned {
		f.line = 1
		return errors.New("the version is missing; start the file with version = 1")
	}
	return nil
}

func (f *fileReader) moveTo(place unstable.Range) {
	if to := int(place.Offset); to > f.offset {
		f.line += bytes.Count(f.toml.Data()[f.offset:to], []byte("\n"))
		f.offset = to
	}
}

// explain adds the likely cure to an error of TOML's syntax.
func (f *fileReader) explain(err error) error {
	if syntax, ok := errors.AsType[*unstable.ParserError](err); ok && syntax.Highlight != nil {
		f.moveTo(f.toml.Range(syntax.Highlight))
	}
	text := strings.Split(string(f.toml.Data()), "\n")[f.line-1]
	_, value, assigns := strings.Cut(text, "=")
	value = strings.TrimSpace(value)
	switch {
	case strings.HasPrefix(value, `"`) && strings.Contains(value, `\`):
		return fmt.Errorf("%w; %s", err, quoteHint)
	case strings.ContainsAny(text, "“”‘’\u00a0"):
		return fmt.Errorf("%w; the line has curly quotes or a no-break space, so type it again with plain ones", err)
	case assigns && strings.IndexAny(value, `"'`) != 0:
		return fmt.Errorf(`%w; text needs quotes, as in action = "deny"`, err)
	}
	return err
}

// key returns an expression's key in lower case, and moves to it.
func (f *fileReader) key(expression *unstable.Node) string {
	var parts []string
	for part := expression.Key(); part.Next(); {
		f.moveTo(part.Node().Raw)
		parts = append(parts, strings.ToLower(string(part.Node().Data)))
	}
	return strings.Join(parts, ".")
}

func (f *fileReader) expression(node *unstable.Node) error {
	key := f.key(node)
	switch {
	case node.Kind == unstable.ArrayTable && key == "rule":
		return f.startRule()
	case node.Kind != unstable.KeyValue:
		return fmt.Errorf("unknown table %q; each rule starts with [[rule]], in double brackets", key)
	case f.keys[key]:
		return fmt.Errorf("%s is given twice; each rule starts with its own [[rule]]", key)
	}
	f.keys[key] = true
	switch value := node.Value(); {
	case len(f.rules) > 0:
		return f.rules[len(f.rules)-1].set(key, value)
	case key == "rule" && value.Kind == unstable.Array:
		return errors.New("write each rule under its own [[rule]], not in an array")
	case key != "version":
		return fmt.Errorf("unknown key %q; only version comes before the first [[rule]]", key)
	case value.Kind != unstable.Integer:
		return errors.New("the version must be a whole number without quotes: version = 1")
	case string(value.Data) != "1":
		return fmt.Errorf("version %s is not known; this release reads version = 1", value.Data)
	}
	f.versioned = true
	return nil
}

func (f *fileReader) startRule() error {
	if err := f.endRule(); err != nil {
		return err
	}
	f.rules = append(f.rules, &rule{line: f.line})
	clear(f.keys)
	return nil
}

func (f *fileReader) endRule() error {
	if len(f.rules) == 0 || f.keys["action"] {
		return nil
	}
	f.line = f.rules[len(f.rules)-1].line
	return errors.New(`this rule has no action; add action = "allow", "ask" or "deny"`)
}

func (r *rule) set(key string, value *unstable.Node) (err error) {
	if key == "version" {
		return errors.New("version belongs above the first [[rule]]")
	}
	if !slices.Contains([]string{"target", "command", "action", "reason"}, key) {
		return fmt.Errorf("unknown key %q; a rule has target, command, action and reason", key)
	}
	if value.Kind != unstable.String {
		return fmt.Errorf("%s must be one text in quotes", key)
	}
	text := string(value.Data)
	if i := strings.IndexAny(text, lookAlikes); i >= 0 && key != "reason" { // the rule would look right and never match
		return fmt.Errorf("%s holds %U, a no-break or invisible space; type it again with plain spaces", key, []rune(text[i:])[0])
	}
	switch key {
	case "target":
		if r.target, err = newGlob(text); err != nil {
			return fmt.Errorf("target %q is not a glob: %w", text, err)
		}
	case "command":
		if strings.Contains(text, "\b") { // valid TOML, but the rule would never match
			return errors.New(`command holds a backspace where \b was written; ` + quoteHint)
		}
		if text = strings.Trim(text, "\n"); text == "" { // ''' on a line of its own leaves a line end
			return nil
		}
		if r.command, err = newPattern(text); err != nil {
			return fmt.Errorf("command is not a regexp in Go's syntax: %w", err)
		}
	case "action":
		if r.action = Action(slices.Index(actionNames, strings.ToLower(strings.TrimSpace(text)))); r.action < Allow {
			return fmt.Errorf(`unknown action %q; use "allow", "ask" or "deny"`, text)
		}
	case "reason":
		r.reason = strings.TrimSpace(text)
	}
	return nil
}
