package sshconfig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const marker = "PTY_MCP_LINE_"

// A mirror is a private copy of the config for ssh -G, with a SendEnv marker after each setting.
// The markers that ssh prints tell which lines applied. Its own values won't do: they take ~ from the password
// database, join paths with spaces, leave some tokens unexpanded, and show defaults as if configured.
type mirror struct {
	dir   string
	files int
	// lines holds the origin of each marker, and origins that of each line of each copy.
	lines   []*line
	origins map[string][]*line
}

func selectWithSSH(ctx context.Context, files []file, t Target) (selection, error) {
	dir, err := os.MkdirTemp("", "pty-mcp-ssh-")
	if err != nil {
		return selection{}, err
	}
	defer os.RemoveAll(dir)
	m := mirror{dir: dir, origins: map[string][]*line{}}
	top, err := m.write(file{{key: "include", included: files}})
	if err != nil {
		return selection{}, err
	}
	args := []string{"-G", "-T", "-F", top}
	if t.User != "" {
		args = append(args, "-l", t.User)
	}
	if t.Port != 0 {
		args = append(args, "-p", strconv.Itoa(t.Port))
	}
	if t.Jump != "" {
		args = append(args, "-J", plainJumps(t.Jump))
	}
	stdout, stderr, err := run(ctx, "ssh", append(args, "--", t.Host)...)
	if err != nil {
		return selection{}, m.explain(stderr, err)
	}
	return m.selection(stdout)
}

// plainJumps respells a chain as bare hosts, because ssh refuses some forms that we take, such as ssh://[::1].
// All that ssh needs from it is whether the host is behind a proxy.
func plainJumps(chain string) string {
	hops, err := parseJumps(chain)
	if err != nil || hops == nil {
		return chain
	}
	names := make([]string, len(hops))
	for i, hop := range hops {
		names[i] = "[" + hop.Host + "]"
	}
	return strings.Join(names, ",")
}

var includeEscaper = strings.NewReplacer(`\`, `\\\\`, `"`, `\"`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func (m *mirror) write(f file) (string, error) {
	m.files++
	name := "mirror" + strconv.Itoa(m.files)
	var text strings.Builder
	emit := func(l *line, key, rest string) {
		text.WriteString(key + " " + rest + "\n")
		m.origins[name] = append(m.origins[name], l)
	}
	for _, l := range f {
		switch l.key {
		case "include":
			for _, inner := range l.included {
				path, err := m.write(inner)
				if err != nil {
					return "", err
				}
				emit(l, l.key, `"`+includeEscaper.Replace(path)+`"`)
			}
		case "sendenv": // It could remove the markers.
		case "host", "match":
			emit(l, l.key, l.rest)
		case "userknownhostsfile", "identityagent", "forwardagent", "remotecommand":
			// ssh would expand these, and name no line if it failed.
			m.mark(l, emit)
		case "proxyjump":
			emit(l, l.key, plainJumps(l.args[0]))
			m.mark(l, emit)
		default:
			emit(l, l.key, l.rest)
			m.mark(l, emit)
		}
	}
	path, err := filepath.Abs(filepath.Join(m.dir, name))
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(text.String()), 0o600)
}

func (m *mirror) mark(l *line, emit func(l *line, key, rest string)) {
	emit(l, "sendenv", marker+strconv.Itoa(len(m.lines)))
	m.lines = append(m.lines, l)
}

var complaint = regexp.MustCompile(`(mirror\d+):? line (\d+): ([^\r\n]*)`)

// explain restates the complaints of ssh in terms of the user's own files.
func (m *mirror) explain(stderr string, cause error) error {
	var errs []error
	for _, found := range complaint.FindAllStringSubmatch(stderr, 10) {
		origins := m.origins[found[1]]
		if n, _ := strconv.Atoi(found[2]); n >= 1 && n <= len(origins) {
			errs = append(errs, origins[n-1].blame(errors.New(found[3])))
		}
	}
	if errs == nil {
		return fmt.Errorf("ssh -G: %w: %.500s", cause, strings.TrimSpace(stderr))
	}
	return errors.Join(errs...)
}

func (m *mirror) selection(stdout string) (s selection, err error) {
	for text := range strings.SplitSeq(stdout, "\n") {
		switch key, value, _ := strings.Cut(text, " "); key {
		case "hostname":
			s.hostName = value
		case "user":
			s.user = value
		case "port":
			s.port, err = parsePort(value)
		case "sendenv":
			if n, err := strconv.Atoi(strings.TrimPrefix(value, marker)); err == nil && n >= 0 && n < len(m.lines) {
				s.lines = append(s.lines, m.lines[n])
			}
		}
	}
	if s.hostName == "" || s.port == 0 {
		return s, errors.New("ssh -G printed no host name and port")
	}
	return s, err
}
