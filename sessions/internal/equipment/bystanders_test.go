package equipment_test

import (
	"bytes"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// A bystander is a real program that has a prompt but is no Unix shell. Over SSH it must receive only what was sent.
// None of these queries the terminal, so there are no replies to allow for.
type bystander struct {
	// setUp starts the servers that the program needs, and returns its command line.
	setUp func(t *testing.T) []string
	// prompt is how its prompt ends.
	prompt   string
	commands []exchange
}

// An exchange is a command and a pattern for its output.
type exchange struct{ command, output string }

var bystanders = map[string]bystander{
	"vtysh": {setUp: frr, prompt: "#", commands: []exchange{
		{"show version", "^FRRouting "}, {"configure terminal", "^$"}, {"do show daemons", "zebra bgpd"},
	}},
	"birdc": {setUp: birdc, prompt: "bird>", commands: []exchange{
		{"show status", "Router ID is 192.0.2.1"}, {"eval 6*7", "^42$"},
	}},
	"psql": {setUp: psql, prompt: "postgres=#", commands: []exchange{
		{"create temp table t as select 6*7;", "^SELECT 1$"}, {"table t;", `42\n\(1 row\)`}, {`\echo done`, "^done$"},
	}},
	"gdb": {setUp: installed("gdb", "-q", "-nx"), prompt: "(gdb)", commands: []exchange{
		{"print 6*7", `^\$1 = 42$`}, {"print $1+1", `^\$2 = 43$`},
	}},
	"python3": {setUp: installed("python3", "-q"), prompt: ">>>", commands: []exchange{
		{"n = 6*7", "^$"}, {"print(n)", "^42$"},
	}},
	"U-Boot": {setUp: termtest.UBoot, prompt: "=>", commands: []exchange{
		{"setenv n 42", "^$"}, {"echo $n", "^42$"},
	}},
}

// launched is printed just before a bystander starts. Input after it can only be for the bystander.
const launched = "launched"

func TestBystandersReceiveOnlyWhatWasSent(t *testing.T) {
	for name, b := range bystanders {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, "bash")
			home := testenv.Home(t)
			launcher := testenv.Write(t, filepath.Join(home, "launch"), "#!/bin/sh\necho "+launched+"\nexec "+quoted(b.setUp(t))+"\n")

			t.Run("as the login shell", func(t *testing.T) {
				far := new(recorder)
				link := far.serve(t, "appliance", "exec "+launcher)
				b.converse(termtest.OverSSH(t, termtest.Manager(t), "appliance", ""), far)
				if len(far.early) > 0 {
					t.Errorf("it was sent %q before it started", far.early)
				}
				if n := link.Channels.Load(); n != 1 {
					t.Errorf("%d channels were opened", n)
				}
			})
			t.Run("started from bash", func(t *testing.T) {
				far := new(recorder)
				far.serve(t, "lab", "")
				s := termtest.OverSSH(t, termtest.Manager(t), "lab", "").Await(sessions.AtPrompt)
				s.Line(launcher)
				b.converse(s, far)
			})
		})
	}
}

// converse runs the commands, ends the session, and checks all that the program received.
func (b bystander) converse(s termtest.Term, far *recorder) {
	s.Shows(regexp.QuoteMeta(b.prompt) + " ?$")
	s.Await(sessions.AtPrompt)
	var sent string
	for _, c := range b.commands {
		r := s.Line(c.command).Is(sessions.AtPrompt)
		r.Check(regexp.MustCompile(c.output).MatchString(r.Output), "output that matches "+c.output)
		sent += c.command + "\r"
	}
	if err := s.Close(s.T.Context()); err != nil {
		s.T.Fatal(err)
	}
	testenv.Eventually(s.T, "the end of the input", far.hasEnded)
	if string(far.received) != sent {
		s.T.Errorf("it received %q, want %q", far.received, sent)
	}
}

// A recorder is a terminal's channel that keeps what the client sends. Its fields are final once it has ended.
type recorder struct {
	ssh.Channel

	mu sync.Mutex
	// early came before the launch, and received after.
	early, received []byte
	// banner is the output up to the launch.
	banner         []byte
	started, ended bool
}

