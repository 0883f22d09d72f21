package redact

import (
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

func TestText(t *testing.T) {
	const key = "-----BEGIN OPENSSH PRIVATE KEY-----\nS3CR3T\nS3CR3T==\n-----END OPENSSH PRIVATE KEY-----"
	for input, want := range map[string]string{
		"chpasswd <<'E'\nada:S3\nE\nls":                    "chpasswd <<'E'\n#\nE\nls",
		"db:\n  password: S3 CR3T # old\n  user: ada":      "db:\n  password: # # old\n  user: ada",
		"curl -s \\\n  -u ada:S3CR3T h":                    "curl -s \\\n  -u ada:# h",
		"Authorization: Custom S3CR3T":                     "Authorization: #",
		"login password=S3CR3T next":                       "login password=# next",
		`DB_PASSWORD="S3CR3T and more" API_KEY='a b' x`:    "DB_PASSWORD=# API_KEY=# x",
		`echo 'token=S3CR3T' "secret=S3CR3T`:               `echo 'token=#' "secret=#`,
		`{"apiKey": "S3 \" CR3T", "n": 1, "token":77}`:     `{"apiKey": #, "n": 1, "token":#}`,
		`-d "{\"password\":\"S3CR3T\"}"`:                   `-d "{\"password\":#}"`,
		"run --api-key S3CR3T --password 'a b' --token -v": "run --api-key # --password # --token -v",
		"aws_secret_access_key = S3CR3T\npassword: S3":     "aws_secret_access_key = #\npassword: #",
		"-H 'authorization: Bearer S3.CR.3T' url":          "-H 'authorization: Bearer #' url",
		"git clone https://ada:S3@CR3T@host/x":             "git clone https://ada:#@host/x",
		"mysql -u ada -pS3CR3T db; sshpass -p S3 ssh":      "mysql -u ada -p# db; sshpass -p # ssh",
		"username ada privilege 15 secret 0 S3CR3T":        "username ada privilege 15 secret 0 #",
		"a\n" + key + "\nb":                                "a\n#\nb",
		"a\n" + key[:45]:                                   "a\n#",
		"cut here:\n" + key[39:] + "\nb":                   "cut here:\n#\nb",
		"the password is wrong; see http://host:80/a@b":    "the password is wrong; see http://host:80/a@b",
		"read -p 'Password: ' p; touch x":                  "read -p 'Password: ' p; touch x",
		"PWD=/usr ssh -p 22 host\nPassword: \nok":          "PWD=/usr ssh -p 22 host\nPassword: \nok",
	} {
		if got := strings.ReplaceAll(Text(input), mark, "#"); got != want {
			t.Errorf("%q became %q, want %q", input, got, want)
		}
	}
}

func TestLines(t *testing.T) {
	for _, c := range []struct {
		parts          []string
		blind          bool
		want, password string
	}{
		{parts: []string{"cd /\nls\nenable\rS3CR3T\nshow run\nexit"}, want: "cd /\nls\nenable\r#\nshow run\nexit"},
		{parts: []string{"su<Enter>", "S3CR3T<CR>"}, want: "su<Enter>#<CR>"},
		{parts: []string{"S3 <CR3T\ntouch x"}, want: "#\ntouch x", password: "S3 <CR3T"},
		{parts: []string{"-----BEGIN RSA PRIVATE KEY-----\n", "S3CR3T\n", "-----END RSA PRIVATE KEY-----\n", "ls"}, want: "-----BEGIN RSA PRIVATE KEY-----\n#\n-----END RSA PRIVATE KEY-----\nls"},
		{parts: []string{"cut here:<CR>", "S3CR3T<CR>", "-----END PRIVATE KEY-----"}, want: "cut here:<CR>#<CR>-----END PRIVATE KEY-----"},
		{parts: []string{"./deploy\nS3CR3T\ntouch x"}, blind: true, want: "./deploy\n#\ntouch x"},
	} {
		lines := NewLines(strings.Join(c.parts, ""))
		var got, passwords string
		for _, part := range c.parts {
			redacted, password := lines.Next(part, c.password != "", c.blind)
			got, passwords = got+strings.ReplaceAll(redacted, mark, "#"), passwords+password
		}
		if got != c.want || passwords != c.password {
			t.Errorf("%q became %q and %q", c.parts, got, passwords)
		}
	}
}

func TestVariable(t *testing.T) {
	if got := Variable("DB_PASSWORD", "two words") + Variable("URL", " db://ada:S3CR3T@host"); got != mark+" db://ada:"+mark+"@host" {
		t.Errorf("got %q", got)
	}
}

// samples returns the lines of a file in testdata, which a model wrote. In them @@ stands for a credential.
func samples(t testing.TB, name string) []string {
	return strings.Split(strings.TrimSuffix(testenv.Read(t, "testdata/"+name), "\n"), "\n")
}

func TestOnlyTheCredentialGoes(t *testing.T) {
	unquote := strings.NewReplacer(`"`, "", "'", "").Replace // a value's quotes may go with it
	lines := samples(t, "secrets.txt")
	// Together, as output, they must fare as each does alone.
	for _, line := range append(lines, strings.Join(lines, "\r\n")) {
		got := Text(strings.ReplaceAll(line, "@@", "Tr0ub4dor9x"))
		if unquote(got) != unquote(strings.ReplaceAll(line, "@@", mark)) {
			t.Errorf("%s\nbecame %s", line, got)
		}
	}
}

func TestOrdinaryLinesStay(t *testing.T) {
	for _, line := range samples(t, "ordinary.txt") {
		if got := Text(line); got != line {
			t.Errorf("%s\nbecame %s", line, got)
		}
	}
}

func TestTokensGoWhereverTheyStand(t *testing.T) {
	for _, prefix := range tokenPrefixes {
		token := prefix + strings.Repeat("aB3", 8) + "." + strings.Repeat("x", 8) // made here, so that no scanner finds one in the source
		if got := Text("use " + token + ", or " + prefix + "name"); got != "use "+mark+", or "+prefix+"name" {
			t.Errorf("got %s", got)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, line := range samples(f, "secrets.txt") {
		f.Add(strings.ReplaceAll(line, "@@", "x1"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		rest := text
		for kept := range strings.SplitSeq(Text(text), mark) {
			var found bool
			if _, rest, found = strings.Cut(rest, kept); !found {
				t.Fatalf("%q became %q, which has text of its own", text, Text(text))
			}
		}
	})
}

// BenchmarkText repeats, to 1 MiB, the texts that make the most work.
func BenchmarkText(b *testing.B) {
	for _, unit := range []string{"an ordinary line of output\n", "key=", "password=a;", "curl -u ", "user a password ", "password 7 x\n"} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				Text(text)
			}
		})
	}
}

// FuzzSecretsAreFoundAmidAnyText puts a line with a secret among other lines, which must not hide it from the patterns.
func FuzzSecretsAreFoundAmidAnyText(f *testing.F) {
	f.Add(uint16(0), "ls -l", "exit")
	f.Add(uint16(70), "echo 'it", "\"")
	lines := samples(f, "secrets.txt")
	f.Fuzz(func(t *testing.T, sample uint16, before, after string) {
		const secret = "Zq7xK9mW2v"
		text := before + "\n\n" + strings.ReplaceAll(lines[int(sample)%len(lines)], "@@", secret) + "\n" + after
		if !strings.Contains(before+after, secret) && strings.Contains(Text(text), secret) {
			t.Fatalf("%q became %q", text, Text(text))
		}
	})
}
