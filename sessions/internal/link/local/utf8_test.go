package local

import (
	"io"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

func TestBackspaceErasesAWholeCharacter(t *testing.T) {
	testenv.Home(t)
	p, err := Start(Config{Command: `read x; printf '<%s>' "$x"`}, 24, 80)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if _, err := p.Write(t.Context(), []byte("aé\x7fb\r")); err != nil {
		t.Fatal(err)
	}
	if out, _ := io.ReadAll(p); !strings.HasSuffix(string(out), "<ab>") {
		t.Errorf("got %q", out)
	}
}
