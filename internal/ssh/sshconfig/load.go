package sshconfig

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	maxConfigBytes = 8 << 20
	maxFiles       = 4096
	// maxDepth is OpenSSH's limit, less the level that selectWithSSH adds.
	maxDepth = 15
)

type file []*line

// Left alone, bare CRs would make a whole file part of its opening comment.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// A loader reads files and what they include, within one budget.
type loader struct {
	// base is where relative includes are looked for.
	base         string
	bytes, files int
}

func load(named, systemDir string) ([]file, error) {
	ld := loader{base: filepath.Join(home(), ".ssh")}
	if isNone(named) {
		return nil, nil
	}
	if named != "" {
		f, err := ld.read(named, 0, false)
		return []file{f}, err
	}
	own, err := ld.read(filepath.Join(ld.base, "config"), 0, true)
	if err != nil && !absent(err) {
		return nil, err
	}
	ld.base = systemDir
	system, err := ld.read(filepath.Join(systemDir, "ssh_config"), 0, false)
	if err != nil && !absent(err) {
		return nil, err
	}
	return []file{own, system}, nil
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

func (ld *loader) read(path string, depth int, private bool) (file, error) {
	text, err := ld.text(path, private)
	if err != nil {
		return nil, err
	}
	var f file
	number := 0
	for s := range strings.SplitSeq(lineEnds.Replace(strings.TrimPrefix(text, "\ufeff")), "\n") {
		number++
		l := &line{path: path, number: number}
		if err := l.parse(s); err != nil {
			return nil, l.blame(err)
		}
		if l.key == "" {
			continue
		}
		if err := l.check(); err != nil {
			return nil, l.blame(err)
		}
		if l.key == "include" {
			if err := ld.include(l, depth); err != nil {
				return nil, err
			}
		}
		f = append(f, l)
	}
	return f, nil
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

func (ld *loader) include(l *line, depth int) error {
	for _, arg := range l.args {
		pattern, err := localTokens().path(arg)
		if err != nil {
			return l.blame(err)
		}
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(ld.base, pattern)
		}
		paths, err := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
		if err != nil {
			return l.blame(err)
		}
		for _, path := range paths {
			// Unlike filepath.Glob, glob(3) passes over dot files, such as an editor's swap file.
			hidden := filepath.Base(path)[0] == '.' && filepath.Base(pattern)[0] != '.'
			if info, err := os.Stat(path); hidden || absent(err) || err == nil && info.IsDir() {
				continue
			}
			if depth == maxDepth {
				return l.blame(errors.New("includes nest too deeply; does a file include itself?"))
			}
			f, err := ld.read(path, depth+1, true)
			if err != nil {
				return err
			}
			l.included = append(l.included, f)
		}
	}
	return nil
}
