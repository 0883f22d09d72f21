package sshconfig

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"pty-mcp/internal/text/lazyre"
)

const (
	maxName = 255
	maxHops = 16
)

var (
	hostPattern = lazyre.New(`^[\pL\pN_.][\pL\pM\pN_.+/=-]*$`)
	// A backslash is harmless in a shell as long as all it can escape is a letter or digit.
	userPattern = lazyre.New(`^[\pL\pN_.]([\pL\pM\pN_.+/=:@-]|\\[\pL\pN])*$`)
)

func validHost(name string) bool {
	if len(name) > maxName {
		return false
	}
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.Zone() == "" || hostPattern.MatchString(addr.Zone())
	}
	return hostPattern.MatchString(name)
}

func checkUser(name string) error {
	if len(name) > maxName || !userPattern.MatchString(name) {
		return fmt.Errorf("user %.80q must not be empty, start with - or hold spaces or shell characters", name)
	}
	return nil
}

func parsePort(s string) (int, error) {
	n, err := strconv.ParseUint(s, 10, 16)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("port %.80q must be a number from 1 to 65535", s)
	}
	return int(n), nil
}

// normalized moves a user and port out of Host, and refuses whatever could be an option or reach a shell.
func (t Target) normalized() (Target, error) {
	out, err := parseDestination(t.Host)
	if err == nil && t.User != "" {
		err = checkUser(t.User)
	}
	if err == nil && t.Port != 0 {
		_, err = parsePort(strconv.Itoa(t.Port))
	}
	if err == nil && t.Jump != "" {
		_, err = parseJumps(t.Jump)
	}
	return Target{Host: out.Host, User: cmp.Or(t.User, out.User), Port: cmp.Or(t.Port, out.Port), Jump: t.Jump}, err
}

// Destination spells a valid target's user, host and port as [user@]host[:port].
func (t Target) Destination() string {
	t, _ = t.normalized()
	if t.Port != 0 {
		t.Host = net.JoinHostPort(t.Host, strconv.Itoa(t.Port))
	}
	return strings.TrimPrefix(t.User+"@"+t.Host, "@")
}

// parseDestination reads [ssh://][user@]host[:port].
func parseDestination(s string) (t Target, err error) {
	rest, uri := strings.CutPrefix(s, "ssh://")
	if uri {
		rest = strings.TrimSuffix(rest, "/")
	}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		t.User, rest = rest[:at], rest[at+1:]
		if uri {
			if t.User, err = url.PathUnescape(t.User); err != nil {
				return t, err
			}
		}
		if err := checkUser(t.User); err != nil {
			return t, err
		}
	}
	if host, port, err := net.SplitHostPort(rest); err == nil {
		if t.Port, err = parsePort(port); err != nil {
			return t, err
		}
		rest = host
	} else if strings.HasPrefix(rest, "[") && strings.HasSuffix(rest, "]") {
		rest = rest[1 : len(rest)-1]
	}
	if !validHost(rest) {
		return t, fmt.Errorf("host %.80q must be an alias, a name or an address, with no leading -, spaces or shell characters", rest)
	}
	t.Host = rest
	return t, nil
}

func parseJumps(chain string) ([]Target, error) {
	if isNone(chain) {
		return nil, nil
	}
	if strings.Count(chain, ",") >= maxHops {
		return nil, fmt.Errorf("jump has more than %d hops", maxHops)
	}
	var hops []Target
	for hop := range strings.SplitSeq(chain, ",") {
		t, err := parseDestination(hop)
		if err != nil {
			return nil, fmt.Errorf("jump: %w", err)
		}
		hops = append(hops, t)
	}
	return hops, nil
}

func isNone(s string) bool { return strings.EqualFold(s, "none") }
