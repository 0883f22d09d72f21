package tally

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
)

func TestAnswerFitsAndNamesEveryTargetOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		count := 1 + random.IntN(500)>>random.IntN(8)
		budget, kinds := 1000+10*count+random.IntN(8000), 1+random.IntN(count)
		tally, want := New(budget), []string{}
		for _, i := range random.Perm(count) {
			kind := i % kinds
			r := Result{Output: strings.Repeat(fmt.Sprintf("\"é%d\"\n", kind), kind*7%900), ExitCode: new(kind % 2)}
			if kind%5 == 4 {
				r.Fail(fault.New(fault.SSHConnectFailed, "cannot connect to %d, %s", i, strings.Repeat("why ", 50)))
			}
			want = append(want, fmt.Sprint("h", i))
			tally.Add(i, want[len(want)-1], r)
		}
		a := tally.Answer("")
		var named []string
		for _, r := range a.Results {
			named = append(named, r.Targets...)
			if strings.Contains(r.Output, cutMark) && (r.Omitted == 0 || a.Warning == "") {
				t.Fatalf("a cut is not told of: %+v", r)
			}
		}
		if a.size() > budget || named[0] != "h0" || !slices.Equal(slices.Sorted(slices.Values(named)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("%d targets in %d bytes gave %s", count, budget, encode(a))
		}
	}
}

func TestOutputThatDiffersOnlyWhereItIsCutIsNotFolded(t *testing.T) {
	tally, ends := New(1000), strings.Repeat("line\n", 1000)
	tally.Add(0, "a", Result{Output: ends + "up" + ends})
	tally.Add(1, "b", Result{Output: ends + "no" + ends})
	tally.Add(2, "c", Result{Output: "short"})
	tally.Add(3, "d", Result{Output: "short", Partial: true})
	if a := tally.Answer(""); len(a.Results) != 4 || a.Results[2].Output != "short" || a.size() < 900 {
		t.Errorf("got %s", encode(a))
	}
}
