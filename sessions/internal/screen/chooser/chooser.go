// Package chooser drives a menu that has a highlight. It moves, looks, and only then acts.
package chooser

import (
	"fmt"
	"slices"
	"strings"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/screen/menu"
)

// Terminal is the menu's program. Both methods return nil when no menu is showing.
type Terminal interface {
	// Press sends a key and returns the menu once the program has answered, or evidently won't.
	Press(key string) (*menu.Menu, error)
	// Settle returns the menu once every key sent has had its effect.
	Settle() (*menu.Menu, error)
}

// Action is what to do on reaching an option.
type Action string

// The actions.
const (
	Choose    Action = "choose"
	Toggle    Action = "toggle"
	Highlight Action = "highlight"
)

// maxMoves bounds a list that never repeats itself. The caller's deadline usually comes first.
const maxMoves = 20000

type driver struct {
	term  Terminal
	now   *menu.Menu
	seen  []item
	known map[item]int // how often each has been on one screen
	moves int
	// sharesFocus is set once the list is known to have no focus of its own.
	sharesFocus bool
}

// Reach leaves the highlight, or the focus, on what is wanted, and ticks it if the action calls for that.
// It never presses Enter. If it returns nil after Choose, Enter submits the right thing.
func Reach(term Terminal, m *menu.Menu, want string, action Action) error {
	d := &driver{term: term, known: map[item]int{}}
	d.note(m)
	target, err := d.resolve(want)
	if err != nil {
		return err
	}
	if target.button && action == Toggle {
		return fault.New(fault.InvalidParams, "%v is a button, which can't be toggled; choose it", target)
	}
	// A late key may move the highlight after it seemed to be there.
	for range 3 {
		if target.button {
			err = d.focus(target)
		} else if err = d.focusList(); err == nil {
			err = d.goTo(target)
		}
		if err == nil {
			err = d.look(term.Settle())
		}
		if err != nil {
			return err
		}
		if !d.isOn(target) {
			continue
		}
		// More of the list may have been drawn since a part of a label seemed to be enough.
		if found, _ := best(d.seen, want); target.fit(want) == partial && !slices.Equal(found, []item{target}) {
			return fault.New(fault.OptionAmbiguous, "%.80q also matches %s, and nothing was submitted; give a whole label", want, list(found))
		}
		return d.tick(target, action)
	}
	return d.lost("the highlight would not stay on %v", target)
}

func (d *driver) note(m *menu.Menu) {
	d.now = m
	counts := map[item]int{}
	for _, it := range visible(m) {
		if counts[it]++; counts[it] > d.known[it] {
			d.known[it], d.seen = counts[it], append(d.seen, it)
		}
	}
}

func (d *driver) look(m *menu.Menu, err error) error {
	if err != nil {
		e := *fault.From(err)
		e.Message += "; nothing was submitted, and the options seen were " + list(d.seen)
		return &e
	}
	if m == nil || m.Typed {
		return fault.New(fault.NoMenu, "the menu went away before anything was submitted; look with get_screen. It had %s", list(d.seen))
	}
	d.note(m)
	return nil
}

func (d *driver) press(key string) error {
	if d.moves++; d.moves > maxMoves {
		return d.lost("the list has no end")
	}
	return d.look(d.term.Press(key))
}

func (d *driver) lost(format string, args ...any) error {
	return fault.New(fault.OptionNotFound, "%s, so nothing was submitted; use get_screen and send_keys. The menu has %s",
		fmt.Sprintf(format, args...), list(d.seen))
}

func (d *driver) selected() (item, bool) {
	if d.now.Selected < 0 {
		return item{}, false
	}
	return itemOf(d.now.Options[d.now.Selected]), true
}

func (d *driver) isOn(target item) bool {
	if target.button {
		return d.now.Focused >= 0 && d.now.Buttons[d.now.Focused] == target.label
	}
	on, ok := d.selected()
	return ok && on == target && d.now.Focused <= 0
}

// resolve finds the item. Anything short of an exact match could have a better or an equal one out of
// sight, so it looks through the whole list first, as far as the screen doesn't show its ends.
func (d *driver) resolve(want string) (item, error) {
	sure := func() bool {
		found, level := best(d.seen, want)
		return level == exact || level == caseless && found[0].button
	}
	if sure() || len(d.now.Options) == 0 {
		return pick(d.seen, want)
	}
	if err := d.settleAtEnd(); err != nil {
		return item{}, err
	}
	first, last := d.now.ShowsFirst, d.now.ShowsLast
	if first && last {
		return pick(d.seen, want)
	}
	if err := d.focusList(); err != nil {
		return item{}, err
	}
	start, started := d.selected()
	for i, key := range d.directions() {
		atEnd := func() bool { return d.showsEnd(key) || i == 1 && first }
		wrapped, err := d.sweep(key, func() bool { return sure() || atEnd() })
		if err == nil && !sure() && atEnd() {
			if err = d.settleAtEnd(); err == nil && !atEnd() {
				wrapped, err = d.sweep(key, sure)
			}
		}
		if err != nil {
			return item{}, err
		}
		if wrapped || sure() {
			break
		}
	}
	target, err := pick(d.seen, want)
	if started && (err != nil || target.button) { // a button acts on whatever is highlighted
		if back := d.goTo(start); err == nil {
			err = back
		}
	}
	return target, err
}

// showsEnd reports whether a key can bring nothing more into sight.
func (d *driver) showsEnd(key string) bool {
	return key == "down" && d.now.ShowsLast || key == "up" && d.now.ShowsFirst
}

