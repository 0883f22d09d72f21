package rules_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"pty-mcp/internal/rules"
	"pty-mcp/internal/testkit/testenv"
)

const (
	oneRule = "version = 1\n[[rule]]\n"
	sample  = "version = 1\n\n[[rule]]\ntarget = \"prod-*\"\ncommand = '^rm '\naction = \"deny\"\nreason = \"Non, désolé.\"\n"
)

func parse(t testing.TB, text string) *rules.Set {
	t.Helper()
	set, err := rules.Parse("rules.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

var wrongFiles = map[string]string{
	"":                              "line 1: the version is missing",
	"[[rule]]\naction = 'deny'":     "line 1: the version is missing",
	"\nversion = 2":                 "line 2: version 2 is not known",
	"version = '1'":                 "line 1: .*without quotes",
	"version = 1\naction = 'deny'":  `line 2: unknown key "action"`,
	"version = 1\n[rule]":           "line 2: .*double brackets",
	"version = 1\n\n[[rules]]":      `line 3: unknown table "rules"`,
	"version = 1\nrule = [{a = 1}]": `line 2: .*its own \[\[rule\]\]`,
	"v\x00e\x00":                    "line 1: .*UTF-8",

	oneRule + "comand = 'x'":                         `line 3: unknown key "comand"`,
	oneRule + "version = 1":                          "line 3: version belongs above",
	oneRule + "command = 'x'":                        "line 2: this rule has no action",
	oneRule + "\n[[rule]]\naction = 'ask'":           "line 2: this rule has no action",
	oneRule + "action = 'block'":                     `line 3: unknown action "block"`,
	oneRule + "action = deny":                        "line 3: .*text needs quotes",
	oneRule + "action = “deny”":                      "line 3: .*curly quotes",
	oneRule + "action = 'deny":                       "line 3: ",
	oneRule + "action =":                             "line 3: ",
	oneRule + "action = 'deny'\nAction = 'allow'":    "line 4: action is given twice",
	oneRule + "reason = '''\na\n'''\ncommand = '(x'": "line 6: command is not a regexp.*missing closing",
	oneRule + `command = "^rm\s"`:                    "line 3: .*single quotes",
	oneRule + `command = "^rm\b"`:                    "line 3: .*single quotes",
	oneRule + "command = '^rm\u00a0'":                "line 3: .*no-break",
	oneRule + "target = 'a[b'":                       "line 3: .*not a glob",
	oneRule + "target = '{a,b}'":                     "line 3: .*a rule for each target",
	oneRule + "target = ''":                          "line 3: .*empty",
	oneRule + "target = ['a']":                       "line 3: target must be one text",
	oneRule + "reason = 'caf\xe9'":                   "line 3: .*UTF-8",
}

func TestWrongFilesNameTheLineAndCause(t *testing.T) {
	for text, want := range wrongFiles {
		if _, err := rules.Parse("f.toml", []byte(text)); err == nil || !regexp.MustCompile("^f.toml: "+want).MatchString(err.Error()) {
			t.Errorf("%q: want %s, got %v", text, want, err)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(sample)
	capitals := strings.NewReplacer("version", "Version", "rule", "RULE", "action", "Action", "deny", "DENY", "prod", "Prod").Replace(sample)
	ownLines := strings.Replace(sample, "'^rm '", "'''\n^rm \n'''", 1)
	want := []rules.Decision{{Action: rules.Deny, Command: "rm x", Line: 3, Reason: "Non, désolé."}}
	for _, text := range []string{sample, "\ufeff" + sample, crlf, strings.ReplaceAll(sample, "\n", "\r"), little, big, capitals, ownLines} {
		if got := parse(t, text).Judge([]string{"prod-1"}, rules.Line{Text: "rm x", Grammar: rules.Shell}); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestLoad(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", folder)
	t.Setenv("PTY_MCP_RULES", "")
	path := filepath.Join(folder, "pty-mcp", "rules.toml")
	if set, err := rules.Load(); set != nil || err != nil {
		t.Fatalf("with no file: %v, %v", set, err)
	}
	fails := func(made error, want, remove string) {
		t.Helper()
		if made != nil {
			t.Fatal(made)
		}
		if _, err := rules.Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		if err := os.RemoveAll(remove); err != nil {
			t.Fatal(err)
		}
	}
	fails(os.Symlink("gone", filepath.Dir(path)), "is a link", filepath.Dir(path))
	fails(os.MkdirAll(path, 0o700), "not a regular file", path)
	fails(os.Symlink("gone", path), "is a link", path)
	fails(os.Symlink("rules.toml", path), "symbolic links", path)
	fails(syscall.Mkfifo(path, 0o600), "not a regular file", path)
	fails(os.WriteFile(path, []byte(sample+strings.Repeat("\n", 1<<20)), 0o600), "1 MiB", path)
	if os.Getuid() != 0 {
		fails(os.WriteFile(path, []byte(sample), 0), "permission denied", path)
	}

	testenv.Write(t, path, sample)
	if set, err := rules.Load(); err != nil || set.Name() != path || set.Len() != 1 {
		t.Errorf("beside the settings: %v, %v", set, err)
	}
	named := filepath.Join(folder, "named.toml")
	t.Setenv("PTY_MCP_RULES", named)
	fails(nil, "PTY_MCP_RULES names", named)
	testenv.Write(t, named, "version = 1")
	if set, err := rules.Load(); err != nil || set.Name() != named {
		t.Errorf("named: %v, %v", set, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(rules.Starter)
	for text := range wrongFiles {
		f.Add(text)
	}
	located := regexp.MustCompile(`^f: line [1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, text string) {
		set, err := rules.Parse("f", []byte(text))
		if (set == nil) == (err == nil) || err != nil && !located.MatchString(err.Error()) {
			t.Fatalf("got %v, %v", set, err)
		}
		names := []string{"prod-1"}
		if got := set.Judge(names, rules.Line{Text: "rm x"}); strictest(got) != rules.Allow && !set.Covers(names) {
			t.Fatalf("no rule covers the target, yet: %+v", got)
		}
	})
}
