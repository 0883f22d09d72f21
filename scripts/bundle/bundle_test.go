package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/sys/version"
	"pty-mcp/internal/testkit/testenv"
)

var bundleName = "pty-mcp_" + version.Version + ".mcpb"

// release returns a folder of archives whose programs print their target and arguments. No git remote is in reach.
func release(t *testing.T) string {
	dist := t.TempDir()
	t.Setenv("GIT_DIR", filepath.Join(dist, ".git"))
	for _, target := range []string{"darwin_arm64", "linux_amd64", "linux_arm64", "freebsd_amd64"} {
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		files := tar.NewWriter(zipped)
		for _, name := range []string{"pty-mcp", "ai-tmux", "LICENSE"} {
			script := "#!/bin/sh\necho " + target + ` "$@"` + "\n"
			_ = files.WriteHeader(&tar.Header{Name: name, Size: int64(len(script))})
			_, _ = io.WriteString(files, script)
		}
		_, _ = files.Close(), zipped.Close()
		testenv.Write(t, filepath.Join(dist, "pty-mcp_"+version.Version+"_"+target+".tar.gz"), archive.String())
	}
	return dist
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(testenv.Read(t, path)), into); err != nil {
		t.Fatal(err)
	}
}

type command struct {
	Command string
	Args    []string
}

func TestBundleStartsTheBuildForTheMachine(t *testing.T) {
	dist := release(t)
	if err := run(dist, "", io.Discard); err != nil {
		t.Fatal(err)
	}
	bundle, err := zip.OpenReader(filepath.Join(dist, bundleName))
	if err != nil {
		t.Fatal(err)
	}
	defer bundle.Close()
	unpacked := filepath.Join(dist, "Claude Extensions")
	if err := os.CopyFS(unpacked, bundle); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(filepath.Join(unpacked, "server/darwin_arm64/pty-mcp"), 0o600); err != nil {
		t.Fatal(err)
	}
	var manifest struct {
		Server struct {
			Config command `json:"mcp_config"`
		}
	}
	readJSON(t, filepath.Join(unpacked, "manifest.json"), &manifest)
	start := manifest.Server.Config
	start.Args[0] = strings.Replace(start.Args[0], "${__dirname}", unpacked, 1)

	testenv.Write(t, filepath.Join(dist, "uname"), "#!/bin/sh\n"+`case $1 in -s) echo "${MACHINE% *}" ;; -m) echo "${MACHINE#* }" ;; *) echo "$MACHINE" ;; esac`)
	t.Setenv("PATH", dist+":"+os.Getenv("PATH"))
	for machine, want := range map[string]string{
		"Darwin arm64":  "darwin_arm64 --brief",
		"Linux x86_64":  "linux_amd64 --brief",
		"Linux aarch64": "linux_arm64 --brief",
		"FreeBSD amd64": "this bundle has no pty-mcp for FreeBSD amd64",
	} {
		t.Setenv("MACHINE", machine)
		if got, err := exec.Command(start.Command, start.Args...).CombinedOutput(); !strings.HasPrefix(string(got), want) {
			t.Errorf("%s gave %q, %v", machine, got, err)
		}
	}
}

func TestServerJSONTakesItsAddressFromTheRemote(t *testing.T) {
	dist, git := release(t), testenv.Need(t, "git")
	for _, args := range [][]string{{"init"}, {"remote", "add", "origin", "https://me:token@github.com/Owner/repo.git"}} {
		if out, err := exec.Command(git, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v", out, err)
		}
	}
	sums := testenv.Write(t, filepath.Join(dist, "SHA256SUMS"), "1  archive\n2  "+bundleName+"\n")
	if err := run(dist, "", io.Discard); err != nil {
		t.Fatal(err)
	}
	var server struct {
		Name, Description string
		Packages          []struct{ Identifier, FileSha256 string }
	}
	readJSON(t, filepath.Join(dist, "server.json"), &server)
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(testenv.Read(t, filepath.Join(dist, bundleName)))))
	download := "https://github.com/Owner/repo/releases/download/v" + version.Version + "/" + bundleName
	if p := server.Packages[0]; server.Name != "io.github.Owner/pty-mcp" || len(server.Description) > 100 || p.Identifier != download || p.FileSha256 != sum {
		t.Errorf("got %+v", server)
	}
	if got := testenv.Read(t, sums); got != "1  archive\n"+sum+"  "+bundleName+"\n" {
		t.Errorf("SHA256SUMS is %q", got)
	}
}

func TestNoAddressIsInvented(t *testing.T) {
	dist := release(t)
	stale := testenv.Write(t, filepath.Join(dist, "server.json"), "{}")
	var said strings.Builder
	err := run(dist, "", &said)
	if _, missing := os.Stat(stale); err != nil || missing == nil || !strings.Contains(said.String(), "--repository") {
		t.Errorf("%v; server.json: %v; said %q", err, missing, &said)
	}
	for _, bad := range []string{"owner/repo", "https://example.com/owner/repo", "https://github.com/owner", "https://notgithub.com/o/r"} {
		if err := run(dist, bad, io.Discard); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
	for _, good := range []string{"git@github.com:o/r.js.git\n", "ssh://git@github.com:22/o/r.js", "https://GitHub.com/o/r.js/"} {
		if got, _ := parseRepository(good); got != (repository{"o", "r.js"}) {
			t.Errorf("%s gave %+v", good, got)
		}
	}
}

func TestPluginIsInStepWithTheProgram(t *testing.T) {
	var plugin struct {
		Version    string
		MCPServers map[string]command
	}
	readJSON(t, "../../.claude-plugin/plugin.json", &plugin)
	if plugin.Version != version.Version || !slices.Contains(plugin.MCPServers[name].Args, "--brief") {
		t.Errorf("the program is version %s, and the plugin is %+v", version.Version, plugin)
	}
}
