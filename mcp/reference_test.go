package mcp

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

// generatedFrom ends the part of the reference that is written by hand.
const generatedFrom = "<!-- Generated from here on: go test ./mcp -run TestToolReference -update -->\n"

func TestToolReference(t *testing.T) {
	const path = "../docs/tools.md"
	page := testenv.Read(t, path)
	head, _, _ := strings.Cut(page, generatedFrom)
	var want strings.Builder
	fmt.Fprintf(&want, "%s%s\n## What the model is told\n\n> %s\n", head, generatedFrom, strings.ReplaceAll(strings.ReplaceAll(instructions, "\n", "\n> "), "> \n", ">\n"))
	for _, tool := range allTools() {
		fmt.Fprintf(&want, "\n## %s\n\n%s\n", tool.name, tool.description)
		if len(tool.params) > 0 {
			want.WriteString("\n| Argument | Type | Notes |\n| --- | --- | --- |\n")
		}
		for _, p := range tool.params {
			var notes []string
			if p.required {
				notes = append(notes, "Required")
			}
			if p.property.Description != "" {
				notes = append(notes, strings.ReplaceAll(p.property.Description, "<", "&lt;"))
			}
			if len(p.property.Enum) > 0 {
				notes = append(notes, "One of "+strings.Join(p.property.Enum, ", "))
			}
			fmt.Fprintf(&want, "| `%s` | %s | %s |\n", p.name, p.property.Type, strings.Join(notes, ". "))
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if page != want.String() {
		t.Error("docs/tools.md is stale; run go test ./mcp -run TestToolReference -update")
	}
}
