package sessions_test

import (
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/person"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestYesNeverFallsToALaterQuestionInTheSameWords(t *testing.T) {
	const question = "Proceed? [y/n] "
	device := &termtest.Device{Answer: func(*termtest.Device, string) string { return "\nThe log will be cleared.\n" + question }}
	free := device.Start(t, sessions.Options{})
	free.Line("maintain").Is(sessions.Confirmation)
	sayYesAfter := func(lines ...string) termtest.Term {
		return free.Under(termtest.RulesFile(rule{Action: "ask"}), func(person.Approval) bool {
			want := free.Now().Cursor
			for _, line := range lines {
				device.Say("\n" + line)
				want += int64(len("\r\n" + line))
			}
			testenv.Eventually(t, "the device's words", func() bool { return free.Now().Cursor >= want })
			return true
		})
	}
	// A log line leaves the question standing.
	sayYesAfter("*Mar  1 00:01:02.003: %LINK-3-UPDOWN: Interface Ethernet0, changed state to up", "").Line("n").Is(sessions.Confirmation)
	_, err := sayYesAfter("Timed out. The flash will be erased.", question).Try(sessions.Input{Text: "y"})
	termtest.Refused(t, fault.NotAtPrompt, err)
	device.Received(t, "maintain", "n")
}
