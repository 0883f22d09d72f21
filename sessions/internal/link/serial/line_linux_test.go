package serial_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/serial"
)

func open(t *testing.T, c serial.Config) *link.Link {
	t.Helper()
	port := termtest.Must(serial.Open(t.Context(), c, 24, 80))(t)
	t.Cleanup(port.Close)
	return link.New(port)
}

// lineOf returns the settings of a wire's port, which Linux gives at either end.
func lineOf(t *testing.T, wire *termtest.Wire) (line *unix.Termios) {
	t.Helper()
	err := link.Control(wire.File, func(fd int) (err error) {
		line, err = unix.IoctlGetTermios(fd, unix.TCGETS2)
		return err
	})
	return termtest.Must(line, err)(t)
}

func hasLine(t *testing.T, wire *termtest.Wire, want link.LineChange) {
	t.Helper()
	line := lineOf(t, wire)
	got := link.LineChange{BaudRate: int(line.Ospeed), FlowControl: link.FlowNone}
	if line.Cflag&unix.CRTSCTS != 0 {
		got.FlowControl = link.FlowRTSCTS
	}
	if line.Iflag&unix.IXON != 0 {
		got.FlowControl = link.FlowXONXOFF
	}
	if got != want {
		t.Fatalf("the line has %+v, want %+v", got, want)
	}
}

func configure(t *testing.T, l *link.Link, wire *termtest.Wire, changes ...link.LineChange) {
	t.Helper()
	for _, change := range changes {
		if err := l.Configure(t.Context(), change); err != nil {
			t.Fatal(err)
		}
		hasLine(t, wire, change)
	}
}

func awaitReopening(t *testing.T, l *link.Link) {
	t.Helper()
	if _, err := l.Read(make([]byte, 1)); !errors.Is(err, link.ErrReopened) {
		t.Fatal(err)
	}
}

func TestNewSettingsOutlastAReopening(t *testing.T) {
	first, second, name := termtest.NewWire(t), termtest.NewWire(t), filepath.Join(t.TempDir(), "board")
	if err := os.Symlink(first.Path, name); err != nil {
		t.Fatal(err)
	}
	l := open(t, serial.Config{Device: name, BaudRate: 74880, FlowControl: link.FlowRTSCTS})
	hasLine(t, first, link.LineChange{BaudRate: 74880, FlowControl: link.FlowRTSCTS})
	fast, last := l.Pace().Gap, link.LineChange{BaudRate: 300, FlowControl: link.FlowXONXOFF}
	configure(t, l, first, link.LineChange{BaudRate: 250000, FlowControl: link.FlowNone}, last)
	if l.Pace().Gap <= fast {
		t.Error("the pace has not followed the speed")
	}
	if err := errors.Join(os.Remove(name), os.Symlink(second.Path, name)); err != nil {
		t.Fatal(err)
	}
	first.Unplug()
	awaitReopening(t, l)
	hasLine(t, second, last)
}

func TestWriteHeldByFlowControlEndsAtItsDeadline(t *testing.T) {
	wire := termtest.NewWire(t)
	l := open(t, serial.Config{Device: wire.Path, FlowControl: link.FlowXONXOFF})
	_, _ = wire.WriteString("\x13.")
	termtest.Must(l.Read(make([]byte, 1)))(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	n, err := l.Write(ctx, []byte("reload\r"))
	if e := termtest.Refused(t, fault.WriteFailed, err); n != 0 || !strings.Contains(e.Message, "XOFF") {
		t.Errorf("%d bytes went in, then %v", n, err)
	}
	configure(t, l, wire, link.LineChange{BaudRate: 9600, FlowControl: link.FlowNone})
	termtest.Must(l.Write(t.Context(), []byte("!")))(t)
	receives(t, wire, []byte("!"))
}

func receives(t *testing.T, r io.Reader, want []byte) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("received %q (%v), want %q", got, err, want)
	}
}

func TestEveryBytePassesAConsoleServer(t *testing.T) {
	data := []byte("\r\x00\r\n\r\xff\xff\xfa\r\r")
	for b := range 256 {
		data = append(data, byte(b))
	}
	for _, scheme := range termtest.Schemes {
		for _, charDelay := range []time.Duration{0, time.Microsecond} {
			wire := termtest.NewWire(t)
			device := termtest.NewConsoleServer(t, scheme, wire.Path).Device
			l := open(t, serial.Config{Device: strings.ToUpper(device), CharDelay: charDelay})
			testenv.Eventually(t, "the server opening its port", func() bool { return lineOf(t, wire).Ospeed == 9600 })
			termtest.Must(l.Write(t.Context(), data))(t)
			receives(t, wire, data)
			termtest.Must(wire.Write(data))(t)
			receives(t, l, data)
		}
	}
}

