package sshconfig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
)

func scratch(t *testing.T) string {
	dir := testenv.Home(t)
	t.Setenv("PTY_MCP_SSH_CONFIG", "")
	t.Setenv("SHELL", "/bin/sh")
	t.Setenv("SSH_AUTH_SOCK", dir+"/agent")
	return dir
}

var keyword = regexp.MustCompile(`(?m)^(\w+) `)

var forms = map[string]func(string) string{
	"plain":  func(s string) string { return s },
	"crlf":   func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"cr":     func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"bom":    func(s string) string { return "\ufeff" + s },
	"equals": func(s string) string { return keyword.ReplaceAllString(s, "$1=") },
	"case": func(s string) string {
		return keyword.ReplaceAllStringFunc(s, func(k string) string { return strings.ToLower(k[:1]) + strings.ToUpper(k[1:]) })
	},
}

func TestEverySpellingGivesTheSameHost(t *testing.T) {
	dir := scratch(t)
	testenv.Write(t, dir+"/.ssh/my conf/a", "Port 7\nHost other\nPort 8\n")
	testenv.Write(t, dir+"/.ssh/my conf/.swap", "rubbish")
	testenv.Write(t, dir+"/etc/ssh_config", "ConnectTimeout 1m5s\n")
	cases := []struct {
		config string
		target Target
		want   func(*Host)
	}{
		{"", Target{}, func(*Host) {}},
		{"Host x\t\"l?b\"\nHostName %h.Example\nPort 1 # c\nPort 2\nHost * !lab\nUser no\n", Target{},
			func(h *Host) { h.HostName, h.Port = "lab.example", 1 }},
		{"Include \"my conf/*\"\nUser a#b\n", Target{}, func(h *Host) { h.Port, h.User = 7, "a#b" }},
		{"Host x\nInclude \"~/.ssh/my conf/a\"\n", Target{}, func(*Host) {}},
		{"HostName real\nMatch host a,real originalhost lab !user x localuser *\nPort 3\n", Target{},
			func(h *Host) { h.HostName, h.Port = "real", 3 }},
		{"Match exec false\nPort 1\nMatch exec \"test %h = lab\"\nPort 2\nMatch all\nPort 3\n", Target{}, func(h *Host) { h.Port = 2 }},
		{"Match final host real\nPort 4\nHost lab\nHostName real\nHost real\nUser late\n", Target{},
			func(h *Host) { h.HostName, h.Port, h.User = "real", 4, "late" }},
		{"UserKnownHostsFile \"~/a b\" ${HOME}/%h\nGlobalKnownHostsFile none\nIdentityFile %d/%p\nSendEnv -*\n", Target{}, func(h *Host) {
			h.UserKnownHostsFiles, h.GlobalKnownHostsFiles, h.IdentityFiles = []string{dir + "/a b", dir + "/lab"}, nil, []string{dir + "/22"}
		}},
		{"IdentityAgent ~/s\nForwardAgent yes\n", Target{}, func(h *Host) { h.AgentSocket, h.ForwardAgent = dir+"/s", dir+"/s" }},
		{"IdentityAgent none\nIdentityFile none\nProxyCommand none\n", Target{}, func(h *Host) { h.AgentSocket, h.IdentityFiles = "", nil }},
		{"ProxyJump a@b:2,ssh://[::1]:3\nProxyCommand x\n", Target{},
			func(h *Host) { h.Jumps = []Target{{Host: "b", User: "a", Port: 2}, {Host: "::1", Port: 3}} }},
		{"ProxyCommand nc \"%h\" %r\n", Target{Host: `D\u@lab:9`},
			func(h *Host) { h.User, h.Port, h.ProxyCommand = `D\u`, 9, `nc "lab" 'D\u'` }},
		{"ProxyCommand x\nUser no\n", Target{Host: "u@d@[::1]", Jump: "j"},
			func(h *Host) { h.Alias, h.HostName, h.User, h.Jumps = "::1", "::1", "u@d", []Target{{Host: "j"}} }},
		{"IgnoreUnknown Odd*\nOddity 1\nCiphers aes128-ctr\nPasswordAuthentication no\nStrictHostKeyChecking off\n", Target{}, func(h *Host) {
			h.Ciphers, h.AuthMethods, h.StrictHostKeyChecking = []string{"aes128-ctr"}, h.AuthMethods[:2], "no"
		}},
	}
	for _, c := range cases {
		want := Host{
			Alias: "lab", HostName: "lab", User: account().Username, Port: 22, AgentSocket: dir + "/agent",
			IdentityFiles:         pathsIn(dir+"/.ssh", "id_rsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk", "id_dsa"),
			AuthMethods:           []string{"publickey", "keyboard-interactive", "password"},
			UserKnownHostsFiles:   pathsIn(dir+"/.ssh", "known_hosts", "known_hosts2"),
			GlobalKnownHostsFiles: pathsIn(dir+"/etc", "ssh_known_hosts", "ssh_known_hosts2"),
			StrictHostKeyChecking: "ask", ConnectTimeout: 65 * time.Second, RequiredRSASize: 1024,
		}
		c.want(&want)
		c.target.Host = cmp.Or(c.target.Host, "lab")
		for name, form := range forms {
			testenv.Write(t, dir+"/.ssh/config", form(c.config))
			if got, err := resolve(t.Context(), c.target, dir+"/etc"); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s %q: %v\n got %+v\nwant %+v", name, c.config, err, got, want)
			}
		}
	}
}

