package sshconfig

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// settings turns a selection into a Host.
type settings struct {
	selection
	expand tokens
	err    error
}

// fail records err, unless it is nil or there was an earlier one.
func (s *settings) fail(l *line, err error) {
	if err != nil && s.err == nil {
		s.err = l.wrap(err)
	}
}

func (s selection) host(t Target, systemDir string) (Host, error) {
	if l := s.first("hostname"); l != nil && !validHost(s.hostName) {
		return Host{}, l.wrap(fmt.Errorf("%.80q is not a host name", s.hostName))
	}
	c := &settings{selection: s, expand: s.tokens(t)}
	own := filepath.Join(home(), ".ssh")
	h := Host{
		Alias: t.Host, HostName: s.hostName, User: s.user, Port: s.port,
		HostKeyAlias:          strings.ToLower(s.value("hostkeyalias")),
		IdentityFiles:         c.allPaths("identityfile"),
		CertificateFiles:      c.allPaths("certificatefile"),
		IdentitiesOnly:        isYes(s.value("identitiesonly")),
		AuthMethods:           s.authMethods(),
		UserKnownHostsFiles:   c.knownHosts("userknownhostsfile", pathsIn(own, "known_hosts", "known_hosts2")),
		GlobalKnownHostsFiles: c.knownHosts("globalknownhostsfile", pathsIn(systemDir, "ssh_known_hosts", "ssh_known_hosts2")),
		HashKnownHosts:        isYes(s.value("hashknownhosts")),
		StrictHostKeyChecking: strictness[strings.ToLower(s.value("stricthostkeychecking"))],
		ConnectTimeout:        s.connectTimeout(),
		RemoteCommand:         c.command(s.first("remotecommand"), c.expand.text),
		BatchMode:             isYes(s.value("batchmode")),
		RequiredRSASize:       s.requiredRSASize(),
		IPVersion:             s.ipVersion(),
		BindAddress:           s.value("bindaddress"),
		BindInterface:         s.value("bindinterface"),
		KnownHostsCommand:     c.keyCommand(),
		IgnoredForLogin:       s.ignored(unsupportedForLogin, systemDir),
		IgnoredForSession:     s.ignored(unsupportedForSession, systemDir),
	}
	if l := s.first("revokedhostkeys"); l != nil && !isNone(l.args[0]) {
		h.RevokedHostKeys = c.path(l, l.args[0])
	}
	if s.first("identityfile") == nil {
		h.IdentityFiles = pathsIn(own, "id_rsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk", "id_dsa")
	}
	h.AgentSocket, h.ForwardAgent = c.agents()
	c.algorithms(&h)
	c.environment(&h)

	var err error
	switch l := s.proxyLine(); {
	case t.Jump != "":
		h.Jumps, err = parseJumps(t.Jump)
	case l != nil && l.key == "proxyjump":
		h.Jumps = c.jumps(l)
	default:
		h.ProxyCommand = c.command(l, c.expand.command)
	}
	return h, cmp.Or(err, c.err)
}

// leastRSASize is OpenSSH's default, which the config can only raise.
const leastRSASize = 1024

func (s selection) requiredRSASize() int {
	bits, _ := strconv.Atoi(s.value("requiredrsasize")) // Checked when it was read, so an error means unset.
	return max(bits, leastRSASize)
}

func pathsIn(dir string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func (s *settings) path(l *line, arg string) string {
	path, err := s.expand.path(arg)
	s.fail(l, err)
	return path
}

func (s *settings) addPaths(paths []string, l *line) []string {
	for _, arg := range l.args {
		if path := s.path(l, arg); !isNone(arg) && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *settings) allPaths(key string) (paths []string) {
	for _, l := range s.lines {
		if l.key == key {
			paths = s.addPaths(paths, l)
		}
	}
	return paths
}

func (s *settings) knownHosts(key string, defaults []string) []string {
	if l := s.first(key); l != nil {
		return s.addPaths(nil, l)
	}
	return defaults
}

func (s *settings) command(l *line, expand func(string) (string, error)) string {
	if l == nil || isNone(l.rest) {
		return ""
	}
	command, err := expand(l.rest)
	s.fail(l, err)
	return command
}

// connectTimeout passes over "none", which in OpenSSH leaves the setting open to later lines.
func (s selection) connectTimeout() time.Duration {
	for _, l := range s.lines {
		if l.key == "connecttimeout" && !isNone(l.args[0]) {
			timeout, _ := parseTime(l.args[0]) // Checked when it was read.
			return timeout
		}
	}
	return 0
}

func (s *settings) socket(l *line) string {
	switch value := l.args[0]; {
	case value == "none":
		return ""
	case value == "SSH_AUTH_SOCK":
		return os.Getenv(value)
	case value[0] == '$' && !strings.HasPrefix(value, "${"):
		return os.Getenv(value[1:])
	default:
		return s.path(l, value)
	}
}

func (s *settings) agents() (agent, forward string) {
	agent = os.Getenv("SSH_AUTH_SOCK")
	if l := s.first("identityagent"); l != nil {
		agent = s.socket(l)
	}
	switch l := s.first("forwardagent"); {
	case l == nil || isNo(l.args[0]):
		return agent, ""
	case isYes(l.args[0]):
		return agent, agent
	default:
		return agent, s.socket(l)
	}
}

func (s selection) authMethods() (methods []string) {
	switches := map[string]string{
		"publickey":            "pubkeyauthentication",
		"keyboard-interactive": "kbdinteractiveauthentication",
		"password":             "passwordauthentication",
	}
	if s.value("numberofpasswordprompts") == "0" {
		delete(switches, "keyboard-interactive")
		delete(switches, "password")
	}
	order := cmp.Or(s.value("preferredauthentications"), "publickey,keyboard-interactive,password")
	for method := range strings.SplitSeq(order, ",") {
		if key, ok := switches[method]; ok && !isNo(s.value(key)) && !slices.Contains(methods, method) {
			methods = append(methods, method)
		}
	}
	return methods
}
