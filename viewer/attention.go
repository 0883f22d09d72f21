package viewer

import (
	"fmt"
	"io"

	"pty-mcp/internal/sys/cli"
	"pty-mcp/internal/text/runes"
)

const (
	maxTitle = 80
	// maxGist is more than a banner's line holds.
	maxGist = 400
	// restoreTitle takes the title that tcell saved off the terminal's stack, and saves it again for tcell's exit.
	restoreTitle = "\x1b[23;2t\x1b[22;2t"
)

// banners returns the lines that stand below every page, the lowest first.
func (a *app) banners() (lines []status) {
	// Keys don't reach the viewer while they go to a session or an overlay.
	first := ""
	if a.inControl() {
		first = "Ctrl+], "
	} else if a.overlay != nil || a.questions.dialog != nil {
		first = "Esc, "
	}
	if a.paused {
		lines = append(lines, status{badge: "PAUSED", style: alarmStyle, loud: true, fields: []field{
			{text: "no agent can type, or open a session", rank: needed, elastic: true}, hint(first+"p resumes", vital),
		}})
	}
	if asked, waits := a.questions.first(anyKind); waits && a.questions.dialog == nil {
		about := subjectOf(asked)
		line := status{badge: fmt.Sprint("WAITING ", len(a.questions.waiting)), style: heedStyle, loud: true, fields: []field{
			{text: about.headline() + ": " + runes.First(about.gist, maxGist), rank: vital, elastic: true},
			hint(first+"Tab opens", foremost),
		}}
		if isCall(asked) && first == "" {
			line.fields = append(line.fields, hint("r reply", extra))
		}
		lines = append(lines, line)
	}
	return lines
}

// retitle names the oldest question in the terminal's title, or puts the title back if there is none.
func (q *questions) retitle() {
	title := ""
	if len(q.waiting) > 0 {
		title = cli.Visible(runes.First("pty-mcp: "+subjectOf(q.waiting[0]).headline(), maxTitle))
	}
	if title == q.title {
		return
	}
	q.title = title
	q.app.screen.SetTitle(title) // an empty one is the best for a terminal that can't restore its own
	if tty, isTerminal := q.app.screen.Tty(); isTerminal && title == "" {
		_, _ = io.WriteString(tty, restoreTitle) // reading reports a terminal that has gone
	}
}
