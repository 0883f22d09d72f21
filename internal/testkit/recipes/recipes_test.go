package recipes

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
)

var recipes = []struct {
	title, guidance string
	follow          func(*testing.T, *agent)
}{
	{"A firewall's numbered menu", "Choose by label with `select_option`, so that a menu renumbered by an upgrade can't send you to the wrong item.\n" +
		"The firewall is a mock behind a real SSH connection.", numberedMenu},
	{"A round of access points", "One call logs in to each, answers `--More--`, and logs out. Those that agree share one result, so the odd one stands out.\n" +
		"The access points are mocks over SSH that pause after each row.", accessPoints},
	{"A long job over a bad link", "With `persistent`, `ai-tmux` on the far machine keeps the terminal. Here the link is cut after the second call, pty-mcp\n" +
		"is restarted, and the job ends while nobody is attached. The host is a test SSH server on loopback; the job is a script.", longJob},
	{"A serial login", "`prepare_secret` asks a person for the password before the device starts its login timer, and `send_secret` types it; the\n" +
		"agent never sees it. The switch is a mock on a pseudo-terminal, and a script in `PTY_MCP_ASKPASS` plays the person.", serialLogin},
	{"A board's boot loader, through a console server", "The countdown lasts two seconds, so `answers` stops it. To catch a board that a person resets, give them to `read_output`.\n" +
		"This is real U-Boot in QEMU, behind real ser2net.", bootLoader},
	{"A REPL and a debugger", "Each call returns at the next prompt, and `last_prompt` tells you which program is listening. This is real Python and pdb.", debugger},
	{"Containers", "Run `docker exec -it` as the session's command. No Docker engine took part here: `docker` is a stand-in that checks\n" +
		"its arguments and its terminal, then runs `sh`.", container},
}

func numberedMenu(t *testing.T, a *agent) {
	sshtest.Serve(t, "firewall", firewall)
	a.start()
	a.call("create_ssh_session", `{"host":"firewall","name":"fw"}`).is("menu")
	a.call("select_option", `{"session_id":"fw","option":"Device Management"}`).is("menu").has("Factory Reset")
	a.call("select_option", `{"session_id":"fw","option":"console"}`).at("console>")
	a.call("send_input", `{"session_id":"fw","input":"show ha"}`).prints("HA state: active").at("console>")
}

func accessPoints(t *testing.T, a *agent) {
	var names []string
	for n := 1; n <= 30; n++ {
		names = append(names, fmt.Sprint("ap-", n))
		sshtest.Serve(t, names[n-1], accessPoint(names[n-1], map[bool]string{false: "4.2", true: "4.1"}[n == 17]))
	}
	a.start()
	r := a.call("run_command", `{"hosts":`+termtest.Show(names)+`,"command":"show version\nshow radios\nshow alarms"}`)
	r.has(`"ap-30"],"output":"Firmware 4.2\nradio 1 up\nradio 2 up\nradio 3 up\nNo alarms"`).has(`["ap-17"],"output":"Firmware 4.1`)
	r.check(len(r.text) < 2000, "under 2 KB")
}

func longJob(t *testing.T, a *agent) {
	testenv.Need(t, "bash")
	t.Setenv("SHELL", "bash")
	testenv.Write(t, inHome("migrate"), "#!/bin/sh\necho started\nuntil [ -e cut ]; do sleep 0.05; done\necho 'done: 1200 rows'\n: >finished\n")
	startDaemon(t)
	link := sshtest.Serve(t, "db", sshtest.Shell)
	a.start()
	a.call("create_ssh_session", `{"host":"db","name":"job","persistent":true}`).at("box$")
	a.call("send_input", `{"session_id":"job","input":"./migrate","wait_for":"started"}`).matches()

	link.Cut()
	a.start()
	testenv.Write(t, inHome("cut"), "")
	testenv.Eventually(t, "the job finishing", func() bool {
		_, err := os.Stat(inHome("finished"))
		return err == nil
	})

	id := a.call("list_remote_sessions", `{"host":"db"}`).only("job")
	a.call("create_ssh_session", fmt.Sprintf(`{"host":"db","persistent":true,"session_id":%q}`, id))
	a.call("read_output", `{"session_id":"job"}`).has("done: 1200 rows").exits(0)
	a.call("close_session", `{"session_id":"job"}`).succeeds()
}

