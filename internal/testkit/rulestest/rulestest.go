// Package rulestest gives tests the starter file's recipes.
package rulestest

import (
	"strconv"
	"strings"
	"testing"

	"pty-mcp/internal/rules"
)

// Recipe returns the starter file as a person leaves it who has uncommented one recipe and put in their own
// target. The recipes are off-limits, read-only and destructive.
func Recipe(t testing.TB, name, target string) string {
	t.Helper()
	var file strings.Builder
	chosen := false
	for line := range strings.Lines(rules.Starter) {
		if heading, starts := strings.CutPrefix(line, "## Recipe: "); starts {
			chosen = strings.TrimSpace(heading) == name
		}
		if chosen {
			line = strings.TrimPrefix(line, "# ")
		}
		if strings.HasPrefix(line, "target = ") {
			line = "target = " + strconv.Quote(target) + "\n"
		}
		file.WriteString(line)
	}
	if file.String() == rules.Starter {
		t.Fatalf("the starter has no recipe %q", name)
	}
	return file.String()
}
