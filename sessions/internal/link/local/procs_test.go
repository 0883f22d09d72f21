package local

import (
	"fmt"
	"testing"
)

// FuzzStat gives a process any name, which must not change what else is read of it.
func FuzzStat(f *testing.F) {
	f.Add("bash", uint16(7), uint8(200))
	f.Add(") Z 1 2 3 (\n", uint16(1), uint8(9))
	f.Fuzz(func(t *testing.T, name string, group uint16, cut uint8) {
		stat := fmt.Appendf(nil, "42 (%s) S 1 %d 40 34816 42 4194304 9 0 0 0 1 2 0 0 20 0 3 0 77\n", name, group)
		want := process{pid: 42, group: int(group), session: 40, threads: 3, name: name, state: 'S'}
		if got, ok := parseStat(42, stat); !ok || got != want {
			t.Errorf("%q was read as %+v", stat, got)
		}
		if got, ok := parseStat(42, stat[:min(int(cut), len(stat))]); ok && got.name == name && got != want {
			t.Errorf("%d bytes of %q were read as %+v", cut, stat, got)
		}
	})
}
