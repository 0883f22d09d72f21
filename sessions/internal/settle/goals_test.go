package settle

import (
	"testing"
	"time"

	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/stream"
)

func TestADoubtfulPromptMustStand(t *testing.T) {
	at := stream.Situation{Verdict: classify.Verdict{State: classify.AtPrompt}}
	for name, c := range map[string]struct {
		goal     func(Decision) monitor.Pause
		decision Decision
	}{
		"a guess before a command": {Decision.UntilPrompt, Decision{Pause: monitor.Done, At: at, Ending: EndedQuiet}},
		"a new prompt after one":   {Decision.UntilSure, Decision{Pause: monitor.Done, At: at, Ending: EndedPrompt, unseen: true}},
	} {
		for quiet, want := range map[time.Duration]bool{usualPatience: false, DoubtfulQuiet: true} {
			if c.decision.Quiet = quiet; c.goal(c.decision).Done != want {
				t.Errorf("%s, after %v: done is not %v", name, quiet, want)
			}
		}
	}
}
