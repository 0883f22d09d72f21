package termtest

import (
	"os/exec"
	"strings"
	"time"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// explainHang logs what may have held up a wait that began at start, if that used up its patience. A rare hang may never
// be seen again, and its cause may be another test's process on the same terminal.
func (s Term) explainHang(start time.Time) {
	if time.Since(start) < testenv.Patience {
		return
	}
	info, infoErr := s.Info(s.T.Context())
	view, viewErr := s.Screen(s.T.Context(), sessions.ScreenRequest{Client: "hang"})
	s.T.Logf("the session is %s (%v), and shows %.3000s (%v)", Show(info), infoErr, Show(view), viewErr)
	processes, _ := exec.Command("ps", "-A", "-o", "pid,ppid,tty,stat,wchan,time,comm").Output() // only a help, and ps may be missing
	s.T.Log(strings.TrimSpace(string(processes)))
}
