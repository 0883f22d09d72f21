package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	keyLabel = `[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
	// quoted includes a value whose closing quote was cut off, and JSON inside a shell's double quotes.
	quoted = `\\"(?:[^\\\n]|\\[^"\n])*(?:\\")?|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?`
	// sqlString is closed, so that the quote that ends a shell's argument is not taken for one.
	sqlString = `\\?'(?:[^'\\\n]|''|\\.)+\\?'|\\?"[^\s"]+"`
	// headerColon lies between a header's name and its value, in HTTP, JSON or code.
	headerColon = `\\?["']?\]?[ \t]*[:=][ \t]*\\?["']?`
)

// privateKeys match the only secrets that span lines.
var privateKeys = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		// A key whose end was cut off runs to the end of the text.
		regexp.MustCompile(`(?s)-----BEGIN ` + keyLabel + `.*?(?:-----END ` + keyLabel + `|\z)`),
		// One whose start was cut off is the base64 before its end.
		regexp.MustCompile(`(?m)(?:^[A-Za-z0-9+/=]+[ \r]*\n|[A-Za-z0-9+/=]+\\n)*[A-Za-z0-9+/=]*-----END ` + keyLabel),
	}
})

// pattern hides what its groups match. It is tried only on lines with one of its hints, which are in lower case.
type pattern struct {
	hints []string
	*regexp.Regexp
}

var patterns = sync.OnceValue(func() []pattern {
	p := func(hints, expression string) pattern {
		return pattern{strings.Fields(hints), regexp.MustCompile(expression)}
	}
	return []pattern{
		// A well-known scheme stays readable. Anything else in the header may be the credential itself.
		p("authorization", `(?i)authorization`+headerColon+`(?:(?:digest|oauth|aws4-[\w-]+) +((?:[^\r\n"']|="[^"\r\n]*")+)|`+
			`(?:(?:bearer|basic|token|negotiate|ntlm|api-?key|key|bot|ssws|splunk)[ \t]+)?((?-i:[A-Z][A-Za-z-]{1,14} +)?[^\s"'\\]+))`),
		p("bearer", `\bBearer +([\w.~+/-]{20,}=*)`),
		// Any cookie may be a session's.
		p("cookie", `(?i)\bcookie`+headerColon+`[\w.-]+=([^\r\n"'\\]+)`),
		// A URL's password; its user, where a filler or nothing stands for the password; and a lone user that is no plain name.
		p("://", `://(?:([^\s/:@"']+):(?:x-oauth-basic)?@|[^\s/:"']*:([^\s/"']+)@)`),
		p("://", `https?://([^\s/:@"'?#]{20,}|[a-z.-]*[A-Z\d_][^\s/:@"'?#]*)@`),
		// These are credentials in a query, though not elsewhere.
		p("key= sig code= auth= jwt= session", `(?i)[?&](?:(?:sig|(?:x-\w+-)?signature|jwt|session_?id)=([^\s&#"'\\]+)|(?:key|code|auth)=([^\s&#"'\\]{6,}))`),
		// Whoever has a webhook's path can post to it.
		p("hooks api.telegram", `(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot)([\w/:-]+)`),
		// SQL. Oracle's password needs no quotes, so there the statement must be seen too.
		p("identified", `(?i)\bidentified +(?:(?:with|via) +\S+ +)?(?:by|as|using) +(?:password[ (]*|values +)?(`+sqlString+`)(?: +replace +(`+sqlString+`))?`),
		p("identified", `(?i)\b(?:user|role|to) +\S+ +identified +by +([^\s;'"\\]+)(?:[;"\r\n]|$| +[^\s'"\\])`),
		p("password", `(?i)\b(?:(?:user|role|login) +\S+(?: +\w+){0,8} +password +[en]?|(?:with|encrypted|login) +password +[en]?|password *= *n|password *\( *|set +password +for +\S+ *= *)(`+sqlString+`)`),
		// Settings in XML, and in PHP's define.
		p("</", `(?i)<[\w:-]*(?:password|passphrase|secret|token|api_?key|pre-shared-key)>([^<\n]+)</`),
		p("define(", `(?i)define\( *['"]\w*(?:password|secret|token|_key|_salt)['"] *, *(`+sqlString+`)`),
		// OpenSSL's way to give a pass phrase in place, and Oracle's user/password.
		p("pass:", `\s-(?:pass(?:in|out|word)?) +["']?pass:([^\s"']+)`),
		p("sqlplus rman expdp impdp", `\b(?:sqlplus|rman|expdp|impdp)(?: +-\w+| +target)* +["']?\w+/([^\s@"']+)`),
		// Redis takes AUTH [user] password, and .netrc has a line for each machine.
		p("auth", `(?:^ *AUTH|:\d+(?:\[\d+\])?> (?i:auth)) +(?:\S+ +)?(\S+)\s*$`),
		p("login", `\blogin +\S+ +password +(\S+)\s*$`),
		// Hashes from crypt(3) can be cracked, and Junos's $9$ is reversible.
		p("$", `(\$(?:[15689]|2[abxy]|y|apr1|argon2i?d?)\$[\w./$=,+-]{16,})`),
	}
})

