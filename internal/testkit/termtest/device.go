package termtest

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// Wire is a serial line made of a pseudo-terminal pair. The test holds the device's end.
type Wire struct {
	*os.File
	Path  string
	slave *os.File
}

// NewWire makes a line, and allows it as a serial port.
func NewWire(t testing.TB) *Wire {
	t.Helper()
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	Must(term.MakeRaw(int(slave.Fd())))(t)
	w := &Wire{testenv.Interruptible(master), slave.Name(), slave}
	t.Setenv("PTY_MCP_SERIAL_ALLOW", os.Getenv("PTY_MCP_SERIAL_ALLOW")+":"+w.Path)
	t.Cleanup(w.Unplug)
	return w
}

// Unplug takes the line away.
func (w *Wire) Unplug() { _, _ = w.Close(), w.slave.Close() }

// Serial opens a serial session in a manager of its own.
func Serial(t testing.TB, o sessions.Options, line sessions.SerialOptions) Term {
	t.Helper()
	m := Manager(t)
	o.Timeout = time.Millisecond
	opened, err := m.OpenSerial(t.Context(), o, line)
	return Wrap(t, m, opened, err)
}

// Device is a mock of equipment that reads lines on a Wire.
type Device struct {
	*Wire
	// Echo is called for each key; by default it sends the key back.
	Echo func(d *Device, line string)
	// Answer gives the reply to a line, with the line break before it and the prompt after it.
	Answer func(d *Device, line string) string

	keys  *bufio.Reader
	mu    sync.Mutex
	lines []string
}

// Start serves the device until the test ends, and returns a session on it.
func (d *Device) Start(t testing.TB, o sessions.Options) Term {
	t.Helper()
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	d.Wire = NewWire(t)
	d.keys = bufio.NewReader(d.File)
	serving.Go(d.serve)
	return Serial(t, o, sessions.SerialOptions{Device: d.Path, BaudRate: 115200})
}

func (d *Device) serve() {
	for line := ""; ; {
		key, err := d.keys.ReadByte()
		switch {
		case err != nil:
			return
		case key == '\r':
			d.mu.Lock()
			d.lines = append(d.lines, line)
			d.mu.Unlock()
			d.Say(d.Answer(d, line))
			line = ""
		case d.Echo != nil:
			line += string([]byte{key})
			d.Echo(d, line)
		default:
			line += string([]byte{key})
			_, _ = d.Write([]byte{key})
		}
	}
}

// Say sends text, with CR LF for each newline.
func (d *Device) Say(text string) { _, _ = d.WriteString(strings.ReplaceAll(text, "\n", "\r\n")) }

// Key reads one key, from within Answer.
func (d *Device) Key() byte {
	key, _ := d.keys.ReadByte()
	return key
}

// Work takes a while and throws away what is typed meanwhile, as slow equipment does.
func (d *Device) Work(duration time.Duration) {
	_ = d.SetReadDeadline(time.Now().Add(duration))
	_, _ = d.keys.Discard(1 << 30)
	_ = d.SetReadDeadline(time.Time{})
}

// Forget drops the lines that the device has been sent so far.
func (d *Device) Forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lines = nil
}

// Received checks the lines that the device has been sent.
func (d *Device) Received(t testing.TB, want ...string) {
	t.Helper()
	var got []string
	testenv.Eventually(t, "the lines arriving", func() bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		got = slices.Clone(d.lines)
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		t.Fatalf("the device received %q, want %q", got, want)
	}
}

// OnConsole runs a program at the far end of a serial line, as a board's console has it, until the test ends.
func OnConsole(t testing.TB, program *exec.Cmd, o sessions.Options) Term {
	t.Helper()
	return OnConsoleOf(t, program, func(line sessions.SerialOptions) Term { return Serial(t, o, line) })
}

// OnConsoleOf is OnConsole for a session that open makes.
func OnConsoleOf(t testing.TB, program *exec.Cmd, open func(sessions.SerialOptions) Term) Term {
	t.Helper()
	wire := NewWire(t)
	s := open(sessions.SerialOptions{Device: wire.Path, BaudRate: 115200})
	wire.Run(t, program)
	return s
}

// Run runs a program at the device's end until the test ends.
func (w *Wire) Run(t testing.TB, program *exec.Cmd) {
	t.Helper()
	var relaying sync.WaitGroup
	program.Env = append(os.Environ(), "TERM=xterm-256color", "HISTFILE=")
	// A child that outlives the program would keep a blocking read from ever ending.
	console := testenv.Interruptible(Must(pty.StartWithSize(program, &pty.Winsize{Rows: 40, Cols: 120}))(t))
	relaying.Go(func() { _, _ = io.Copy(w, console) })
	relaying.Go(func() { _, _ = io.Copy(console, w) })
	t.Cleanup(func() {
		_, _, _ = program.Process.Kill(), program.Wait(), console.Close()
		// The line stays until its session has gone, which would reopen its path when that is another test's terminal.
		_ = w.SetDeadline(time.Now())
		relaying.Wait()
	})
}

// UBoot returns the command line of a board that has nothing to boot.
func UBoot(t *testing.T) []string {
	return []string{testenv.Need(t, "qemu-system-aarch64"), "-M", "virt", "-cpu", "cortex-a57", "-m", "256", "-display", "none", "-nic", "none",
		"-monitor", "none", "-chardev", "stdio,id=line,signal=off", "-serial", "chardev:line", "-bios", testenv.NeedFile(t, "/usr/lib/u-boot/qemu_arm64/u-boot.bin")}
}

// WhileStopped keeps a process from running while it does something.
func WhileStopped(t testing.TB, pid int, do func()) {
	t.Helper()
	if err := unix.Kill(pid, unix.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Kill(pid, unix.SIGCONT) }()
	do()
}
