package equipment_test

import (
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// pc starts a machine that has nothing to boot, with its console on a serial line.
func pc(t *testing.T, firmware string, o sessions.Options, arguments ...string) termtest.Term {
	t.Helper()
	qemu := toCmd(append([]string{
		testenv.Need(t, "qemu-system-x86_64"), "-bios", testenv.NeedFile(t, firmware),
		"-vga", "none", "-display", "none", "-nic", "none", "-monitor", "none", "-serial", "stdio",
	}, arguments...))
	testenv.Home(t)
	return termtest.OnConsole(t, qemu, o)
}

func TestSeaBIOSBootMenu(t *testing.T) {
	s := pc(t, "/usr/share/seabios/bios-256k.bin", sessions.Options{}, "-m", "64", "-machine", "graphics=off", "-boot", "menu=on,splash-time=65000")
	s.Shows("Press ESC")
	s.Key("escape")
	s.Shows(`DVD/CD \[.*\]\s*$`)
	s.Await(sessions.Menu).Do(sessions.Input{Kind: sessions.Option, Text: "dvd", Wait: sessions.Wait{For: "Booting from"}})
	s.Shows(`DVD/CD\]\s+Booting from DVD/CD`)
}

func TestOVMFSetUp(t *testing.T) {
	s := pc(t, "/usr/share/ovmf/OVMF.fd", sessions.Options{Rows: 50, Encoding: "cp437"}, "-M", "q35", "-m", "256")
	s.Shows("startup.nsh")
	s.Keys("<Space>") // it cuts the countdown short, and does no harm after it
	s.Shows("Shell>")
	s.Await(sessions.AtPrompt).Line("mode 80 25") // less to paint
	s.Await(sessions.AtPrompt).Line("exit")
	choose := func(shown, option string) {
		t.Helper()
		s.Shows(shown)
		s.Await(sessions.Menu).Select(option, "")
	}
	choose("Reset(?s:.*)Select Entry", "Select Language")
	choose("Fran.ais +│\n.*└─+┘", "Standard English")
	s.Shows("Reset(?s:.*)Select Entry")
	_, err := s.Await(sessions.Menu).Try(sessions.Input{Kind: sessions.Option, Text: "Manager"})
	termtest.Refused(t, fault.OptionAmbiguous, err)
	choose("Reset", "Boot Manager")
	choose("exit the Boot Manager", "internal shell")
	s.Shows("UEFI Interactive Shell")
}

func TestMenuWithoutAPromptGetsNoEnter(t *testing.T) {
	keys := make(chan string, 1)
	device := &termtest.Device{Answer: func(d *termtest.Device, _ string) string {
		d.Say("\nPress ESC for boot menu.\n")
		d.Key()
		d.Say("\nSelect boot device:\n\n1. Disk\n2. Network\n")
		keys <- string([]byte{d.Key(), d.Key()})
		return ""
	}}
	s := device.Start(t, sessions.Options{})
	s.Until("", "Press ESC")
	s.Key("escape")
	s.Await(sessions.Menu).Select("net", "")
	s.Keys("x")
	if got := <-keys; got != "2x" {
		t.Errorf("the device read %q", got)
	}
}

func TestEnterDoesNotUndoATick(t *testing.T) {
	s := termtest.Python(t, `
on = False
while True:
    say('\x1b[30;47m\x1b[2J\x1b[3;4HQuiet boot\x1b[3;31H\x1b[37;40m[%s]\x1b[30;47m\x1b[4;4HSave\x1b[23;2H^v=Move Highlight' % ' X'[on])
    on ^= os.read(0, 1) in b' \r'
`).Await(sessions.Menu)
	for range 2 {
		r := s.Select("Quiet boot", "")
		r.Check(*r.Menu.Options[0].Checked, "a ticked box")
	}
}

func TestAdviceOnEncodingAndSize(t *testing.T) {
	for name, c := range map[string]struct{ output, want string }{
		"frames":       {`\332` + strings.Repeat(`\304`, 30) + `\n`, `encoding "cp437"`},
		"accents":      {strings.Repeat(`caf\351 `, 30), `"latin1"`},
		"double bytes": {strings.Repeat(`\244\244\244\345`, 40), `"big5"`},
		"stray byte":   {`caf\351\n`, ""},
		"binary":       {strings.Repeat(`\377\003\376\020`, 30), ""},
		"tall":         {`\033[48;1Ha\033[49;1Hb\033[50;1Hc\033[H`, "rows 50 and cols 80"},
		"wide":         {`\033[1;90Ha\033[2;100Hb\033[3;90Hc\033[H`, "rows 24 and cols 100"},
		"probes":       {strings.Repeat(`\033[999;999Hx\033[60;200H\033[H`, 5), ""},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Home(t)
			s := termtest.Local(t, "sh", sessions.Options{Rows: 24, Cols: 80})
			command := `printf '` + c.output + `'; printf '\n%s\n' over`
			told := s.Until(command, "(?m)^over").Warning + s.Unread().Warning
			if !strings.Contains(told, c.want) || c.want == "" && told != "" {
				t.Errorf("the warning is %q, want %q", told, c.want)
			}
			if again := s.Until(command, "(?m)^over").Warning; again != "" {
				t.Errorf("warned again: %s", again)
			}
		})
	}
}
