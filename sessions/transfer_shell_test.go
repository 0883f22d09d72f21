package sessions_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions"
)

// shellFiles moves files by the shell method.
type shellFiles struct {
	termtest.Term
	ctx       context.Context
	overwrite bool
	// midway, unless nil, is called once, when a third of the file has moved.
	midway func()
}

func throughShell(s termtest.Term) shellFiles { return shellFiles{Term: s, ctx: s.T.Context()} }

func noisyBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

func (f shellFiles) run(job transfer.Job) error {
	job.Method, job.Overwrite = transfer.Shell, f.overwrite
	_, err := f.Handle.(transfer.Session).Transfer(f.ctx, job)
	return err
}

// memoryFile is a Source of one file, and a Sink for one.
type memoryFile struct {
	transfer.File
	data   bytes.Buffer
	moved  int64
	midway func()
}

func (m *memoryFile) Next() (transfer.File, io.Reader, error)   { return m.File, m, nil }
func (m *memoryFile) Create(f transfer.File) (io.Writer, error) { m.File = f; return m, nil }
func (m *memoryFile) Read(p []byte) (int, error)                { return m.count(m.data.Read(p)) }
func (m *memoryFile) Write(p []byte) (int, error)               { return m.count(m.data.Write(p)) }

func (m *memoryFile) count(n int, err error) (int, error) {
	if m.moved += int64(n); m.midway != nil && m.moved > m.Size/3 {
		m.midway()
		m.midway = nil
	}
	return n, err
}

func (f shellFiles) put(path string, data []byte) error {
	source := &memoryFile{File: transfer.File{Name: "given", Size: int64(len(data)), Mode: 0o751}, midway: f.midway}
	source.data.Write(data)
	return f.run(transfer.Job{Request: transfer.Request{Upload: true, Path: path, Name: source.Name}, Source: source})
}

func (f shellFiles) get(path string) (*memoryFile, error) {
	sink := &memoryFile{midway: f.midway}
	return sink, f.run(transfer.Job{Request: transfer.Request{Path: path}, Sink: sink})
}

// roundTrip sends a file to a path, which is onDisk to the test, and fetches it again.
func (f shellFiles) roundTrip(path, onDisk string, size int) {
	f.T.Helper()
	data := noisyBytes(size)
	if err := f.put(path, data); err != nil {
		f.T.Fatalf("sending %d bytes to %q: %v\n%s", size, path, err, *f.Shows("").Screen)
	}
	if testenv.Read(f.T, onDisk) != string(data) || termtest.Must(os.Stat(onDisk))(f.T).Mode() != 0o751 {
		f.T.Fatalf("%q has other content or another mode", onDisk)
	}
	if back, err := f.get(path); err != nil || !bytes.Equal(back.data.Bytes(), data) || back.Mode != 0o751 {
		f.T.Fatalf("fetching %d bytes from %q gave %d with mode %v: %v", size, path, back.data.Len(), back.Mode, err)
	}
}

func (f shellFiles) fails(err error, words string) {
	f.T.Helper()
	if e := termtest.Refused(f.T, fault.TransferFailed, err); !strings.Contains(e.Message, words) {
		f.T.Fatalf("the message is %q, without %q", e.Message, words)
	}
}

// leftNoTrace checks that the shell works, and that nothing of a transfer has been output.
func (f shellFiles) leftNoTrace() {
	f.T.Helper()
	r := f.Line("echo after").Prints("after").Exits(0)
	r.Check(r.EarlierOutput == "" && r.Warning == "", "nothing else")
	f.showsNothingOfIt()
}

func (f shellFiles) showsNothingOfIt() {
	f.T.Helper()
	shown := *f.Shows("").Screen + termtest.Must(f.Page(f.T.Context(), sessions.PageRequest{}))(f.T).Output
	if len(shown) > 3000 || strings.Contains(shown, "__pm") || strings.Contains(shown, "#put") || strings.Contains(shown, "not found") {
		f.T.Fatalf("it shows %.3000q", shown)
	}
}

func emptyFolder(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(os.Getenv("HOME"), "there")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}

