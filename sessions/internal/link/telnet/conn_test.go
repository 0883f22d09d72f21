package telnet

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// server is the far end of a connection without buffers, so that a test decides where a write stalls.
type server struct {
	net.Conn
	t *testing.T
}

func onPipe(t *testing.T, scheme string, test func(c *Conn, s server)) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		c := newConn(near, scheme, 24, 80)
		defer c.Close()
		test(c, server{far, t})
	})
}

func (s server) say(text string) {
	_, _ = io.WriteString(s, text)
	synctest.Wait()
}

func (s server) hears(want string) {
	s.t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(s, got); err != nil || string(got) != want {
		s.t.Fatalf("heard %q (%v), want %q", got, err, want)
	}
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestStalledWriteHoldsUpNoOutputAndIsNotCutInto(t *testing.T) {
	onPipe(t, Telnet, func(c *Conn, s server) {
		written := make(chan int)
		go func() {
			n, _ := c.Write(briefly(s.t), []byte("\r\xffnever"))
			written <- n
		}()
		s.hears("\r\x00\xff")
		s.say("\xff\xfb\x01output")
		if n, err := c.Read(make([]byte, 9)); n != len("output") {
			s.t.Errorf("read %d bytes (%v)", n, err)
		}
		if n := <-written; n != 2 {
			s.t.Errorf("%d bytes were counted", n)
		}
		if c.Break(briefly(s.t)) == nil {
			s.t.Error("a break passed a stalled connection")
		}
		s.hears("\xff\xff\xfd\x01" + greeting)
		s.say("\xff\xfd\x1f")
		s.hears("\xff\xfb\x1f\xff\xfa\x1f\x00\x50\x00\x18\xff\xf0")
		c.Resize(255, 256)
		s.hears("\xff\xfa\x1f\x01\x00\x00\xff\xff\xff\xf0")
		go func() { _ = c.Break(context.Background()) }()
		s.hears("\xff\xf3")
	})
}

func TestComPortCommands(t *testing.T) {
	onPipe(t, RFC2217, func(c *Conn, s server) {
		s.say("\xff\xfd\x2c")
		s.hears("\xff\xfb\x2c" + greeting)
		confirmed := make(chan int)
		for answer, want := range map[string]int{"\xff\xfa\x2c\x65\x00\x00\x25\x80\xff\xf0": 9600, "\xff\xfa\x2c\x6b\x30\xff\xf0": 0} {
			go func() {
				rate, _ := c.Set(context.Background(), BaudRate, 255)
				confirmed <- rate
			}()
			s.hears("\xff\xfa\x2c\x01\x00\x00\x00\xff\xff\xff\xf0")
			s.say(answer)
			if got := <-confirmed; got != want {
				s.t.Errorf("%q confirms %d", answer, got)
			}
		}

		go func() { _ = c.Pulse(briefly(s.t), DTR, true, time.Hour) }()
		s.hears("\xff\xfa\x2c\x05\x09\xff\xf0\xff\xfa\x2c\x05\x08\xff\xf0") // the line returns, although the call's time is up

		s.say("\xff\xfa\x2c\x6c\xff\xf0")
		go func() { _, _ = c.Write(context.Background(), []byte("held")) }()
		synctest.Wait()
		go func() { _ = c.SetLine(context.Background(), RTS, false) }()
		s.hears("\xff\xfa\x2c\x05\x0c\xff\xf0")
		s.say("\xff\xfa\x2c\x6d\xff\xf0")
		s.hears("held")
	})
}

func TestServerThatTakesNoAnswersIsDropped(t *testing.T) {
	onPipe(t, Telnet, func(c *Conn, s server) {
		go func() { _, _ = io.WriteString(s, strings.Repeat("\xff\xfd\x63", maxReplies)) }()
		if _, err := c.Read(make([]byte, 1)); !errors.Is(err, ErrLost) {
			s.t.Error(err)
		}
	})
}

func TestServerThatHangsUpAtOnceIsQuoted(t *testing.T) {
	onPipe(t, Raw, func(c *Conn, s server) {
		s.say("Port in\r\nuse\r\n")
		_ = s.Close()
		if err := c.Abandon(c.welcome(context.Background())); !strings.Contains(err.Error(), `"Port in use"`) {
			s.t.Error(err)
		}
	})
}

func TestSettingGivesUpOnAServerThatHasStoppedReading(t *testing.T) {
	onPipe(t, RFC2217, func(c *Conn, s server) {
		if _, err := c.Set(briefly(s.t), BaudRate, 9600); !errors.Is(err, errStalled) {
			s.t.Error(err)
		}
	})
}

func TestOpeningThatFailsBehindMuchOutputKeepsAllOfIt(t *testing.T) {
	onPipe(t, RFC2217, func(c *Conn, s server) {
		log := strings.Repeat("boot\r\n", maxOutput)
		go func() { _, _ = io.WriteString(s, log); _ = s.Close() }()
		if e, _ := errors.AsType[*OpeningError](c.Abandon(ErrLost)); string(e.Output) != log {
			s.t.Errorf("%d of %d bytes were kept", len(e.Output), len(log))
		}
	})
}

func TestEscapingLeavesNoCopyBehind(t *testing.T) {
	secret := []byte(strings.Repeat("\xff", 100) + "\r")
	if n := testing.AllocsPerRun(100, func() { clear(escape(secret, false)) }); n > 1 {
		t.Errorf("%v buffers were made", n)
	}
}