// serve starts a machine whose terminal is recorded. It runs the login command, or bash if that is empty.
func (r *recorder) serve(t *testing.T, alias, login string) *sshtest.Link {
	var first sync.Once
	return sshtest.Serve(t, alias, func(c sshtest.Channel) int {
		first.Do(func() {
			if c.Command != "" || c.Sizes == nil {
				t.Errorf("the first channel is not a login on a terminal: its command is %q", c.Command)
			}
			r.Channel, c.Channel, c.Command = c.Channel, r, login
		})
		return sshtest.Shell(c)
	})
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.Channel.Read(p)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.started {
		r.received = append(r.received, p[:n]...)
	} else {
		r.early = append(r.early, p[:n]...)
	}
	r.ended = err != nil
	return n, err
}

func (r *recorder) Write(p []byte) (int, error) {
	r.mu.Lock()
	if !r.started {
		r.banner = append(r.banner, p...)
		r.started = bytes.Contains(r.banner, []byte(launched))
	}
	r.mu.Unlock()
	return r.Channel.Write(p)
}

func (r *recorder) hasEnded() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ended
}

func quoted(words []string) string {
	var line []string
	for _, word := range words {
		line = append(line, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(line, " ")
}

func installed(program string, arguments ...string) func(*testing.T) []string {
	return func(t *testing.T) []string { return append([]string{testenv.Need(t, program)}, arguments...) }
}

// runServer runs a server until the test ends, and waits until a client's command line succeeds.
func runServer(t *testing.T, server *exec.Cmd, client ...string) {
	t.Helper()
	server.Stderr = t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Process.Signal(syscall.SIGTERM), server.Wait() })
	testenv.Eventually(t, "an answer from "+server.Path, func() bool { return toCmd(client).Run() == nil })
}

// birdc starts a BIRD that has no way to change the machine's routes, and returns its client's command line.
func birdc(t *testing.T) []string {
	home := os.Getenv("HOME")
	socket := filepath.Join(home, "bird.ctl")
	client := []string{testenv.Need(t, "/usr/sbin/birdc"), "-s", socket}
	config := testenv.Write(t, filepath.Join(home, "bird.conf"), "log stderr all;\nrouter id 192.0.2.1;\nprotocol device {}\n")
	runServer(t, exec.Command(testenv.Need(t, "/usr/sbin/bird"), "-f", "-c", config, "-s", socket), append(client, "show status")...)
	return client
}

// psql starts a PostgreSQL that listens only on a Unix socket, and returns its client's command line.
func psql(t *testing.T) []string {
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if len(servers) == 0 {
		testenv.Missing(t, "PostgreSQL's server is not installed")
	}
	dir := termtest.Must(os.MkdirTemp("/tmp", "pg"))(t) // another user can't enter the scratch home
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	client := []string{testenv.Need(t, "psql"), "-X", "-h", dir, "-U", "postgres", "postgres"}
	var owner syscall.SysProcAttr
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		nobody := termtest.Must(user.Lookup("nobody"))(t)
		uid, gid := termtest.Must(strconv.Atoi(nobody.Uid))(t), termtest.Must(strconv.Atoi(nobody.Gid))(t)
		owner.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		if err := os.Chown(dir, uid, gid); err != nil {
			t.Fatal(err)
		}
	}
	asOwner := func(program string, arguments ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(servers[0]), program), arguments...)
		cmd.Dir, cmd.SysProcAttr = dir, &owner
		return cmd
	}
	if out, err := asOwner("initdb", "-D", "data", "-U", "postgres", "--auth=trust", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v: %s", err, out)
	}
	runServer(t, asOwner("postgres", "-D", "data", "-F", "-h", "", "-k", dir), append(client, "-c", "select")...)
	return client
}

func TestDropbearWithAsh(t *testing.T) {
	home := testenv.Home(t)
	testenv.Write(t, filepath.Join(home, ".profile"), `PS1='root@OpenWrt:\w# '`+"\n")
	ash := sshtest.Ash(t)
	sshtest.Dropbear(t, "router", ash)
	s := termtest.OverSSH(t, termtest.Manager(t), "router", "")
	s.Shows(`BusyBox .* built-in shell \(ash\)`)
	r := s.Await(sessions.AtPrompt).Line("echo $0 $SHELL $HOME").Prints("-ash " + ash + " " + home)
	r.Check(r.LastPrompt == "root@OpenWrt:~#", "the profile's prompt")
}

func TestInProcessServerNamesItsTerminalAndShell(t *testing.T) {
	testenv.Home(t)
	sshtest.Serve(t, "lab", sshtest.Shell)
	termtest.OverSSH(t, termtest.Manager(t), "lab", `test "$SSH_TTY" = "$(tty)" && echo $SHELL`).Await(sessions.Exited).Unread().Prints("/bin/bash")
}
