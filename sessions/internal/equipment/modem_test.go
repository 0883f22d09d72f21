package equipment_test

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions"
)

// firmware is random, after the bytes that Telnet, terminals and the protocols themselves treat specially.
func firmware(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	copy(data, "CONTENT\xff\xff\r\x00\r\n\x11\x13\x03\x04\x18\x18\x1a")
	return string(data)
}

// modemJob is one transfer by modem, between a session and a file of the test's.
type modemJob struct {
	method transfer.Method
	path   string
	// moved, unless nil, is told of the bytes so far.
	moved func(bytes int64)
}

func (j modemJob) meter() *transfer.Meter {
	return &transfer.Meter{Progress: func(bytes, _ int64) {
		if j.moved != nil {
			j.moved(bytes)
		}
	}}
}

func (j modemJob) upload(ctx context.Context, s termtest.Term) (transfer.Result, error) {
	source := termtest.Must(transfer.NewReader(transfer.Local{}, j.path))(s.T)
	defer source.Close()
	return s.Handle.(transfer.Session).Transfer(ctx, transfer.Job{Request: transfer.Request{Upload: true, Method: j.method}, Source: j.meter().Source(source)})
}

func (j modemJob) download(ctx context.Context, s termtest.Term) (transfer.Result, error) {
	sink := termtest.Must(transfer.NewWriter(transfer.Local{}, j.path, false))(s.T)
	defer sink.Discard()
	result, err := s.Handle.(transfer.Session).Transfer(ctx, transfer.Job{Request: transfer.Request{Method: j.method}, Sink: j.meter().Sink(sink)})
	if err != nil {
		return result, err
	}
	return result, sink.Commit()
}

// modemFolders returns a folder for each end, the far one as the working folder.
func modemFolders(t *testing.T) (near, far string) {
	t.Helper()
	testenv.Need(t, "rb")
	testenv.Home(t)
	near, far = t.TempDir(), t.TempDir()
	t.Chdir(far)
	return near, far
}

// startModem returns once the far program is running. A sender may say nothing, so the shell speaks for it.
func startModem(s termtest.Term, command string) {
	s.T.Helper()
	s.Until("echo st''arting; "+command, "starting")
}

func sameFile(t *testing.T, path, want string) {
	t.Helper()
	if got := testenv.Read(t, path); got != want {
		t.Errorf("%s has %d bytes, which are not the %d that were sent", path, len(got), len(want))
	}
}

func padded(data string) string { return data + strings.Repeat("\x1a", -len(data)&127) }

// backAtPrompt checks that the prompt is usable, and that no part of a transfer has become output.
func backAtPrompt(t *testing.T, s termtest.Term) {
	t.Helper()
	s.Await(sessions.AtPrompt).Unread()
	s.Line("echo whole").Prints("whole")
	if all := termtest.Must(s.Page(t.Context(), sessions.PageRequest{MaxBytes: 1 << 16}))(t).Output; strings.Contains(all, "CONTENT") || len(all) > 4000 {
		t.Errorf("the output is %q", all)
	}
}

func failsWith(t *testing.T, words string, err error) {
	t.Helper()
	if e := termtest.Refused(t, fault.TransferFailed, err); !strings.Contains(e.Message, words) {
		t.Errorf("got %q, want %q in it", e.Message, words)
	}
}

// bothWays sends a file by YMODEM, and fetches it again.
func bothWays(t *testing.T, s termtest.Term, near, far string, size int) {
	t.Helper()
	data := firmware(size)
	path := testenv.Write(t, filepath.Join(near, "fw $(x).bin"), data)
	then := time.Unix(1_500_000_000, 0)
	if os.Chmod(path, 0o750) != nil || os.Chtimes(path, then, then) != nil {
		t.Fatal("can't set up the file")
	}
	startModem(s, "rb")
	termtest.Must(modemJob{method: transfer.YMODEM, path: path}.upload(t.Context(), s))(t)
	backAtPrompt(t, s)
	sameFile(t, filepath.Join(far, "fw $(x).bin"), data)
	startModem(s, "sb -k fw*")
	back := filepath.Join(near, "back")
	termtest.Must(modemJob{method: transfer.YMODEM, path: back}.download(t.Context(), s))(t)
	backAtPrompt(t, s)
	sameFile(t, back, data)
	if there, here := termtest.Must(os.Stat("fw $(x).bin"))(t), termtest.Must(os.Stat(back))(t); !there.ModTime().Equal(then) || here.Mode() != 0o750 {
		t.Errorf("the time is %v and the mode %v", there.ModTime(), here.Mode())
	}
}

