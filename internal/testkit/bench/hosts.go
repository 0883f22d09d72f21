package main

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/sshtest"
)

// hosts runs one command on many, which are all names for one sshd.
func hosts() {
	const count = 100
	var names []string
	for i := range count {
		names = append(names, fmt.Sprint("web", i))
	}
	for _, roundTrip := range []time.Duration{0, 30 * time.Millisecond} {
		func() {
			far := startSshd()
			defer far.stop()
			far.Delay(roundTrip / 2)
			sshtest.Alias(far.scope, "lab", names...)
			s := startServer()
			defer s.Close()
			t := medians(3, timed(func() {
				got := must(mcptest.Call[struct{ Results []struct{ Output string } }](s.Client, "run_command", struct {
					Command string   `json:"command"`
					Hosts   []string `json:"hosts"`
				}{"echo hi", names}))
				if len(got.Results) != 1 || got.Results[0].Output != "hi" {
					panic(fmt.Sprint("the hosts disagree: ", got))
				}
			}), timed(func() {
				xargs := exec.Command("xargs", "-P", "8", "-I", "HOST", "ssh", "-F", far.config, "HOST", "echo", "hi")
				xargs.Stdin = strings.NewReader(strings.Join(names, "\n"))
				if out := string(must(xargs.Output())); out != strings.Repeat("hi\n", count) {
					panic("ssh printed " + out)
				}
			}))
			row(fmt.Sprintf("`echo hi` on %d hosts", count), fmt.Sprint(roundTrip), ms(t[0]), "`xargs -P 8 ssh`: "+ms(t[1]), fmt.Sprintf("%.2f × as fast", ratio(t[1], t[0])))
		}()
	}
}