func TestRFC2217SetsTheLine(t *testing.T) {
	wire := termtest.NewWire(t)
	server := termtest.NewConsoleServer(t, "rfc2217", wire.Path)
	l := open(t, serial.Config{Device: server.Device, BaudRate: 115200, StopBits: 2, FlowControl: link.FlowRTSCTS, DTROff: true})
	hasLine(t, wire, link.LineChange{BaudRate: 115200, FlowControl: link.FlowRTSCTS})
	if lineOf(t, wire).Cflag&unix.CSTOPB == 0 || l.Traits().Warning != "" {
		t.Errorf("the line is %+v, with the warning %q", lineOf(t, wire), l.Traits().Warning)
	}
	for _, name := range []string{"dtr", "rts", "break"} {
		if err := l.Signal(t.Context(), name); err != nil {
			t.Error(err)
		}
	}
	fast, last := l.Pace().Gap, link.LineChange{BaudRate: 1200, FlowControl: link.FlowNone}
	configure(t, l, wire, link.LineChange{BaudRate: 38400, FlowControl: link.FlowXONXOFF}, last)
	if l.Pace().Gap <= fast {
		t.Error("the pace has not followed the speed")
	}
	_, err := serial.Open(t.Context(), serial.Config{Device: server.Device}, 24, 80)
	if e := termtest.Refused(t, fault.SerialOpenFailed, err); !strings.Contains(e.Message, "already in use") {
		t.Errorf("a second client got %q", e.Message)
	}
	server.Stop()
	server.Start(t)
	awaitReopening(t, l)
	hasLine(t, wire, last)
}

// ser2net confirms whatever it is asked for on a pty, so this server stands in for one whose port has one speed.
func TestSpeedThatTheServerDoesNotTakeIsTold(t *testing.T) {
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	listener := termtest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	serving.Go(func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		requests := bufio.NewReader(conn)
		for answer := "\xff\xfd\x2c"; err == nil; answer = "\xff\xfa\x2c\x65\x00\x00\x25\x80\xff\xf0" {
			_, _ = io.WriteString(conn, answer)
			_, err = requests.ReadString(0xf0)
		}
	})
	l := open(t, serial.Config{Device: "rfc2217://" + listener.Addr().String(), BaudRate: 115200})
	if warning := l.Traits().Warning; !strings.Contains(warning, "baud_rate to 9600, not 115200") {
		t.Errorf("the warning is %q", warning)
	}
	termtest.Refused(t, fault.WriteFailed, l.Configure(t.Context(), link.LineChange{BaudRate: 38400}))
}

func TestWhatASchemeLacksIsRefused(t *testing.T) {
	for scheme, lacks := range map[string][]string{"telnet": {"dtr", "rts"}, "tcp": {"dtr", "rts", "break"}} {
		server := termtest.NewConsoleServer(t, scheme, termtest.NewWire(t).Path)
		l := open(t, serial.Config{Device: server.Device, BaudRate: 115200})
		if !strings.Contains(l.Traits().Warning, "can't set the line") {
			t.Errorf("the warning is %q", l.Traits().Warning)
		}
		for _, name := range lacks {
			termtest.Refused(t, fault.InvalidParams, l.Signal(t.Context(), name))
		}
		termtest.Refused(t, fault.InvalidParams, l.Configure(t.Context(), link.LineChange{BaudRate: 9600}))
		l.Close()
		server.Stop()
		_, err := serial.Open(t.Context(), serial.Config{Device: server.Device}, 24, 80)
		if e := termtest.Refused(t, fault.SerialOpenFailed, err); !strings.Contains(e.Message, "refused") {
			t.Errorf("with nobody listening: %q", e.Message)
		}
	}
}

func TestServerWithoutRFC2217IsRefused(t *testing.T) {
	device := termtest.NewConsoleServer(t, "telnet", termtest.NewWire(t).Path).Device
	_, err := serial.Open(t.Context(), serial.Config{Device: strings.Replace(device, "telnet", "rfc2217", 1)}, 24, 80)
	if e := termtest.Refused(t, fault.SerialOpenFailed, err); !strings.Contains(e.Message, "doesn't take RFC 2217") {
		t.Errorf("the message is %q", e.Message)
	}
}
