package sshconfig

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/testkit/testenv"
)

var generated = flag.Int("configs", 150, "how many generated configs to compare with ssh -G")

// A judge compares Resolve with the installed ssh.
type judge struct {
	dir string
	// version is 902 for OpenSSH 9.2.
	version int
}

func newJudge(t *testing.T) judge {
	banner, _ := exec.Command(testenv.Need(t, "ssh"), "-V").CombinedOutput()
	var major, minor int
	if _, err := fmt.Sscanf(string(banner), "OpenSSH_%d.%d", &major, &minor); err != nil || major < 9 {
		testenv.Missing(t, "ssh is not OpenSSH 9 or later")
	}
	j := judge{dir: scratch(t), version: 100*major + minor}
	t.Setenv("PTY_MCP_SSH_CONFIG", j.dir+"/config")
	return j
}

// write stores a config, in which DIR stands for its folder. ssh ignores $HOME, so paths must be absolute.
func (j judge) write(t *testing.T, name, config string) {
	testenv.Write(t, j.dir+"/"+name, strings.ReplaceAll(config, "DIR", j.dir))
}

// verdict is what both sides can say about a host. It leaves out defaults that differ, such as those under ~.
type verdict struct {
	Refused                                              bool
	HostName, User, Port, HostKeyAlias                   string
	Jump, ProxyCommand, ConnectTimeout                   string
	IdentitiesOnly, Password                             bool
	IdentityFiles, CertificateFiles, KnownHosts, Ciphers string
}

// underKeys keeps the paths that the test configs name, without the repeats that only we drop.
func underKeys(paths []string) string {
	return strings.Join(slices.DeleteFunc(slices.Compact(paths), func(p string) bool { return !strings.HasPrefix(p, "/keys/") }), " ")
}

// sharedCiphers keeps three ciphers that both sides have, and put in the same order by default.
func sharedCiphers(names []string) string {
	shared := []string{"aes128-cbc", "aes128-ctr", "aes256-ctr"}
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(shared, name) }), ",")
}

func (j judge) ours(t *testing.T, target Target) verdict {
	h, err := resolve(t.Context(), target, j.dir)
	if err != nil {
		return verdict{Refused: true}
	}
	if h.Ciphers == nil {
		h.Ciphers = ssh.SupportedAlgorithms().Ciphers
	}
	var hops []string
	for _, hop := range h.Jumps {
		hops = append(hops, strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%s@%s:%d", hop.User, hop.Host, hop.Port), "@"), ":0"))
	}
	return verdict{
		HostName: h.HostName, User: h.User, Port: strconv.Itoa(h.Port), HostKeyAlias: h.HostKeyAlias,
		Jump: strings.Join(hops, ","), ProxyCommand: h.ProxyCommand, ConnectTimeout: fmt.Sprint(h.ConnectTimeout.Seconds()),
		IdentitiesOnly: h.IdentitiesOnly, Password: slices.Contains(h.AuthMethods, "password"),
		IdentityFiles: underKeys(h.IdentityFiles), CertificateFiles: underKeys(h.CertificateFiles),
		KnownHosts: underKeys(h.UserKnownHostsFiles), Ciphers: sharedCiphers(h.Ciphers),
	}
}

func (j judge) theirs(target Target) verdict {
	args := []string{"-G", "-T", "-F", j.dir + "/config"}
	for _, option := range [][]string{{"-l", target.User}, {"-p", strconv.Itoa(target.Port)}, {"-J", target.Jump}} {
		if option[1] != "" && option[1] != "0" {
			args = append(args, option...)
		}
	}
	out, err := exec.Command("ssh", append(args, "--", target.Host)...).Output()
	if err != nil {
		return verdict{Refused: true}
	}
	all := map[string][]string{}
	for text := range strings.Lines(string(out)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(text, "\n"), " ")
		all[key] = append(all[key], value)
	}
	one := func(key string) string { return strings.Join(all[key], "") }
	return verdict{
		HostName: one("hostname"), User: one("user"), Port: one("port"), HostKeyAlias: one("hostkeyalias"),
		Jump: one("proxyjump"), ProxyCommand: one("proxycommand"), ConnectTimeout: strings.Replace(one("connecttimeout"), "none", "0", 1),
		IdentitiesOnly: isYes(one("identitiesonly")), Password: isYes(one("passwordauthentication")),
		IdentityFiles: underKeys(all["identityfile"]), CertificateFiles: underKeys(all["certificatefile"]),
		KnownHosts: underKeys(strings.Fields(one("userknownhostsfile"))), Ciphers: sharedCiphers(strings.Split(one("ciphers"), ",")),
	}
}