func holdsFiles(dir string, count int) func() bool {
	return func() bool {
		entries, err := os.ReadDir(dir)
		return err == nil && len(entries) == count
	}
}

func mustHoldFiles(t testing.TB, dir string, count int) {
	t.Helper()
	if !holdsFiles(dir, count)() {
		t.Fatalf("%s holds %v", dir, termtest.Must(os.ReadDir(dir))(t))
	}
}

// inEveryShell runs a test in each shell, inside a bash.
func inEveryShell(t *testing.T, test func(t *testing.T, f shellFiles, shell string)) {
	for _, shell := range append(shells(), "dash", "busybox ash") {
		t.Run(filepath.Base(shell), func(t *testing.T) {
			testenv.Need(t, strings.Fields(shell)[0])
			s := termtest.Bash(t)
			s.Line(shell).Is(sessions.AtPrompt)
			test(t, throughShell(s), filepath.Base(shell))
		})
	}
}

func TestShellTransferInEveryShell(t *testing.T) {
	inEveryShell(t, func(t *testing.T, f shellFiles, shell string) {
		dir := emptyFolder(t)
		f.roundTrip("~/there/first", dir+"/first", 100_000) // which puts the hooks in
		f.leftNoTrace()
		status, modes := "$?", f.Line("cd ~/there; stty -g").Output
		if shell == "fish" {
			status = "$status"
			f.Line("alias sh=false")
		} else {
			f.Line("alias sh=false dd=false; m=mine; set -euC")
		}
		f.Line("/bin/sh -c 'exit 7' && :").Exits(7)
		f.roundTrip("second", dir+"/second", 5000)
		if code := f.Now().ExitCode; code == nil || *code != 7 {
			t.Errorf("the session is %s", termtest.Show(f.Now()))
		}
		f.Line("echo " + status).Prints("7")
		f.Line("stty -g").Prints(modes)
		f.leftNoTrace()
		mustHoldFiles(t, dir, 2)
	})
}

