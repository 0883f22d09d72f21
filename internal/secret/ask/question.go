package ask

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"pty-mcp/internal/person"
	"pty-mcp/internal/secret"
	"pty-mcp/internal/sys/cli"
)

// maxField is in characters.
const maxField = 200

// questionText is what the person is shown for a secret.
func questionText(q secret.Question) string {
	return strings.Join(slices.Concat([]string{"pty-mcp asks for a secret."},
		labelled("Session", shortField(q.Session)), labelled("Target", shortField(q.Target)), labelled("Hosts", cli.Visible(q.Hosts)), labelled("Warning", q.Warning()),
		labelled("The program asks", shortField(q.Prompt)), labelled("The agent says", shortField(q.Reason))), "\n")
}

// ApprovalText is what the person is shown for an approval. The target and the text are never shortened.
func ApprovalText(a person.Approval) string {
	return strings.Join(slices.Concat([]string{heading(a)},
		labelled("Session", shortField(a.Session)), labelled("Target", cli.Visible(a.Target)),
		labelled("Prompt", shortField(a.Prompt)), labelled("Reason", shortField(a.Reason)), textLines(a.Text)), "\n")
}

// SmallApprovalText is ApprovalText for a place that cuts off whatever passes its edges. It wraps the target and the
// text, and reports false if they don't fit. The other fields get the rows that are left, and may be cut.
func SmallApprovalText(a person.Approval, rows, columns int) (text string, fits bool) {
	if len(a.Target)+len(a.Text) > rows*columns {
		return "", false
	}
	target, lines := wrap(labelled("Target", cli.Visible(a.Target)), columns), wrap(textLines(a.Text), columns)
	spare := rows - len(target) - len(lines)
	if spare < 0 {
		return "", false
	}
	others := slices.Concat([]string{heading(a)},
		labelled("Reason", shortField(a.Reason)), labelled("Prompt", shortField(a.Prompt)), labelled("Session", shortField(a.Session)))
	return strings.Join(slices.Concat(others[:min(spare, len(others))], target, lines), "\n"), true
}

func heading(a person.Approval) string { return "pty-mcp: " + cli.Visible(a.Question) }

// labelled gives a field one line, or none if it is empty. The label keeps its text from passing for another field.
func labelled(label, text string) []string {
	if text == "" {
		return nil
	}
	return []string{label + ": " + text}
}

// textLines counts and numbers several lines, so that it is plain where the text ends.
func textLines(text string) []string {
	lines := strings.Split(text, "\n")
	if len(lines) == 1 {
		return []string{"Text: " + cli.Visible(text)}
	}
	for i, line := range lines {
		lines[i] = fmt.Sprintf("Line %d of %d: %s", i+1, len(lines), cli.Visible(line))
	}
	return lines
}

// wrap breaks lines at a width, which it takes in bytes since no character is wider than it is long.
func wrap(lines []string, columns int) (rows []string) {
	for _, line := range lines {
		lead := ""
		for len(lead)+len(line) > columns {
			end := columns - len(lead)
			for !utf8.RuneStart(line[end]) {
				end--
			}
			rows, lead, line = append(rows, lead+line[:end]), "    ↪ ", line[end:]
		}
		rows = append(rows, lead+line)
	}
	return rows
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
