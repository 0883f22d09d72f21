package telnet

import (
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pty-mcp/internal/fault"
)

// The schemes.
const (
	Telnet  = "telnet"
	RFC2217 = "rfc2217"
	Raw     = "tcp"
)

// Address is a console on the network, in lower case.
type Address struct {
	Scheme, Host string
	Port         int
}

// Parse reads SCHEME://HOST:PORT. Its errors don't quote the text, which may hold a password.
func Parse(device string) (Address, error) {
	refuse := func(why string) (Address, error) {
		return Address{}, fault.New(fault.InvalidParams, "device %s; give a path, telnet://HOST:PORT, rfc2217://HOST:PORT or tcp://HOST:PORT", why)
	}
	u, err := url.Parse(device)
	switch {
	case err != nil || u.Hostname() == "" || u.Hostname() == "." || strings.HasSuffix(u.Hostname(), ".."):
		return refuse("is not an address")
	case !slices.Contains([]string{Telnet, RFC2217, Raw}, u.Scheme):
		return refuse("has an unknown scheme")
	case u.User != nil:
		return refuse("can't hold a user or password, which are typed at the console's prompt")
	case u.Path != "" && u.Path != "/" || u.RawQuery != "" || u.Fragment != "":
		return refuse("must end with its port")
	case strings.Contains(u.Hostname(), ":") && !strings.HasPrefix(u.Host, "["):
		return refuse("needs brackets around an IPv6 address")
	}
	a := Address{Scheme: u.Scheme, Host: u.Hostname(), Port: 23}
	if !strings.Contains(a.Host, "%") { // an IPv6 zone is an interface's name
		a.Host = strings.ToLower(a.Host)
	}
	if u.Port() != "" || a.Scheme != Telnet {
		if a.Port, err = strconv.Atoi(u.Port()); err != nil || a.Port < 1 || a.Port > 65535 {
			return refuse("needs a port from 1 to 65535")
		}
	}
	return a, nil
}

func (a Address) hostPort() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }

// SamePort reports whether b differs at most in its scheme and spelling.
func (a Address) SamePort(b Address) bool {
	return a.Port == b.Port && strings.TrimSuffix(a.Host, ".") == strings.TrimSuffix(b.Host, ".")
}

// Names are those by which rules know the console, however its address was spelled.
func (a Address) Names() []string {
	a.Host = strings.TrimSuffix(a.Host, ".")
	return []string{a.Scheme + "://" + a.hostPort(), a.hostPort(), a.Host}
}
