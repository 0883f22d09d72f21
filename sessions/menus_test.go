package sessions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func inHome(name string) string { return filepath.Join(os.Getenv("HOME"), name) }

func TestDialogAndWhiptail(t *testing.T) {
	for program, noTags := range map[string]string{"dialog": "--no-tags", "whiptail": "--notags", "whiptail --fullbuttons": "--notags"} {
		t.Run(program, func(t *testing.T) {
			testenv.Need(t, strings.Fields(program)[0])
			s := termtest.Bash(t)
			run := func(arguments string) termtest.Result {
				return s.Line(program + " " + noTags + " " + arguments + " 2>~/choice")
			}
			chosen := func(want string) {
				t.Helper()
				if got := strings.ReplaceAll(testenv.Read(t, inHome("choice")), `"`, ""); got != want {
					t.Errorf("%q was chosen, want %q", got, want)
				}
			}
			r := run(`--menu Host 16 40 6 $(for i in $(seq 30); do echo t$i node-$i-x; done)`).Is(sessions.Menu)
			r.Check(r.Output == "" && r.Menu.Selected == "node-1-x" && len(r.Highlights) > 0, "the menu, and no output")
			_, err := s.Try(sessions.Input{Kind: sessions.Option, Text: "node-2"})
			termtest.Refused(t, fault.OptionAmbiguous, err)
			s.Select("Cancel", "highlight")
			s.Select("-27-", "").Prints("").Exits(0)
			chosen("t27")

			run("--checklist Parts 14 40 4 a Docs on b Tests off c Tools off")
			r = s.Select("Tools", "toggle")
			r.Check(*r.Menu.Options[2].Checked, "a ticked box")
			s.Select("ok", "").Exits(0)
			chosen("a c")

			run("--radiolist Size 14 40 4 s Small on m Medium off")
			s.Select("Medium", "").Exits(0)
			chosen("m")

			run("--yesno Sure? 10 30").Is(sessions.Confirmation)
			s.Select("No", "").Exits(1)
			_, err = s.Try(sessions.Input{Kind: sessions.Option, Text: "No"})
			termtest.Refused(t, fault.NoMenu, err)
		})
	}
}

func TestFzf(t *testing.T) {
	testenv.Need(t, "fzf")
	s := termtest.Bash(t)
	for _, layout := range []string{"", "--height 6", "--height 6 --reverse --cycle"} {
		s.Until("seq -f 'item %g.' 12 | fzf >~/choice "+layout, "12/12")
		s.Await(sessions.Menu).Select("M 11", "").Exits(0)
		s.Line("cat ~/choice").Prints("item 11.")
	}
	s.Until("seq -f 'item %g' 5 | fzf --multi >~/choice", "5/5")
	s.Await(sessions.Menu).Select("item 2", "toggle")
	s.Select("item 4", "").Exits(0)
	s.Line("cat ~/choice").Prints("item 2\nitem 4")
}

func TestInquirerStylePrompt(t *testing.T) {
	s := termtest.Python(t, `
items, at = ['Staging', 'Production', 'Production (EU)'], 0
while True:
    say('\x1b[?25l? Deploy to (Use arrow keys)' + ''.join('\r\n' + ('\x1b[36m❯ %s\x1b[m' if i == at else '  %s') % x for i, x in enumerate(items)))
    key = os.read(0, 9)
    say('\x1b[3A\r\x1b[J')
    if key == b'\r': break
    at = (at + {b'\x1b[B': 1, b'\x1b[A': -1}[key]) % 3
say('deploying to %s\r\n' % items[at])
`).Await(sessions.Menu)
	s.Select("Production", "").Prints("deploying to Production").Exits(0)
}

func TestFirewallConsoleOfThreeLevels(t *testing.T) {
	page := func(title string, items ...string) string {
		text := "\n\n" + title + "\n\n"
		for i, item := range items {
			text += fmt.Sprintf("    %d.  %s\n", i+1, item)
		}
		return text + "    0.  Exit\n\n    Select Menu Number [0-3]: "
	}
	path := ""
	device := &termtest.Device{Answer: func(_ *termtest.Device, line string) string {
		path += line
		return map[string]string{
			"": page("Main Menu", "Network", "System", "Device Management"), "3": page("Device Management", "Reset", "Advanced"),
			"32": page("Advanced", "Device Console", "Flush Reports"), "321": "\nconsole> ",
		}[path]
	}}
	s := device.Start(t, sessions.Options{})
	s.Line("").Is(sessions.Menu)
	s.Select("device", "").Is(sessions.Menu)
	s.Select("2", "").Is(sessions.Menu)
	r := s.Select("1. Device Console", "").Is(sessions.AtPrompt)
	r.Check(r.LastPrompt == "console>", "the console")
	device.Received(t, "", "3", "2", "1")
}

