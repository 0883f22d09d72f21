package clients

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// packages are the makers' own, in the versions that last passed. docs/clients.md lists them too.
var packages = []struct{ name, version string }{
	{"@anthropic-ai/claude-code", "2.1.358"},
	{"@openai/codex", "0.177.3"},
	{"@google/gemini-cli", "0.72.0"},
	{"@anthropic-ai/mcpb", "2.1.2"},
}

// install puts the clients into the user's cache without running any of their code, and returns the folders for PATH.
func install(latest bool) ([]string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache = filepath.Join(cache, "pty-mcp-clients")
	node, err := findNode(filepath.Join(cache, "node"))
	if err != nil {
		return nil, err
	}
	prefix := filepath.Join(cache, "npm")
	npm := exec.Command(filepath.Join(node, "npm"), "install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact")
	npm.Env = append(os.Environ(), "PATH="+node+":"+os.Getenv("PATH"))
	for _, p := range packages {
		if latest {
			p.version = "latest"
		}
		npm.Args = append(npm.Args, p.name+"@"+p.version)
	}
	// Claude Code's install script would link its program from this package. Without scripts, it is used in place.
	modules := filepath.Join(prefix, "node_modules")
	claude := filepath.Join(modules, "@anthropic-ai/claude-code-linux-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
	return []string{claude, filepath.Join(modules, ".bin"), node}, show(npm)
}

// findNode returns a folder with Node 22 or later and its npm: the one on PATH, or else one from conda-forge.
func findNode(prefix string) (string, error) {
	const recentEnough = "process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)"
	for _, name := range []string{"npm", filepath.Join(prefix, "bin/npm")} {
		npm, err := exec.LookPath(name)
		if err == nil && exec.Command(filepath.Join(filepath.Dir(npm), "node"), "-e", recentEnough).Run() == nil {
			return filepath.Dir(npm), nil
		}
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return "", errors.New("the clients need Node 22 or later with npm; put that on PATH, or micromamba, which fetches it")
	}
	return filepath.Join(prefix, "bin"), show(exec.Command("micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "nodejs=22"))
}
