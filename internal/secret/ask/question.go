package ask

import (
	"cmp"
	"fmt"
	"strings"

	"pty-mcp/internal/person"
	"pty-mcp/internal/secret"
	"pty-mcp/internal/sys/cli"
)

// maxField is in characters.
const maxField = 200

// questionText is what the person is shown for a secret.
func questionText(q secret.Question) string {
	return labelled("pty-mcp asks for a secret.", [][2]string{
		{"Session", shortField(q.Session)}, {"Target", shortField(q.Target)}, {"The program asks", shortField(q.Prompt)}, {"The agent says", shortField(q.Reason)},
	})
}

// ApprovalText is what the person is shown for an approval. The target and the text are never shortened. The text comes
// last, and if it has several lines they are counted and numbered, so that it is plain where it ends.
func ApprovalText(a person.Approval) string {
	fields := [][2]string{{"Session", shortField(a.Session)}, {"Target", cli.Visible(a.Target)}, {"Prompt", shortField(a.Prompt)}, {"Reason", shortField(a.Reason)}}
	lines := strings.Split(a.Text, "\n")
	for i, line := range lines {
		label := "Text"
		if len(lines) > 1 {
			label = fmt.Sprintf("Line %d of %d", i+1, len(lines))
		}
		// The space keeps an empty line from being left out.
		fields = append(fields, [2]string{label, cmp.Or(cli.Visible(line), " ")})
	}
	return labelled("pty-mcp: "+cli.Visible(a.Question), fields)
}

// labelled gives each field that isn't empty one labelled line, so that its text can't pass for another field, or for
// a command-line option of the dialog.
func labelled(heading string, fields [][2]string) string {
	lines := []string{heading}
	for _, field := range fields {
		if field[1] != "" {
			lines = append(lines, field[0]+": "+field[1])
		}
	}
	return strings.Join(lines, "\n")
}

func shortField(field string) string {
	text := []rune(cli.Visible(strings.TrimSpace(field)))
	if len(text) > maxField {
		text = append(text[:maxField], '…')
	}
	return string(text)
}

// Rows estimates the height of a text that is wrapped at a width. It counts bytes, which errs on the tall side.
func Rows(text string, columns int) (rows int) {
	for line := range strings.SplitSeq(text, "\n") {
		rows += 1 + max(len(line)-1, 0)/columns
	}
	return rows
}
