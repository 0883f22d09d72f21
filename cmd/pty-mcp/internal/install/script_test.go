package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

const archiveName = "pty-mcp_2.0.0_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"

func programs(version string) map[string]string {
	return map[string]string{
		"pty-mcp": "#!/bin/sh\necho pty-mcp " + version + "\n",
		"ai-tmux": "#!/bin/sh\necho ai-tmux " + version + "\n",
	}
}

// serveRelease lists an archive in SHA256SUMS and leaves its download to a handler. It returns the setting to use.
func serveRelease(t *testing.T, listed []byte, download http.HandlerFunc) string {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/SHA256SUMS", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "%064d  pty-mcp_2.0.0_plan9_386.tar.gz\n%x  %s\n", 0, sha256.Sum256(listed), archiveName)
	})
	mux.HandleFunc("/"+archiveName, download)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return "PTY_MCP_RELEASE_URL=" + server.URL
}

func send(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
}

// runScript runs install.sh with no terminal and only the given variables: not even PATH.
func runScript(t *testing.T, env ...string) (string, error) {
	t.Helper()
	testenv.Need(t, "curl")
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "../../../../install.sh")
	cmd.Env = env
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

func TestScriptInstallsOnceInABareEnvironment(t *testing.T) {
	home, archive := filepath.Join(t.TempDir(), "it's $a home"), pack(t, programs("2.0.0"))
	var downloads atomic.Int32
	url := serveRelease(t, archive, func(w http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		send(archive)(w, r)
	})
	for _, step := range []struct{ setting, want string }{
		{url, "installed pty-mcp 2.0.0"},
		{url, "already installed"},
		{"PTY_MCP_VERSION=2.0.0", "already installed"},
	} {
		if printed, err := runScript(t, "HOME="+home, step.setting); err != nil || !strings.Contains(printed, step.want) {
			t.Fatalf("got %q (%v), want %q", printed, err, step.want)
		}
		wantFolder(t, filepath.Join(home, ".local/bin"), programs("2.0.0"))
	}
	if n := downloads.Load(); n != 1 {
		t.Errorf("the archive was downloaded %d times", n)
	}
}

func TestScriptFailsLoudlyAndKeepsTheOldPrograms(t *testing.T) {
	good, other := pack(t, programs("2.0.0")), pack(t, programs("3.0.0"))
	stall := func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(good[:10])
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
	for want, env := range map[string][]string{
		"wrong checksum":          {serveRelease(t, good, send(other))},
		"timed out":               {serveRelease(t, good, stall), "PTY_MCP_DOWNLOAD_TIMEOUT=2"},
		"could not download":      {serveRelease(t, good, http.NotFound)},
		"do not run here":         {serveRelease(t, other, send(other))},
		"no archive of 4.0.0":     {serveRelease(t, good, send(good)), "PTY_MCP_VERSION=4.0.0"},
		"set PTY_MCP_RELEASE_URL": nil,
	} {
		t.Run(want, func(t *testing.T) {
			dir := t.TempDir()
			for name, content := range programs("1.0.0") {
				testenv.Write(t, filepath.Join(dir, name), content)
			}
			if printed, err := runScript(t, append(env, "PTY_MCP_INSTALL_DIR="+dir)...); err == nil || !strings.Contains(printed, want) {
				t.Errorf("got %q (%v)", printed, err)
			}
			wantFolder(t, dir, programs("1.0.0"))
		})
	}
}
