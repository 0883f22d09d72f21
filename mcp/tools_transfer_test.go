package mcp

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
)

const withSFTP = "Subsystem sftp internal-sftp -d "

// filesLab is a session "s" on OpenSSH's server, whose shell is in the empty folder ~/there.
type filesLab struct {
	*client
	link *sshtest.Link
	home string
}

// newFilesLab has SFTP start in the scratch home, as it would in the account's own. settings replace that.
func newFilesLab(t *testing.T, s *service, settings ...string) filesLab {
	l := filesLab{home: os.Getenv("HOME")}
	if settings == nil {
		settings = []string{withSFTP + l.home}
	}
	l.link = sshtest.Sshd(t, "lab", settings...)
	l.client = connect(t, s)
	l.call("create_ssh_session", `{"host":"lab","name":"s","timeout":60,"log_file":"~/log"}`)
	l.run("mkdir ~/there; cd ~/there")
	return l
}

func (l filesLab) run(command string, parts ...string) {
	l.Helper()
	l.call("send_input", fmt.Sprintf(`{"session_id":"s","timeout":60,"input":%q}`, command), append(parts, `"at_prompt"`)...)
}

func (c *client) transfer(direction, local, remote string, more ...string) (id string) {
	return c.start("transfer_file", fmt.Sprintf(`{"session_id":"s","direction":%q,"local_path":%q,"remote_path":%q%s}`,
		direction, local, remote, strings.Join(append([]string{""}, more...), ",")))
}

// blob makes a file in the home, and returns its sum as a result has it.
func (l filesLab) blob(name string, size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	testenv.Write(l, filepath.Join(l.home, name), string(content))
	return fmt.Sprintf(`"bytes":%d,"sha256":"%x"`, size, sha256.Sum256(content))
}

// endless makes a file that takes no room, and far too long to send.
func (l filesLab) endless(name string) {
	if err := os.Truncate(testenv.Write(l, filepath.Join(l.home, name), ""), 1<<36); err != nil {
		l.Fatal(err)
	}
}

