package sshconn

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

// FuzzKnownHosts records a key in any file. KEY in it stands for another key.
func FuzzKnownHosts(f *testing.F) {
	f.Add("r1,!r2,*.lab KEY\n# r3 KEY\n@revoked * KEY\r\n@cert-authority [r?]:2* KEY", "[r1]:22", false)
	f.Add("|1|c2FsdA==|c3Vt KEY\n@ r1 KEY\nr1 ssh-ed25519 AAAA", "r1", true)
	old, added := newKey(), newKey().PublicKey()
	hostName := regexp.MustCompile(`^[a-z0-9.:_\[\]-]{1,255}$`)
	file := filepath.Join(f.TempDir(), "known_hosts")
	f.Fuzz(func(t *testing.T, content, name string, hash bool) {
		content = strings.ReplaceAll(content, "KEY", strings.TrimSpace(old.line()))
		if !hostName.MatchString(name) || len(content) > maxKnownHostsLine/2 {
			return
		}
		before, lines := must(readKnownHosts(testenv.Write(t, file, content))), strings.Split(content, "\n")
		for _, e := range entriesFor(before, "", name) {
			hosts := strings.Fields(lines[e.line-1])[0]
			if !strings.Contains(hosts, "|1|") && !namesHost(hosts, name) || hosts[0] == '#' || hosts[0] == '@' {
				t.Fatalf("%q vouches for %s", lines[e.line-1], name)
			}
		}
		for range 2 {
			if err := recordHostKey(file, name, added, hash); err != nil {
				t.Fatal(err)
			}
		}
		after := must(readKnownHosts(file))
		if !strings.HasPrefix(string(must(os.ReadFile(file))), content) || len(after) != len(before)+1 || !containsKey(entriesFor(after, "", name), added) {
			t.Fatalf("the key was not added just once: %q", must(os.ReadFile(file)))
		}
	})
}

// namesHost reads a list of patterns by way of regexps.
func namesHost(list, name string) bool {
	fits := func(pattern string) bool {
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToLower(pattern)))
		return regexp.MustCompile("^" + expression + "$").MatchString(name)
	}
	patterns := strings.Split(list, ",")
	return slices.ContainsFunc(patterns, fits) && !slices.ContainsFunc(patterns, func(p string) bool { return strings.HasPrefix(p, "!") && fits(p[1:]) })
}
