package sshterm

import (
	"strings"
	"testing"

	"pty-mcp/sessions/internal/link"
)

const (
	pts0      = 34816
	shellLine = "shell 10 (bash) S 9 10 10 34816 20 0"
	lineMode  = "modes speed 38400 baud; icanon echo -echonl"
	keyMode   = "modes -icanon -echo echoe"
)

// job makes an answer about group 20, whose leader has the given name. Bars separate the further lines.
func job(name, lines string) string {
	return shellLine + "\nprocess 20 (" + name + ") S 10 20 10 34816 20 0\n" + strings.ReplaceAll(lines, "|", "\n") + "\n" + shellLine
}

func factsOf(text string) (link.Facts, error) {
	return parseAnswer(strings.Split(text, "\n")).facts(pts0)
}

const (
	reads  = "thread S wait_woken|fd 0 terminal|"
	polls  = "thread S do_sys_poll|fd 0 terminal|"
	second = "|process 21 (b) S 10 20 10 34816 20 0|"
)

var activityCases = []struct {
	name, lines string
	want        link.Activity
}{
	{"running", "thread R 0", link.Working},
	{"on a disk", "thread D io_schedule", link.Working},
	{"only a zombie", "thread Z 0", link.Working},
	{"stopped", "thread T do_signal_stop", link.Sleeping},
	{"a timer", "thread S hrtimer_nanosleep", link.Sleeping},
	{"a prefix", "thread S __arm64_sys_pause", link.Sleeping},
	{"a suffix", "thread S poll_schedule_timeout.constprop.0", link.Listening},
	{"a longer name", "thread S do_wait_intr_irq", link.Unknown},
	{"another user's", "thread S 0", link.Unknown},
	{"no threads listed", "", link.Unknown},

	{"a read", reads + "fd 1 pipe|fd 3 file", link.Reading},
	{"a read on an old kernel", "thread S n_tty_read|fd 3 terminal", link.Reading},
	{"a read with a socket", reads + "fd 3 socket", link.Listening},
	{"a read with a device", reads + "fd 3 other", link.Listening},
	{"a read without descriptors", "thread S wait_woken", link.Listening},
	{"a call that reads the terminal", "read 63|thread S wait_woken 63 0xa|fd 10 terminal|fd 3 socket", link.Reading},
	{"a call that reads a socket", "read 63|thread S wait_woken 63 0x3|fd 0 terminal|fd 3 socket", link.Sleeping},
	{"a call that reads something unlisted", "read 63|thread S wait_woken 63 0x99|fd 0 terminal", link.Listening},
	{"a call that writes", "read 63|thread S wait_woken 64 0x1|fd 1 terminal", link.Listening},
	{"a call that has just returned", "read 63|thread S wait_woken running|fd 0 terminal", link.Listening},

	{"a poll", polls + "command ssh\thost\t", link.Listening},
	{"a line editor", polls + "fd 5 pipe|command -bash\t|" + keyMode, link.Reading},
	{"a line editor without stty", polls + "command -ash\t", link.Reading},
	{"a shell with a socket", polls + "fd 3 socket|command -bash\t|" + keyMode, link.Listening},
	{"ash's read", polls + "fd 1 pipe|command /bin/sh\tscript\t|" + lineMode, link.Reading},
	{"ash's read from a pipe", "thread S do_sys_poll|fd 0 pipe|fd 1 terminal|command -ash\t", link.Listening},
	{"ash's read -u", polls + "fd 3 pipe|command -ash\t|" + lineMode, link.Listening},
	{"a script looking for a key", polls + "command sh\tscript\t|" + keyMode, link.Listening},
	{"a command line that was cut", polls + "command bash\t--" + strings.Repeat("x", maxCommand-8) + "\t", link.Listening},

	{"threads that all sleep", "thread S futex_wait_queue_me|thread S __futex_wait", link.Sleeping},
	{"a thread that outlives the first", "thread Z 0|thread R 0", link.Working},
	{"a thread that reads a line", reads + "thread S futex_do_wait|" + lineMode, link.Reading},
	{"a thread that reads keys", reads + "thread S futex_do_wait|" + keyMode, link.Listening},
	{"a thread that reads beside one that polls", reads + "thread S ep_poll|" + lineMode, link.Listening},
	{"a thread in an unknown wait", "thread S futex_wait|thread S io_cqring_wait", link.Unknown},

	{"a reader beside a worker", reads + second + "thread R 0", link.Listening},
	{"a sleeper beside another user's", "thread S do_wait" + second + "thread S 0", link.Unknown},
	{"a sleeper beside a zombie", "thread S do_wait" + second + "thread Z 0", link.Sleeping},
	{"a sleeper beside one that ended", "thread S do_wait|changed", link.Working},
	{"a sleeper in a partial list", "thread S do_wait|partial", link.Unknown},
}

func TestActivity(t *testing.T) {
	for _, c := range activityCases {
		if got, err := factsOf(job("a", c.lines)); got.Activity != c.want || err != nil {
			t.Errorf("%s: got %+v (%v), want activity %d", c.name, got, err, c.want)
		}
	}
}

func TestFacts(t *testing.T) {
	for text, want := range map[string]link.Facts{
		job("a) R 1 (b", reads+lineMode):                      {Known: true, Canonical: true, Echo: true, Activity: link.Reading, Foreground: "a) R 1 (b", PID: 20},
		job("zsh", reads+"noise|command -zsh\t|"+keyMode):     {Known: true, Activity: link.Reading, Foreground: "zsh", PID: 20, Shell: true},
		job("sh", "thread R 0|command sh\t|modes "):           {Activity: link.Working, Foreground: "sh", PID: 20},
		job("a", "thread S do_wait"+second+reads):             {Activity: link.Reading, Foreground: "b", PID: 21},
		job("ssh", "thread S unix_stream_read_generic"):       {Activity: link.Listening, Foreground: "ssh", PID: 20},
		shellLine + "\n" + shellLine:                          {Activity: link.Working},
		shellLine + "\npartial\n" + shellLine:                 {},
		strings.Replace(job("a", reads), " 20 0", " 19 0", 1): {Activity: link.Working, Foreground: "a", PID: 20},
	} {
		want.Remote = true
		if got, err := factsOf(text); got != want || err != nil {
			t.Errorf("%q: got %+v (%v), want %+v", text, got, err, want)
		}
	}
}

func TestDeviceNumber(t *testing.T) {
	for path, want := range map[string]int{"/dev/pts/0": pts0, "/dev/pts/300": 1083436, "/dev/ttys001": 0, "7": 0, "/dev/pts/1\nid": 0} {
		if got, err := deviceNumber(path); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d (%v), want %d", path, got, err, want)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	for _, c := range activityCases {
		f.Add(job("a) (b", c.lines))
	}
	f.Add("thread S\nfd\nprocess )\nshell (")
	f.Fuzz(func(t *testing.T, text string) {
		facts, err := factsOf(text)
		flagsFit := facts.Known || !facts.Canonical && !facts.Echo
		shellFits := !facts.Shell || facts.Activity >= link.Listening
		readingFits := facts.Activity != link.Reading || strings.Contains(text, string(terminalKind))
		if facts.Remote != (err == nil) || facts.LeaderInFront || !flagsFit || !shellFits || !readingFits {
			t.Errorf("got %+v (%v)", facts, err)
		}
	})
}