func (l filesLab) names(folder string) string {
	var names []string
	entries, _ := os.ReadDir(filepath.Join(l.home, folder))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func (l filesLab) awaitPart(folder string) {
	testenv.Eventually(l, "a temporary file", func() bool { return strings.Contains(l.names(folder), ".part") })
}

func TestFileCrossesBySFTP(t *testing.T) {
	s, collector := auditedService(t)
	l := newFilesLab(t, s)
	sum := l.blob("fw.bin", 1_000_001)
	l.run("chmod 751 ~/fw.bin")
	// The command is sent at once, and must wait for the file.
	upload := l.transfer("upload", "~/fw.bin", "a b;c")
	l.run("cmp ~/fw.bin a*; stat -c %a a*", `"output":"751"`)
	l.expect(upload, sum, `"method":"sftp"`)
	l.expect(l.transfer("download", "~/back", "~/there/a b;c"), sum)
	l.expect(l.transfer("upload", "~/back", "."), sum)
	l.run("cmp ~/fw.bin back; stat -c %a back", `"output":"751"`)

	l.refused(l.transfer("upload", "~/.bashrc", "back"), fault.TransferFailed, "overwrite")
	l.refused(l.transfer("download", "~/.bashrc", "back"), fault.TransferFailed, "overwrite")
	l.refused(l.transfer("download", "~/none", "missing"), fault.TransferFailed, "there/missing")
	l.refused(l.transfer("upload", "~/none", "x"), fault.TransferFailed, "no such file")
	l.refused(l.transfer("upload", "~/back", "new/"), fault.TransferFailed, "no folder")
	l.refused(l.transfer("upload", "~/back", "x\ny"), fault.InvalidParams, "control")
	l.refused(l.transfer("upload", "~/back", ""), fault.InvalidParams, "remote_path")
	l.refused(l.transfer("sideways", "~/back", "x"), fault.InvalidParams, "direction")
	empty := l.blob("empty", 0)
	l.expect(l.transfer("upload", "~/empty", "back", `"overwrite":true`), empty)
	l.run("wc -c <back; ls -A | wc -l", `"output":"0\n2"`)

	collector.recorded(`upload local_path=\"~/fw.bin\" remote_path=\"a b;c\"`)
	log := collector.recorded(fmt.Sprintf(`1000001 bytes by sftp, sha256 %s, local \"%s/back\", remote \"%[2]s/there/a b;c\"`, sum[len(sum)-65:len(sum)-1], l.home))
	if size := len(log) + len(testenv.Read(t, l.home+"/log")); size > 100_000 {
		t.Errorf("the audit trail and the log have %d bytes", size)
	}
}

func TestFolderCrossesBySFTP(t *testing.T) {
	l := newFilesLab(t, testService(t))
	l.run("mkdir -p ~/top/sub/empty; echo a >~/top/a; echo bc >~/top/sub/b; chmod 550 ~/top/sub; ln -s a ~/top/link; mkfifo ~/top/pipe")
	sum := fmt.Sprintf(`"bytes":5,"sha256":"%x"`, sha256.Sum256(fmt.Appendf(nil, "%x  ./a\n%x  ./sub/b\n", sha256.Sum256([]byte("a\n")), sha256.Sum256([]byte("bc\n")))))
	l.expect(l.transfer("upload", "~/top", "."), sum, `left out (2, such as \"link\")`)
	l.expect(l.transfer("download", "~/back", "~/top"), sum, "left out (2")
	l.run("diff -r top ~/back; stat -c %a top/sub ~/back/sub; ls -A . top", `"output":"550\n550\n.:\ntop\n\ntop:\na  sub"`)
	l.refused(l.transfer("upload", "~/top", "."), fault.TransferFailed, "overwrite")
	l.run("echo new >~/top/a; touch top/kept")
	l.expect(l.transfer("upload", "~/top", ".", `"overwrite":true`))
	l.run("cat top/a; ls -A . top", `"output":"new\n.:\ntop\n\ntop:\na  kept  sub"`)
}

func TestSFTPIsUsedOnlyWhereTheShellIs(t *testing.T) {
	l := newFilesLab(t, testService(t))
	sum := l.blob("f", 1000)
	l.run("bash")
	l.expect(l.transfer("upload", "~/f", "nested"), sum, `"method":"shell"`)
	l.refused(l.transfer("upload", "~/f", "x", `"method":"sftp"`), fault.TransferFailed, "another place")
	l.run("exit")
	l.expect(l.transfer("upload", "~/f", "login"), sum, `"method":"sftp"`)
	l.call("send_input", `{"session_id":"s","input":"echo b''usy; sleep 600","wait_for":"busy","timeout":60}`)
	l.refused(l.transfer("upload", "~/f", "x", `"method":"sftp"`), fault.NotAtPrompt, "from / or ~")
	l.expect(l.transfer("upload", "~/f", "~/there/busy", `"method":"sftp"`), sum, "not at its prompt")
	l.call("send_control", `{"session_id":"s","key":"ctrl+c","timeout":60}`)
	l.run("exec bash") // it may as well be chroot
	l.expect(l.transfer("upload", "~/f", "replaced"), sum, `"method":"shell"`)
	if got := l.names("there"); got != "busy login nested replaced" {
		t.Error(got)
	}
}

func TestHostWithoutSFTPIsReachedThroughItsShell(t *testing.T) {
	l := newFilesLab(t, testService(t), "")
	sum := l.blob("f", 1000)
	l.refused(l.transfer("upload", "~/f", ".", `"method":"sftp"`), fault.TransferFailed, "no SFTP")
	l.expect(l.transfer("upload", "~/f", "."), sum, `"method":"shell"`)
}

func TestDeviceIsNotAskedForSFTPUnlessTheAgentSaysSo(t *testing.T) {
	s := testService(t)
	link := sshtest.Serve(t, "router", func(c sshtest.Channel) int {
		_, _ = io.WriteString(c, "Router#")
		typed, _ := io.ReadAll(c)
		if len(typed) > 0 {
			t.Errorf("%q was typed", typed)
		}
		return 0
	})
	c := connect(t, s)
	c.call("create_ssh_session", `{"host":"router","name":"s","timeout":60}`)
	c.refused(c.transfer("upload", "~/.bashrc", "flash:x"), fault.NotAtPrompt, "pass method sftp")
	if opened := link.Channels.Load(); opened != 1 {
		t.Errorf("%d channels were opened", opened)
	}
	c.refused(c.transfer("upload", "~/.bashrc", "flash:x", `"method":"sftp","timeout_ms":500`), fault.Timeout, "timeout_ms") // it agrees, and says nothing
}

func TestStoppedTransferLeavesNothing(t *testing.T) {
	s := testService(t)
	s.progressInterval = 50 * time.Millisecond
	l := newFilesLab(t, s)
	l.endless("big")
	l.run("mkdir ~/here")
	l.meta = `"progressToken":"p"`
	for _, way := range [][4]string{{"upload", "~/big", "x", "there"}, {"download", "~/here/x", "~/big", "here"}} {
		start := func(more ...string) string { return l.transfer(way[0], way[1], way[2], more...) }
		id := start()
		for m := (message{}); m.Params.Total != 1<<36 || !strings.HasSuffix(m.Params.Message, " of 68719476736 bytes"); {
			m = receive(t, l.messages)
		}
		l.cancel(id)
		testenv.Eventually(t, "the temporary file going", func() bool { return l.names(way[3]) == "" })

		id = start()
		l.awaitPart(way[3])
		l.call("send_control", `{"session_id":"s","key":"ctrl+c","timeout":60}`)
		l.refused(id, fault.TransferFailed, "ctrl+c")

		id = start()
		l.awaitPart(way[3])
		termtest.Must(0, brake.Engage())(t)
		l.refused(id, fault.HumanInControl, "paused")
		l.refused(start(), fault.HumanInControl, "paused")
		termtest.Must(0, brake.Release())(t)

		l.refused(start(`"timeout_ms":100`), fault.Timeout, "timeout_ms")
		l.run("ls -A ~/here ~/there | wc -w", `"output":"2"`)
	}
}

func TestCutLinkLeavesNothingUnderTheTargetsName(t *testing.T) {
	for _, way := range [][3]string{{"upload", "~/big", "x"}, {"download", "~/there/x", "~/big"}} {
		t.Run(way[0], func(t *testing.T) {
			l := newFilesLab(t, testService(t))
			l.endless("big")
			testenv.Write(t, l.home+"/there/x", "old")
			id := l.transfer(way[0], way[1], way[2], `"overwrite":true`)
			l.awaitPart("there")
			l.link.Cut()
			failure := l.refused(id, fault.TransferFailed, "")
			left := strings.TrimSpace(strings.TrimSuffix(l.names("there"), "x"))
			if testenv.Read(t, l.home+"/there/x") != "old" || !strings.Contains(failure.Message, left) || way[0] == "download" && left != "" {
				t.Errorf("%q is left, after %s", left, failure.Message)
			}
		})
	}
}

func TestFullDiskLeavesNothing(t *testing.T) {
	s := testService(t)
	// The server's writes fail from 50 KiB on, as they would on a full disk.
	l := newFilesLab(t, s, "Subsystem sftp "+testenv.Write(t, os.Getenv("HOME")+"/limited",
		"#!/bin/sh\ntrap '' XFSZ; ulimit -f 100; exec "+testenv.Need(t, "/usr/lib/openssh/sftp-server")+"\n"))
	l.blob("f", 1_000_000)
	l.refused(l.transfer("upload", "~/f", "x"), fault.TransferFailed, "disk is full")
	l.run("ls -A | wc -l", `"output":"0"`)
}

func TestTransferIsJudgedByItsResolvedPath(t *testing.T) {
	s := testService(t)
	setRules(t, s, termtest.Rule{Target: "lab", Command: "^upload /.*/there/f$", Action: "deny"}, termtest.Rule{Command: `^download /.*/\.bashrc$`, Action: "deny"})
	l := newFilesLab(t, s)
	l.blob("f", 10)
	for _, method := range []string{`"method":"sftp"`, `"method":"shell"`} {
		for _, remote := range []string{"f", ".", "~/there/", "../there/./f"} {
			l.refused(l.transfer("upload", "~/f", remote, method), fault.NotAllowed, "upload "+l.home+"/there/f")
		}
		l.refused(l.transfer("download", "~/there", "../.bashrc", method), fault.NotAllowed, "download")
	}
	l.expect(l.transfer("upload", "~/f", "g"))
	l.run("ls -A", `"output":"g"`)
}

func TestUnknownFolderIsNotTakenForTheHome(t *testing.T) {
	l := newFilesLab(t, testService(t))
	sum := l.blob("f", 10)
	l.run("unset PWD")
	l.refused(l.transfer("upload", "~/f", "x"), fault.NotAtPrompt, "from / or ~")
	l.expect(l.transfer("upload", "~/f", "~/there/x"), sum, `"method":"sftp"`)
}
