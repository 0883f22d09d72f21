package classify

import (
	"strings"
	"testing"
)

var entries = []string{
	"[   12.345678] usb 1-1: new device", "<6>[   12.345678] eth0: up", "[ 12.3][ T1] init: ready", "Mar  1 00:01:02 box sshd[7]: Invalid user: x",
	"2026-03-01T00:01:02+01:00 port 3: down", "2026/03/01 00:01:02  Port Los", "*Mar  1 00:01:02.123: %LINK-3-UPDOWN: Gi0/1, down",
	"000123: *Mar  1 00:01:02: %SYS-5-X: y", "%SYS-5-CONFIG_I: Configured", "2026 Mar  1 00:01:02 sw1 %ETHPORT-5-IF_UP: up",
	"%Jan  1 00:01:02:123 2026 sw1 IFNET/3/PHY: down", "#Jan  1 2026 00:01:02 sw1 trap", "I (312) wifi: started", "[00:00:01.000,000] <inf> net: up",
	"03-01 00:01:02.123  412  412 I Radio: on", "[12:00:01] tick", "12:00:01.123 tick", "[  OK  ] Started cron.", "[INFO] tick",
}

func TestWhatWaitsUnderALog(t *testing.T) {
	for _, line := range []string{
		"sw1#", "sw1(config)#", "<R1>", "ada@box:~$ ", "/ # ", "Password: ", "box login: ", "Username:", "Go on? [y/N] ", "Reload? [confirm]",
		"Destination filename [a]? ", " --More-- ", "set rule --More--",
	} {
		var seen Prompts
		settle(&seen, "sw1#")
		classify := func(text string) Verdict {
			in := screen(strings.Repeat("output\n", 30) + text)
			in.Seen = &seen
			return Classify(in)
		}
		want := classify(line)
		want.Buried, want.Line = true, 30
		for _, entry := range entries {
			logs := []string{entry, entry + "\n", "\n" + entry, "\n\n" + entry + "\n  and more\n", strings.Repeat(entry+"\n", 22)}
			for cut := range entry {
				logs = append(logs, entry+"\n"+entry[:cut])
			}
			for _, log := range logs {
				if got := classify(line + log); got != want {
					t.Errorf("%q:\n got %+v\nwant %+v", line+log, got, want)
					break
				}
			}
		}
	}
}

func TestFirstEntryMayBeCutOff(t *testing.T) {
	for _, text := range []string{"sw1#\n*", "sw1#*Mar  1 00:0", "Password: [  ", "Password: \n2026-0", "--More--2"} {
		if got := Classify(screen(text)); !got.Buried {
			t.Errorf("%q is %+v", text, got)
		}
	}
}

func TestALogThatWasAskedForIsOutput(t *testing.T) {
	for _, entry := range entries {
		if !IsLog(entry) {
			t.Errorf("%q is no log", entry)
		}
		for _, lead := range []string{"sw1#show logging\n", "sw1#show logging\nLog Buffer (4096 bytes):\n\n", "Go on? [y/N] y\n"} {
			for _, text := range []string{lead + entry, lead + entry + "\n", lead + entry + " because:"} {
				if got := Classify(screen(text)); got.State != Running {
					t.Errorf("%q is %+v", text, got)
				}
			}
		}
	}
}

func TestStampsThatBuryNothing(t *testing.T) {
	for text, want := range map[string]State{
		"Last login: Mon Mar  2 10:00:00 2026\n":   Running,
		"Built: 2026-03-01 10:00:00 UTC\n":         Running,
		"$ \n[12:00:01] ada@box:~$ sleep 9\n":      Running,
		"Password: \n[INFO] Enter the host name: ": InputPrompt,
		"[12:00:01] Password: ":                    PasswordPrompt,
		"Enter the size: 2048":                     InputPrompt,
		">>> [1":                                   AtPrompt,
		"# \n# ":                                   AtPrompt,
	} {
		if got := Classify(screen(text)); got.State != want || got.Buried {
			t.Errorf("%q is %+v", text, got)
		}
	}
}

func TestOnlyLog(t *testing.T) {
	log := strings.Repeat("[ 1.000000] tick\n", 30)
	for text, want := range map[string]bool{
		"sw1#" + log: true, log + "[ 1.0": true, strings.Repeat("[INFO] "+strings.Repeat("long ", 20)+"\n", 30): true,
		"": false, log + "sw1#": false, log + " --More-- ": false, log + "text\n[INFO] a\n": false, "sw1#[INFO] a\n": false,
	} {
		if OnlyLog(screen(text).Screen) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
