package classify

import (
	"strings"
	"testing"
)

func TestEveryFormHasAReasonAndAnExample(t *testing.T) {
	trimmed := func(v *view) string { return v.text }
	lower := func(v *view) string { return strings.ToLower(v.text) }
	spaced := func(v *view) string { return v.before }
	for _, table := range []struct {
		forms forms
		line  func(*view) string
		want  State
	}{
		{strongForms, trimmed, AtPrompt},
		{continuations, trimmed, AtPrompt},
		{looseForms, trimmed, AtPrompt},
		{stamps, trimmed, Running},
		{markers, lower, Pager},
		{lessPrompts, trimmed, Pager},
		{commandLines, spaced, InputPrompt},
		{yesNo, lower, Confirmation},
		{reportLines, spaced, Unknown},
	} {
		for _, f := range table.forms {
			if f.name == "" || f.reason == "" || f.example == "" {
				t.Errorf("%s lacks a name, a reason or an example", f.shape())
				continue
			}
			in := screen(f.example)
			if first := table.forms.match(table.line(newView(in))); first == nil || first.name != f.name {
				t.Errorf("%s: %q has the form %+v", f.name, f.example, first)
			}
			if got := Classify(in); got.State != table.want || got.Kind != f.kind || got.Typed != "" {
				t.Errorf("%s: %q is %+v", f.name, f.example, got)
			}
		}
	}
}
