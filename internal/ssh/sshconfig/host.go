// Package sshconfig works out how OpenSSH would connect to a host. It follows ssh_config(5) without running ssh,
// and its tests compare it with ssh -G. docs/ssh-and-serial.md lists where the two differ.
//
// Resolve goes in two steps: an evaluator reads the files and selects the lines that apply to the target, then
// settings turns those lines into a Host.
package sshconfig

import (
	"time"
)

// Target is what the caller asked for. Its fields override the user's config.
type Target struct {
	// Host is an alias, a name or user@host.
	Host string
	User string
	Port int
	// Jump is a ProxyJump chain.
	Jump string
}

// Host is the outcome. Tokens, variables and ~ have been expanded throughout.
type Host struct {
	// Alias is the name that was asked for, without any user.
	Alias, HostName, User string
	Port                  int
	HostKeyAlias          string

	// IdentityFiles falls back on OpenSSH's default names, which need not exist.
	IdentityFiles, CertificateFiles []string
	IdentitiesOnly                  bool
	// AgentSocket is empty if no agent is to be used. ForwardAgent is the socket to forward, or empty.
	AgentSocket, ForwardAgent string
	// AuthMethods are those of publickey, keyboard-interactive and password that are allowed, in order.
	AuthMethods []string
	// BatchMode forbids asking a person anything.
	BatchMode bool
	// RequiredRSASize is the fewest bits that an RSA key may have, the host's or ours.
	RequiredRSASize int

	// Jumps are the hops to go through, nearest first. Each is to be resolved in turn.
	Jumps []Target
	// ProxyCommand is a command line for sh, with the tokens' values made safe. It is empty if there are Jumps.
	ProxyCommand string
	// IPVersion is "4", "6" or empty. Like the two that follow, it applies only to a direct connection.
	IPVersion, BindAddress, BindInterface string

	UserKnownHostsFiles, GlobalKnownHostsFiles []string
	HashKnownHosts                             bool
	// StrictHostKeyChecking is "ask", "yes", "accept-new" or "no".
	StrictHostKeyChecking string
	// RevokedHostKeys is a file, or empty. KnownHostsCommand may be nil.
	RevokedHostKeys   string
	KnownHostsCommand *KeyCommand

	// ConnectTimeout is zero if it is not set.
	ConnectTimeout time.Duration
	// RemoteCommand is what to run if the caller names nothing.
	RemoteCommand string
	// Env is what SendEnv and SetEnv give a session. Term is the TERM of SetEnv, or empty.
	Env  []Variable
	Term string
	// IgnoredForLogin and IgnoredForSession name the settings in force that we don't act on, and that would be missed.
	IgnoredForLogin, IgnoredForSession []string
	// The algorithm lists are nil where the config leaves them at their defaults. Otherwise each is whole,
	// with +, - and ^ applied, and may name algorithms that we don't have.
	Ciphers, KexAlgorithms, MACs, HostKeyAlgorithms, PubkeyAlgorithms, CASignatureAlgorithms []string
	// FixedHostKeyOrder is set if the config has chosen which host key comes first, whichever are known.
	FixedHostKeyOrder bool
}

// Variable is one of an environment.
type Variable struct{ Name, Value string }
