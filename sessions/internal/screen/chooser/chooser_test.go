package chooser

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/screen/menu"
	"pty-mcp/vt"
)

// program is a generated menu. It draws on a real emulator, and the real reader reads it back.
type program struct {
	r                *rand.Rand
	labels           []string
	ticked           []bool
	style            int
	window, top, at  int
	wraps, backwards bool
	// flaky programs drop keys, or act on one only when the next comes, but never twice running.
	flaky, missed bool
	late          []string
}

const styles = 5

func generate(r *rand.Rand) *program {
	p := &program{r: r, style: r.IntN(styles), window: 3 + r.IntN(8), wraps: r.IntN(2) == 0, backwards: r.IntN(6) == 0, flaky: r.IntN(4) == 0}
	words := []string{"Reboot", "Reboot now", "Erase disk", "Show log", "Network", "Network test"}
	for _, i := range r.Perm(2 + r.IntN(40)) {
		p.labels = append(p.labels, strings.TrimSuffix(fmt.Sprint(words[i%len(words)], " ", i/len(words)), " 0"))
	}
	p.ticked, p.at = make([]bool, len(p.labels)), r.IntN(len(p.labels))
	return p
}

func (p *program) act(key string) {
	step := map[string]int{"down": 1, "up": -1}[key]
	if p.backwards {
		step = -step
	}
	if p.at += step; p.wraps {
		p.at = (p.at + len(p.labels)) % len(p.labels)
	}
	p.at = max(0, min(p.at, len(p.labels)-1))
	if key == "space" {
		p.ticked[p.at] = !p.ticked[p.at]
	}
}

func (p *program) look() *menu.Menu {
	p.top = max(min(p.top, p.at), p.at-p.window+1)
	out := "\x1b[?25l? Choose an action (Use arrow keys)"
	for i := p.top; i < min(len(p.labels), p.top+p.window); i++ {
		forms := [styles][2]string{
			{"  %s", "> %s"}, {"  %s", "\x1b[36m❯ %s\x1b[m"}, {"  %-20s", "  \x1b[7m%-20s\x1b[m"}, {"  %-20s", "  \x1b[44m%-20s\x1b[m"}, {"  [ ] %s", "❯ [ ] %s"},
		}[p.style]
		form := forms[0]
		if i == p.at {
			form = forms[1]
		}
		if p.ticked[i] {
			form = strings.Replace(form, "[ ]", "[x]", 1)
		}
		out += "\r\n" + fmt.Sprintf(form, p.labels[i])
	}
	term := vt.New(vt.Config{Rows: 14, Cols: 50})
	term.Write([]byte(out))
	return menu.Read(term.Screen())
}

func (p *program) Press(key string) (*menu.Menu, error) {
	if p.missed = p.flaky && !p.missed && p.r.IntN(8) == 0; p.missed {
		if p.r.IntN(2) == 0 {
			p.late = append(p.late, key)
		}
		return p.look(), nil
	}
	p.late = append(p.late, key)
	return p.Settle()
}

func (p *program) Settle() (*menu.Menu, error) {
	for _, key := range p.late {
		p.act(key)
	}
	p.late = nil
	return p.look(), nil
}

func TestNeverSubmitsAWrongItem(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 500 {
		p := generate(r)
		want := r.IntN(len(p.labels))
		asked := p.labels[want]
		if r.IntN(2) == 0 {
			asked = strings.ToUpper(asked)
		}
		m := p.look()
		if m == nil {
			t.Fatalf("no menu was read: %+v", p)
		}
		err := Reach(p, m, asked, Choose)
		if err == nil && (p.at != want || len(p.late) > 0 || p.style == styles-1 && !p.ticked[want]) {
			t.Fatalf("asked for %q, and would have submitted %q: %+v", asked, p.labels[p.at], p)
		}
		if err != nil && !p.flaky {
			t.Fatalf("asked for %q: %v: %+v", asked, err, p)
		}
	}
}

func TestFailureListsEverythingAndRestoresTheHighlight(t *testing.T) {
	p := &program{labels: []string{"Apple", "Pear", "Plum", "Fig", "Crab apple"}, ticked: make([]bool, 5), window: 3, at: 1}
	for want, code := range map[string]fault.Code{"Mango": fault.OptionNotFound, "ppl": fault.OptionAmbiguous} {
		err := Reach(p, p.look(), want, Choose)
		if !fault.Is(err, code) || !strings.Contains(err.Error(), "Crab apple") || p.at != 1 {
			t.Errorf("%s: %v, with the highlight on %d", want, err, p.at)
		}
	}
}

// framed is a list in a frame that marks the ends at which it goes on. It counts the keys that move nothing.
type framed struct {
	program
	idle int
}

