package ask

import (
	"bytes"
	"time"

	"pty-mcp/internal/secret"
	"pty-mcp/internal/sys/cli"
	"pty-mcp/internal/text/lazyre"
	"pty-mcp/internal/text/runes"
)

// Failure says why a way that is there couldn't ask. It counts as secret.ErrNobody, so the next way is tried.
type Failure struct{ Way, Reason string }

func (f Failure) Error() string { return f.Way + " couldn't ask: " + f.Reason }
func (Failure) Unwrap() error   { return secret.ErrNobody }

// TooLong is the Reason of a way that would show only part of a text.
const TooLong = "the text is too long to be shown whole, so send it in smaller parts"

// Every dialog exits with cancelStatus when the person declines, and most do so too when they can't appear.
const cancelStatus = 1

// reactionTime is less than a dialog needs to appear and be dismissed by a person.
const reactionTime = time.Second

var (
	// noDisplay matches the stderr of a dialog that couldn't appear, or that lost its display.
	noDisplay = lazyre.New(`(?i)(cannot|can't|failed to|unable to) open display|(could not|cannot) connect to (display|X server)|no Qt platform plugin|` +
		`error while loading shared|fatal IO error|X11 connection broke|lost connection to wayland|\(-1713\)|` + noWindow)
	// toolkitLog matches what dialogs print when all is well, and osascript's number for a cancel.
	toolkitLog = lazyre.New(`(?i)warning|-(message|critical)|(?m:^(qt|kf)\.)|CLIXML|\(-128\)`)
)

// cancelled reports whether a dialog that gave no answer was dismissed by a person.
func (o *output) cancelled() bool {
	stderr := bytes.TrimSpace(o.stderr.bytes())
	complainedAtOnce := len(stderr) > 0 && !toolkitLog.Match(stderr) && o.took < reactionTime
	return o.status == cancelStatus && !noDisplay.Match(stderr) && !complainedAtOnce
}

// complaint is the last line of a dialog's stderr, or else how it ended.
func (o *output) complaint() string {
	stderr := bytes.TrimSpace(o.stderr.bytes())
	if line := stderr[bytes.LastIndexByte(stderr, '\n')+1:]; len(line) > 0 {
		return cli.Visible(runes.Last(string(line), maxField))
	}
	return o.ending
}
