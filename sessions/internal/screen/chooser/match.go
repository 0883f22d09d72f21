package chooser

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/runes"
	"pty-mcp/sessions/internal/screen/menu"
)

// item identifies an option wherever the list has scrolled to, or a button.
type item struct {
	key, label, record string
	button             bool
}

func itemOf(o menu.Option) item { return item{key: o.Key, label: o.Label, record: o.Record} }

func (it item) String() string {
	const longest = 300 // bytes; an error lists many
	if it.button {
		return fmt.Sprintf("[%s]", runes.First(it.label, longest))
	}
	return fmt.Sprintf("%q", runes.First(strings.TrimSpace(it.key+" "+cmp.Or(it.record, it.label)), longest))
}

// closeness ranks how well an item fits what was asked for.
type closeness int

const (
	unrelated closeness = iota
	partial
	caseless
	exact
)

func (it item) fit(want string) closeness {
	tidy := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	want, label := tidy(want), tidy(it.label)
	// "2) Stop", "2. Stop" and "2 Stop" all name the option whose key is 2.
	rest, keyed := strings.CutPrefix(want, it.key)
	keyed = keyed && it.key != "" && rest != strings.TrimLeft(rest, ").:] ")
	switch {
	case want == label || want == it.key, it.record != "" && (want == it.record || want == strings.Trim(label, "/")): // a slash marks a folder
		return exact
	case strings.EqualFold(want, label) || strings.EqualFold(want, it.key), keyed && strings.EqualFold(strings.TrimLeft(rest, ").:] -"), label):
		return caseless
	case strings.Contains(strings.ToLower(cmp.Or(it.record, label)), strings.ToLower(want)):
		return partial
	}
	return unrelated
}

// best returns the items that fit most closely. An option comes before a button that fits as well.
func best(items []item, want string) (found []item, level closeness) {
	for _, it := range items {
		switch fit := it.fit(want); {
		case fit > level:
			found, level = []item{it}, fit
		case fit == level && fit != unrelated:
			found = append(found, it)
		}
	}
	if level > partial && slices.ContainsFunc(found, func(it item) bool { return !it.button }) {
		found = slices.DeleteFunc(found, func(it item) bool { return it.button })
	}
	return found, level
}

// pick returns the one item that fits.
func pick(items []item, want string) (item, error) {
	found, _ := best(items, want)
	switch len(found) {
	case 0:
		return item{}, fault.New(fault.OptionNotFound, "no option matches %.80q, and nothing was submitted; the menu has %s", want, list(items))
	case 1:
		return found[0], nil
	}
	return item{}, fault.New(fault.OptionAmbiguous, "%.80q matches %s, and nothing was submitted; give a key or a whole label, or use send_keys", want, list(found))
}

func list(items []item) string {
	const most = 60
	var names []string
	for _, it := range items[:min(len(items), most)] {
		names = append(names, it.String())
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(names, ", ")
}

func options(m *menu.Menu) []item {
	var items []item
	for _, o := range m.Options {
		items = append(items, itemOf(o))
	}
	return items
}

// visible returns the options, and then the buttons.
func visible(m *menu.Menu) []item {
	items := options(m)
	for _, label := range m.Buttons {
		items = append(items, item{label: label, button: true})
	}
	return items
}

// Find picks an option of a menu whose answer is typed, which shows all that it has.
func Find(m *menu.Menu, want string) (menu.Option, error) {
	it, err := pick(options(m), want)
	if err != nil {
		return menu.Option{}, err
	}
	return m.Options[slices.Index(visible(m), it)], nil
}
