package commands

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

func TestWordsAreThoseOfBash(t *testing.T) {
	pieces := []string{
		"a", "é", " ", " ", `\a`, `\ `, `\\`, `\'`, `\"`, `\$`, `\{`, `\,`, "\\\n", `''`, `""`, `'a  b'`, `'\'`, `'"$x'`, `"a  b"`, `"\a\\\$\""`, `"'"`, "\"a\\\nb\"",
		`$'\x72\155\t\''`, `$'%s\\'`, `$"a"`, "{b,c}", "{,d}", "{1..3}", "{e}", "{'f g',h}", `"{i,j}"`, "{k,{l,m}}", "{}", "x#", "=",
	}
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for range 1000 {
		line := "show x "
		for range 1 + random.IntN(4) {
			line += pieces[random.IntN(len(pieces))]
		}
		lines = append(lines, line+" y")
	}
	bash := exec.Command(testenv.Need(t, "bash"), "--norc")
	bash.Env = []string{"LC_ALL=C"}
	bash.Stdin = strings.NewReader(`show() { printf 'show %s\0' "$*"; }` + "\n" + strings.Join(lines, "\n"))
	out, err := bash.Output()
	wants := strings.Split(string(out), "\x00")
	if err != nil || len(wants) != len(lines)+1 {
		t.Fatalf("bash gave %d answers: %v", len(wants)-1, err)
	}
	for i, line := range lines {
		if got := InShell("", line); len(got) != 1 || got[0].Text != wants[i] {
			t.Errorf("%q: bash has %q, and we %+v", line, wants[i], got)
		}
	}
}
