package serial

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link"
)

func TestLastWordsOfAShortConnectionAreRead(t *testing.T) {
	for scheme, greeting := range map[string]string{"tcp": "", "telnet": "", "rfc2217": "\xff\xfd\x2c"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close()
			opened := make(chan struct{})
			go func() {
				for i, words := range []string{"up\n", "Kernel panic\n", "end\n"} {
					c, err := listener.Accept()
					if err != nil {
						return
					}
					_, _ = io.WriteString(c, greeting+words)
					if i == 0 {
						<-opened
					}
					_ = c.Close()
				}
				if c, err := listener.Accept(); err == nil { // one that stays ends the test even if the others were dropped
					_, _ = io.WriteString(c, greeting+"end\n")
					_, _ = io.Copy(io.Discard, c)
					_ = c.Close()
				}
			}()
			p, err := Open(t.Context(), Config{Device: scheme + "://" + listener.Addr().String()}, 24, 80)
			close(opened)
			if err != nil {
				t.Fatal(err)
			}
			defer p.Close()
			got, buffer := "", make([]byte, 5)
			for !strings.HasSuffix(got, "end\n") {
				n, err := p.Read(buffer)
				if got += string(buffer[:n]); errors.Is(err, link.ErrReopened) {
					got += "|"
				}
			}
			if got != "up\n|Kernel panic\n|end\n" {
				t.Errorf("read %q", got)
			}
			p.Close()
			if err := p.Signal(t.Context(), "break"); !fault.Is(err, fault.SessionClosed) {
				t.Errorf("after Close: %v", err)
			}
		})
	}
}