func TestModemYMODEMBothWays(t *testing.T) {
	for _, size := range []int{0, 270_001} { // the block numbers wrap
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			near, far := modemFolders(t)
			bothWays(t, termtest.Local(t, "", sessions.Options{Encoding: "big5"}), near, far, size)
		})
	}
}

func TestModemOverSSH(t *testing.T) {
	near, far := modemFolders(t)
	s := termtest.FarBash(t, 5*time.Millisecond)
	s.Line("cd " + far)
	bothWays(t, s, near, far, 20_000)
}

func TestModemXMODEMPads(t *testing.T) {
	near, far := modemFolders(t)
	s, data := termtest.Local(t, "", sessions.Options{}), firmware(5000)
	path := testenv.Write(t, filepath.Join(near, "fw"), data)
	for name, command := range map[string]string{"sum": "rx sum", "crc": "rx -c crc"} {
		s.Until(command, "ready to receive")
		if r := termtest.Must(modemJob{method: transfer.XMODEM, path: path}.upload(t.Context(), s))(t); !strings.Contains(r.Warning, "120 bytes of padding") {
			t.Errorf("got %+v", r)
		}
		s.Await(sessions.AtPrompt).Unread().Exits(0)
		sameFile(t, filepath.Join(far, name), padded(data))
	}
	startModem(s, "sx "+path)
	if r := termtest.Must(modemJob{method: transfer.XMODEM, path: near + "/back"}.download(t.Context(), s))(t); !strings.Contains(r.Warning, "padding") {
		t.Errorf("got %+v", r)
	}
	sameFile(t, near+"/back", padded(data))
	backAtPrompt(t, s)
}

func TestModemTakesOneFileAndNotItsName(t *testing.T) {
	near, far := modemFolders(t)
	s := termtest.Local(t, "", sessions.Options{})
	testenv.Write(t, far+"/one", "first")
	testenv.Write(t, far+"/two", "second")
	for _, refused := range []struct {
		command, words string
		job            modemJob
	}{
		{"sb one", "is a folder", modemJob{method: transfer.YMODEM, path: near}},
		{"sb one", "use method ymodem", modemJob{method: transfer.XMODEM, path: near + "/got"}},
		{"sx one", "use method xmodem", modemJob{method: transfer.YMODEM, path: near + "/got"}},
	} {
		startModem(s, refused.command)
		_, err := refused.job.download(t.Context(), s)
		failsWith(t, refused.words, err)
		backAtPrompt(t, s)
	}
	startModem(s, "sb -f "+far+"/one two")
	r := termtest.Must(modemJob{method: transfer.YMODEM, path: near + "/got"}.download(t.Context(), s))(t)
	if files := termtest.Must(os.ReadDir(near))(t); len(files) != 1 || !strings.Contains(r.Warning, "declined") {
		t.Errorf("got %v and %+v", files, r)
	}
	sameFile(t, near+"/got", "first")
	backAtPrompt(t, s)
}

func TestModemTypesNothingWithoutAPartner(t *testing.T) {
	near, _ := modemFolders(t)
	up, down := modemJob{method: transfer.YMODEM, path: testenv.Write(t, near+"/fw", firmware(500))}, modemJob{method: transfer.XMODEM, path: near + "/got"}
	device := &termtest.Device{Answer: func(_ *termtest.Device, line string) string {
		return map[string]string{"gone": "\nCCC\ntimed out"}[line] + "\n=> "
	}}
	s := device.Start(t, sessions.Options{})
	s.Line("")
	refused := func() {
		t.Helper()
		_, err := up.upload(t.Context(), s)
		failsWith(t, "nothing was typed", err)
		_, err = down.download(t.Context(), s)
		failsWith(t, "nothing was typed", err)
	}
	s.Line("gone").Is(sessions.AtPrompt)
	refused()
	s.Keys("CCC")
	refused()
	s.Key("enter")
	device.Received(t, "", "gone", "CCC")

	for words, line := range map[string]sessions.SerialOptions{"xonxoff": {FlowControl: "xonxoff"}, "8 data bits": {DataBits: 7}} {
		wire := termtest.NewWire(t)
		line.Device = termtest.NewConsoleServer(t, "rfc2217", wire.Path).Device
		_, err := up.upload(t.Context(), termtest.Serial(t, sessions.Options{}, line))
		failsWith(t, words, err)
	}
}

