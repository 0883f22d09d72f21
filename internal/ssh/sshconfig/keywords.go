package sshconfig

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The keywords of OpenSSH, retired ones and vendors' included, by how far we check their values.
var (
	flagKeywords = strings.Fields(`batchmode checkhostip clearallforwardings compression exitonforwardfailure
		forwardx11 forwardx11trusted gatewayports gssapiauthentication gssapidelegatecredentials hashknownhosts
		hostbasedauthentication identitiesonly kbdinteractiveauthentication passwordauthentication
		permitlocalcommand proxyusefdpass tcpkeepalive visualhostkey`)
	singleKeywords = strings.Fields(`certificatefile ciphers connecttimeout forwardagent hostkeyalgorithms
		hostkeyalias hostname identityagent identityfile kexalgorithms macs port preferredauthentications
		pubkeyacceptedalgorithms pubkeyauthentication stricthostkeychecking user`)
	otherKeywords = strings.Fields(`addkeystoagent addressfamily afstokenpassing applemultipath bindaddress
		bindinterface canonicaldomains canonicalizefallbacklocal canonicalizehostname canonicalizemaxdots
		canonicalizepermittedcnames casignaturealgorithms channeltimeout cipher compressionlevel connectionattempts
		controlmaster controlpath controlpersist dsaauthentication dynamicforward enableescapecommandline
		enablesshkeysign escapechar fallbacktorsh fingerprinthash forkafterauthentication forwardx11timeout
		globalknownhostsfile globalknownhostsfile2 gssapiclientidentity gssapikexalgorithms gssapikeyexchange
		gssapirenewalforcesrekey gssapiserveridentity gssapitrustdns host hostbasedacceptedalgorithms
		hostbasedkeytypes ignoreunknown include ipqos kbdinteractivedevices keepalive kerberosauthentication
		kerberostgtpassing knownhostscommand localcommand localforward loglevel logverbose match
		nohostauthenticationforlocalhost numberofpasswordprompts obscurekeystroketiming permitremoteopen
		pkcs11provider protocol protocolkeepalives proxycommand proxyjump rekeylimit remotecommand remoteforward
		requesttty requiredrsasize revokedhostkeys rhostsauthentication rhostsrsaauthentication rsaauthentication
		securitykeyprovider sendenv serveralivecountmax serveraliveinterval sessiontype setenv setuptimeout
		skeyauthentication smartcarddevice stdinnull streamlocalbindmask streamlocalbindunlink syslogfacility tag
		tisauthentication tunnel tunneldevice updatehostkeys useblacklistedkeys usekeychain useprivilegedport
		userknownhostsfile userknownhostsfile2 useroaming usersh verifyhostkeydns versionaddendum warnweakcrypto
		xauthlocation`)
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
		_, err = parsePort(value)
	case "connecttimeout", "serveraliveinterval":
		_, valid = parseTime(value)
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

var (
	timePart  = regexp.MustCompile(`(\d{1,10})([smhdw]|$)`)
	timeUnits = map[string]int64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
)

// parseTime reads OpenSSH's time format, such as 90 or 1m30s.
func parseTime(s string) (time.Duration, bool) {
	if s = strings.ToLower(s); isNone(s) {
		return 0, true
	}
	var seconds int64
	for _, part := range timePart.FindAllStringSubmatch(s, -1) {
		n, _ := strconv.ParseInt(part[1], 10, 64) // Ten digits always fit.
		if seconds += n * timeUnits[part[2]]; seconds >= 1<<31 {
			return 0, false
		}
	}
	return time.Duration(seconds) * time.Second, timePart.ReplaceAllString(s, "") == ""
}
