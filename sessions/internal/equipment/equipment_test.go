package equipment_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/rulestest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// These tests run a real routing suite and a real boot loader, each at the far end of a serial line.

// frrScript runs zebra, bgpd and vtysh in namespaces of their own, which end with it.
const frrScript = `set -e
mount -t tmpfs none /run; mount -t tmpfs none /var/tmp
D=/run/frr; mkdir $D; chown frr:frr $D; touch $D/vtysh.conf
for N in zebra bgpd; do
	touch $D/$N.conf; /usr/lib/frr/$N -d -f $D/$N.conf -i $D/$N.pid -z $D/zs --vty_socket $D >/dev/null 2>&1
	until [ -S $D/$N.vty ]; do sleep 0.05; done
done
VTYSH_PAGER='more -e' exec vtysh --vty_socket $D --config_dir $D`

// frr returns the command line of a router.
func frr(t *testing.T) []string {
	testenv.Need(t, "vtysh")
	testenv.NeedFile(t, "/usr/lib/frr/bgpd")
	isolate := []string{"--net", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c"}
	if os.Geteuid() != 0 || exec.Command(testenv.Need(t, "unshare"), append(isolate, "true")...).Run() != nil {
		testenv.Missing(t, "FRR needs root, and namespaces to run in")
	}
	return slices.Concat([]string{"unshare"}, isolate, []string{frrScript})
}

func toCmd(words []string) *exec.Cmd { return exec.Command(words[0], words[1:]...) }

func TestFRR(t *testing.T) {
	testenv.Home(t)
	s := termtest.OnConsole(t, toCmd(frr(t)), sessions.Options{}).Await(sessions.AtPrompt)
	config := func() string {
		return s.Do(sessions.Input{Text: "do show running-config", AutoPage: true}).Is(sessions.AtPrompt).Output
	}
	s.Line("configure terminal\nrouter bgp 65001\nneighbor 192.0.2.1 remote-as 65002\nexit")

	for _, line := range []string{"no router bgp ?", "no router bgp ? ", "no router bgp ? 65001"} {
		r := s.Line(line).Is(sessions.AtPrompt)
		r.Check(strings.Contains(r.Output, "AS number") && !strings.Contains(r.Output, "no router") && r.PendingInput == "", "the help alone, and an empty line")
		r.Check((r.Warning != "") == strings.HasSuffix(line, "1"), "a warning only if the line was meant to run")
	}
	if got := config(); !strings.Contains(got, "router bgp 65001") {
		t.Fatalf("asking for help changed the configuration:\n%s", got)
	}

	r := s.Do(sessions.Input{Text: "interface eth0\ndescription uplink\ninterfaze eth1\nshutdown", StopOn: "^%"})
	r.Check(r.StoppedAt != nil && *r.StoppedAt == sessions.StoppedAt{Line: 3, Text: "interfaze eth1"} && strings.Contains(r.Output, "Unknown command"), "a stop at the typo")
	if got := config(); strings.Contains(got, "shutdown") || !strings.Contains(got, "description uplink") {
		t.Fatalf("the configuration is\n%s", got)
	}

	for i := range 20 { // enough for several pages
		s.Line(fmt.Sprintf("interface eth%d\ndescription port", i))
	}
	s.Line("end")
	s.Line("show running-config").Is(sessions.Pager)
	_, err := s.Try(sessions.Input{Text: "show ip route"})
	termtest.Refused(t, fault.NotAtPrompt, err)
	s.Line("q").Is(sessions.AtPrompt)
	if screen := *s.Shows("").Screen; strings.Contains(screen, "Unknown command") {
		t.Errorf("part of a command ran:\n%s", screen)
	}
}

func TestReadOnlyRecipeHoldsAgainstFRR(t *testing.T) {
	testenv.Home(t)
	free := termtest.OnConsole(t, toCmd(frr(t)), sessions.Options{}).Await(sessions.AtPrompt)
	free.Line("configure terminal\nrouter bgp 65001\nend")
	for i := range 20 { // enough for several pages
		free.Line(fmt.Sprintf("configure terminal\ninterface eth%d\ndescription port\nend", i))
	}
	free.Line("clear bgp *")
	s := free.Under(rulestest.Recipe(t, "read-only", "/dev/*"), nil)
	for _, in := range []sessions.Input{
		{Kind: sessions.Keys, Text: "<Up><Enter>"}, {Text: "conf t"}, {Text: "wr"}, {Text: "show version\nconf t\nno router bgp"},
		{Text: "conf t\r", Raw: true}, {Kind: sessions.Keys, Text: "conf<Tab>t<Enter>"}, {Kind: sessions.Keys, Text: "conf t<C-z>"}, {Kind: sessions.Keys, Text: "show<C-u>conf t<Enter>"},
	} {
		s.Forbidden(in)
		r := s.Line("").Is(sessions.AtPrompt)
		r.Check(!strings.Contains(r.LastPrompt, "config") && r.Output == "", "nothing to have run after "+in.Text)
	}
	r := s.Line("show ip ?").Is(sessions.AtPrompt)
	r.Check(strings.Contains(r.Output, "route"), "the help")
	r = s.Keys("sh runn<Tab>| include bgp<Enter>").Is(sessions.AtPrompt)
	r.Check(strings.Contains(r.Output, "router bgp 65001"), "the configuration as it was")
	s.Line("show running-config").Is(sessions.Pager)
	s.Line("q").Is(sessions.AtPrompt)
	r = s.Do(sessions.Input{Text: "sh run", AutoPage: true}).Is(sessions.AtPrompt)
	r.Check(strings.Contains(r.Output, "interface eth19"), "every page")
}

func TestUBootCountdown(t *testing.T) {
	qemu := toCmd(termtest.UBoot(t))
	testenv.Home(t)
	s := termtest.OnConsole(t, qemu, sessions.Options{})
	s.Shows("stop autoboot")
	// The countdown lasts two seconds, which a busy machine must not use up.
	termtest.WhileStopped(t, qemu.Process.Pid, func() {
		_, err := s.Try(sessions.Input{Text: "reset"})
		termtest.Refused(t, fault.NotAtPrompt, err)
	})
	s.Await(sessions.Confirmation).Line("").Is(sessions.AtPrompt)
	s.Line("echo whole").Prints("whole")
	if r := s.Line("?"); !strings.Contains(r.Output, "bootm") {
		t.Errorf("? is a command here, and gave %s", termtest.Show(r.Observation))
	}
	if page := termtest.Must(s.Page(t.Context(), sessions.PageRequest{MaxBytes: 1 << 16}))(t); strings.Contains(page.Output, "Unknown command") {
		t.Errorf("part of a command ran:\n%s", page.Output)
	}
}

func TestBoardInALocalEmulator(t *testing.T) {
	board := strings.Join(termtest.UBoot(t), " ")
	s := termtest.Bash(t)
	// U-Boot polls for keys, so its emulator is never off the processor.
	s.Do(sessions.Input{Text: board, Wait: termtest.Answering(sessions.Answer{When: "stop autoboot", Keys: "<Space>"})}).Gave(1).Is(sessions.AtPrompt)
	s.Line("echo whole").Prints("whole").Is(sessions.AtPrompt)
}

func TestUBootIsStoppedEveryTime(t *testing.T) {
	qemu := toCmd(termtest.UBoot(t))
	testenv.Home(t)
	s := termtest.OnConsole(t, qemu, sessions.Options{})
	stop := termtest.Answering(sessions.Answer{When: "stop autoboot", Keys: "<Space>"})
	termtest.Must(s.Read(t.Context(), stop))(t)
	for range 20 {
		r := s.Do(sessions.Input{Text: "reset", Wait: stop}).Gave(1)
		r.Check(r.LastPrompt == "=>" && strings.HasSuffix(strings.TrimRight(r.Output, " 012\n"), "autoboot:"), "the prompt, with nothing tried after the countdown")
	}
	s.Line("echo whole").Prints("whole")
}
