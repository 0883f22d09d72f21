package main

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"pty-mcp/internal/testkit/mcptest"
)

// upload times both programs from before the login, since scp can't be timed without its own.
func upload() {
	content := make([]byte, 200*megabyte)
	must(rand.Read(content))
	source, target := must(filepath.Abs("source.bin")), must(filepath.Abs("target.bin"))
	check(os.WriteFile(source, content, 0o600))
	defer os.Remove(source)
	sum := sha256.Sum256(content)
	checked := func(send func()) trial {
		return func() time.Duration {
			took := timed(send)()
			if sha256.Sum256(must(os.ReadFile(target))) != sum {
				panic("the copy differs")
			}
			check(os.Remove(target))
			return took
		}
	}
	measure := func(name string, roundTrip time.Duration) {
		lab := startSshd()
		defer lab.stop()
		lab.Delay(roundTrip / 2)
		s := startServer()
		defer s.Close()
		times := medians(5,
			checked(func() { s.upload(source, target) }),
			checked(func() {
				check(exec.CommandContext(interrupted, "scp", "-q", "-F", lab.config, source, "lab:"+target).Run())
			}))
		row(name, ms(times[0]), ms(times[1]), fmt.Sprintf("%.0f%%", 100*ratio(times[1], times[0])), peakRSS(s.PID()))
	}
	measure("On loopback", 0)
	measure("With a round trip of 30 ms", 30*time.Millisecond)
}

func (s server) upload(source, target string) {
	id := s.onLab()
	must(mcptest.Call[struct{}](s.Client, "transfer_file", map[string]string{
		"session_id": id, "direction": "upload", "local_path": source, "remote_path": target,
	}))
	must(s.call("close_session", mcptest.Args{Session: id}))
}
