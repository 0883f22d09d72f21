package redact

import (
	"slices"
	"strings"

	"pty-mcp/internal/text/lazyre"
)

// deviceForm is a kind of configuration line: in one that begins with a start, a credential follows each keyword.
type deviceForm struct{ starts, keywords set }

var deviceForms = []deviceForm{
	// Accounts, lines and peers, on Cisco, Arista, Juniper, Aruba, Huawei, Fortinet, Palo Alto, VyOS, FRR and their like.
	{setOf(`username user local-user enable super set neighbor peer ppp vtp isis mgmtuser hash-mgmt-user onu ikev1 ip ipv6 bgp aaa ldap-server radius radius-server tacacs
		tacacs-server server server-private client dot1x mpls sntp ntp crypto wlan security snmp-server snmp-agent snmpv3 usm-user`),
		setOf("password secret phash auth-pass priv-pass server-key wpa-psk set-key message-digest-key")},
	// Only for these is a key a secret. Elsewhere it is a key's number or name, as in "ntp server … key 1".
	{setOf("tacacs-server radius-server tacacs radius server server-private host hwtacacs-server primary secondary"), setOf("key")},
	// SNMP version 3's two passwords. For communities, see isKeyword.
	{setOf("snmp-server snmp-agent snmp"), setOf("auth priv securityname")},
	// First-hop redundancy and routing protocols.
	{setOf("standby vrrp glbp"), setOf("authentication key-string")},
	{setOf("ospf rip isis"), setOf("authentication-mode")},
}

// devicePairs are the words that a keyword must come straight after, where the line's start says too little.
var devicePairs = map[string]string{"isakmp": "key", "private": "key", "nhrp": "authentication", "md5": "key", "authentication": "text"}

// compoundEndings make a keyword of any word that has them, in every form and at a line's start: area-password, pre-shared-key.
var compoundEndings = strings.Fields(`-password -passwords -passphrase -secret shared-key shared_key authentication-key privacy-key
	private-key controller-key`)

