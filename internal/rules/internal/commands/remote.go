package commands

import (
	"net/url"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var remoteFlags = map[string]flagSyntax{
	"ssh":    {short: "BbcDEeFIiJLlmOoPpQRSWw"},
	"mosh":   {short: "p", long: "client server ssh predict port family bind-server experimental-remote-ip"},
	"telnet": {short: "beklnSXz", long: "user escape trace bind"},
}

// login is one use of ssh, mosh or telnet.
type login struct {
	host string
	// interactive says that it was given no command, so what is typed next goes to the host's own prompt.
	interactive bool
}

// Hop returns the host that a line logs in to, and whether the line does only that.
// Of several, it is the last that was given no command, or else the first.
func Hop(line string) (host string, alone bool) {
	f := find(line, false)
	logins := f.logins
	for _, l := range slices.Backward(logins) {
		if l.interactive {
			return l.host, len(logins) == 1 && isOneCall(line) && !slices.ContainsFunc(f.found, doesMore)
		}
	}
	if len(logins) == 0 {
		return "", false
	}
	return logins[0].host, false
}

func isOneCall(line string) bool {
	file, unfinished := parse(line)
	if file == nil || unfinished || strings.HasSuffix(line, `\`) || len(file.Stmts) != 1 {
		return false
	}
	stmt := file.Stmts[0]
	_, isCall := stmt.Cmd.(*syntax.CallExpr)
	return isCall && !stmt.Background
}

// doesMore reports whether a command is neither a login nor a wrapper such as sudo.
func doesMore(c Command) bool {
	name, _, _ := strings.Cut(c.Text, " ")
	_, isPrefix := prefixes[name]
	_, isRemote := remoteFlags[name]
	return !isPrefix && !isRemote
}

// remote notes a login, and adds the commands that it sends as the host's.
func (w wrapped) remote(name string) {
	given, args := remoteFlags[name].parse(w.args)
	if len(args) == 0 || name == "ssh" && given.has("G", "O", "Q", "V") {
		return
	}
	host := word{text: hostIn(args[0].text)}
	host.computed = strings.ContainsAny(host.text, "$`*?({") || args[0].computed && host.text == args[0].text // $user@host is known
	args = remoteFlags[name].parseInto(given, args[1:])                                                       // flags may follow the host
	if host.text == "" || name == "ssh" && given.has("N", "W") {
		return
	}
	if name == "telnet" {
		args = nil // a port
	}
	for _, option := range given["o"] {
		const key = "remotecommand"
		if len(args) == 0 && len(option.text) > len(key) && strings.EqualFold(option.text[:len(key)], key) {
			if option.text = strings.TrimLeft(option.text[len(key):], "= \t"); option.text != "none" {
				args = []word{option}
			}
		}
	}
	if !host.computed {
		w.logins = append(w.logins, login{host.text, len(args) == 0 && w.stdin == nil})
	}
	w.host, w.fish = host, false
	script := joined(args)
	switch {
	case name == "mosh" && len(args) > 0: // it runs the words without a shell
		w.run(call{words: args})
		return
	case len(args) == 0 && w.stdin != nil:
		script, w.stdin = *w.stdin, nil
	}
	if w.script(script.text); script.computed {
		w.add(Command{Text: w.found[w.index].Text, Kind: Incidental, Unknown: "it sends text that is worked out when the line runs"})
	}
}

// hostIn returns the host of user@host or ssh://user@host:port.
func hostIn(destination string) string {
	if address, err := url.Parse(destination); err == nil && address.Host != "" {
		return address.Hostname()
	}
	return strings.Trim(destination[strings.LastIndexByte(destination, '@')+1:], "[]")
}
