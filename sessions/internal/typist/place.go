package typist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/keyboard"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

// pagerKeys are what a pager or a pause may be meant to get: one key, a count and a key, or a search or a command of its own.
var pagerKeys = lazyre.New(`^(?:\s*|.|\d+\S?|ZZ|[:/?&+-].*)$`)

// isOwnKey reports whether a line can have been meant for a pager, a countdown or a pause.
func isOwnKey(line string, at stream.Situation) bool {
	offered := strings.FieldsFunc(at.Prompt, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	quoted := slices.Contains(offered, line) && (strings.Contains(at.Prompt, "'"+line+"'") || strings.Contains(at.Prompt, `"`+line+`"`))
	return pagerKeys.MatchString(line) || at.Pause && quoted
}

// awaitPlace gives an earlier line, whose call didn't wait for its answer, a moment to show where it leads. A pager may be on its way.
func (t *Typist) awaitPlace() stream.Situation {
	patience := settle.LongQuiet + t.Link.Pace().RoundTrip
	outcome, _ := t.AwaitAnswer(t.ctx, time.Now().Add(2*patience), func(d settle.Decision) monitor.Pause { // the next write finds a cancellation
		if d.Done || d.Quiet >= patience || d.At.Facts.Activity == link.Sleeping {
			return monitor.Done
		}
		return d.Within(patience - d.Quiet)
	})
	t.allowLeastTime()
	return outcome.At
}

// awaitPrompt waits for a login, or for a command that is running. That time doesn't count against the input's.
func (t *Typist) awaitPrompt() {
	start := time.Now()
	_, _ = t.AwaitAnswer(t.ctx, t.Deadline, settle.Decision.UntilPrompt) // the next write finds a cancellation
	t.extend(time.Since(start))
}

func (t *Typist) refuseUnlessAtPrompt(at stream.Situation) error {
	switch {
	case t.ctx.Err() != nil || t.Keyboard.Ended():
		return t.stopped()
	case at.State != classify.AtPrompt || at.Unproven:
		return fault.New(fault.NotAtPrompt, "no command prompt is showing, so nothing was typed; get the session to one with send_input, and run it there")
	case t.pending || at.Continuation || at.Typed != "":
		return fault.New(fault.NotAtPrompt, "an unfinished command stands on the line, so nothing was typed; finish it, or send ctrl+c")
	}
	return nil
}

// awaitInsteadOfTypingAhead waits for a busy program if a line could come to harm on its way through it.
func (t *Typist) awaitInsteadOfTypingAhead(line string, at stream.Situation) (stream.Situation, error) {
	if at.State != classify.Running || line == "" {
		return at, nil
	}
	last, kind := t.Stream.Last(), t.Stream.PromptKind()
	asksForHelp := nextHelpKey(line, stream.Situation{Verdict: classify.Verdict{State: classify.AtPrompt, Kind: kind}}) >= 0
	unanswered := last.Submits && !last.Settled && last.Command != ""
	readsText := unanswered && t.silentReaderAfter(last, last.Command, kind) != nil
	mayNotBeReading := at.Facts.Busy() || !at.Facts.Far() && at.Facts.Activity == link.Unknown // as on macOS
	var refusal string
	switch {
	case readsText:
		return at, nil
	case asksForHelp && (at.Facts.Far() || kind == classify.Device) && (unanswered || kind != classify.Shell):
		refusal = "no prompt is showing, and a device that comes to one would answer the ? by itself and then run the line without it, so nothing was typed; " +
			"send an empty input or read_output to get the prompt. A program that is reading text takes the line and its Enter with raw"
	case mayNotBeReading && t.Stream.WouldRewriteTypedAhead():
		refusal = "a command is still running, and what is typed ahead of the prompt would go through this shell's key bindings, so nothing was typed; " +
			"wait with read_output. Input for the running command goes in with raw"
	case kind == classify.Device && unanswered && !t.Keyboard.WasToldBusy():
		refusal = "the device has not answered the last command, and may drop keys or give them to a pager, so nothing was typed; " +
			"wait with read_output, or send again to type ahead"
		defer t.Keyboard.ToldBusy()
	default:
		return at, nil
	}
	at, err := t.awaitFirstReady()
	if fault.Is(err, fault.WriteFailed) && t.ctx.Err() == nil && !time.Now().Before(t.Deadline) {
		err = fault.New(fault.NotAtPrompt, "%s", refusal)
	}
	t.allowLeastTime()
	return at, err
}

var errOneKeyOnly = fault.New(fault.NotAtPrompt, "the line that asked for this help is waiting under it, and more keys could run that, so nothing was typed; "+
	"send one key at a time, such as q or a space")

// keyOverLeftover gives one key to the pager of a device's help, without the Enter that would run the line under it.
func (t *Typist) keyOverLeftover(text string, at stream.Situation) error {
	if len(text) > 1 {
		return errOneKeyOnly
	}
	at, err := t.pass(1, text, at)
	if err != nil {
		return err
	}
	return t.press(keyboard.Verbatim(cmp.Or(text, t.Link.Enter())), at)
}

// pagerCommand types a count or a search at a line pager key by key. Many take any key to go on or to quit, and the
// rest must not fall to the prompt.
func (t *Typist) pagerCommand(text string, at stream.Situation) error {
	for text != "" && at.State == classify.Pager {
		_, size := utf8.DecodeRuneInString(text)
		if err := t.press(keyboard.Verbatim(text[:size]), at); err != nil {
			return err
		}
		text, at = text[size:], t.awaitBriefly(time.Second)
	}
	if at.Is(classify.AtPrompt, classify.Running) && text != "" {
		t.warn("this pager took a key by itself and went on, so the rest of the line was not sent")
		return nil
	}
	return t.enter(stream.Keys{Bytes: text, Text: text}, at)
}

// refusePlace refuses a command where its first letter would be taken for a key, and the rest run by itself.
func refusePlace(line string, at stream.Situation) error {
	switch {
	case at.State == classify.Pager && !isOwnKey(line, at):
		return fault.New(fault.NotAtPrompt, "a pager is showing (%q), so nothing was typed; send q to leave it, or an empty input with auto_page to read on, "+
			"and then the command. raw sends keys as they are", at.LastPrompt())
	case at.Pause && !isOwnKey(line, at):
		return fault.New(fault.NotAtPrompt, "the terminal is at a pause or a countdown%s, which would swallow part of the line, so nothing was typed; "+
			"send an empty input or a key first, and then the command. raw sends keys as they are", inBrackets(at.LastPrompt()))
	}
	return nil
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf(" (%q)", text)
}

var shortAnswer = lazyre.New(`^(?i:\S{0,3}|confirm|quit)$`)

// answers reports whether a later line of an input can have been meant for what is being asked.
func answers(line string, at stream.Situation) bool {
	switch {
	case at.State == classify.Pager, at.Pause:
		return isOwnKey(line, at)
	case at.State == classify.Confirmation:
		return shortAnswer.MatchString(strings.TrimSpace(line))
	case at.State == classify.PasswordPrompt:
		return !strings.Contains(line, " ")
	}
	return true
}

var plainAnswer = lazyre.New(`^(?i:.?|yes|no|all|confirm|quit)$`)

// mayBeCommand reports whether a line at a yes-or-no question is more likely a short command, such as "end" or "ls".
func mayBeCommand(line string, at stream.Situation) bool {
	return at.State == classify.Confirmation && !at.Pause && !plainAnswer.MatchString(strings.TrimSpace(line))
}

var (
	wantsEnter = lazyre.New(`(?i)\b(enter|return|ret|cr)\b`)
	// atTheEnd allows for the help that man adds.
	atTheEnd = lazyre.New(`\(END\)(?: \(.*\))?$`)
)

// TurnPage answers a line pager, or less.
func (t *Typist) TurnPage(at stream.Situation) error {
	key, last := stream.Keys{Bytes: " ", MustAnswer: true}, t.Stream.Last()
	switch {
	case atTheEnd.MatchString(at.Prompt), at.Less && last.MustAnswer && !t.Stream.LineEndedSince(last): // it has shown everything, and stays until it is told to quit
		key.Bytes = "q"
	case at.Less:
	case at.Facts.Canonical, wantsEnter.MatchString(at.Prompt) && !strings.Contains(strings.ToLower(at.Prompt), "space"):
		key.Bytes = t.Link.Enter()
	}
	return t.press(key, at)
}
