package lazyre

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A mistake in an expression that no other test uses would otherwise show only in production.
func TestEveryLiteralExpressionOfTheProjectCompiles(t *testing.T) {
	literal, project, found := New("lazyre\\.New\\(`([^`]*)`\\)"), os.DirFS("../../.."), 0
	err := fs.WalkDir(project, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		source, err := fs.ReadFile(project, path)
		for _, match := range literal().FindAllSubmatch(source, -1) {
			found++
			if _, err := regexp.Compile(string(match[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		return err
	})
	if err != nil || found == 0 {
		t.Fatalf("found %d expressions: %v", found, err)
	}
}
