package telnet

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
)

const greeting = "\xff\xfb\x00\xff\xfd\x00\xff\xfd\x03"

func TestProtocol(t *testing.T) {
	for _, c := range []struct{ name, input, output, replies string }{
		{"a server that doesn't negotiate is sent nothing", "login: ", "login: ", ""},
		{"escapes", "a\xff\xffb\r\x00c\r\n\x00\xff\xf1", "a\xffb\rc\r\n\x00", ""},
		{"an undoubled 0xFF loses only itself", "\xffa", "a", ""},
		{"binary keeps a NUL", "\xff\xfb\x00\r\x00", "\r\x00", "\xff\xfd\x00\xff\xfb\x00\xff\xfd\x03"},
		{"an offer is taken once", "\xff\xfb\x01\xff\xfb\x01", "", "\xff\xfd\x01" + greeting},
		{"we never echo", "\xff\xfd\x01\xff\xfe\x01", "", "\xff\xfc\x01" + greeting},
		{"an answer is not answered", "\xff\xfc\x05\xff\xfd\x00\xff\xfc\x00\xff\xfb\x03", "", greeting},
		{"turning off is confirmed", "\xff\xfb\x01\xff\xfc\x01\xff\xfc\x01", "", "\xff\xfd\x01" + greeting + "\xff\xfe\x01"},
		{"window size", "\xff\xfd\x1f", "", "\xff\xfb\x1f\xff\xfa\x1f\x00\xff\xff\x00\x18\xff\xf0" + greeting},
		{"terminal type", "\xff\xfd\x18\xff\xfa\x18\x01\xff\xf0", "", "\xff\xfb\x18" + greeting + "\xff\xfa\x18\x00xterm-256color\xff\xf0"},
		{"terminal type that was not agreed", "\xff\xfa\x18\x01\xff\xf0", "", ""},
		{"endless subnegotiation", "\xff\xfa" + strings.Repeat("x", maxSubnegotiation) + "ok", "ok", ""},
	} {
		p := protocol{rows: 24, cols: 255}
		if output := p.receive([]byte(c.input)); string(output) != c.output || string(p.replies) != c.replies {
			t.Errorf("%s: output %q, replies %q", c.name, output, p.replies)
		}
	}
}

func FuzzProtocol(f *testing.F) {
	for _, seed := range []string{
		"\xff\xfb\x03\xff\xfd\x03\xff\xfb\x01\xff\xfe\x01\xff\xfd\x00\xff\xfb\x00\xff\xfd\x2c\xff\xfa\x2c\x65\x00\x00\x25\x80\xff\xf0ok\r\x00",
		"\xff\xfd\x1f\xff\xfd\x18\xff\xfa\x18\x01\xff\xf0\r\x00\r\n\xff\xff\r", "\xff\xfa\x2c\xff\xff\xff\xfb\x01\xff\xfc\x01\xff\xfb\x01\xff",
		"\xff\xfd\x03\xff\xfe\x03",
	} {
		f.Add([]byte(seed), uint8(0), true)
		f.Add([]byte(seed), uint8(4), false)
	}
	f.Fuzz(func(t *testing.T, input []byte, step uint8, flag bool) {
		whole, split := protocol{wantsComPort: flag}, protocol{wantsComPort: flag}
		output := whole.receive(bytes.Clone(input))
		var pieces []byte
		for piece := range slices.Chunk(bytes.Clone(input), int(step)+1) {
			pieces = append(pieces, split.receive(piece)...)
		}
		if !bytes.Equal(output, pieces) || !bytes.Equal(whole.replies, split.replies) || whole.comPort != split.comPort || len(whole.sub) > maxSubnegotiation {
			t.Fatalf("whole: %q and %q; split: %q and %q", output, whole.replies, pieces, split.replies)
		}

		// Two peers fall silent, whatever one of them has heard before.
		peer := protocol{wantsComPort: step%2 == 0}
		peer.greet()
		whole.at = inData
		for round := 0; len(whole.replies)+len(peer.replies) > 0; round++ {
			if round == 4*maxSwitches {
				t.Fatalf("they still say %q and %q", whole.replies, peer.replies)
			}
			said, heard := whole.replies, peer.replies
			whole.replies, peer.replies = nil, nil
			peer.receive(said)
			whole.receive(heard)
		}

		// A write that is cut anywhere delivers just the bytes that it counts.
		var receiver protocol
		if flag {
			receiver.theirs[optBinary] = on
		}
		escaped := escape(input, flag)
		for _, cut := range []int{min(int(step), len(escaped)), len(escaped)} {
			count, rest := begun(escaped, cut, flag)
			fresh := receiver
			if got := fresh.receive(slices.Concat(escaped[:cut], rest)); !bytes.Equal(got, input[:count]) || cut == len(escaped) && count != len(input) {
				t.Fatalf("cut at %d, %q arrived and %d were counted", cut, got, count)
			}
		}
	})
}

func TestAddresses(t *testing.T) {
	for device, want := range map[string]string{
		"TELNET://Sw1.Lab.": "telnet://sw1.lab:23 sw1.lab:23 sw1.lab", "rfc2217://[::1]:07001/": "rfc2217://[::1]:7001 [::1]:7001 ::1",
	} {
		if a, err := Parse(device); err != nil || strings.Join(a.Names(), " ") != want {
			t.Errorf("%s is %q (%v)", device, a.Names(), err)
		}
	}
	for _, device := range []string{"ssh://a:22", "tcp://a", "tcp://:1", "tcp://a:0", "tcp://a:65536", "tcp://a:x", "tcp://::1:23", "tcp://a:1/b", "telnet://me:hunter2@a"} {
		if _, err := Parse(device); !fault.Is(err, fault.InvalidParams) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", device, err)
		}
	}
}