func TestShellTransferSizesAndNames(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir := emptyFolder(t)
	f.Line("cd ~/there")
	sizes := []int{0, 1, 2, 56, 57, 58, 683, 684, 685, 3419, 3420, 3421, 2_000_000}
	for _, size := range sizes {
		f.roundTrip(fmt.Sprint(size), fmt.Sprint(dir, "/", size), size)
	}
	names := []string{`it's "so"`, "$(touch ran)`touch ran`;touch ran", "-rf", "-", "!!", "é 日本", "*", "[0-9]?", `a\n%s\`, " a: b ", strings.Repeat("ü", 127)}
	for _, name := range names {
		f.roundTrip(name, dir+"/"+name, 10)
	}
	if err := f.put(".", []byte("in")); err != nil || testenv.Read(t, dir+"/given") != "in" {
		t.Errorf("into a folder: %v", err)
	}
	mustHoldFiles(t, dir, len(sizes)+len(names)+1)
	f.leftNoTrace()
}

func TestShellTransferFailsClearly(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir := emptyFolder(t)
	old := testenv.Write(t, dir+"/old", "old")
	f.fails(f.put(old, []byte("new")), "already exists")
	f.fails(f.put(dir+"/no/file", nil), "could not write")
	f.fails(f.put(dir+"/no/", nil), "could not write")
	for path, words := range map[string]string{dir + "/none": "does not exist", dir: "is a folder", "/dev/null": "not a regular file"} {
		_, err := f.get(path)
		f.fails(err, words)
	}
	if mustHoldFiles(t, dir, 1); testenv.Read(t, old) != "old" {
		t.Error("the file was replaced")
	}
	f.overwrite = true
	f.roundTrip(old, old, 9)
	if err := syscall.Mkfifo(dir+"/pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	f.fails(f.put(dir+"/pipe", nil), "not a regular file")
	f.leftNoTrace()

	if os.Geteuid() == 0 {
		testenv.Need(t, "su")
		r := f.Line("cd /; su -s /bin/sh nobody")
		r.Check(!r.TimedOut, "a wait that the kernel can still end")
	}
	locked := termtest.Must(os.CreateTemp("/tmp", "locked"))(t)
	t.Cleanup(func() { _ = os.Remove(locked.Name()) })
	_, _ = locked.Chmod(0), locked.Close()
	_, err := f.get(locked.Name())
	f.fails(err, "Permission denied")
}

// busyboxWithout returns a PATH that has busybox's tools and no others.
func busyboxWithout(t *testing.T, missing ...string) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.Command(testenv.Need(t, "busybox"), "--install", "-s", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, name := range missing {
		_ = os.Remove(filepath.Join(dir, name))
	}
	if len(missing) > 0 { // busybox's own sh may find them all the same
		_, _ = os.Remove(dir+"/sh"), os.Symlink(testenv.Need(t, "dash"), dir+"/sh")
	}
	return dir
}

func TestShellTransferWithFewTools(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir := emptyFolder(t)
	f.Line("PATH=" + busyboxWithout(t, "sha256sum"))
	f.roundTrip(dir+"/md5", dir+"/md5", 3000)
	for _, tool := range []string{"base64", "head", "stty", "dd", "sh"} {
		path := busyboxWithout(t, tool)
		_ = os.Remove(path + "/" + tool)
		f.Line("PATH=" + path)
		f.fails(f.put(dir+"/file", []byte("x")), tool)
		f.Line("echo after").Prints("after")
	}
	mustHoldFiles(t, dir, 1)
}

func TestShellTransferTypesNothingElsewhere(t *testing.T) {
	for name, reach := range map[string]func(s termtest.Term){
		"running":      func(s termtest.Term) { s.Until("echo go; cat", "^go") },
		"pager":        func(s termtest.Term) { s.Line("seq 999 | " + testenv.Need(s.T, "less")) },
		"pending text": func(s termtest.Term) { s.Keys("echo a") },
		"continuation": func(s termtest.Term) { s.Line("echo 'a") },
		"password":     func(s termtest.Term) { s.Line("read -sp Password:").Is(sessions.PasswordPrompt) },
		"router":       func(s termtest.Term) { s.Line(`sh -c 'printf "r1#"; cat'`) },
		"tmux": func(s termtest.Term) {
			s.Line(testenv.Need(s.T, "tmux") + " -S ~/socket new 'bash --norc' ';' set destroy-unattached")
			s.Shows(`bash-\d`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := throughShell(termtest.Bash(t))
			reach(f.Term)
			f.ctx = gate.With(f.ctx, func(_ context.Context, e gate.Entry) error { t.Errorf("it would type %q", e.Text); return nil })
			termtest.Refused(t, fault.NotAtPrompt, f.put("~/file", nil))
		})
	}
}

func TestShellTransferFollowsAPersonWhoLeftNothingTyped(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	takeOver(t, f.Term, "echo a")()
	for range 2 { // unlike a command, it is never added to a person's text
		termtest.Refused(t, fault.NotAtPrompt, f.put("~/file", nil))
	}
	takeOver(t, f.Term, "$((6*7))\r")()
	f.Shows(`^a42\n.*\$ ?$`)
	f.roundTrip("~/file", filepath.Join(os.Getenv("HOME"), "file"), 100)
}

func TestShellTransferIsAuditedAndLeavesNoRecord(t *testing.T) {
	home := testenv.Home(t)
	f := throughShell(termtest.Local(t, "bash", sessions.Options{LogFile: home + "/log"}).Await(sessions.AtPrompt))
	wait, open := termtest.Gate(t)
	f.Until("HISTCONTROL=; echo go; "+wait+"; echo unread; (exit 4)", "^go")
	open()
	f.Await(sessions.AtPrompt)
	var lines []gate.Entry
	f.ctx = gate.With(f.ctx, func(_ context.Context, e gate.Entry) error { lines = append(lines, e); return nil })
	f.roundTrip("~/file", home+"/file", 50_000)
	if len(lines) != 2 || !lines[0].SetUp || !strings.Contains(lines[0].Text, "sh -c") {
		t.Errorf("the gate saw %+v", lines)
	}
	f.Unread().Prints("unread").Exits(4)
	f.Line("history | wc -l | tr -d ' '").Prints("2")
	if log := testenv.Read(t, home+"/log"); len(log) > 3000 || strings.Contains(log, "stty") {
		t.Errorf("the log is %.3000q", log)
	}
}

func TestShellTransferStaysOutOfAFarHistoryAndATrace(t *testing.T) {
	for shell, rc := range map[string][2]string{
		"bash": {".bashrc", "PS1='box$ '; HISTFILE=~/history; PROMPT_COMMAND='history -a'"},
		"zsh":  {".zshrc", "PS1='box%% '; HISTFILE=~/history; SAVEHIST=9; HISTSIZE=9"},
	} {
		t.Run(shell, func(t *testing.T) {
			home := testenv.Home(t)
			testenv.Write(t, filepath.Join(home, rc[0]), rc[1]+"\n")
			sshtest.Serve(t, "lab", sshtest.Shell)
			f := throughShell(termtest.OverSSH(t, termtest.Manager(t), "lab", testenv.Need(t, shell)).Await(sessions.AtPrompt))
			f.Line("set -x")
			f.roundTrip("~/file", home+"/file", 100)
			f.showsNothingOfIt()
			f.Line("exit").Is(sessions.Exited)
			if got := testenv.Read(t, home+"/history"); got != "set -x\nexit\n" {
				t.Errorf("the history is %q", got)
			}
		})
	}
}

func TestShellTransferAsksTheRulesAboutTheRealPath(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir := emptyFolder(t)
	var asked []string
	f.ctx = gate.WithJudge(f.ctx, &gate.Judge{Covers: func([]string) bool { return true }, Decide: func(_ context.Context, p gate.Proposal) error {
		if asked = append(asked, p.Text); strings.HasSuffix(p.Text, "/given") {
			return fault.New(fault.NotAllowed, "no")
		}
		return nil
	}})
	termtest.Refused(t, fault.NotAllowed, f.put("~/there", nil))
	f.roundTrip("~/there/../there/a", dir+"/a", 10)
	if want := fmt.Sprintf("[upload %[1]s/given upload %[1]s/a download %[1]s/a]", dir); fmt.Sprint(asked) != want {
		t.Errorf("they were asked %q", asked)
	}
	mustHoldFiles(t, dir, 1)
	f.leftNoTrace()
}

// openTTY returns the shell's terminal, to print on as a job would.
func (f shellFiles) openTTY() *os.File {
	tty := termtest.Must(os.OpenFile(f.Line("tty").Output, os.O_WRONLY|syscall.O_NOCTTY, 0))(f.T)
	f.T.Cleanup(func() { _ = tty.Close() })
	return tty
}

func TestShellTransferMasksAnEchoThatItHeldForLong(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir, tty := emptyFolder(t), f.openTTY()
	f.midway = func() {
		_, _ = tty.WriteString("got " + termtest.Password + "\n")
		f.Handle.(*sessions.Session).ExpireSecret(termtest.Password)
	}
	termtest.Must(0, f.put(dir+"/file", noisyBytes(5000)))(t)
	f.Unread().Prints("got " + strings.Repeat("*", len(termtest.Password)))
	f.Unseen()
}

func TestShellTransferKeepsAMessageInAnotherEncoding(t *testing.T) {
	testenv.Home(t)
	f := throughShell(termtest.Local(t, "bash", sessions.Options{Encoding: "big5"}).Await(sessions.AtPrompt))
	dir, tty := emptyFolder(t), f.openTTY()
	f.midway = func() { _, _ = tty.WriteString("\xa4\xa4\xa4\xe5\n") }
	termtest.Must(0, f.put(dir+"/file", noisyBytes(5000)))(t)
	f.Unread().Prints("中文")
}

func TestShellTransferFollowsNoLinkBeforeTwoDots(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir, elsewhere := emptyFolder(t), t.TempDir()
	termtest.Must(0, os.Symlink(elsewhere, dir+"/link"))(t)
	f.roundTrip("~/there/link/../a", dir+"/a", 10)
	f.Line("HOME=" + dir + "/link/")
	f.roundTrip("~/../../there/b", dir+"/b", 10)
	f.fails(f.put("~/none/", nil), "could not write")
}

func TestShellTransferKeepsAJobsMessages(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir, tty := emptyFolder(t), f.openTTY()
	var printing sync.WaitGroup
	f.midway = func() {
		printing.Go(func() {
			for range 100 {
				_, _ = tty.WriteString("tick\n")
			}
		})
	}
	f.roundTrip(dir+"/file", dir+"/file", 6_000_000)
	printing.Wait()
	if got := f.Line("true").EarlierOutput; got != strings.TrimSpace(strings.Repeat("tick\n", 200)) {
		t.Errorf("it kept %q", got)
	}
}

func TestShellTransferCanBeCancelled(t *testing.T) {
	inEveryShell(t, func(t *testing.T, f shellFiles, _ string) {
		dir, modes := emptyFolder(t), f.Line("stty -g").Output
		big := testenv.Write(t, dir+"/big", string(noisyBytes(3_000_000)))
		f.ctx, f.midway = context.WithCancel(t.Context())
		if f.put(dir+"/file", noisyBytes(3_000_000)) == nil {
			t.Fatal("the upload went on")
		}
		f.ctx, f.midway = context.WithCancel(t.Context())
		if _, err := f.get(big); err == nil {
			t.Fatal("the download went on")
		}
		mustHoldFiles(t, dir, 1)
		f.leftNoTrace()
		f.Line("stty -g").Prints(modes)
	})
}

func TestShellTransferStopsForAPersonAndAtTheEnd(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir, data, tty := emptyFolder(t), noisyBytes(3_000_000), f.openTTY()
	staged := termtest.Secret()
	staged.AutoSend = true
	termtest.Must(0, f.StageSecret(t.Context(), staged))(t)
	f.midway = func() { _, _ = tty.WriteString("Password: ") }
	termtest.Must(0, f.put(dir+"/whole", data))(t)
	f.Unread().Is(sessions.AtPrompt)

	var handBack func()
	f.midway = func() { handBack = takeOver(t, f.Term, "") }
	termtest.Refused(t, fault.HumanInControl, f.put(dir+"/file", data))
	handBack()
	mustHoldFiles(t, dir, 1)

	f.midway = func() { _ = f.Close(t.Context()) }
	if f.Line("echo after").Prints("after"); f.put(dir+"/file", data) == nil {
		t.Error("it went on")
	}
	testenv.Eventually(t, "the temporary file going", holdsFiles(dir, 1))
}

func TestShellTransferTidiesUpThroughAHangUp(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir, tools := emptyFolder(t), t.TempDir()
	if err := os.WriteFile(tools+"/rm", []byte("#!/bin/sh\nkill -HUP $$\nexec "+testenv.Need(t, "rm")+` "$@"`), 0o700); err != nil {
		t.Fatal(err)
	}
	f.Line("PATH=" + tools + ":$PATH")
	f.ctx, f.midway = context.WithCancel(t.Context())
	if f.put(dir+"/file", noisyBytes(3_000_000)) == nil {
		t.Fatal("the upload went on")
	}
	mustHoldFiles(t, dir, 0)
}

// The far side is then in the middle of a step, which only ctrl+c ends.
func TestShellTransferTimesOutInAStuckTool(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir, tools := emptyFolder(t), t.TempDir()
	if err := os.WriteFile(tools+"/chmod", []byte("#!/bin/sh\nexec sleep 600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	modes := f.Line("PATH=" + tools + ":$PATH; stty -g").Output
	job := transfer.Job{Request: transfer.Request{Upload: true, Path: dir, Timeout: 2 * time.Second}, Source: &memoryFile{File: transfer.File{Name: "file"}}}
	termtest.Refused(t, fault.Timeout, f.run(job))
	mustHoldFiles(t, dir, 0)
	f.leftNoTrace()
	f.Line("stty -g").Prints(modes)
}

func TestShellTransferToAFullDisk(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir := emptyFolder(t)
	if os.Geteuid() != 0 || exec.Command(testenv.Need(t, "unshare"), "--mount", "true").Run() != nil {
		t.Skip("a small disk needs root, and a mount namespace")
	}
	f.Line("unshare --mount sh -c 'mount -t tmpfs -o size=64k none ~/there; exec bash'")
	f.fails(f.put(dir+"/file", noisyBytes(500_000)), "No space left")
	f.Line("ls -A ~/there").Prints("")
	f.leftNoTrace()
}

// The bytes on their way then reach the shell that ran ssh.
func TestShellTransferRunsNothingWhenAnSSHOnTheWayDies(t *testing.T) {
	inEveryShell(t, func(t *testing.T, f shellFiles, _ string) {
		dir, link := emptyFolder(t), sshtest.Serve(t, "lab", sshtest.Shell)
		testenv.Need(t, "ssh")
		f.Line("ssh -F ~/ssh_config lab").Is(sessions.AtPrompt).NoCode()
		f.roundTrip(dir+"/whole", dir+"/whole", 20_000)
		f.midway = link.Cut
		f.fails(f.put(dir+"/file", noisyBytes(60_000)), "mid-transfer")
		testenv.Eventually(t, "the temporary file going", holdsFiles(dir, 1))
		f.Line("echo after").Prints("after").Exits(0)
		f.showsNothingOfIt()
	})
}

// killer returns a function that kills whatever the shell is running.
func (f shellFiles) killer() func() {
	shell := f.Line("echo $$").Output
	return func() {
		var group int
		_, _ = fmt.Sscan(string(termtest.Must(exec.Command("ps", "-o", "tpgid=", "-p", shell).Output())(f.T)), &group)
		if group > 1 {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
	}
}

// The terminal echoes a block that comes while the shell is busy with its prompt. Here the prompt's hook prints it, so that it always does.
func TestShellTransferKeepsABlocksEchoOutOfThePrompt(t *testing.T) {
	testenv.Write(t, testenv.Home(t)+"/.bashrc", "PS1='box$ '; PROMPT_COMMAND='cat ~/echo 2>/dev/null'\n")
	f := throughShell(termtest.Local(t, "bash", sessions.Options{}).Await(sessions.AtPrompt))
	kill := f.killer()
	f.midway = func() {
		testenv.Write(t, os.Getenv("HOME")+"/echo", strings.Repeat("QUJD", 30))
		kill()
	}
	f.fails(f.put("~/file", bytes.Repeat([]byte("ABC"), 20_000)), "mid-transfer")
	if screen := *f.Shows(`box\$`).Screen; strings.Contains(screen, "QUJD") {
		t.Errorf("it shows %q", screen)
	}
}

func TestShellTransferSurvivesItsScriptBeingKilled(t *testing.T) {
	f := throughShell(termtest.Bash(t))
	dir := emptyFolder(t)
	f.midway = f.killer()
	f.fails(f.put(dir+"/file", noisyBytes(1_500_000)), "mid-transfer")
	f.Line("history | wc -l | tr -d ' '; ls ~/there").Prints("2")
	f.showsNothingOfIt()
}

func TestShellTransferToDropbearWithBusybox(t *testing.T) {
	home := testenv.Home(t)
	dir := emptyFolder(t)
	testenv.Write(t, home+"/.profile", "PS1='root@ap:\\w# '; PATH="+busyboxWithout(t)+"\n")
	link := sshtest.Dropbear(t, "ap", sshtest.Ash(t))
	f := throughShell(termtest.OverSSH(t, termtest.Manager(t), "ap", "").Await(sessions.AtPrompt))
	f.Unread()
	f.roundTrip("there/image", dir+"/image", 1_000_000)
	f.leftNoTrace()
	f.midway = link.Cut
	termtest.Refused(t, fault.TransferFailed, f.put("there/cut", noisyBytes(3_000_000)))
	testenv.Eventually(t, "the temporary file going", holdsFiles(dir, 1))
}

func TestShellTransferThroughAConsoleServer(t *testing.T) {
	for _, scheme := range termtest.Schemes {
		t.Run(scheme, func(t *testing.T) {
			home := testenv.Home(t)
			f := throughShell(termtest.OnConsoleOf(t, exec.Command("bash"), func(line sessions.SerialOptions) termtest.Term {
				line.Device = termtest.NewConsoleServer(t, scheme, line.Device).Device
				return termtest.Serial(t, termtest.WithHooks, line)
			}).Await(sessions.AtPrompt))
			f.roundTrip("~/file", home+"/file", 20_000)
			f.leftNoTrace()
		})
	}
}

// poorLine passes seven bits, and lets a test change what goes by.
type poorLine struct {
	io.Writer
	change atomic.Pointer[func([]byte) []byte]
}

func (l *poorLine) Write(p []byte) (int, error) {
	data := bytes.Clone(p)
	for i := range data {
		data[i] &= 0x7f
	}
	if change := l.change.Load(); change != nil {
		data = (*change)(data)
	}
	_, err := l.Writer.Write(data)
	return len(p), err
}

// once changes the first write that is long enough to be part of a block.
func (l *poorLine) once(change func([]byte) []byte) func() {
	return func() {
		l.change.Store(new(func(data []byte) []byte {
			if len(data) < 300 {
				return data
			}
			l.change.Store(nil)
			return change(data)
		}))
	}
}

func TestShellTransferOnAPoorSerialLine(t *testing.T) {
	testenv.Home(t)
	dir, wire := emptyFolder(t), termtest.NewWire(t)
	f := throughShell(termtest.Serial(t, termtest.WithHooks, sessions.SerialOptions{Device: wire.Path, BaudRate: 115200}))
	ash := exec.Command(sshtest.Ash(t))
	ash.Env = []string{"PS1=box$ ", "PATH=" + busyboxWithout(t)}
	console := testenv.Interruptible(termtest.Must(pty.StartWithSize(ash, &pty.Winsize{Rows: 24, Cols: 80}))(t))
	out, in := &poorLine{Writer: console}, &poorLine{Writer: wire}
	var relaying sync.WaitGroup
	relaying.Go(func() { _, _ = io.Copy(out, wire) })
	relaying.Go(func() { _, _ = io.Copy(in, console) })
	t.Cleanup(func() {
		_, _, _ = ash.Process.Kill(), ash.Wait(), console.Close()
		_ = wire.SetDeadline(time.Now())
		relaying.Wait()
	})
	f.Await(sessions.AtPrompt).Unread()
	data := noisyBytes(30_000)
	f.roundTrip(dir+"/plain", dir+"/plain", len(data))
	f.leftNoTrace()

	f.midway = out.once(func(b []byte) []byte { return b[:len(b)-100] })
	if err := f.put(dir+"/overflow", data); err != nil || testenv.Read(t, dir+"/overflow") != string(data) {
		t.Fatalf("after a loss: %v", err)
	}
	const message = "[ 12.5] usb 1-1: new device"
	f.midway = in.once(func(b []byte) []byte { return []byte(string(b[:100]) + message + "\r\n" + string(b[100:])) })
	if back, err := f.get(dir + "/plain"); err != nil || !bytes.Equal(back.data.Bytes(), data) {
		t.Fatalf("after a kernel's message: %v", err)
	}
	f.Unread().Prints(message)

	flip := func(b []byte) []byte { b[100] = map[bool]byte{true: 'B', false: 'A'}[b[100] == 'A']; return b }
	f.midway = out.once(flip)
	f.fails(f.put(dir+"/damaged", data), "not kept")
	f.midway = in.once(flip)
	_, err := f.get(dir + "/plain")
	f.fails(err, "not kept")
	mustHoldFiles(t, dir, 2)
	f.Line("echo after").Prints("after")
}

func BenchmarkShellTransfer(b *testing.B) {
	for _, delay := range []time.Duration{0, 15 * time.Millisecond} {
		for _, direction := range []string{"upload", "download"} {
			b.Run(fmt.Sprint(direction, "/round trip ", 2*delay), func(b *testing.B) {
				data := noisyBytes(20_000_000)
				path := testenv.Write(b, testenv.Home(b)+"/file", string(data))
				sshtest.Serve(b, "lab", sshtest.Shell).Delay(delay)
				m := termtest.Manager(b)
				opened, err := m.OpenSSH(b.Context(), sessions.Options{Timeout: testenv.Patience}, sessions.SSHOptions{Host: "lab"}, "")
				f := throughShell(termtest.Wrap(b, m, opened, err).Await(sessions.AtPrompt))
				f.overwrite = true
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					if direction == "upload" {
						err = f.put(path, data)
					} else {
						_, err = f.get(path)
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