func serialLogin(t *testing.T, a *agent) {
	askpass(t)
	port := serialSwitch(t)
	a.start()
	a.call("create_serial_session", fmt.Sprintf(`{"device":%q,"baud_rate":115200,"name":"sw"}`, port))
	a.call("prepare_secret", `{"session_id":"sw","prompt":"Password for admin on the switch"}`).succeeds()
	a.call("send_control", `{"session_id":"sw","key":"enter"}`).is("input_prompt")
	a.call("send_input", `{"session_id":"sw","input":"admin"}`).is("password_prompt")
	// The person has left: only the prepared secret can log in now.
	testenv.Write(t, os.Getenv("PTY_MCP_ASKPASS"), "#!/bin/sh\nexit 1\n")
	a.call("send_secret", `{"session_id":"sw"}`).succeeds()
	a.call("read_output", `{"session_id":"sw"}`).at("switch#")
	a.call("send_input", `{"session_id":"sw","input":"show version"}`).prints("SwitchOS 4.2")
	for _, r := range a.calls {
		r.check(!strings.Contains(r.text, password), "no password")
	}
}

func bootLoader(t *testing.T, a *agent) {
	wire, command := termtest.NewWire(t), termtest.UBoot(t)
	server := termtest.NewConsoleServer(t, "rfc2217", wire.Path)
	a.start()
	a.call("create_serial_session", fmt.Sprintf(`{"device":%q,"baud_rate":115200,"name":"board","timeout_ms":100}`, server.Device))
	wire.Run(t, exec.Command(command[0], command[1:]...))
	const stop = `"answers":[{"when":"stop autoboot","keys":"<Space>"}]`
	a.call("read_output", `{"session_id":"board",`+stop+`}`).has(`"answered"`).at("=>")
	a.call("send_input", `{"session_id":"board","input":"printenv bootdelay"}`).prints("bootdelay=2")
	a.call("send_input", `{"session_id":"board","input":"reset",`+stop+`}`).has(`"answered"`).at("=>")
}

func debugger(t *testing.T, a *agent) {
	testenv.Need(t, "python3")
	testenv.Write(t, inHome("stats.py"), "def mean(xs):\n    return sum(xs) / len(xs)\n")
	a.start()
	a.call("create_local_session", `{"command":"python3 -q","name":"py"}`)
	a.call("read_output", `{"session_id":"py","wait_for":">>>"}`).matches()
	a.call("send_input", `{"session_id":"py","input":"import pdb, stats; stats.mean([])"}`).has("ZeroDivisionError").at(">>>")
	a.call("send_input", `{"session_id":"py","input":"pdb.pm()"}`).at("(Pdb)")
	a.call("send_input", `{"session_id":"py","input":"p xs"}`).prints("[]").at("(Pdb)")
	a.call("send_input", `{"session_id":"py","input":"continue"}`).at(">>>")
	a.call("send_input", `{"session_id":"py","input":"stats.mean([1, 2])"}`).prints("1.5")
}

func container(t *testing.T, a *agent) {
	testenv.Write(t, inHome("bin/docker"), "#!/bin/sh\n[ \"$*\" = 'exec -it web sh' ] && [ -t 0 ] || exit 125\nPS1='/ # ' APP_ENV=staging exec sh\n")
	t.Setenv("PATH", inHome("bin")+":"+os.Getenv("PATH"))
	a.start()
	a.call("create_local_session", `{"command":"docker exec -it web sh","name":"web"}`).at("/ #")
	a.call("send_input", `{"session_id":"web","input":"echo $APP_ENV"}`).prints("staging").at("/ #")
	a.call("send_input", `{"session_id":"web","input":"exit"}`).is("exited").exits(0)
}