func TestModemStops(t *testing.T) {
	near, far := modemFolders(t)
	path := testenv.Write(t, near+"/fw", firmware(8<<20))
	for name, s := range map[string]termtest.Term{
		"bash": termtest.Local(t, "", sessions.Options{}), "dash": termtest.OnConsole(t, exec.Command(testenv.Need(t, "dash")), sessions.Options{}),
	} {
		s.Await(sessions.AtPrompt)
		for command, run := range map[string]func(modemJob, context.Context, termtest.Term) (transfer.Result, error){"rb -y": modemJob.upload, "sb -k " + path: modemJob.download} {
			job := modemJob{method: transfer.YMODEM, path: path}
			if command != "rb -y" {
				job.path = far + "/got"
			}
			ctx, cancel := context.WithCancel(t.Context())
			job.moved = func(bytes int64) {
				if bytes > 5000 {
					cancel()
				}
			}
			startModem(s, command)
			if _, err := run(job, ctx, s); err == nil {
				t.Errorf("%s at %s was not cancelled", command, name)
			}
			cancel()
			backAtPrompt(t, s)
		}
	}
}

func TestModemStopsAtCtrlC(t *testing.T) {
	near, _ := modemFolders(t)
	s := termtest.Local(t, "", sessions.Options{})
	// The transfer's last key is ctrl+u. bash loses the key after an interrupt that comes before it has finished with that.
	s.Line(`bind 'set bind-tty-special-chars off'; bind -x '"\C-u": for i in {1..1000}; do :; done; finished=yes'`)
	var pressing sync.WaitGroup
	press := sync.OnceFunc(func() { pressing.Go(func() { _, _ = s.Try(sessions.Input{Kind: sessions.Key, Text: "ctrl+c"}) }) })
	startModem(s, "rb")
	_, err := modemJob{transfer.YMODEM, testenv.Write(t, near+"/fw", firmware(32<<20)), func(int64) { press() }}.upload(t.Context(), s)
	failsWith(t, "ctrl+c", err)
	pressing.Wait()
	backAtPrompt(t, s)
	s.Line("echo $finished").Prints("yes")
}

// throughFilters is a serial session on dash, over a line that passes each piece through a function on its way.
func throughFilters(t *testing.T, toFar, toNear func([]byte) []byte) (termtest.Term, *termtest.Wire) {
	t.Helper()
	var relaying sync.WaitGroup
	t.Cleanup(relaying.Wait)
	near, far := termtest.NewWire(t), termtest.NewWire(t)
	middle := testenv.Interruptible(termtest.Must(os.OpenFile(far.Path, os.O_RDWR|syscall.O_NOCTTY, 0))(t))
	t.Cleanup(func() { _ = middle.Close() })
	relay := func(to io.Writer, from io.Reader, filter func([]byte) []byte) {
		for buffer := make([]byte, 4096); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			_, _ = to.Write(filter(buffer[:n]))
		}
	}
	relaying.Go(func() { relay(middle, near, toFar) })
	relaying.Go(func() { relay(near, middle, toNear) })
	s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: near.Path, BaudRate: 115200})
	far.Run(t, exec.Command(testenv.Need(t, "dash")))
	s.Await(sessions.AtPrompt).Line("true")
	return s, near
}

func clean(data []byte) []byte { return data }

// flipping damages the bytes at these offsets, counted from the first of a file's content.
func flipping(offsets ...int) func([]byte) []byte {
	var seen []byte
	return func(data []byte) []byte {
		before := len(seen)
		seen = append(seen, data...)
		if start := bytes.Index(seen, []byte("CONTENT")); start >= 0 {
			for _, offset := range offsets {
				if at := start + offset - before; at >= 0 && at < len(data) {
					data[at] ^= 0x55
				}
			}
		}
		return data
	}
}

