// Command bundle turns a release's archives into an MCP bundle, and describes that for the MCP registry.
// scripts/release.sh runs it.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pty-mcp/internal/sys/version"
)

const (
	name = "pty-mcp"
	// description may have 100 characters, which is the registry's limit.
	description = "Real terminals for agents: shells, SSH, serial consoles, REPLs, menus and full-screen programs."
)

func main() {
	dist := flag.String("dist", "dist", "the `folder` that holds the archives")
	address := flag.String("repository", "", "the project's `address` on GitHub (default: the git remote origin)")
	flag.Parse()
	if err := run(*dist, *address, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "bundle:", err)
		os.Exit(1)
	}
}

func run(dist, address string, messages io.Writer) error {
	given := address != ""
	if !given {
		remote, _ := exec.Command("git", "remote", "get-url", "origin").Output() // having none is told below
		address = string(remote)
	}
	home, known := parseRepository(address)
	if given && !known {
		return errors.New("--repository must be an address on GitHub, such as https://github.com/OWNER/REPO")
	}

	file := name + "_" + version.Version + ".mcpb"
	bundle, err := pack(dist)
	if err != nil {
		return err
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(bundle))
	if err := errors.Join(os.WriteFile(filepath.Join(dist, file), bundle, 0o644), listChecksum(dist, file, sum)); err != nil {
		return err
	}
	fmt.Fprintln(messages, "wrote", filepath.Join(dist, file))

	entry := filepath.Join(dist, "server.json")
	if !known {
		fmt.Fprintln(messages, "server.json was not written: it needs the project's address, and no git remote named origin is on GitHub.")
		fmt.Fprintln(messages, "To write it, run: go run ./scripts/bundle --repository https://github.com/OWNER/REPO")
		return os.RemoveAll(entry) // an earlier one may describe another bundle
	}
	if err := os.WriteFile(entry, home.serverJSON(file, sum), 0o644); err != nil {
		return err
	}
	fmt.Fprintln(messages, "wrote", entry, "which expects the bundle at", home.download(file))
	return nil
}

// listChecksum puts a file into SHA256SUMS, in place of an earlier line for it.
func listChecksum(dist, file, sum string) error {
	path, ending := filepath.Join(dist, "SHA256SUMS"), "  "+file+"\n"
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	others := slices.DeleteFunc(strings.SplitAfter(string(old), "\n"), func(line string) bool { return strings.HasSuffix(line, ending) })
	return os.WriteFile(path, []byte(strings.Join(others, "")+sum+ending), 0o644)
}
