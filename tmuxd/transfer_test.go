package tmuxd

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/rules"
	"pty-mcp/internal/rules/enforce"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions"
)

// move copies between two files of the home, and calls midway once when some of it has gone.
func move(ctx context.Context, s termtest.Term, upload bool, from, to string, midway func()) error {
	home := os.Getenv("HOME")
	meter := &transfer.Meter{Progress: func(bytes, _ int64) {
		if bytes > 100_000 && midway != nil {
			midway()
			midway = nil
		}
	}}
	job := transfer.Job{Request: transfer.Request{Upload: upload, Method: transfer.Auto}}
	if upload {
		source, err := transfer.NewReader(transfer.Local{}, filepath.Join(home, from))
		if err != nil {
			return err
		}
		defer source.Close()
		job.Path, job.Name, job.Source = "~/"+to, from, meter.Source(source)
		_, err = s.Handle.(transfer.Session).Transfer(ctx, job)
		return err
	}
	sink, err := transfer.NewWriter(transfer.Local{}, filepath.Join(home, to), false)
	if err != nil {
		return err
	}
	defer sink.Discard()
	job.Path, job.Sink = "~/"+from, meter.Sink(sink)
	if _, err = s.Handle.(transfer.Session).Transfer(ctx, job); err != nil {
		return err
	}
	return sink.Commit()
}

func writeBlob(t *testing.T, size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	testenv.Write(t, filepath.Join(os.Getenv("HOME"), "blob"), string(content))
	return string(content)
}

func TestTransferGoesOnAfterACut(t *testing.T) {
	link := farHome(t)
	content := writeBlob(t, 700_001)
	s := newAgent(t, "lab").open(sessions.Options{}, "")
	for i := range int64(2) { // by the daemon itself, and then through a shell inside the first
		termtest.Must(0, move(t.Context(), s, true, "blob", "up", link.Cut))(t)
		termtest.Must(0, move(t.Context(), s, false, "up", "down", link.Cut))(t)
		if testenv.Read(t, filepath.Join(os.Getenv("HOME"), "down")) != content || link.Connections.Load() != 3+2*i {
			t.Errorf("the copy differs, or there were %d connections", link.Connections.Load())
		}
		s.Line("rm ~/up ~/down; echo after").Prints("after")
		s.Line("bash")
	}
}

func TestFarDaemonCarriesFoldersOnlyForItsOwnShell(t *testing.T) {
	farHome(t)
	testenv.Write(t, filepath.Join(os.Getenv("HOME"), "top/sub/f"), "hi")
	s := newAgent(t, "lab").open(sessions.Options{}, "")
	termtest.Must(0, move(t.Context(), s, true, "top", "up", nil))(t)
	termtest.Must(0, move(t.Context(), s, false, "up", "down", nil))(t)
	s.Line("cat ~/down/sub/f; echo").Prints("hi")
	s.Line("exec bash") // it may as well be chroot
	termtest.Refused(t, fault.TransferFailed, move(t.Context(), s, true, "top", "again", nil))
}

func TestStoppedTransferLeavesTheDaemonsShellUsable(t *testing.T) {
	testenv.Home(t)
	runDaemon(t, 0)
	writeBlob(t, 20_000_000)
	s := newAgent(t, "").open(sessions.Options{}, "")
	s.Line("mkdir ~/to")
	for _, upload := range []bool{true, false} {
		ctx, cancel := context.WithCancel(t.Context())
		termtest.Refused(t, fault.Timeout, move(ctx, s, upload, "blob", "to/x", cancel))
		s.Line("ls -A ~/to | wc -l").Prints("0")
	}
	termtest.Must(0, brake.Engage())(t)
	termtest.Refused(t, fault.HumanInControl, move(t.Context(), s, true, "blob", "to/x", nil))
}

func TestDeniedUploadSendsTheDaemonNoContent(t *testing.T) {
	farHome(t)
	writeBlob(t, 200_000)
	s := newAgent(t, "lab").open(sessions.Options{}, "")
	file := termtest.RulesFile(termtest.Rule{Target: "lab", Command: "^upload /.*/x$", Action: "deny"})
	judged := gate.WithJudge(t.Context(), (&enforce.Call{Rules: termtest.Must(rules.Parse("rules.toml", []byte(file)))(t)}).Judge())
	termtest.Refused(t, fault.NotAllowed, move(judged, s, true, "blob", "x", func() { t.Error("content was read") }))
}
