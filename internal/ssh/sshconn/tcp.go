package sshconn

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
)

// dialTCP connects as AddressFamily, BindAddress and BindInterface say.
func (h *hop) dialTCP() (net.Conn, error) {
	network := "tcp" + h.host.IPVersion
	if h.host.BindAddress == "" && h.host.BindInterface == "" {
		return new(net.Dialer).DialContext(h.conn.life, network, h.address())
	}
	setting, sources, err := h.sourceAddresses()
	for _, source := range sources {
		// A dialer tries only those of the host's addresses that are of its source's family.
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: source.IP, Zone: source.Zone}}
		conn, failure := dialer.DialContext(h.conn.life, network, h.address())
		if failure == nil {
			return conn, nil
		}
		err = cmp.Or(err, failure)
	}
	return nil, fmt.Errorf("with %s: %w", setting, err)
}

// sourceAddresses returns the addresses to connect from, or else an error, and the setting that they come from.
func (h *hop) sourceAddresses() (setting string, sources []net.IPAddr, err error) {
	if name := h.host.BindAddress; name != "" {
		sources, err = net.DefaultResolver.LookupIPAddr(h.conn.life, name)
		return "BindAddress " + name, sources, err
	}
	sources, err = interfaceAddresses(h.host.BindInterface)
	return "BindInterface " + h.host.BindInterface, sources, err
}

// interfaceAddresses returns one address of each family, and a link-local one only for want of another.
func interfaceAddresses(name string) (sources []net.IPAddr, err error) {
	device, err := net.InterfaceByName(name)
	if err != nil {
		return nil, err
	}
	addresses, err := device.Addrs()
	for _, linkLocal := range []bool{false, true} {
		for _, address := range addresses {
			own, ok := address.(*net.IPNet)
			if !ok || own.IP.IsLinkLocalUnicast() != linkLocal {
				continue
			}
			source := net.IPAddr{IP: own.IP}
			if linkLocal && own.IP.To4() == nil {
				source.Zone = name
			}
			if !slices.ContainsFunc(sources, func(s net.IPAddr) bool { return (s.IP.To4() == nil) == (own.IP.To4() == nil) }) {
				sources = append(sources, source)
			}
		}
	}
	if err == nil && len(sources) == 0 {
		err = errors.New("it has no address")
	}
	return sources, err
}