func TestAlgorithmEdits(t *testing.T) {
	dir := scratch(t)
	testenv.Write(t, dir+"/.ssh/config", "Ciphers +aes128-cbc\nHostKeyAlgorithms ^ssh-rsa\nKexAlgorithms -ecdh*\n")
	h, err := resolve(t.Context(), Target{Host: "lab"}, dir)
	if err != nil || slices.Index(h.Ciphers, "aes128-cbc") < 1 || slices.Index(h.HostKeyAlgorithms, "ssh-rsa") != 0 ||
		h.KexAlgorithms == nil || strings.Contains(fmt.Sprint(h.KexAlgorithms), "ecdh") || h.MACs != nil {
		t.Errorf("%+v, %v", h, err)
	}
}

func TestBadConfigNamesItsLine(t *testing.T) {
	dir := scratch(t)
	path := dir + "/named"
	t.Setenv("PTY_MCP_SSH_CONFIG", path)
	refused := func(what, where string) {
		_, err := resolve(t.Context(), Target{Host: "lab"}, dir)
		if !fault.Is(err, fault.SSHConnectFailed) || fault.From(err).Retryable || !strings.Contains(err.Error(), where) {
			t.Errorf("%s: %v", what, err)
		}
	}
	for _, bad := range []string{"Bogus 1", "Port 0", "Port", "User \"a", "User a b", "Match odd x", "IdentitiesOnly maybe",
		"ConnectTimeout 1x", "IdentityFile %z", "IdentityAgent ${PTY_MCP_UNSET}", "ProxyJump -x",
		"RefuseConnection why", "Match localnetwork 10.0.0.1/8", "Match host \"\"", "Match all host a", "User ${PTY_MCP_UNSET}",
		"CanonicalizeHostname maybe", "CanonicalizeMaxDots -1", "CanonicalizePermittedCNAMEs a", "Include " + path} {
		testenv.Write(t, path, "# c\nHost lab\n"+bad+"\n")
		refused(bad, path+" line 3")
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	refused("missing file", path)
}

func TestUnsafeTargetRunsNothing(t *testing.T) {
	dir := scratch(t)
	testenv.Write(t, dir+"/.ssh/config", "Match exec \"touch %d/ran\"\n")
	targets := []Target{{}, {Host: "a", Port: -1}, {Host: "a", Port: 65536}, {Host: "a:0"}, {Host: "@a"}, {Host: "ssh://a%20b@c"}, {Host: "::1%$x"}}
	for _, s := range []string{"-v", "a b", "a\n", "a;b", "$(a)", "`a`", "a'", `a\`, "a|b", "a\x00"} {
		targets = append(targets, Target{Host: s}, Target{Host: s + "@a"}, Target{Host: "a", User: s}, Target{Host: "a", Jump: "b," + s})
	}
	for _, target := range targets {
		_, err := resolve(t.Context(), target, dir)
		if !fault.Is(err, fault.InvalidParams) {
			t.Errorf("%+v: %v", target, err)
		}
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("Match exec ran")
	}
}

func TestUnknownKeywordsPassOnlyInTheSystemsFiles(t *testing.T) {
	dir := scratch(t)
	testenv.Write(t, dir+"/etc/ssh_config", "Include ssh_config.d/*\n")
	testenv.Write(t, dir+"/etc/ssh_config.d/vendor", "Newfangled yes\nPort 2\n")
	testenv.Write(t, dir+"/.ssh/config", "UseKeychain yes\n")
	if h, err := resolve(t.Context(), Target{Host: "lab"}, dir+"/etc"); err != nil || h.Port != 2 {
		t.Errorf("%+v, %v", h, err)
	}
	testenv.Write(t, dir+"/.ssh/config", "Host other\nProxyJmp x\n")
	if _, err := resolve(t.Context(), Target{Host: "lab"}, dir+"/etc"); err == nil || !strings.Contains(err.Error(), "IgnoreUnknown") {
		t.Errorf("a misspelt keyword gave %v", err)
	}
}

func TestTokensStayTextInCommands(t *testing.T) {
	const value = `a b'c"d\e;$(echo f)é`
	for _, word := range []string{`%r`, `'%r'`, `"%r"`, `""''%r`, `"$(: \")"%r`} {
		command, err := tokens{'r': value}.command("printf %%s " + word)
		if err != nil {
			t.Fatal(err)
		}
		if out, err := exec.Command("/bin/sh", "-c", command).Output(); err != nil || string(out) != value {
			t.Errorf("%s printed %q, %v", command, out, err)
		}
	}
	if command, err := (tokens{'r': value}).command(`echo \%r`); err == nil {
		t.Errorf("a backslash got to escape the opening quote: %s", command)
	}
}

func TestAHostCannotSteerIncludeToAnotherFolder(t *testing.T) {
	dir := scratch(t)
	testenv.Write(t, dir+"/.ssh/config", "Include hosts/%h\n")
	testenv.Write(t, dir+"/elsewhere", "Port 2\n")
	if h, err := resolve(t.Context(), Target{Host: "../../elsewhere"}, dir); err == nil {
		t.Errorf("got %+v", h)
	}
}

func FuzzResolve(f *testing.F) {
	for _, seed := range []string{"Host l?b !x\nPort=2\n", "Match !final user a,*\nUser 'a b'\n", "\ufeffProxyJump a@[::1]:2\r\n",
		"IdentityFile ~/%", "Ciphers -*", "HostName %h\\", "ConnectTimeout 9999999999w", "Match \"\" =", "\"\" x"} {
		f.Add(seed)
	}
	dir := testenv.Home(f)
	f.Setenv("PTY_MCP_SSH_CONFIG", dir+"/config")
	f.Fuzz(func(t *testing.T, config string) {
		if lower := strings.ToLower(config); strings.Contains(lower, "include") || strings.Contains(lower, "canonicalize") ||
			strings.Contains(lower, "match") &&
				strings.Contains(strings.NewReplacer(`"`, "", "'", "").Replace(lower), "exec") {
			t.Skip("would run a command, read other files or ask DNS")
		}
		testenv.Write(t, dir+"/config", config)
		h, err := resolve(t.Context(), Target{Host: "lab"}, dir)
		if err != nil && !strings.Contains(err.Error(), dir+"/config line ") || err == nil && (!validHost(h.HostName) || h.Port == 0) {
			t.Errorf("%+v, %v", h, err)
		}
	})
}
