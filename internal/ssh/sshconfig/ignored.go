package sshconfig

import (
	"path/filepath"
	"slices"
	"strings"
)

// An unsupported setting is one that we don't act on, and that a person who has set it would miss. Those that only
// change how ssh looks or how fast it is, such as ControlMaster and Compression, are not among them.
type unsupported struct {
	name string
	// harmless are the values that ask for what we do anyway, besides "no" and, for all but SessionType, "none".
	harmless []string
	// forwarding marks what ClearAllForwardings turns off.
	forwarding bool
}

var (
	// unsupportedForLogin are about reaching a host and logging in, so they count for a jump host too.
	unsupportedForLogin = []unsupported{
		{name: "CheckHostIP"}, {name: "VerifyHostKeyDNS"}, {name: "ProxyUseFdpass"},
		{name: "PKCS11Provider"}, {name: "SecurityKeyProvider", harmless: []string{"internal"}}, {name: "HostbasedAuthentication"},
		{name: "GSSAPIAuthentication"}, {name: "GSSAPIKeyExchange"}, {name: "GSSAPIDelegateCredentials"},
	}
	unsupportedForSession = []unsupported{
		{name: "LocalForward", forwarding: true}, {name: "RemoteForward", forwarding: true}, {name: "DynamicForward", forwarding: true},
		{name: "Tunnel", forwarding: true}, {name: "ForwardX11"}, {name: "LocalCommand"}, {name: "ChannelTimeout"},
		{name: "SessionType", harmless: []string{"default"}}, {name: "RequestTTY", harmless: []string{"yes", "true", "force", "auto"}},
		{name: "StdinNull"}, {name: "ForkAfterAuthentication"},
	}
)

// ignored returns the names of those of the settings that are in force.
func (s selection) ignored(settings []unsupported, systemDir string) (names []string) {
	for _, setting := range settings {
		l := s.first(strings.ToLower(setting.name))
		switch {
		case l == nil, isNo(l.args[0]), isNone(l.args[0]) && l.key != "sessiontype", slices.Contains(setting.harmless, strings.ToLower(l.args[0])):
		case setting.forwarding && isYes(s.value("clearallforwardings")):
		case l.key == "localcommand" && !isYes(s.value("permitlocalcommand")):
		case l.key == "gssapiauthentication" && strings.HasPrefix(l.path, systemDir+string(filepath.Separator)):
			// Debian and Red Hat turn it on for every host.
		default:
			names = append(names, setting.name)
		}
	}
	return names
}
