package sessions_test

import (
	"strings"
	"testing"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/sessions"
)

func TestConsoleSurvivesNoiseAtReset(t *testing.T) {
	for name, noise := range map[string]string{
		"open string":      "\x8c\xe2\x1b]\x92n\x02\nboot done\n",
		"title cut off":    "\x1b]0;root@bo\nboot done\n",
		"line drawing":     "\xff\x00\x1b(0\xfe\nboot done\n",
		"shift out":        "\x1b)0\x0e\nboot done\n",
		"alternate screen": "\xff\x00\x1b[?1049h\x1b[8m\nboot done\n",
		"queries":          "\xff\x00\x1bZ\x1b[c\nboot done\n",
	} {
		t.Run(name, func(t *testing.T) {
			device := &termtest.Device{Answer: func(_ *termtest.Device, line string) string {
				return "\n" + map[string]string{"reset": noise, "ping": "pong\n"}[line] + "mcu> "
			}}
			s := device.Start(t, sessions.Options{})
			s.Line("")
			r := s.Line("reset").Is(sessions.AtPrompt)
			r.Check(strings.HasSuffix(r.Output, "boot done"), "the text after the noise")
			s.Line("ping").Prints("pong").Is(sessions.AtPrompt)
			device.Received(t, "", "reset", "ping")
		})
	}
}
