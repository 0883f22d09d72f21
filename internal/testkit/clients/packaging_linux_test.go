package clients

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/testenv"
)

// briefScript passes only with --brief, and with ai-tmux within reach.
var briefScript = []step{
	{"create_local_session", `{"name":"sh","persistent":true}`, `"session_id"`},
	{"send_input", `{"session_id":"sh","input":"true"}`, `"exit_code":0`},
	{"send_input", `{"session_id":"sh","input":"echo hi"}`, `^\{"output":"hi"[^}]{0,45}\}`},
}

func TestPlugin(t *testing.T) {
	w := newWorld(t, anthropic{}, briefScript)
	w.prepareClaude()
	// Given the folder, Claude Code looks at the marketplace file.
	for _, path := range []string{".", ".claude-plugin/plugin.json"} {
		w.run("claude", "plugin", "validate", "--strict", filepath.Join(checkout(t), path))
	}
	w.run("claude", "plugin", "marketplace", "add", checkout(t))
	w.run("claude", "plugin", "install", "pty-mcp@pty-mcp")
	w.converse("claude", "-p", "go", "--allowedTools", "mcp__plugin_pty-mcp_pty-mcp")
}

// TestBundle takes the bundle that -bundle names, or packs one from this checkout's programs.
func TestBundle(t *testing.T) {
	w := newWorld(t, anthropic{}, briefScript)
	bundle := *releasedBundle
	if bundle == "" {
		bundle = packBundle(w)
	} else if !filepath.IsAbs(bundle) {
		bundle = filepath.Join(checkout(t), bundle)
	}
	unpacked := filepath.Join(w.home, "Claude Extensions")
	w.run("mcpb", "unpack", bundle, unpacked)
	t.Log("mcpb", w.run("mcpb", "--version"), w.run("mcpb", "validate", filepath.Join(unpacked, "manifest.json")))

	var manifest struct {
		Server struct {
			Config struct {
				Command string
				Args    []string
			} `json:"mcp_config"`
		}
	}
	text := strings.ReplaceAll(testenv.Read(t, filepath.Join(unpacked, "manifest.json")), "${__dirname}", unpacked)
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		t.Fatal(err)
	}
	config := manifest.Server.Config
	bundled := listTools(t, mcptest.Options{Program: config.Command, Args: config.Args})
	if !slices.Equal(bundled, listTools(t, mcptest.Options{})) {
		t.Errorf("the bundle has other tools than this checkout: %v", bundled)
	}
	// Claude Desktop has no build for Linux, so Claude Code stands in, with a PATH as bare as a desktop's.
	w.prepareClaude()
	w.run("claude", slices.Concat([]string{"mcp", "add", "pty-mcp", "--env", "PATH=/usr/bin:/bin", "--", config.Command}, config.Args)...)
	w.converse("claude", "-p", "go", "--allowedTools", "mcp__pty-mcp")
}

func packBundle(w *world) string {
	version := strings.TrimPrefix(w.run("pty-mcp", "--version"), "pty-mcp ")
	dist, name := filepath.Join(w.home, "dist"), "pty-mcp_"+version
	if err := os.Mkdir(dist, 0o700); err != nil {
		w.t.Fatal(err)
	}
	programs := filepath.Dir(testenv.Need(w.t, "pty-mcp"))
	w.run("tar", "-czf", filepath.Join(dist, name+"_linux_"+runtime.GOARCH+".tar.gz"), "-C", programs, "pty-mcp", "ai-tmux", "-C", checkout(w.t), "LICENSE")
	w.run("bundle", "--dist", dist)
	return filepath.Join(dist, name+".mcpb")
}
