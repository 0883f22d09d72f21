package sshconfig

import (
	"context"
	"encoding/binary"
	"net"
	"strings"
	"sync"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

// zone maps each name to the one it is an alias for, or to "" if it has an IPv4 address itself.
var zone = map[string]string{
	"lab.b.test": "", "lab.c.test": "", "x.y.b.test": "", "www.b.test": "edge.b.test", "edge.b.test": "lab.c.test",
}

// answer replies to a DNS query from zone, in the format of RFC 1035.
func answer(query []byte) []byte {
	const headerSize, typeA, typeCNAME, noSuchName = 12, 1, 5, 3
	var labels []string
	end := headerSize
	for ; query[end] != 0; end += 1 + int(query[end]) {
		labels = append(labels, string(query[end+1:][:query[end]]))
	}
	name, wantsA := strings.Join(labels, "."), query[end+2] == typeA
	reply := append([]byte{query[0], query[1], 0x85, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, query[headerSize:end+5]...)
	encode := func(name string) (out []byte) {
		for label := range strings.SplitSeq(name+".", ".") {
			out = append(append(out, byte(len(label))), label...)
		}
		return out
	}
	add := func(kind byte, data []byte) {
		reply[7]++ // the number of answers
		reply = append(append(reply, encode(name)...), 0, kind, 0, 1, 0, 0, 0, 0)
		reply = append(binary.BigEndian.AppendUint16(reply, uint16(len(data))), data...)
	}
	if _, ok := zone[name]; !ok {
		reply[3] |= noSuchName
		return reply
	}
	for ; zone[name] != ""; name = zone[name] {
		add(typeCNAME, encode(zone[name]))
	}
	if wantsA {
		add(typeA, []byte{127, 0, 0, 1})
	}
	return reply
}

// serveZone sends the package's lookups to a DNS server on loopback.
func serveZone(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for query := make([]byte, 1500); ; {
			n, from, err := server.ReadFrom(query)
			if err != nil {
				return
			}
			_, _ = server.WriteTo(answer(query[:n]), from)
		}
	})
	resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", server.LocalAddr().String())
	}}
	t.Cleanup(func() {
		resolver = net.DefaultResolver
		_ = server.Close()
		serving.Wait()
	})
}

const searchDomains = "\nCanonicalizeHostname yes\nCanonicalDomains a.test B.test. c.test\nHost *.test\nPort 1\n"

// An empty want means that the host is refused.
var canonicalCases = []struct{ host, config, want string }{
	{"LAB", "", "lab.b.test"},
	{"lab", "CanonicalDomains c.test", "lab.c.test"},
	{"lab", "CanonicalDomains none", "lab"},
	{"lab", "CanonicalizeHostname no", "lab"},
	{"lab", "AddressFamily inet6", "lab"},
	{"lab.c.test.", "", "lab.c.test"},
	{"alias", "HostName lab", "lab.b.test"},
	{"nowhere", "", "nowhere"},
	{"nowhere", "CanonicalizeFallbackLocal no", ""},
	{"x.y", "", "x.y.b.test"},
	{"x.y", "CanonicalizeMaxDots 0\nCanonicalizeFallbackLocal no", "x.y"},
	{"lab", "ProxyJump j", "lab"},
	{"lab", "ProxyJump none", "lab.b.test"},
	{"lab", "ProxyCommand nc\nCanonicalizeHostname always", "lab.b.test"},
	{"www", "", "www.b.test"},
	{"www", "CanonicalizePermittedCNAMEs *.a.test:* *.b.test:*.c.test", "lab.c.test"},
	{"www", "CanonicalizePermittedCNAMEs *.b.test:*.b.test", "www.b.test"},
	{"www.b.test", "CanonicalizePermittedCNAMEs *", "lab.c.test"},
}

func TestCanonicalizeHostname(t *testing.T) {
	dir := scratch(t)
	serveZone(t)
	for _, c := range canonicalCases {
		testenv.Write(t, dir+"/.ssh/config", c.config+searchDomains)
		h, err := resolve(t.Context(), Target{Host: c.host}, dir)
		if h.HostName != c.want || (err != nil) != (c.want == "") || (h.Port == 1) != strings.HasSuffix(c.want, ".test") {
			t.Errorf("%s with %q gave %s:%d, %v; want %q", c.host, c.config, h.HostName, h.Port, err, c.want)
		}
	}
}
