package viewer

type binding struct{ keys, does string }

var historyKeys = []binding{
	{"PgUp, wheel", "scroll back in history"},
	{"g G", "oldest row, present"},
	{"/", "search history"},
	{"n N", "older, newer match"},
	{"h j k l", "pan in a small window"},
	{"f", "follow the cursor again"},
}

// help is an overlay that lists a page's keys.
type help struct {
	app      *app
	bindings []binding
	top      int
	scrolls  bool
}

func (a *app) showHelp(bindings []binding) { a.overlay = &help{app: a, bindings: bindings} }

func (h *help) draw(c canvas) {
	keys, does := 0, 0
	for _, b := range h.bindings {
		keys, does = max(keys, widthOf(b.keys)+2), max(does, widthOf(b.does))
	}
	title := "Keys"
	if h.scrolls = len(h.bindings)+2 > c.h; h.scrolls {
		title = "Keys (↓ for more)"
	}
	inside := c.dialog(title, keys+does, len(h.bindings))
	h.top = clamp(h.top, 0, len(h.bindings)-inside.h)
	for y, b := range h.bindings[h.top:] {
		inside.row(y).text(0, b.keys, bold)
		inside.row(y).text(keys, b.does, plain)
	}
}

func (h *help) handle(input any) {
	switch name := nameOf(input); {
	case name == "":
	case h.scrolls && (name == "down" || name == "j" || name == "wheeldown"):
		h.top++
	case h.scrolls && (name == "up" || name == "k" || name == "wheelup"):
		h.top--
	default:
		h.app.overlay = nil
	}
}
