package sessions_test

import (
	"strings"
	"testing"

	"pty-mcp/internal/testkit/termtest"
)

func TestProgramThatDrawsOnATimerIsWaitedFor(t *testing.T) {
	if !kernelShowsReads() {
		t.Skip("only Linux shows a program's timer")
	}
	for name, pause := range map[string]string{
		"select": "select.select([0], [], [], 0.1)",
		"epoll":  "p = select.epoll(); p.register(0, select.EPOLLIN); p.poll(0.1)",
		"sleep":  "time.sleep(0.1)",
	} {
		t.Run(name, func(t *testing.T) {
			s := termtest.Python(t, `
frame = lambda text: say('\x1b[?2026h\x1b[H\x1b[J' + text + '\x1b[?2026l')
say('\x1b[?1049h')
frame('ready')
while select.select([0], [], [], 100):
    if os.read(0, 1) == b'j':
        frame('moved')
        continue
    frame('loading')
    `+pause+`
    frame('loaded')
`)
			s.Shows("ready")
			for _, step := range [][2]string{{"l", "loaded"}, {"j", "moved"}, {"l", "loaded"}} {
				r := s.Keys(step[0])
				r.Check(strings.Contains(termtest.Show(r.Display), step[1]), step[1])
			}
		})
	}
}

func TestEveryKeyOfASequenceIsWaitedFor(t *testing.T) {
	if !kernelShowsReads() {
		t.Skip("only Linux shows a program's timer")
	}
	s := termtest.Python(t, `
frame = lambda text: say('\x1b[?2026h\x1b[H\x1b[J' + text + '\x1b[?2026l')
say('\x1b[?1049h')
frame('ready')
while select.select([0], [], [], 100):
    count = 0
    while select.select([0], [], [], 0.2)[0]:
        count += os.read(0, 99).count(b'B')
    frame('moved by %d' % count)
`)
	s.Shows("ready")
	r := s.Keys("<Down><Down><Down>")
	r.Check(strings.Contains(termtest.Show(r.Display), "moved by 3"), "moved by 3")
}