func TestMenuThatActsOnTheKeyGetsNoEnter(t *testing.T) {
	needProc(t)
	s := termtest.Python(t, `
say('1) Start\r\n2) Stop\r\nChoice: ')
key = os.read(0, 9).decode()
say(key)
time.sleep(0.5)
say('\r\nReally? [Y/n] ')
say('\r\ngot %s %s' % (key, os.read(0, 9).decode()))
`).Await(sessions.Menu)
	s.Select("Stop", "").Is(sessions.Confirmation)
	s.Keys("n").Prints("got 2 n")
}

func TestEditors(t *testing.T) {
	for command, keys := range map[string]string{
		"vim -u NONE -N -n": "i<lt>p>你好<Enter>two<Esc>Oone<Esc>:wq<Enter>",
		"nano -I":           "<lt>p>你好<Enter>one<Enter>two<C-o><Enter><C-x>",
	} {
		testenv.Need(t, strings.Fields(command)[0])
		s := termtest.Bash(t)
		s.Line(command + " ~/page").Is(sessions.Fullscreen)
		_, err := s.Try(sessions.Input{Kind: sessions.Keys, Text: "iX<Dwon>"})
		termtest.Refused(t, fault.InvalidParams, err)
		s.Keys(keys)
		s.Await(sessions.AtPrompt).Line("cat ~/page").Prints("<p>你好\none\ntwo")
	}
}

func TestPasteMouseAndSmallAnswers(t *testing.T) {
	testenv.Need(t, "vim")
	s := termtest.Bash(t)
	_, err := s.Try(sessions.Input{Kind: sessions.Keys, Text: "x<Click 1,1>"})
	termtest.Refused(t, fault.InvalidParams, err)
	s.Line("seq 50; vim -u NONE -N -n -c 'set autoindent mouse=a ttymouse=sgr'")
	s.Keys("i")
	s.Do(sessions.Input{Text: "if a:\n    b\nc", Raw: true, Paste: true})
	s.Keys("<Esc><Click 2,5>")
	before := s.Shows("if a:\n    b\nc")
	r := s.Keys("rB")
	r.Check(r.Screen == nil && len(r.ChangedRows) == 1 && r.ChangedRows[0] == sessions.Row{Row: 2, Text: "    B"}, "one changed row")
	view := termtest.Must(s.Screen(t.Context(), sessions.ScreenRequest{SinceVersion: &before.Version, Scrollback: 2}))(t)
	if view.Screen != nil || len(view.ChangedRows) != 1 || view.Version <= before.Version || view.Scrollback != "10\n11" {
		t.Errorf("got %s", termtest.Show(view))
	}
}

func TestBrowsers(t *testing.T) {
	for _, c := range []struct{ program, command, ready, keys, then, quit string }{
		{"less", "seq 500 | less", "^39", "/^250<Enter>", `\A250\n`, "q"},
		{"mc", "mkdir -p ~/d/inner; touch ~/d/inner/found; mc -u ~/d ~", "inner", "<Down><Enter>", "found", "<F10>"},
		{"top", "top -d 0.1", "PID", "1", "Cpu0", "q"},
		{"htop", "htop -d 1", "PID", "<F2>", "Display options", "<F10>q"},
	} {
		t.Run(c.program, func(t *testing.T) {
			testenv.Need(t, c.program)
			s := termtest.Bash(t)
			s.Until(c.command, c.ready)
			r := s.Unread()
			r.Check(r.IsComplete && r.CursorRow > 0 && r.Output == "" && r.Menu == nil, "a screen and no output")
			s.Keys(c.keys)
			s.Shows(c.then)
			s.Keys(c.quit)
			s.Await(sessions.AtPrompt)
		})
	}
}