func isCompound(word string) bool {
	return !strings.HasPrefix(word, "-") && slices.ContainsFunc(compoundEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

var (
	// leadingKeywords begin a line of their own, in a block of configuration or in a server's file.
	leadingKeywords = setOf(`password secret key key-string wpa-psk message-digest-key rocommunity rwcommunity rocommunity6
		requirepass masterauth auth_pass passwd`)
	// qualifiers stand between a keyword and its value, as do small numbers: a type, level, role or encoding.
	qualifiers = setOf(`level enc encrypted unencrypted clear cleartext plain plaintext ciphertext cipher irreversible-cipher simple hash hashed
		text ascii ascii-text hex hexadecimal scrypt community-name
		128 192 256 local remote read write type value key key-string manager operator authentication accounting`)
	// notCredentials follow a keyword in lines that configure passwords in general, and in prose.
	notCredentials = setOf(`chain key-chain keychain encryption config-key generate policy minimum-length maximum-length min-length format
		strength-check secure-mode expire expired aging history complexity prompt keyboard publickey is was for has and or of to not must from
		required requisite sufficient optional failed changed updated reset exchange address hostname user-name null auth = { varchar`)
	// trailers may follow the value in a line that has nothing else to show that it is configuration.
	trailers = setOf("encrypted pbkdf2 role level privilege address authenticate ## #")
)

// algorithm matches the qualifiers that name a hash or a cipher.
var algorithm = lazyre.New(`^(?:hmac-)?(?:md5|3?des(?:56)?|(?:aes|sha2?)(?:-?(?:1|128|192|224|256|384|512))?(?:-c(?:fb|bc)?)?)$`)

func isQualifier(word string) bool {
	return qualifiers[word] || len(word) < 16 && algorithm().MatchString(word)
}

// devicePrompt matches what may come before a line of configuration: a prompt, or a diff's sign.
var devicePrompt = lazyre.New(`^(?:[^\s#>]{0,80}(?: \(\S{1,40}\) | )?[#>]|\[\S{1,80}\]|[+-] )`)

// deviceWord keeps the punctuation that a shell would split at, since a password may have any.
var deviceWord = lazyre.New(`"[^"]*"|'[^']*'|\S+`)

// deviceLine hides the credentials in a line of configuration. In quotes, a line that only begins with a keyword is more likely a search.
func (s *scan) deviceLine(line span, inQuotes bool) {
	first, _, _ := strings.Cut(s.text[line.start:line.end], " ")
	if !startsConfiguration(first) {
		line.start += len(devicePrompt().FindString(s.text[line.start:min(line.end, line.start+maxName)]))
		first, _, _ = strings.Cut(strings.TrimLeft(s.text[line.start:line.end], " "), " ")
		if !startsConfiguration(first) {
			return
		}
	}
	var words []word
	var lower []string
	for _, at := range deviceWord().FindAllStringIndex(s.text[line.start:line.end], maxArguments) {
		w := word{span{line.start + at[0], line.start + at[1]}, s.text[line.start+at[0] : line.start+at[1]]}
		if len(words) > 0 || w.text != "no" {
			words, lower = append(words, w), append(lower, strings.ToLower(w.text))
		}
	}
	for i := 0; i < len(words); i++ {
		var value word
		var found bool
		switch {
		case i == 0 && !inQuotes && (leadingKeywords[lower[0]] || isCompound(lower[0])):
			value, found = deviceValue(words[1:])
			found = found && standsAlone(words, value)
		case i == 1 && lower[0] == "snmp-server" && lower[1] == "host":
			value, found = trapCommunity(words)
		case i > 0 && isKeyword(lower, i):
			value, found = deviceValue(words[i+1:])
		}
		if found {
			s.hide(value.start, value.start+len(strings.TrimSuffix(value.text, ";")))
			i = max(i, slices.Index(words, value))
		}
	}
}

// isKeyword reports whether a credential follows the ith of a line's words, which are in lower case.
func isKeyword(words []string, i int) bool {
	switch {
	case words[i] == "community": // SNMP's is a password, and BGP's isn't
		return slices.ContainsFunc(words[:i], func(w string) bool { return strings.HasPrefix(w, "snmp") })
	case words[0] == "snmp-server" && (words[1] == "group" || words[1] == "host"): // their auth and priv are levels of security
		return false
	}
	return devicePairs[words[i-1]] == words[i] ||
		slices.ContainsFunc(deviceForms, func(f deviceForm) bool { return f.starts[words[0]] && (f.keywords[words[i]] || isCompound(words[i])) })
}

// startsConfiguration takes a word in capitals too, but not one like "Host" or "User", which begins a sentence.
func startsConfiguration(first string) bool {
	if first == strings.ToUpper(first) {
		first = strings.ToLower(first)
	}
	return first == "no" || isCompound(first) || leadingKeywords[first] || devicePairs[first] != "" ||
		slices.ContainsFunc(deviceForms, func(f deviceForm) bool { return f.starts[first] })
}

// deviceValue returns the credential in the words after a keyword.
func deviceValue(words []word) (value word, found bool) {
	for i, w := range words {
		lower := strings.TrimRight(strings.ToLower(w.text[:min(len(w.text), maxName)]), ";,")
		isLast := i == len(words)-1
		switch {
		case notCredentials[lower] || lower == "" || lower == `""` || strings.HasPrefix(lower, "varchar(") || lower == ":" || lower == "|":
			return w, false
		case isQualifier(lower) || isNumber(lower) && len(lower) <= 2:
		case !isLast && isNumber(lower) && isQualifier(strings.ToLower(words[i+1].text)) && words[i+1].text != "level": // a key's number
		default:
			return w, true
		}
	}
	return word{}, false
}

// standsAlone tells a line that begins with a keyword from a sentence that does, and "key 100" in a key chain from a key.
func standsAlone(words []word, value word) bool {
	i := slices.Index(words, value)
	switch keyword := words[0].text; {
	case keyword != strings.ToLower(keyword): // a heading, or SQL
		return false
	case keyword == "key" && i == 1 && isNumber(value.text) && len(value.text) <= 5:
		return false
	case isCompound(keyword) && words[1].text == value.text && i < len(words)-1 && !trailers[words[i+1].text]:
		return strings.Contains(keyword, "key") // "db-secret   Opaque   1" is a row of a table
	case keyword != "password" && keyword != "secret" && keyword != "key" && keyword != "passwd":
		return true
	case keyword == "passwd": // the command's argument is a user, but an ASA's line says "encrypted"
		return words[len(words)-1].text == "encrypted"
	}
	return i == len(words)-1 || isNumber(words[1].text) || trailers[words[i+1].text]
}

// trapOptions may come before the community in "snmp-server host ADDRESS …". Each is followed by this many words of its own.
var trapOptions = map[string]int{"traps": 0, "trap": 0, "informs": 0, "inform": 0, "poll": 0, "community": 0, "0": 0, "version": 1,
	"vrf": 1, "use-vrf": 1, "filter-vrf": 1, "udp-port": 1, "source-interface": 1}

// trapCommunity returns the community in a line for a trap's receiver. Version 3 has a user in its place.
func trapCommunity(words []word) (value word, found bool) {
	if i := slices.IndexFunc(words, func(w word) bool { return w.text == "community" }); i >= 0 {
		return deviceValue(words[i+1:])
	}
	for i := 3; i < len(words); i++ {
		skip, isOption := trapOptions[words[i].text]
		if !isOption {
			return words[i], true
		}
		if i += skip; i < len(words) && words[i].text == "3" {
			break
		}
	}
	return word{}, false
}