func (j judge) compare(t *testing.T, target Target, what string) {
	t.Helper()
	if ours, theirs := j.ours(t, target), j.theirs(target); ours != theirs {
		t.Errorf("for %+v with\n%s\nours   %+v\nssh -G %+v", target, what, ours, theirs)
	}
}

// No config here makes ssh ask DNS.
func TestConfigsMeanWhatTheyMeanToSSH(t *testing.T) {
	j := newJudge(t)
	j.write(t, "d/a/x", "Port 5\nHost other\nUser other\n")
	j.write(t, "d/a-b/x", "Port 6\nInclude DIR/d/a/x\n")
	j.write(t, "d/.git/x", "rubbish")
	for _, config := range []string{
		"Include DIR/d/*/x\nUser after", "Include DIR/d/[!b]/x DIR/missing", "Host no\nInclude DIR/d/a/x\nUser no", "Include DIR/config",
		"Host no\nInclude DIR/d/.git/x", "Match final\nInclude DIR/d/a/x",
		"Host LAB\nPort 1", "Host l*,x\nPort 1", "Host !x\nPort 1", "Host \"lab\" # c\nPort=1", "Match host LAB\nPort = 1",
		"Match host lab all\nPort 1", "Match all host lab", "Match !all\nPort 1", "Match host", "Match host=lab\nPort 1", "Match odd x",
		"Match canonical\nPort 1", "Match canonical\nPort 1\nMatch final all", "Match final\nHostName late",
		"HostName %h.X\nMatch exec \"test %h-%n-%p-%k = lab.X-lab-22-lab.X\"\nPort 1", "Match !exec \"exit 3\"\nPort 1", "Match exec %z",
		"Match exec \"kill -9 $$\"", "User \"a b\"\nMatch exec \"test '%r' = 'a b'\"\nPort 1",
		"HostName 0:0::A", "HostName ::FFFF:1.2.3.4", "HostName 127.1", "HostName 0x7f.000.0.001", "HostName 2130706433", "HostName 1.2.3.256",
		"HostName 0b1", "HostName %p", "Port ssh", "Port +23", "Port 65536", "User a#b # c", "User 'a'\\\"b", "User a b",
		"ProxyJump none\nProxyCommand x", "ProxyJump none\nProxyJump x", "ProxyCommand none\nProxyJump x", "ProxyJump x#c d", "ProxyCommand = = x # y",
		"ConnectTimeout none\nConnectTimeout 5", "ConnectTimeout 1h1m1", "IgnoreUnknown a,O*\nOdd 1", "Odd 1\nIgnoreUnknown odd", "Protocol 2\nUseRoaming no",
		"Ciphers +aes128-cbc", "Ciphers ^aes256-ctr", "Ciphers -aes128*",
		"CanonicalizeHostname yes\nHostName real\nHost real\nPort 1", "CanonicalizeHostname yes\nCanonicalizeFallbackLocal no",
		"CanonicalizeHostname yes\nCanonicalizeFallbackLocal no\nProxyJump x", "CanonicalizeHostname always\nCanonicalizeFallbackLocal no\nProxyJump x",
		"CanonicalizeHostname yes\nCanonicalizeFallbackLocal no\nHostName a.b.c", "CanonicalizeHostname yes\nCanonicalizeFallbackLocal no\nHostName 127.0.0.1",
	} {
		j.write(t, "config", config+"\n")
		j.compare(t, Target{Host: "lab"}, config)
	}
}

// These need OpenSSH 10, so each also says what it means: port 1, unless it is marked "no".
var newerConfigs = []string{
	"Tag a\nMatch tagged b,a\nPort 1", "Match tagged \"\"\nPort 1", "Match tagged *\nPort 1 # no",
	"Match localnetwork 192.0.2.255,127.0.0.0/8\nPort 1", "Match localnetwork 192.0.2.255\nPort 1 # no",
	"Match command \"\" sessiontype shell\nPort 1", "Match command *\nPort 1 # no", "SessionType none\nMatch sessiontype none\nPort 1",
	"Match version OpenSSH_*\nPort 1", "Match exec \"test \\\"a\\\" = a\"\nPort 1",
	"ProxyJump a,u@b:2\nMatch exec \"test %j = b\"\nPort 1", "Include DIR/%h.conf", "Host no\nRefuseConnection why\nHost lab\nPort 1",
	"User %h-${SHELL}%%\nPort 1", "User %h\nMatch user lab\nPort 1 # no",
}