func TestModemOnANoisyLine(t *testing.T) {
	near, far := modemFolders(t)
	toFar, toNear := flipping(2000, 9000), flipping(1026, 3000, 9000) // the first of those is a block's start byte
	acks := 0
	s, _ := throughFilters(t, func(data []byte) []byte {
		if string(data) == "\x06" {
			if acks++; acks == 12 {
				return []byte{0x15} // so the block comes twice
			}
		}
		return toFar(data)
	}, func() func([]byte) []byte {
		acks := 0
		return func(data []byte) []byte {
			if string(data) == "\x06" {
				acks++
				if instead, ok := map[int]string{6: "\x15", 9: "\xfe\x06", 12: "[ 9.1] eth0: link up\r\n\x06"}[acks]; ok {
					return []byte(instead)
				}
			}
			return toNear(data)
		}
	}())
	bothWays(t, s, near, far, 20_000)
	if all := termtest.Must(s.Page(t.Context(), sessions.PageRequest{MaxBytes: 1 << 16}))(t).Output; !strings.Contains(all, "eth0: link up") {
		t.Errorf("the log's line is not in %q", all)
	}
}

func TestModemShowsNothingOfABlockThatStalled(t *testing.T) {
	near, far := modemFolders(t)
	var stalled []byte
	s, _ := throughFilters(t, clean, func(data []byte) []byte {
		switch start := bytes.Index(data, []byte("\x01\x03\xfc")); {
		case start < 0:
		case stalled == nil: // the rest of the third block comes only with its repeat
			stalled = append([]byte{}, data[start+3:]...)
			return data[:start+3]
		default:
			return append(stalled, data...)
		}
		return data
	})
	data := strings.Repeat("CONTENT\n", 128)
	startModem(s, "sx "+testenv.Write(t, far+"/fw", data))
	termtest.Must(modemJob{method: transfer.XMODEM, path: near + "/got"}.download(t.Context(), s))(t)
	sameFile(t, near+"/got", data)
	backAtPrompt(t, s)
}

func TestModemFallsBackToShortBlocks(t *testing.T) {
	near, far := modemFolders(t)
	var long atomic.Int32
	s, _ := throughFilters(t, func(data []byte) []byte {
		if bytes.HasPrefix(data, []byte("\x02\x02\xfd")) {
			long.Add(1)
			data[2] = 0
		}
		return data
	}, clean)
	data := firmware(4096)
	s.Until("rx -c got", "ready to receive")
	termtest.Must(modemJob{method: transfer.XMODEM, path: testenv.Write(t, near+"/fw", data)}.upload(t.Context(), s))(t)
	backAtPrompt(t, s)
	if sameFile(t, far+"/got", data); long.Load() == 0 {
		t.Error("no long block was tried")
	}
}

func TestModemFallsBackToChecksums(t *testing.T) {
	near, far := modemFolders(t)
	s, _ := throughFilters(t, func(data []byte) []byte {
		if string(data) == "C" {
			return nil
		}
		return data
	}, clean)
	data := firmware(1024)
	startModem(s, "sx "+testenv.Write(t, far+"/fw", data))
	termtest.Must(modemJob{method: transfer.XMODEM, path: near + "/got"}.download(t.Context(), s))(t)
	sameFile(t, near+"/got", data)
}

func TestModemTakesNoAnswerFromAShellsComplaint(t *testing.T) {
	near, _ := modemFolders(t)
	var complained, sentMore atomic.Bool
	s, _ := throughFilters(t, func(data []byte) []byte {
		if complained.Load() && len(bytes.Trim(data, "\x18\x15")) > 0 {
			sentMore.Store(true)
		}
		return data
	}, func(data []byte) []byte {
		if string(data) == "\x06" && !complained.Swap(true) {
			return []byte("sh: \x06" + strings.Repeat("\xfe\x81", 40) + ": not found\r\n")
		}
		return data
	})
	s.Until("rx -c got", "ready to receive")
	_, err := modemJob{method: transfer.XMODEM, path: testenv.Write(t, near+"/fw", firmware(4096))}.upload(t.Context(), s)
	if failsWith(t, "garbage", err); sentMore.Load() {
		t.Error("another block was sent")
	}
}

func TestModemIgnoresCharDelay(t *testing.T) {
	near, far := modemFolders(t)
	wire, data := termtest.NewWire(t), firmware(4096)
	s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: wire.Path, CharDelay: 10 * time.Second})
	wire.Run(t, exec.Command("sh", "-c", `rx -c got; printf '$ '; exec cat`))
	s.Shows("ready to receive")
	termtest.Must(modemJob{method: transfer.XMODEM, path: testenv.Write(t, near+"/fw", data)}.upload(t.Context(), s))(t)
	s.Shows(`\$`)
	sameFile(t, far+"/got", data)
}