func (f *framed) Settle() (*menu.Menu, error) {
	f.top = max(min(f.top, f.at), f.at-f.window+1)
	out := "\x1b[?25lUse the arrow keys\r\n+-----------+\r\n"
	for i := f.top; i < f.top+f.window; i++ {
		label, mark := "", ""
		switch {
		case i == f.at:
			label = "*" + f.labels[i]
		case i < len(f.labels):
			label = " " + f.labels[i]
		}
		if i == f.top && i > 0 {
			mark = "^"
		} else if i == f.top+f.window-1 && i < len(f.labels)-1 {
			mark = "v"
		}
		out += fmt.Sprintf("|%-11s|%s\r\n", label, mark)
	}
	term := vt.New(vt.Config{Rows: 14, Cols: 50})
	term.Write([]byte(out + "+-----------+"))
	return menu.Read(term.Screen()), nil
}

func (f *framed) Press(key string) (*menu.Menu, error) {
	was := f.at
	if f.act(key); f.at == was {
		f.idle++
	}
	return f.Settle()
}

// A key that moves nothing costs a long wait where no kernel says that it was read.
func TestPartialLabelNeedsNoKeysAtEndsThatShow(t *testing.T) {
	labels := []string{"Apple", "Pear", "Plum", "Fig", "Lime", "Crab apple"}
	for _, window := range []int{3, 9} {
		for at := range labels {
			for want, reached := range map[string]int{"lum": 2, "crab": 5, "apple": 0, "ppl": -1} {
				f := &framed{program: program{labels: labels, window: window, at: at}}
				m, _ := f.Settle()
				err := Reach(f, m, want, Choose)
				if right := err == nil && f.at == reached || reached < 0 && fault.Is(err, fault.OptionAmbiguous); !right || f.idle > 0 {
					t.Errorf("%q from %d in a window of %d: %v, at %d after %d idle keys", want, at, window, err, f.at, f.idle)
				}
			}
		}
	}
}

// dialogAt is a list of three rows over two buttons, one of which always has the focus once they are drawn.
func dialogAt(selected, focused int, labels ...string) *menu.Menu {
	m := &menu.Menu{Selected: selected, Focused: focused, Buttons: []string{"OK", "Cancel"}}
	for row, label := range labels {
		m.Options = append(m.Options, menu.Option{Label: label, Row: row})
	}
	return m
}

// tornDialog is seen once between taking the focus from Cancel and giving it to OK.
type tornDialog struct {
	program
	focused int
	torn    bool
}

func (d *tornDialog) Settle() (*menu.Menu, error) {
	d.top = max(min(d.top, d.at), d.at-2)
	return dialogAt(d.at-d.top, d.focused, d.labels[d.top:d.top+3]...), nil
}

func (d *tornDialog) Press(key string) (*menu.Menu, error) {
	if d.act(key); key == "tab" {
		d.focused = 1 - d.focused
	}
	m, _ := d.Settle()
	if key == "tab" && d.focused == 0 && !d.torn {
		m.Focused, d.torn = -1, true
	}
	return m, nil
}

func TestHalfDrawnButtonsDoNotEndTheList(t *testing.T) {
	d := &tornDialog{program: program{labels: []string{"Apple", "Pear", "Plum", "Fig", "Lime"}}}
	m, _ := d.Settle()
	if err := Reach(d, m, "Lime", Choose); err != nil || d.at != 4 || d.focused != 0 {
		t.Errorf("%v, at %d with the focus on %d", err, d.at, d.focused)
	}
}

func TestHalfDrawnMenuIsNoStep(t *testing.T) {
	before := dialogAt(2, 1, "Apple", "Pear", "Plum")
	for name, c := range map[string]struct {
		key  string
		now  *menu.Menu
		step bool
	}{
		"moved":              {"up", dialogAt(1, 1, "Apple", "Pear", "Plum"), true},
		"scrolled down":      {"down", dialogAt(2, 1, "Pear", "Plum", "Fig"), true},
		"scrolled up":        {"up", dialogAt(0, 1, "Kiwi", "Apple", "Pear"), true},
		"next button":        {"tab", dialogAt(2, 0, "Apple", "Pear", "Plum"), true},
		"between buttons":    {"tab", dialogAt(2, -1, "Apple", "Pear", "Plum"), false},
		"between rows":       {"up", dialogAt(-1, 1, "Apple", "Pear", "Plum"), false},
		"half a label":       {"down", dialogAt(2, 1, "Ppple", "Pear", "Plum"), false},
		"a row short":        {"down", dialogAt(1, 1, "Pear", "Plum"), false},
		"an earlier Tab's":   {"down", dialogAt(2, 0, "Apple", "Pear", "Plum"), false},
		"an earlier arrow's": {"tab", dialogAt(1, 1, "Apple", "Pear", "Plum"), false},
	} {
		if IsStep(before, c.now, c.key) != c.step {
			t.Errorf("%s: want %v", name, c.step)
		}
	}
}
