package vt

import "unicode/utf8"

const (
	firstCluster = 0x100000 // plane 16 is private use
	maxClusters  = 0xfffe
	maxCluster   = 32 // bytes in one cell
)

// clusters lets a cell, which holds one rune, stand for a character with its combining marks.
type clusters struct {
	texts  []string
	ids    map[string]rune
	free   []rune
	credit int // new entries to allow before the next sweep
}

func (c *clusters) appendText(out []byte, r rune) []byte {
	switch {
	case r == 0:
		return append(out, ' ')
	case r >= firstCluster:
		return append(out, c.texts[r-firstCluster]...)
	}
	return utf8.AppendRune(out, r)
}

// intern returns the rune that stands for text, or fallback if the table is full of text still on show.
func (t *Terminal) intern(text string, fallback rune) rune {
	c := &t.clusters
	if id, ok := c.ids[text]; ok {
		return id
	}
	if c.credit--; c.credit < 0 {
		t.sweepClusters()
	}
	var id rune
	switch {
	case len(c.free) > 0:
		id, c.free = c.free[len(c.free)-1], c.free[:len(c.free)-1]
		c.texts[id-firstCluster] = text
	case len(c.texts) < maxClusters:
		id = firstCluster + rune(len(c.texts))
		c.texts = append(c.texts, text)
	default:
		return fallback
	}
	if c.ids == nil {
		c.ids = map[string]rune{}
	}
	c.ids[text] = id
	return id
}

// sweepClusters frees the entries that no cell uses. The credit spreads its cost over many characters.
func (t *Terminal) sweepClusters() {
	c := &t.clusters
	c.credit = 1024 + t.rows*t.cols/16
	clear(c.ids)
	c.free = c.free[:0]
	if len(c.texts) == 0 {
		return
	}
	for _, g := range []*grid{t.main, t.alt} {
		if g == nil {
			continue
		}
		g.dropStore() // or a freed rune that it still holds would pass for the next text to get that rune
		for _, r := range g.lines {
			for _, cell := range r.cells {
				if cell.r >= firstCluster {
					c.ids[c.texts[cell.r-firstCluster]] = cell.r
				}
			}
		}
	}
	for i, text := range c.texts {
		if id := firstCluster + rune(i); c.ids[text] != id {
			c.texts[i] = ""
			c.free = append(c.free, id)
		}
	}
}