// settleAtEnd looks again at a list that seems to show one of its ends, as any list does while it is half drawn.
func (d *driver) settleAtEnd() error {
	if !d.now.ShowsFirst && !d.now.ShowsLast {
		return nil
	}
	return d.look(d.term.Settle())
}

func (d *driver) directions() [2]string {
	if d.now.Horizontal {
		return [2]string{"right", "left"}
	}
	return [2]string{"down", "up"}
}

// sweep presses a key until stop says so, the list ends, or it has come full circle.
func (d *driver) sweep(key string, stop func() bool) (wrapped bool, err error) {
	visited := map[string]bool{}
	for focused, stuck := d.now.Focused, false; !stop(); {
		before := Position(d.now)
		visited[before] = true
		if err := d.press(key); err != nil {
			return false, err
		}
		switch after := Position(d.now); {
		case d.now.Focused != focused: // it ran off the end of the list, on to the buttons
			if err := d.focusList(); err != nil || focused >= 0 || !d.sharesFocus {
				return false, err
			}
			// The list never had the focus: the buttons were half drawn when it seemed to.
			focused, visited = 0, map[string]bool{}
		case after == before && !stuck: // the end, or a key that was dropped or is late
			stuck = true
		case visited[after]:
			return after != before, nil
		default:
			stuck = false
		}
	}
	return false, nil
}

// goTo moves the highlight to an option, scrolling to it if it is out of sight.
func (d *driver) goTo(target item) error {
	index := func() int { return slices.Index(visible(d.now), target) }
	keys := d.directions()
	if first := slices.Index(d.seen, visible(d.now)[0]); slices.Index(d.seen, target) < first {
		keys[0], keys[1] = keys[1], keys[0] // only a guess at which way it lies
	}
	for _, key := range keys {
		if _, err := d.sweep(key, func() bool { return index() >= 0 || d.showsEnd(key) }); err != nil {
			return err
		}
	}
	// Some lists run against the arrows. Heading straight for it then goes round in circles, or nowhere.
	for visited := map[string]bool{}; index() >= 0 && index() != d.now.Selected && !visited[Position(d.now)]; {
		visited[Position(d.now)] = true
		if err := d.press(d.toward(index())); err != nil {
			return err
		}
	}
	for _, key := range append(keys[:], d.sideways()...) {
		if _, err := d.sweep(key, func() bool { return index() >= 0 && index() == d.now.Selected }); err != nil {
			return err
		}
	}
	if index() < 0 || index() != d.now.Selected {
		return d.lost("the highlight could not be moved to %v", target)
	}
	return nil
}

// sideways returns left and right for a grid. Elsewhere they may open an item or leave the menu.
func (d *driver) sideways() []string {
	if o := d.now.Options; !d.now.Horizontal && len(o) > 1 && slices.ContainsFunc(o[1:], func(other menu.Option) bool { return other.Row == o[0].Row }) {
		return []string{"right", "left"}
	}
	return nil
}

func (d *driver) toward(index int) string {
	if d.now.Selected < 0 {
		return d.directions()[0]
	}
	from, to := d.now.Options[d.now.Selected], d.now.Options[index]
	switch {
	case to.Row > from.Row:
		return "down"
	case to.Row < from.Row:
		return "up"
	case to.Col > from.Col:
		return "right"
	}
	return "left"
}

// focusList puts the focus where the arrows move the list and Enter accepts it: on the list itself
// if it can have it, as in whiptail, or else on the first button, as in dialog.
func (d *driver) focusList() error {
	if d.now.Focused < 0 || d.now.Focused == 0 && d.sharesFocus {
		return nil
	}
	for i := range 2*len(d.now.Buttons) + 1 {
		if err := d.press("tab"); err != nil {
			return err
		}
		if d.now.Focused < 0 || d.now.Focused == 0 && i >= len(d.now.Buttons)-1 && d.now.Selected >= 0 {
			d.sharesFocus = d.now.Focused == 0
			return nil
		}
	}
	return d.lost("the focus could not be moved to the list")
}

func (d *driver) focus(target item) error {
	for _, key := range []string{"tab", "right", "left"} {
		for range len(d.now.Buttons) + 8 { // a form has fields to pass
			if d.isOn(target) {
				return nil
			}
			before := Position(d.now)
			if err := d.press(key); err != nil {
				return err
			}
			ignored := d.now.Focused >= 0 && Position(d.now) == before
			if ignored || key != "tab" && d.now.Editing {
				break
			}
		}
	}
	if d.isOn(target) {
		return nil
	}
	return d.lost("the focus could not be moved to %v", target)
}

// tick changes a check box if asked to. To choose an item that has one is to submit it ticked.
func (d *driver) tick(target item, action Action) error {
	if target.button || action == Highlight {
		return nil
	}
	box := func() *bool {
		if i := slices.Index(visible(d.now), target); i >= 0 {
			return d.now.Options[i].Checked
		}
		return nil
	}
	was := box()
	switch {
	case was == nil && action == Toggle:
		return fault.New(fault.InvalidParams, "%v has no check box; it is now highlighted, so send the program's own key with send_keys", target)
	case action == Choose && (was == nil || *was || strings.HasSuffix(target.label, "--->")): // that opens a submenu
		return nil
	}
	key := "space"
	if d.now.Filtered { // a space would go into the query
		key = "tab"
	}
	if err := d.press(key); err != nil {
		return err
	}
	if err := d.look(d.term.Settle()); err != nil {
		return err
	}
	if is := box(); is == nil || *is == *was {
		return d.lost("the box of %v did not change", target)
	}
	if action == Choose && !d.isOn(target) && !d.now.Filtered {
		return d.lost("the highlight left %v", target)
	}
	return nil
}
