package ask

import (
	"strings"

	"pty-mcp/internal/secret"
	"pty-mcp/internal/sys/cli"
)

// maxField is in characters.
const maxField = 200

// questionText is what the person is shown. Each field gets one labelled line, so that its text can't pass for
// another field, or for a command-line option of the dialog.
func questionText(q secret.Question) string {
	lines := []string{"pty-mcp asks for a secret."}
	for _, field := range [][2]string{
		{"Session", q.Session}, {"Target", q.Target}, {"The program asks", q.Prompt}, {"The agent says", q.Reason},
	} {
		text := []rune(cli.Visible(strings.TrimSpace(field[1])))
		if len(text) > maxField {
			text = append(text[:maxField], '…')
		}
		if len(text) > 0 {
			lines = append(lines, field[0]+": "+string(text))
		}
	}
	return strings.Join(lines, "\n")
}
