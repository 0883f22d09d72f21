// Package config reads and edits the user's settings file.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"pty-mcp/internal/sys/atomicfile"
	"pty-mcp/internal/sys/dirs"
	"pty-mcp/internal/text/linebreak"
)

// The keys. A file without Version is of version 1.
const (
	Version      = "config-version"
	AuditURL     = "audit-url"
	AuditUser    = "audit-user"
	AuditMode    = "audit-mode"
	AuditToken   = "audit-token"
	AuditEnabled = "audit-enabled"
)

// File is the settings file, with its comments and layout.
type File struct {
	// Path is where it was read from, or would be.
	Path string
	// own is where it is saved, which is never another project's file.
	own    string
	lines  []string
	values map[string]string
	places map[string][]int
}

// Load reads the file. One that isn't there is empty, and so is one for a user with no home.
func Load() (*File, error) {
	place, err := dirs.Settings()
	if err != nil {
		return parse("", "")
	}
	data, err := os.ReadFile(place.InUse)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f, err := parse(place.InUse, string(data))
	if err == nil {
		f.own = place.Own
	}
	return f, err
}

// Source says which file is in use, in words for a person. overlooked is set if there are others, which are not read.
func Source() (description string, overlooked bool) {
	place, err := dirs.Settings()
	if err != nil {
		return "none: " + err.Error(), false
	}
	description = place.InUse
	if place.InUse != place.Own {
		description += " (from raychao-oao/pty-mcp, until there is a " + place.Own + ")"
	} else if _, err := os.Stat(place.Own); errors.Is(err, fs.ErrNotExist) {
		description = "none at " + place.Own
	}
	if len(place.Unused) > 0 {
		description += "; not read: " + strings.Join(place.Unused, ", ")
	}
	return description, len(place.Unused) > 0
}

// parse never quotes a line, which may hold the token.
func parse(path, text string) (*File, error) {
	text = linebreak.Unify(strings.TrimPrefix(text, "\ufeff"), "\n")
	f := &File{Path: path, values: map[string]string{}, places: map[string][]int{}}
	if text != "" {
		f.lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	for i, line := range f.lines {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		key, value, err := parseLine(line)
		if earlier, given := f.values[key]; err == nil && given && earlier != value {
			err = fmt.Errorf("%s was given another value on line %d", key, f.places[key][0]+1)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
		f.values[key], f.places[key] = value, append(f.places[key], i)
	}
	return f, nil
}

func parseLine(line string) (key, value string, err error) {
	key, value, found := strings.Cut(line, "=")
	if strings.Contains(line, "\x00") {
		return "", "", errors.New("it is not UTF-8 text; save the file as UTF-8")
	}
	if !found {
		return "", "", errors.New("it is not key=value")
	}
	key = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "_", "-")
	if rest := strings.TrimSpace(value); rest != "" && (rest[0] == '"' || rest[0] == '\'') {
		var after string
		value, after, found = strings.Cut(rest[1:], rest[:1])
		if after = strings.TrimSpace(after); !found || after != "" && after[0] != '#' {
			return "", "", errors.New("its quotes don't match")
		}
	} else {
		value, _, _ = strings.Cut(strings.ReplaceAll(value, "\t", " "), " #")
		value = strings.TrimSpace(value)
	}
	value, err = Check(key, value)
	return key, value, err
}

// Check returns a value in its usual spelling, or says what is wrong with it.
func Check(key, value string) (string, error) {
	word := strings.ReplaceAll(strings.ToLower(value), "_", "-")
	switch {
	case !slices.Contains([]string{Version, AuditURL, AuditUser, AuditMode, AuditToken, AuditEnabled}, key):
		return "", errors.New("the key is not one of audit-url, audit-user, audit-mode, audit-token and audit-enabled")
	case strings.ContainsFunc(value, unicode.IsControl) || strings.ContainsAny(value, "\"“”‘’"):
		return "", fmt.Errorf("%s holds a control character or a stray quote", key)
	case value == "":
		return "", nil
	}
	switch key {
	case Version:
		if value != "1" {
			return "", errors.New("the file is for a newer version of pty-mcp")
		}
	case AuditMode:
		if word != "strict" && word != "best-effort" {
			return "", errors.New("audit-mode must be best-effort or strict")
		}
		return word, nil
	case AuditEnabled:
		if value = map[string]string{"true": "true", "yes": "true", "on": "true", "1": "true", "false": "false", "no": "false", "off": "false", "0": "false"}[word]; value == "" {
			return "", errors.New("audit-enabled must be true or false")
		}
	case AuditURL:
		if u, err := url.Parse(value); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
			return "", errors.New("audit-url must be an http:// or https:// address")
		}
	}
	return value, nil
}

// Get returns a value, or "".
func (f *File) Get(key string) string { return f.values[key] }

// Set changes a value, and leaves the other lines as they are.
func (f *File) Set(key, value string) error {
	value, err := Check(key, value)
	if err != nil {
		return err
	}
	line := key + "=" + value
	if strings.ContainsAny(value, " #'") {
		line = key + `="` + value + `"`
	}
	if f.places[key] == nil {
		f.lines, f.places[key] = append(f.lines, ""), []int{len(f.lines)}
	}
	for _, i := range f.places[key] {
		f.lines[i] = line
	}
	f.values[key] = value
	return nil
}

// Save writes our own file, with mode 0600, and makes that the Path. If it is a link, the link stays.
func (f *File) Save() error {
	f.Path = f.own
	path := f.Path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Replace(path, []byte(strings.Join(f.lines, "\n")+"\n"))
}

// Init creates the file with a token. If there is one, it returns that path and fs.ErrExist.
// So it does for the other project's, because a new file would hide that, and so turn auditing off.
func Init(token string) (path string, err error) {
	place, err := dirs.Settings()
	if err != nil {
		return "", err
	}
	if path = place.InUse; path != place.Own {
		return path, fs.ErrExist
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return path, err
	}
	return path, atomicfile.Create(path, []byte(`# pty-mcp's settings. Auditing is on when audit-url is set, unless audit-enabled is false.
config-version=1
audit-url=
audit-user=
audit-mode=best-effort
audit-token=`+token+"\n"))
}
