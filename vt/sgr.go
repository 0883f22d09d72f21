package vt

// selectGraphics is SGR.
func (t *Terminal) selectGraphics() {
	p, pen := &t.parser, t.pen
	for i := 0; i < p.count; i++ {
		end := i + 1 // past this parameter's colon-separated parts
		for end < p.count && p.colons&(1<<end) != 0 {
			end++
		}
		switch n := int(p.params[i]); {
		case n == 0:
			pen &= protected
		case n >= 30 && n <= 37:
			pen = pen.withFG(colorIndexed | Color(n-30))
		case n >= 40 && n <= 47:
			pen = pen.withBG(colorIndexed | Color(n-40))
		case n >= 90 && n <= 97:
			pen = pen.withFG(colorIndexed | Color(n-90+8))
		case n >= 100 && n <= 107:
			pen = pen.withBG(colorIndexed | Color(n-100+8))
		case n == 39:
			pen = pen.withFG(0)
		case n == 49:
			pen = pen.withBG(0)
		case n == 38 || n == 48 || n == 58:
			var c Color
			if end > i+1 {
				c, _ = extendedColor(p.params[i+1:end], true)
			} else {
				var used int
				c, used = extendedColor(p.params[i+1:p.count], false)
				end += used
			}
			if c != 0 && n == 38 {
				pen = pen.withFG(c)
			} else if c != 0 && n == 48 {
				pen = pen.withBG(c)
			}
		case n == 4 && end > i+1 && p.params[i+1] == 0:
			pen &^= Underline
		case n < len(attributeChanges):
			pen = pen&^attributeChanges[n].off | attributeChanges[n].on
		}
		i = end - 1
	}
	t.pen = pen
}

var attributeChanges = [...]struct{ on, off Style }{
	1: {on: Bold}, 2: {on: Dim}, 3: {on: Italic}, 4: {on: Underline}, 5: {on: Blink}, 6: {on: Blink},
	7: {on: Inverse}, 8: {on: Hidden}, 9: {on: Strike}, 21: {on: Underline},
	22: {off: Bold | Dim}, 23: {off: Italic}, 24: {off: Underline}, 25: {off: Blink},
	27: {off: Inverse}, 28: {off: Hidden}, 29: {off: Strike},
}

// extendedColor reads what follows 38 or 48. The colour is zero if that is malformed.
func extendedColor(args []int32, colons bool) (c Color, used int) {
	switch {
	case len(args) >= 2 && args[0] == 5:
		if args[1] <= 255 {
			c = colorIndexed | Color(args[1])
		}
		return c, 2
	case len(args) >= 4 && args[0] == 2:
		rgb := args[1:4]
		if colons && len(args) > 4 { // the first is a colour space
			rgb = args[2:5]
		}
		if max(rgb[0], rgb[1], rgb[2]) <= 255 {
			c = colorRGB | Color(rgb[0]<<16|rgb[1]<<8|rgb[2])
		}
		return c, 4
	}
	return 0, len(args)
}
