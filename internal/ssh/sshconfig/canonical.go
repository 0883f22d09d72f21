package sshconfig

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// maxCNAMEs bounds a chain of DNS aliases.
const maxCNAMEs = 8

// resolver is replaced by tests, which have a DNS server of their own.
var resolver = net.DefaultResolver

func (s selection) canonicalizes() bool {
	mode := s.value("canonicalizehostname")
	return mode != "" && !isNo(mode)
}

// canonicalName gives the name to connect to and to look for in known_hosts: an address in its usual form, or a
// name in lower case, completed through DNS if CanonicalizeHostname asks for that.
func (s selection) canonicalName(ctx context.Context, t Target) (string, error) {
	if address, ok := normalAddress(s.hostName); ok {
		return address, nil
	}
	name := strings.ToLower(s.hostName)
	// A proxy looks the name up on its own side, where it may mean another host.
	always := strings.EqualFold(s.value("canonicalizehostname"), "always")
	if !s.canonicalizes() || s.proxied(t) && !always {
		return name, nil
	}
	candidates, search := s.qualifiedNames(name)
	for _, candidate := range candidates {
		if s.exists(ctx, candidate+".") {
			return s.followCNAME(ctx, candidate, candidate+".")
		}
	}
	if l := s.first("canonicalizefallbacklocal"); search && l != nil && isNo(l.args[0]) {
		return "", l.wrap(fmt.Errorf("host %.80q was not found under CanonicalDomains", name))
	}
	return s.followCNAME(ctx, name, name)
}

// qualifiedNames lists the full names that name may stand for. search is false if it has too many dots to be a short one.
func (s selection) qualifiedNames(name string) (names []string, search bool) {
	if full, ok := strings.CutSuffix(name, "."); ok {
		return []string{full}, true
	}
	maxDots, _ := strconv.Atoi(cmp.Or(s.value("canonicalizemaxdots"), "1")) // Checked when it was read.
	if strings.Count(name, ".") > maxDots {
		return nil, false
	}
	for _, domain := range s.list("canonicaldomains") {
		names = append(names, name+"."+strings.ToLower(strings.TrimSuffix(domain, ".")))
	}
	return names, true
}

func (s selection) exists(ctx context.Context, name string) bool {
	_, err := resolver.LookupNetIP(ctx, "ip"+s.ipVersion(), name)
	return err == nil
}

// followCNAME gives the name that name is an alias for, if CanonicalizePermittedCNAMEs allows it, or else name.
// query is name as DNS is to be asked for it: with a final dot, the system's search domains are not tried.
func (s selection) followCNAME(ctx context.Context, name, query string) (string, error) {
	rules := s.list("canonicalizepermittedcnames")
	if rules == nil {
		return name, nil
	}
	// Go's resolver may give the next link of a chain, where OpenSSH is given the last.
	for range maxCNAMEs {
		next, err := resolver.LookupCNAME(ctx, query)
		if err != nil || strings.EqualFold(next, query) {
			break
		}
		query = next
	}
	cname := strings.ToLower(strings.TrimSuffix(query, "."))
	permitted := slices.ContainsFunc(rules, func(rule string) bool {
		from, to, _ := strings.Cut(rule, ":")
		return rule == "*" || matchFold(from, name) && matchFold(to, cname)
	})
	if !permitted || cname == name {
		return name, nil
	}
	if !validHost(cname) {
		return "", s.first("canonicalizepermittedcnames").wrap(fmt.Errorf("%.80q is an alias for %.80q, which is not a host name", name, cname))
	}
	return cname, nil
}

// normalAddress spells an IP address the usual way. ok is false if name isn't one.
func normalAddress(name string) (address string, ok bool) {
	addr, err := netip.ParseAddr(name)
	switch {
	case err != nil:
		return looseIPv4(name)
	case strings.EqualFold(addr.String(), name):
		return name, true
	}
	return addr.String(), true
}

// looseIPv4 reads the forms that C libraries take and Go doesn't, such as 10.1 and 192.168.001.002. Each of up to
// four numbers is decimal, octal or hexadecimal, and the last fills the bytes that are left.
func looseIPv4(name string) (address string, ok bool) {
	parts := strings.Split(name, ".")
	if len(parts) > 4 || strings.Trim(strings.ToLower(name), ".0123456789abcdefx") != "" {
		return "", false
	}
	var bytes [4]byte
	for i, part := range parts {
		size := 1
		if i == len(parts)-1 {
			size = 4 - i
		}
		n, err := strconv.ParseUint(part, 0, 8*size)
		if err != nil || strings.HasPrefix(strings.ToLower(part), "0b") {
			return "", false
		}
		// macOS may read 010 as ten. Go connects through its resolver there, so leave the choice to that.
		if decimal, err := strconv.ParseUint(part, 10, 32); err == nil && decimal != n && runtime.GOOS == "darwin" {
			return name, true
		}
		for at := i + size - 1; at >= i; at-- {
			bytes[at], n = byte(n), n>>8
		}
	}
	return netip.AddrFrom4(bytes).String(), true
}
