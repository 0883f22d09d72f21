package sessions_test

import (
	"context"
	"os"
	"testing"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions"
)

func TestSFTPUploadYieldsToWhatHappensMeanwhile(t *testing.T) {
	testenv.Home(t)
	sshtest.Sshd(t, "lab", "Subsystem sftp internal-sftp")
	s := termtest.OverSSH(t, termtest.Manager(t), "lab", "")
	// upload calls asked while the rules are being asked, and midway once a third has gone.
	upload := func(target string, asked, midway func()) error {
		ctx := gate.WithJudge(t.Context(), &gate.Judge{Covers: func([]string) bool { return true }, Decide: func(context.Context, gate.Proposal) error {
			asked()
			return nil
		}})
		source := &memoryFile{File: transfer.File{Name: "given", Size: 1 << 20}, midway: midway}
		source.data.Write(noisyBytes(1 << 20))
		_, err := s.Handle.(*sessions.Session).Transfer(ctx, transfer.Job{
			Request: transfer.Request{Upload: true, Method: transfer.SFTP, Path: target, Name: source.Name}, Source: source,
		})
		return err
	}
	var target string
	var handBack func()
	nothing, takeControl, takeName := func() {}, func() { handBack = takeOver(t, s, "") }, func() { testenv.Write(t, target, "theirs") }
	for name, c := range map[string]struct {
		asked, midway func()
		code          fault.Code
		files         int
	}{
		"a takeover during the question": {takeControl, nothing, fault.HumanInControl, 0},
		"a takeover midway":              {nothing, takeControl, fault.HumanInControl, 0},
		"the name is taken when asked":   {takeName, nothing, fault.TransferFailed, 1},
		"the name is taken midway":       {nothing, takeName, fault.TransferFailed, 1},
	} {
		folder := t.TempDir()
		target, handBack = folder+"/f", nothing
		err := upload(target, c.asked, c.midway)
		handBack()
		left := termtest.Must(os.ReadDir(folder))(t)
		if !fault.Is(err, c.code) || len(left) != c.files || c.files > 0 && testenv.Read(t, target) != "theirs" {
			t.Errorf("%s: got %v, and %v is left", name, err, left)
		}
	}
}
