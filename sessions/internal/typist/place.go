package typist

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

// pagerKeys are what a pager or a pause may be meant to get: one key, a count and a key, or a search or a command of its own.
var pagerKeys = regexp.MustCompile(`^(?:\s*|.|\d+\S?|ZZ|[:/?&+-].*)$`)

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

var shortAnswer = regexp.MustCompile(`^(?i:\S{0,3}|confirm|quit)$`)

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

var wantsEnter = regexp.MustCompile(`(?i)\b(enter|return|ret|cr)\b`)

// TurnPage answers a line pager.
func (t *Typist) TurnPage(at stream.Situation) error {
	key := stream.Keys{Bytes: " ", MustAnswer: true}
	switch {
	case strings.Contains(at.Prompt, "(END)"): // it has shown everything, and stays until it is told to quit
		key.Bytes = "q"
	case at.Facts.Canonical, wantsEnter.MatchString(at.Prompt) && !strings.Contains(strings.ToLower(at.Prompt), "space"):
		key.Bytes = t.Link.Enter()
	}
	return t.press(key, at)
}
