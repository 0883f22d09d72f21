package sshconfig

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"pty-mcp/internal/text/lazyre"
)

// The keywords of OpenSSH, with retired ones and those that Apple, Debian, Red Hat and the HPN patches add.
// Flags take yes or no, single keywords take one value, and the others' values are mostly left unchecked.
var (
	flagKeywords = strings.Fields(`batchmode canonicalizefallbacklocal checkhostip clearallforwardings compression
		exitonforwardfailure forwardx11 forwardx11trusted gatewayports gssapiauthentication gssapidelegatecredentials
		hashknownhosts hostbasedauthentication identitiesonly kbdinteractiveauthentication passwordauthentication
		permitlocalcommand proxyusefdpass tcpkeepalive visualhostkey`)
	singleKeywords = strings.Fields(`addressfamily bindaddress bindinterface canonicalizehostname canonicalizemaxdots
		casignaturealgorithms certificatefile ciphers connecttimeout forwardagent hostkeyalgorithms hostkeyalias
		hostname identityagent identityfile kexalgorithms macs numberofpasswordprompts port preferredauthentications
		pubkeyacceptedalgorithms pubkeyauthentication refuseconnection requiredrsasize revokedhostkeys sessiontype
		stricthostkeychecking tag user`)
	otherKeywords = strings.Fields(`addkeystoagent afstokenpassing applemultipath askpassgui
		canonicaldomains canonicalizepermittedcnames channeltimeout cipher
		compressionlevel connectionattempts controlmaster controlpath controlpersist disablemtaes dynamicforward
		enableescapecommandline enablesshkeysign escapechar fallbacktorsh fingerprinthash forkafterauthentication
		forwardx11timeout globalknownhostsfile globalknownhostsfile2 gssapiclientidentity gssapikexalgorithms
		gssapikeyexchange gssapirenewalforcesrekey gssapiserveridentity gssapitrustdns host hostbasedacceptedalgorithms
		hostbasedkeytypes hpnbuffersize hpndisabled ignoreunknown include ipqos kbdinteractivedevices keepalive
		kerberosauthentication kerberostgtpassing keychainintegration knownhostscommand localcommand localforward
		loglevel logverbose match nohostauthenticationforlocalhost nohostauthenticationforproxycommand noneenabled
		nonemacenabled noneswitch obscurekeystroketiming permitremoteopen pkcs11provider
		protocol protocolkeepalives proxycommand proxyjump rekeylimit remotecommand remoteforward requesttty
		rhostsauthentication rhostsrsaauthentication rsaauthentication
		securitykeyprovider sendenv serveralivecountmax serveraliveinterval setenv setuptimeout smartcarddevice
		stdinnull streamlocalbindmask streamlocalbindunlink syslogfacility tcprcvbuf tcprcvbufpoll tunnel tunneldevice
		updatehostkeys useblacklistedkeys usekeychain useprivilegedport userknownhostsfile userknownhostsfile2
		useroaming usersh verifyhostkeydns versionaddendum warnweakcrypto xauthlocation`)
)

var strictness = map[string]string{
	"": "ask", "ask": "ask", "yes": "yes", "true": "yes", "accept-new": "accept-new", "no": "no", "false": "no", "off": "no",
}

func known(key string) bool {
	return slices.Contains(singleKeywords, key) || slices.Contains(flagKeywords, key) || slices.Contains(otherKeywords, key)
}

func isYes(s string) bool { return strings.EqualFold(s, "yes") || strings.EqualFold(s, "true") }
func isNo(s string) bool  { return strings.EqualFold(s, "no") || strings.EqualFold(s, "false") }

// check refuses a bad value whether or not the line applies, as OpenSSH does.
func (l *line) check() (err error) {
	value, flag := strings.ToLower(l.args[0]), slices.Contains(flagKeywords, l.key)
	if len(l.args) > 1 && (flag || slices.Contains(singleKeywords, l.key)) {
		return fmt.Errorf("%s takes one value; quote it if it has spaces", l.key)
	}
	valid, yesOrNo := true, isYes(value) || isNo(value)
	switch l.key {
	case "port":
		_, err = parseService(value)
	case "connecttimeout", "serveraliveinterval":
		_, valid = parseTime(value)
	case "addressfamily":
		valid = value == "any" || value == "inet" || value == "inet6"
	case "canonicalizehostname":
		valid = yesOrNo || value == "always"
	case "canonicalizemaxdots", "numberofpasswordprompts", "requiredrsasize":
		n, err := strconv.Atoi(value)
		valid = err == nil && n >= 0
	case "setenv":
		valid = !slices.ContainsFunc(l.args, func(arg string) bool { return !strings.Contains(arg, "=") })
	case "sendenv":
		valid = !slices.ContainsFunc(l.args, func(arg string) bool { return arg == "" || strings.Contains(arg, "=") })
	case "canonicalizepermittedcnames":
		valid = isNone(value) && len(l.args) == 1 || !slices.ContainsFunc(l.args, func(rule string) bool {
			_, to, _ := strings.Cut(rule, ":")
			return to == "" && rule != "*"
		})
	case "stricthostkeychecking":
		valid = strictness[value] != ""
	case "pubkeyauthentication":
		valid = yesOrNo || value == "unbound" || value == "host-bound"
	default:
		valid = !flag || yesOrNo
	}
	if !valid {
		return fmt.Errorf("bad %s value %.80q", l.key, l.args[0])
	}
	return err
}

// parseService reads a port number, or the name of a service such as ssh.
func parseService(s string) (int, error) {
	if port, err := net.LookupPort("tcp", s); err == nil && port != 0 {
		return port, nil
	}
	return parsePort(s)
}

var (
	timePart  = lazyre.New(`(\d{1,10})(?:([mhdw])|(?:\.\d+)?(?:s|$))`)
	timeUnits = map[string]int64{"": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
)

// parseTime reads OpenSSH's time format, such as 90 or 1m30s. It drops a fraction of a second.
func parseTime(s string) (time.Duration, bool) {
	if s = strings.ToLower(s); isNone(s) {
		return 0, true
	}
	var seconds int64
	for _, part := range timePart().FindAllStringSubmatch(s, -1) {
		n, _ := strconv.ParseInt(part[1], 10, 64) // Ten digits always fit.
		if seconds += n * timeUnits[part[2]]; seconds >= 1<<31 {
			return 0, false
		}
	}
	return time.Duration(seconds) * time.Second, timePart().ReplaceAllString(s, "") == ""
}
