package sshconfig

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"pty-mcp/internal/text/linebreak"
)

const (
	maxConfigBytes = 8 << 20
	maxFiles       = 4096
	// maxDepth is OpenSSH's limit on nested includes.
	maxDepth = 16
)

// A source is a file that evaluation starts from.
type source struct {
	path string
	// includeDir is where relative includes are looked for.
	includeDir string
	// private means that others must not be able to change the file.
	optional, private, system bool
}

// sources lists the files to read, in order. named stands for the argument of ssh -F, and may be empty.
func sources(named, systemDir string) []source {
	own := filepath.Join(home(), ".ssh")
	switch {
	case isNone(named):
		return nil
	case named != "":
		return []source{{path: named, includeDir: own}}
	}
	return []source{
		{path: filepath.Join(own, "config"), includeDir: own, optional: true, private: true},
		{path: filepath.Join(systemDir, "ssh_config"), includeDir: systemDir, optional: true, system: true},
	}
}

// A loader reads a source and what it includes, within maxConfigBytes and maxFiles.
type loader struct {
	source
	bytes, files int
}

func (ld *loader) readTop() ([]*line, error) {
	lines, err := ld.read(ld.path, ld.private)
	if ld.optional && absent(err) {
		return nil, nil
	}
	return lines, err
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

func (ld *loader) read(path string, private bool) ([]*line, error) {
	text, err := ld.text(path, private)
	if err != nil {
		return nil, err
	}
	var lines []*line
	number := 0
	// Left alone, bare CRs would make a whole file part of its opening comment.
	for s := range strings.SplitSeq(linebreak.Unify(strings.TrimPrefix(text, "\ufeff"), "\n"), "\n") {
		number++
		l := &line{path: path, number: number}
		if err := l.parse(s); err != nil {
			return nil, l.wrap(err)
		}
		if l.key == "" {
			continue
		}
		if err := l.check(); err != nil {
			return nil, l.wrap(err)
		}
		lines = append(lines, l)
	}
	return lines, nil
}

func (ld *loader) text(path string, private bool) (string, error) {
	// Opening a FIFO would otherwise wait for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil || path == os.DevNull:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	case private && othersCanWrite(info):
		return "", fmt.Errorf("%s can run commands but others may change it; make it yours and chmod 600 it", path)
	}
	data, err := io.ReadAll(io.LimitReader(f, int64(maxConfigBytes-ld.bytes+1)))
	ld.bytes += len(data)
	if ld.files++; ld.bytes > maxConfigBytes || ld.files > maxFiles {
		return "", fmt.Errorf("%s takes the config past %d bytes or %d files", path, maxConfigBytes, maxFiles)
	}
	return string(data), err
}

// othersCanWrite allows the user's own group to write, as Debian's ssh does for a umask of 002.
func othersCanWrite(info fs.FileInfo) bool {
	st, ok := info.Sys().(*syscall.Stat_t)
	return !ok || st.Uid != 0 && int(st.Uid) != os.Getuid() || info.Mode()&0o002 != 0 ||
		info.Mode()&0o020 != 0 && !isOwnGroup(st.Gid)
}

// includedPaths lists the files that an Include line names, in the order to read them.
func (ld *loader) includedPaths(l *line, values tokens, depth int) (paths []string, err error) {
	// The caller's host or user must not be able to choose a file in another folder.
	for _, name := range []byte("hnrkj") {
		if strings.Contains(values[name], "/") || values[name] == ".." {
			delete(values, name)
		}
	}
	for _, arg := range l.args {
		pattern, err := values.path(arg)
		if err != nil {
			return nil, err
		}
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(ld.includeDir, pattern)
		}
		found, err := globFiles(pattern)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	if len(paths) > 0 && depth == maxDepth {
		return nil, errors.New("includes nest too deeply; does a file include itself?")
	}
	return paths, nil
}

// globFiles follows glob(3) where filepath.Glob differs: [!a] negates, whole paths are sorted, and a wildcard
// doesn't match a name that starts with a dot, such as an editor's swap file.
func globFiles(pattern string) ([]string, error) {
	paths, err := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
	dotNames := func(path string) int { return strings.Count(filepath.Clean(path), "/.") }
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return dotNames(path) > dotNames(pattern) || absent(err) || err == nil && info.IsDir()
	}), err
}
