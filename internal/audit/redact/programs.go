package redact

import (
	"cmp"
	"slices"
	"strings"
)

// program says where a command takes a credential that no name gives away. Flags such as --password need no entry.
type program struct {
	// names are the program's, and after is a subcommand that must follow.
	names, after string
	// short holds the letters of the flags that take one, and switches those without a value that may be joined in front.
	short, switches string
	long            string
	// joinedOnly means that the flag asks at a prompt unless its value is joined to it.
	joinedOnly bool
	// separator, if any, comes between a user and the password.
	separator string
	// wrapper means that another command follows, with flags of its own.
	wrapper bool
	// operand counts the arguments that aren't flags up to the credential. It is -1 for the last.
	operand int
}

var programs = []program{
	// These take a user and a password in one argument.
	{names: "curl", short: "uU", switches: "sSfLkviIOJgGNnqZ46#", long: "--user --proxy-user", separator: ":"},
	{names: "http https xh", short: "a", long: "--auth", separator: ":"},
	{names: "smbclient rpcclient smbcacls smbget net samba-tool", short: "U", switches: "Nk", long: "--user", separator: "%"},
	{names: "lftp", short: "u", separator: ","},
	// A cookie may be a session's.
	{names: "curl", short: "b", switches: "sSfLkviI", long: "--cookie", separator: "="},
	{names: "curl", long: "--oauth2-bearer"},
	// After a space comes a database or an archive.
	{names: "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlsh mariadb mariadb-dump mariadb-admin",
		short: "p", switches: "ABNsvtfn", joinedOnly: true},
	{names: "7z 7za 7zz rar unrar", short: "p", joinedOnly: true},
	// Elsewhere in these programs -p is a port or a project.
	{names: "docker podman nerdctl buildah skopeo helm oras crane az oc cf", after: "login", short: "p"},
	{names: "sshpass", short: "p", switches: "v", wrapper: true},
	// Clients of databases, directories, brokers and hardware.
	{names: "redis-cli valkey-cli keydb-cli", short: "a", switches: "c"},
	{names: "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell rdesktop", short: "p"},
	{names: "sqlcmd bcp osql tsql ipmitool mosquitto_pub mosquitto_sub", short: "P"}, //nolint:misspell // the MQTT broker is spelled so
	{names: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", short: "w", switches: "xLZvc"},
	{names: "ldappasswd", short: "sa", switches: "x"},
	{names: "slappasswd", short: "s"},
	{names: "snmpwalk snmpget snmpset snmpgetnext snmpbulkwalk snmpbulkget snmptable snmptrap", short: "cAX"},
	// Tools that encrypt, or that set a password.
	{names: "zip unzip", short: "P", switches: "qrojx9"},
	{names: "openssl", long: "-k -K"},
	{names: "ssh-keygen", short: "NP", switches: "qp"},
	{names: "useradd usermod groupadd", short: "p", switches: "mMr"},
	{names: "gh", after: "secret", short: "b", long: "--body"},
	// These take it by its place.
	{names: "mysqladmin mariadb-admin nmcli", after: "password", operand: 1},
	{names: "nmcli", after: "wifi-sec.psk", operand: 1},
	{names: "wpa_passphrase", operand: 2},
	{names: "vault bao", after: "login", operand: 1},
	{names: "vault bao", after: "unseal", operand: 1},
	{names: "rabbitmqctl", after: "add_user", operand: 2},
	{names: "rabbitmqctl", after: "change_password", operand: 2},
	{names: "redis-cli valkey-cli", after: "auth", operand: -1},
	{names: "htpasswd", after: "-b", operand: -1},
	{names: "ConvertTo-SecureString", operand: 1},
}

// programsByName holds indexes into programs.
var programsByName = func() map[string][]int {
	byName := map[string][]int{}
	for i, p := range programs {
		for name := range strings.FieldsSeq(p.names) {
			byName[name] = append(byName[name], i)
		}
	}
	return byName
}()

var (
	// inputReaders are programs and flags that read a credential from standard input.
	inputReaders = setOf("chpasswd passwd smbpasswd kinit cryptsetup --password-stdin --passphrase-fd --with-token")
	// setters come before a name and its value, with no = between: aws configure set, git config, setenv.
	setters = setOf("set config setenv setx env")
)

// maxArguments bounds the search for a program's credential, so that a line of many programs' names takes linear time.
const maxArguments = 256

// commands looks at each simple command of a line. If one reads a credential from a here-document, it returns the delimiter.
func (s *scan) commands(words []word) (delimiter string) {
	var piped []word // the command whose output is this one's input
	for len(words) > 0 {
		n := slices.IndexFunc(words, func(w word) bool { return isOperator(w.text[0]) })
		if n < 0 {
			n = len(words)
		}
		command := words[:n]
		s.arguments(command)
		if readsSecret(command) {
			s.input(piped, command)
			delimiter = cmp.Or(hereDelimiter(command), hereDelimiter(piped), delimiter)
		}
		if piped = nil; n < len(words) && words[n].text == "|" {
			piped = command
		}
		words = words[min(n+1, len(words)):]
	}
	return delimiter
}

func hereDelimiter(command []word) string {
	for i, w := range command {
		if rest, ok := strings.CutPrefix(w.text, "<<"); ok && rest != "<" {
			if rest = strings.TrimPrefix(rest, "-"); rest == "" && i+1 < len(command) {
				rest = command[i+1].text
			}
			return strings.Trim(rest, `"'\`)
		}
	}
	return ""
}

func baseName(w word) string {
	return strings.TrimSuffix(w.text[strings.LastIndexByte(w.text, '/')+1:], ".exe")
}

// arguments finds programs anywhere in a command, since they may follow a prompt, sudo or docker exec.
func (s *scan) arguments(command []word) {
	afterSetter := false
	for i, w := range command {
		rest := command[i+1 : min(len(command), i+1+maxArguments)]
		namesContainer := i > 0 && command[i-1].text == "--name"
		if entries := programsByName[baseName(w)]; entries != nil && !namesContainer {
			args := rest
			if again := slices.IndexFunc(rest, func(next word) bool { return next.text == w.text }); again >= 0 {
				args = rest[:again+1] // the rest is looked at from there
			}
			for _, p := range entries {
				s.program(programs[p], args)
			}
		}
		isFlag := w.text[0] == '-'
		if len(rest) > 0 && (isFlag || afterSetter) && !strings.Contains(w.text, "=") {
			s.namedArgument(w, rest, isFlag)
		}
		afterSetter = setters[strings.ToLower(w.text)] || afterSetter && isFlag
	}
}

// namedArgument hides the value in "--api-key value" and "config set api_key value".
func (s *scan) namedArgument(name word, rest []word, isFlag bool) {
	kind := classify(nameBefore(name.bare()))
	if rest[0].text == "ENC" { // FortiOS marks each stored credential so
		kind = sensitive
	}
	if kind == ordinary {
		return
	}
	value, found := rest[0], true
	if !isFlag {
		value, found = deviceValue(rest)
	}
	// docker build --secret id=… and pulumi's --secret NAME name one, and openssl's -pass says where to find it.
	source, _, hasSource := strings.Cut(value.bare(), ":")
	names := name.text == "--secret" && (strings.Contains(value.text, "=") || classify(value.text) == sensitive) ||
		hasSource && (source == "pass" || source == "file" || source == "env")
	if found && !names && strings.IndexByte("-<>", value.text[0]) < 0 && isSecret(kind, value.text) {
		s.hide(value.start, value.end)
	}
}

func (s *scan) program(p program, args []word) {
	if p.after != "" {
		i := slices.IndexFunc(args, func(w word) bool {
			return strings.EqualFold(w.text, p.after) || p.after[0] == '-' && hasShortFlag(w.text, p.after[1])
		})
		if i < 0 {
			return
		}
		args = args[i+1:]
	}
	if p.operand != 0 {
		s.operand(p.operand, args)
		return
	}
	for i, arg := range args {
		if p.wrapper && arg.text[0] != '-' {
			return
		}
		start, found := p.valueStart(arg.text)
		switch {
		case !found:
		case start < len(arg.text):
			s.password(word{span{arg.start + start, arg.end}, arg.text[start:]}, p.separator)
		case !p.joinedOnly && i+1 < len(args) && !strings.HasPrefix(args[i+1].text, "--"):
			s.password(args[i+1], p.separator)
		}
	}
}

func hasShortFlag(arg string, letter byte) bool {
	return len(arg) > 1 && len(arg) < 8 && arg[0] == '-' && arg[1] != '-' && strings.IndexByte(arg, letter) > 0
}

// valueStart returns where the value begins, if arg is one of the program's flags for a credential.
func (p program) valueStart(arg string) (start int, found bool) {
	if arg[0] != '-' {
		return 0, false
	}
	for long := range strings.FieldsSeq(p.long) {
		if arg == long || strings.HasPrefix(arg, long+"=") {
			return min(len(arg), len(long)+1), true
		}
	}
	rest := strings.TrimLeft(arg[1:], p.switches)
	return len(arg) - len(rest) + 1, rest != "" && strings.IndexByte(p.short, rest[0]) >= 0
}

// password hides a value, or its part after the separator.
func (s *scan) password(value word, separator string) {
	bare := value.bare()
	if separator == "" {
		if bare != "" {
			s.hide(value.start, value.end)
		}
		return
	}
	user, password, found := strings.Cut(bare, separator)
	start := value.start + len(value.text) - len(strings.TrimLeft(value.text, `"'`))
	switch {
	case !found:
	case password == "": // an API key stands in the user's place
		s.hide(start, start+len(user))
	default:
		s.hide(start+len(user)+len(separator), start+len(bare))
	}
}

// operand hides the nth argument that is no flag or NAME=value, or the last if n is -1.
func (s *scan) operand(n int, args []word) {
	args = slices.DeleteFunc(slices.Clone(args), func(w word) bool {
		return strings.IndexByte("-<>", w.text[0]) >= 0 || strings.HasPrefix(w.text, "username=")
	})
	if n < 0 {
		n = len(args)
	}
	if n > 0 && n <= len(args) {
		s.password(args[n-1], "")
	}
}

// readsSecret reports whether a command takes a credential on standard input.
func readsSecret(command []word) bool {
	inSudo := false // among sudo's own flags, not those of the command that it runs
	for i, w := range command {
		switch {
		case inputReaders[baseName(w)] && (i == 0 || !strings.HasSuffix(command[i-1].text, "grep")) && !strings.HasPrefix(w.text, "/etc/"):
			return true
		case inSudo && (w.text == "--stdin" || hasShortFlag(w.text, 'S')):
			return true
		case baseName(w) == "sudo":
			inSudo = true
		case inSudo && w.text[0] != '-':
			inSudo = slices.Contains([]string{"-u", "-g", "-p"}, command[i-1].text)
		}
	}
	return false
}

// input hides what echo, printf or a here-string feeds to a command.
func (s *scan) input(piped, command []word) {
	var fed []word
	if i := slices.IndexFunc(piped, func(w word) bool { return w.text == "echo" || w.text == "printf" || w.text == "yes" }); i >= 0 {
		fed = slices.Clone(piped[i+1:])
		for len(fed) > 1 && (fed[0].text[0] == '-' || strings.HasPrefix(fed[0].bare(), "%s")) {
			fed = fed[1:]
		}
	}
	if i := slices.IndexFunc(command, func(w word) bool { return w.text == "<<<" }); i >= 0 && i+1 < len(command) {
		fed = append(fed, command[i+1])
	}
	hasUsers := slices.ContainsFunc(command, func(w word) bool { return baseName(w) == "chpasswd" })
	for _, w := range fed {
		if hasUsers && strings.Contains(strings.TrimRight(w.bare(), ":"), ":") {
			s.password(w, ":")
		} else {
			s.password(w, "")
		}
	}
}
