package main

import (
	"fmt"
	"strings"

	"pty-mcp/internal/testkit/mcptest"
)

// pageDown times a key until a row of the new page is in hand.
func pageDown() {
	const pages, rowsTurned = 201, rows - 3 // vim has a command line, and keeps two rows
	workload(plain).command("pages", 2*megabyte)
	const vim = "vim -u NONE -N -n -R pages"
	lastRow := func(page int) string { return strings.TrimSpace(plain(page*rowsTurned + rows - 2)) }
	withShells(1, func(r rivals) {
		id, pane := must(r.ours.Open(mcptest.Args{Command: vim})), r.panes[0]
		r.tmux.do("send-keys", "-t", pane, vim, "Enter")
		r.tmux.poll(pane, strings.Contains, lastRow(0))
		var ours, theirs int
		t := medians(pages, timed(func() {
			ours++
			got := must(r.ours.call("send_control", mcptest.Args{Session: id, Key: "ctrl+f"}))
			if got.Screen == nil || !strings.Contains(*got.Screen, lastRow(ours)) {
				panic(fmt.Sprint("the answer lacks the end of page ", ours))
			}
		}), timed(func() {
			theirs++
			r.tmux.do("send-keys", "-t", pane, "C-f")
			r.tmux.poll(pane, strings.Contains, lastRow(theirs))
		}))
		row("A page down in vim", ms(t[0]), ms(t[1]), "", fmt.Sprintf("%.1f × as fast as tmux", ratio(t[1], t[0])))
	})
}