func TestModemCutLinkLeavesNoFile(t *testing.T) {
	near, far := modemFolders(t)
	s, wire := throughFilters(t, clean, clean)
	startModem(s, "sx "+testenv.Write(t, far+"/fw", firmware(1<<20)))
	_, err := modemJob{transfer.XMODEM, near + "/got", func(int64) { wire.Unplug() }}.download(t.Context(), s)
	if failsWith(t, "lost", err); len(termtest.Must(os.ReadDir(near))(t)) > 0 {
		t.Error("a file is left")
	}
}

func TestModemSendsNothingAfterTheFarSideHasQuit(t *testing.T) {
	near, far := modemFolders(t)
	s := termtest.Local(t, "", sessions.Options{})
	path := testenv.Write(t, near+"/fw", firmware(1<<20))
	// The transfer is held between two blocks until the shell has prompted.
	kill := func() func(int64) {
		once := sync.OnceFunc(func() {
			pid := termtest.Must(strconv.Atoi(strings.TrimSpace(testenv.Read(t, far+"/pid"))))(t)
			_ = syscall.Kill(pid, syscall.SIGKILL)
			testenv.Eventually(t, "the prompt", func() bool { return os.Remove(far+"/prompted") == nil })
		})
		return func(bytes int64) {
			if bytes > 5000 {
				once()
			}
		}
	}
	startModem(s, `sh -c 'echo $$ >pid; exec rb'; stty sane; echo ended; : >prompted`)
	_, err := modemJob{transfer.YMODEM, path, kill()}.upload(t.Context(), s)
	failsWith(t, "quit", err)
	backAtPrompt(t, s)
	startModem(s, `sh -c 'echo $$ >pid; exec sb `+path+`'; stty sane; echo ended; : >prompted`)
	_, err = modemJob{transfer.YMODEM, near + "/got", kill()}.download(t.Context(), s)
	failsWith(t, "quit", err)
	backAtPrompt(t, s)
}

func TestModemThroughAConsoleServer(t *testing.T) {
	for _, scheme := range termtest.Schemes {
		t.Run(scheme, func(t *testing.T) {
			near, far := modemFolders(t)
			wire := termtest.NewWire(t)
			server := termtest.NewConsoleServer(t, scheme, wire.Path)
			s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: server.Device})
			wire.Run(t, exec.Command(testenv.Need(t, "dash")))
			s.Line("")
			bothWays(t, s.Await(sessions.AtPrompt), near, far, 20_000)
		})
	}
}

func TestModemToUBoot(t *testing.T) {
	qemu := toCmd(termtest.UBoot(t))
	testenv.Home(t)
	s := termtest.OnConsole(t, qemu, sessions.Options{})
	termtest.Must(s.Read(t.Context(), termtest.Answering(sessions.Answer{When: "stop autoboot", Keys: "<Space>"})))(t)
	s.Await(sessions.AtPrompt)
	for i, method := range []transfer.Method{transfer.YMODEM, transfer.XMODEM} {
		data := firmware(40_001 + i)
		job := modemJob{method: method, path: testenv.Write(t, filepath.Join(t.TempDir(), "fw"), data)}
		load := fmt.Sprintf("load%.1s 0x4%d200000", method, i)
		s.Until(load, "Ready for binary")
		termtest.Must(job.upload(t.Context(), s))(t)
		r := s.Await(sessions.AtPrompt).Unread()
		r.Check(strings.Contains(r.Output, fmt.Sprintf("= %d Bytes", len(data))), "the total size")
		r = s.Line(fmt.Sprintf("crc32 0x4%d200000 $filesize", i))
		r.Check(strings.HasSuffix(r.Output, fmt.Sprintf("==> %08x", crc32.ChecksumIEEE([]byte(data)))), "the file's CRC")

		ctx, cancel := context.WithCancel(t.Context())
		job.moved = func(bytes int64) {
			if bytes > 5000 {
				cancel()
			}
		}
		s.Until(load, "Ready for binary")
		if _, err := job.upload(ctx, s); err == nil {
			t.Error("it was not cancelled")
		}
		cancel()
		backAtPrompt(t, s)
	}
}
