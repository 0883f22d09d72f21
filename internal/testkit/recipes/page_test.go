package recipes

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
)

var update = flag.Bool("update", false, "write docs/recipes.md")

const preface = `# Recipes

Each recipe is a test that drives the real server through the official MCP Go SDK; these are its calls and the answers.
Fields that vary (ids, cursors, cwd, paths, times) are left out, as are the longer timeouts that the tests allow
themselves. A session's name works in place of its id. To rewrite this page, run
` + "`go test ./internal/testkit/recipes -update`.\n"

// TestRecipes never compares the page, because the answers differ with the versions of the programs.
func TestRecipes(t *testing.T) {
	page, followed := preface, 0
	for _, r := range recipes {
		t.Run(r.title, func(t *testing.T) {
			home := testenv.Home(t)
			a := &agent{t: t}
			r.follow(t, a)
			page += fmt.Sprintf("\n## %s\n\n%s\n\n```\n%s```\n", r.title, r.guidance, strings.ReplaceAll(transcript(t, a.calls), home, "~"))
			followed++
		})
	}
	if !*update {
		return
	}
	if followed < len(recipes) {
		t.Fatal("the page needs every recipe to have run")
	}
	if err := os.WriteFile("../../../docs/recipes.md", []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
}

var (
	varies  = regexp.MustCompile(`^(id|session_id|cursor.*|cwd|target|created_at|last_used)$`)
	anyPort = regexp.MustCompile(`"device":"(\w+://)?[^"]*"`)
)

func transcript(t *testing.T, calls []answer) string {
	var text strings.Builder
	var ids []string
	for _, r := range calls {
		for _, s := range r.sessions {
			ids = append(ids, s.ID, "<id from the list>")
		}
		args := anyPort.ReplaceAllString(strings.NewReplacer(ids...).Replace(r.args), `"device":"${1}<port>"`)
		fmt.Fprintf(&text, "-> %s %s\n<- %s\n", r.tool, args, steady(t, r.text))
	}
	return text.String()
}

// steady drops the fields that vary from an object or a list of them, and keeps the rest in the server's order.
func steady(t *testing.T, value string) string {
	decoder := json.NewDecoder(strings.NewReader(value))
	next := func() string {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			t.Fatal(err)
		}
		return string(raw)
	}
	var kept []string
	for isList := termtest.Must(decoder.Token())(t) == json.Delim('['); decoder.More(); {
		if isList {
			kept = append(kept, steady(t, next()))
		} else if name, field := fmt.Sprint(termtest.Must(decoder.Token())(t)), next(); !varies.MatchString(name) {
			kept = append(kept, fmt.Sprintf("%q:%s", name, field))
		}
	}
	return value[:1] + strings.Join(kept, ",") + value[len(value)-1:]
}
