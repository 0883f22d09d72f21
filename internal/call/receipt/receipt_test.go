package receipt

import "testing"

func TestOnlyTheFirstOutcomeCounts(t *testing.T) {
	for name, test := range map[string]struct {
		first, second func(*Holder)
		want          string
	}{
		"delivered": {(*Holder).Commit, (*Holder).Undo, "+a+b"},
		"lost":      {(*Holder).Undo, (*Holder).Commit, "-b-a"},
	} {
		ctx, holder := Hold(t.Context())
		var got string
		add := func(id string) bool {
			return From(ctx).Add(Receipt{Commit: func() { got += "+" + id }, Undo: func() { got += "-" + id }})
		}
		if !add("a") || !add("b") || !holder.Add(Receipt{}) {
			t.Errorf("%s: an open holder refused a receipt", name)
		}
		test.first(holder)
		if add("late") {
			t.Errorf("%s: a closed holder took a receipt", name)
		}
		if test.second(holder); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