func TestChoosingInBrowsers(t *testing.T) {
	t.Run("ncdu", func(t *testing.T) {
		testenv.Need(t, "ncdu")
		s := termtest.Bash(t)
		s.Until("mkdir -p ~/d/{log,logs,dir{10..70}}; touch ~/d/log/found; ncdu ~/d", "Total disk usage")
		r := s.Await(sessions.Fullscreen).Unread()
		r.Check(r.Menu == nil, "no menu that repeats the screen")
		_, err := s.Try(sessions.Input{Kind: sessions.Option, Text: "dir6"})
		termtest.Refused(t, fault.OptionAmbiguous, err)
		s.Select("log", "")
		s.Shows("found")
		s.Keys("<Down>d")
		s.Shows("Are you sure")
		if _, err = s.Try(sessions.Input{Kind: sessions.Option, Text: "found"}); err == nil {
			t.Error("a row was chosen while a dialog had the keys")
		}
	})
	t.Run("tig", func(t *testing.T) {
		testenv.Need(t, "tig")
		testenv.Need(t, "git")
		s := termtest.Bash(t)
		s.Line("git init -q ~/r; cd ~/r; for n in One Two Three; do git -c user.name=A -c user.email=a@b commit -q --allow-empty -m \"Step $n\" -m body-$n; done").Exits(0)
		s.Until("tig", "Step One")
		s.Await(sessions.Fullscreen).Select("two", "")
		s.Shows("body-Two")
	})
	t.Run("htop", func(t *testing.T) {
		testenv.Need(t, "htop")
		s := termtest.Bash(t)
		s.Until("htop --readonly", "PID")
		_, err := s.Try(sessions.Input{Kind: sessions.Option, Text: "htop"})
		termtest.Refused(t, fault.NoMenu, err)
		s.Keys("<F6>")
		s.Await(sessions.Menu).Select("user", "")
		s.Shows("USER *[△▽+-]")
	})
}

func TestWaitOutlastsARedrawButNotASpinner(t *testing.T) {
	s := termtest.Python(t, `
say('\x1b[?1049hready')
os.read(0, 1)
say('\x1b[?2026h\x1b[2;1Hfirst half')
select.select([0], [], [], 0.2)
say('\x1b[3;1Hsecond half\x1b[?2026l')
for n in range(10**6):
    say('\x1b[5;1H%d' % n)
    select.select([0], [], [], 0.002)
`)
	s.Shows("ready")
	r := s.Do(sessions.Input{Kind: sessions.Keys, Text: "x", Wait: sessions.Wait{Screen: "full"}})
	r.Check(r.IsComplete && strings.Contains(*r.Screen, "second half"), "the whole redraw")
}

func TestFloodOfDrawingIsWaitedOut(t *testing.T) {
	needProc(t)
	s := termtest.Bash(t)
	testenv.Write(t, inHome("drawing"), strings.Repeat("\x1b[2;5Hone\x1b[9;9Htwo\x1b[K\x1b[2;5Hsix\x1b[20;1Hten\x1b[9;9Hfour", 200_000))
	s.Line("cat ~/drawing ~/drawing ~/drawing; echo").Exits(0)
}

func TestEnterAndEscapeStandApart(t *testing.T) {
	s := termtest.Python(t, `
say('> ')
while True:
    burst = os.read(0, 99)
    while select.select([0], [], [], 0.06)[0]: burst += os.read(0, 99)
    say('\r\nread %r\r\n> ' % burst)
`).Await(sessions.AtPrompt)
	s.Until("hello", `read b'\\r'`)
	s.Do(sessions.Input{Kind: sessions.Keys, Text: "<Esc>k", Wait: sessions.Wait{For: "read b'k'"}})
	s.Shows(`read b'hello'\n(?s:.*)read b'\\r'\n(?s:.*)read b'\\x1b'\n(?s:.*)read b'k'`)
}

func TestAutoPage(t *testing.T) {
	for marker, erase := range map[string]string{
		" --More-- ": "\b\b\b\b\b\b\b\b\b\b          \b\b\b\b\b\b\b\b\b\b", "---(more 40%)---": "\r                \r",
		"  ---- More ----": "\x1b[42D                \x1b[42D", "<--- More --->": "\n",
	} {
		want := "a\n\nb\n  c\nd"
		device := &termtest.Device{Answer: func(d *termtest.Device, line string) string {
			for text := range strings.Lines(map[string]string{"show": "\n" + want}[line]) {
				if d.Say(text); text == "a\n" || text == "b\n" {
					d.Say(marker)
					d.Key()
					d.Work(50 * time.Millisecond)
					d.Say(erase)
				}
			}
			return "\nedge1#"
		}}
		s := device.Start(t, sessions.Options{})
		s.Line("")
		s.Do(sessions.Input{Text: "show", AutoPage: true}).Prints(want).Is(sessions.AtPrompt)
		s.Line("show").Is(sessions.Pager)
		s.Do(sessions.Input{Text: " ", Raw: true, AutoPage: true}).Is(sessions.AtPrompt)
		device.Received(t, "", "show", "show")
	}
}