// tokenPrefixes begin tokens that are secret wherever they stand.
var tokenPrefixes = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", // GitHub
	"glpat-", "gldt-", "glrt-", "glcbt-", "glptt-", "gloas-", // GitLab
	"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-", // Slack
	"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", // Stripe
	"sk-", "hf_", // OpenAI, Anthropic and their imitators; Hugging Face
	"AKIA", "ASIA", "AIza", "ya29.", "GOCSPX-", // AWS, Google
	"npm_", "pypi-AgE", "rubygems_", "dckr_pat_", // package registries
	"dop_v1_", "doo_v1_", "dor_v1_", "nfp_", "tskey-", // DigitalOcean, Netlify, Tailscale
	"hvs.", "hvb.", "dp.pt.", "dp.st.", "ops_eyJ", "AGE-SECRET-KEY-1", // Vault, Doppler, 1Password, age
	"shpat_", "shpca_", "shppa_", "shpss_", "sq0atp-", "sq0csp-", // Shopify, Square
	"SG.", "glsa_", "glc_", "lin_api_", "ntn_", "PMAK-", "dapi", // SendGrid, Grafana, Linear, Notion, Postman, Databricks
	"eyJ", // a JSON Web Token
}

func (s *scan) patterns() {
	if strings.Contains(s.text, "PRIVATE KEY") {
		for _, key := range privateKeys() {
			for _, at := range key.FindAllStringIndex(s.text, -1) {
				s.hide(at[0], at[1])
			}
		}
	}
	offset := 0
	for line := range strings.Lines(s.text) {
		lower := strings.ToLower(line)
		for _, p := range patterns() {
			if !slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
				continue
			}
			for _, at := range p.FindAllStringSubmatchIndex(line, -1) {
				for group := range slices.Chunk(at[2:], 2) {
					s.hide(offset+group[0], offset+group[1])
				}
			}
		}
		offset += len(line)
	}
	for _, prefix := range tokenPrefixes {
		s.tokens(prefix)
	}
}

// tokens hides each word that has the prefix and goes on like a token, not like sk-learn or npm_config_cache.
func (s *scan) tokens(prefix string) {
	for end := 0; ; {
		i := strings.Index(s.text[end:], prefix)
		if i < 0 {
			return
		}
		start := end + i
		end = start + len(prefix)
		afterEscape := start > 1 && s.text[start-2] == '\\'
		if start > 0 && isAlphanumeric(s.text[start-1]) && !afterEscape {
			continue
		}
		for end < len(s.text) && isNameByte(s.text[end]) {
			end++
		}
		body := strings.TrimRight(s.text[start+len(prefix):end], ".")
		if looksGenerated(body) && (prefix != "eyJ" || strings.Contains(body, ".")) {
			s.hide(start, start+len(prefix)+len(body))
		}
	}
}

// looksGenerated reports whether a token's body is long, and not made of words.
func looksGenerated(body string) bool {
	if len(body) < 16 {
		return false
	}
	for part := range strings.FieldsFuncSeq(body, func(r rune) bool { return !isAlphanumeric(byte(r)) }) {
		if len(part) >= 16 || len(part) >= 8 && strings.ContainsAny(part, "0123456789") && strings.ToLower(part) != part {
			return true
		}
	}
	return false
}