func TestNewerFeatures(t *testing.T) {
	dir := scratch(t)
	j := judge{dir: dir}
	t.Setenv("PTY_MCP_SSH_CONFIG", dir+"/config")
	j.write(t, "lab.conf", "Port 1\n")
	for _, config := range newerConfigs {
		j.write(t, "config", config+"\n")
		if got := j.ours(t, Target{Host: "lab"}); got.Refused || (got.Port == "22") != strings.HasSuffix(config, "# no") {
			t.Errorf("%q gave %+v", config, got)
		}
	}
	for line, want := range map[string]string{"%h-${SHELL}%%": "lab-/bin/sh%", "me%zone": "me%zone"} {
		j.write(t, "config", "User "+line+"\n")
		if got := j.ours(t, Target{Host: "lab"}); got.User != want {
			t.Errorf("User %s gave %+v", line, got)
		}
	}
}

func TestNewerFeaturesMeanWhatTheyMeanToSSH(t *testing.T) {
	j := newJudge(t)
	if j.version < 1000 {
		t.Skip("needs OpenSSH 10 first on PATH")
	}
	j.write(t, "lab.conf", "Port 1\n")
	for _, config := range newerConfigs {
		j.write(t, "config", config+"\n")
		j.compare(t, Target{Host: "lab"}, config)
	}
}

// A generator makes configs from few names, so that blocks often apply and settings often compete.
type generator struct {
	*rand.Rand
	version int
}

var choice = regexp.MustCompile(`<[^<>]*>`)

// fill picks a template, and one alternative from each <a|b> in it.
func (g generator) fill(templates ...string) string {
	return choice.ReplaceAllStringFunc(templates[g.IntN(len(templates))], func(s string) string {
		return g.fill(strings.Split(s[1:len(s)-1], "|")...)
	})
}

func (g generator) criterion() string {
	const hosts = "<|||!><lab|LAB|l?b|real|*.example|*|db*>"
	criteria := []string{
		"<|!><host|originalhost|Host> " + hosts + "<||,*|,real|,!lab>", "<|!>user <ann|bob|*,!ann>", "<|!>localuser <*|nobody-else>",
		"<final|canonical|!canonical>", `<|!>exec "test <%h = real|%r = ann|%p = 1|%n = lab|%k = key>"`,
	}
	if g.version >= 1000 {
		criteria = append(criteria, `<|!>tagged <a|b|*|"">`, "<|!>localnetwork <127.0.0.0/8|192.0.2.255>")
	}
	return g.fill(criteria...)
}

// config makes a file that may include the one named next.
func (g generator) config(next string) string {
	const host = " <|||!><lab|LAB|l?b|real|*.example|*|*|db*>"
	templates := []string{
		"Host" + host, "Host" + host + host, "Match all", "Match CRITERION", "Match CRITERION", "Match CRITERION CRITERION", "Include DIR/" + next,
		"HostName <real|REAL|%h.example|db1|::1>", `User <ann|bob|"ann">`, "Port <1|2|3><| # c>", "HostKeyAlias <key|Key2>",
		"ProxyJump <none|j1|u@j2:2,j3>", "ProxyCommand <none|nc a 1>", "ConnectTimeout <none|5|1m>",
		"IdentityFile /keys/<a|b|c>", "CertificateFile /keys/<a|b>", "UserKnownHostsFile /keys/<%h|%r-%p|%n /keys/%k>",
		"<IdentitiesOnly|PasswordAuthentication> <yes|no>", "Ciphers <+aes128-cbc|-aes128*|^aes256-ctr|aes256-ctr,aes128-ctr>",
		"CanonicalizeHostname <yes|no|always>", // With no CanonicalDomains, this asks nothing of DNS.
	}
	if g.version >= 1000 {
		templates = append(templates, "Tag <a|b>", "User %n-%p")
	}
	var text strings.Builder
	for range g.IntN(20) {
		key, rest, _ := strings.Cut(g.fill(templates...), " ")
		for strings.Contains(rest, "CRITERION") {
			rest = strings.Replace(rest, "CRITERION", g.criterion(), 1)
		}
		text.WriteString(g.fill("<|  |\t>") + g.fill(key, strings.ToUpper(key)) + g.fill("< | |\t|=| = >") + rest + g.fill("<\n|\n|\r\n|\n# c\n>"))
	}
	return text.String()
}

func TestGeneratedConfigsMeanWhatTheyMeanToSSH(t *testing.T) {
	j := newJudge(t)
	for seed := 0; seed < *generated && !t.Failed(); seed++ {
		g := generator{rand.New(rand.NewPCG(uint64(seed), 0)), j.version}
		top, outer, inner := g.config("outer"), g.config("inner"), g.config("missing")
		j.write(t, "config", top)
		j.write(t, "outer", outer)
		j.write(t, "inner", inner)
		target := Target{Host: g.fill("<lab|lab|LAB|db1|real>"), User: g.fill("<|||ann>"), Port: g.IntN(4) / 3, Jump: g.fill("<|||||j9>")}
		j.compare(t, target, fmt.Sprintf("seed %d:\n%s-- outer\n%s-- inner\n%s", seed, top, outer, inner))
	}
}
