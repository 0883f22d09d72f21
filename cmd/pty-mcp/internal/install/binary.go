// Package install puts ai-tmux on another machine.
package install

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"pty-mcp/internal/text/lazyre"
)

const program = "ai-tmux"

// Binary is a build of ai-tmux.
type Binary struct {
	source   string
	platform string
	content  []byte
}

// FromFile reads the program itself.
func FromFile(name string) (Binary, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return Binary{}, err
	}
	return identify(name, content)
}

// FromArchive reads the program out of a release archive.
func FromArchive(name string) (Binary, error) {
	file, err := os.Open(name)
	if err != nil {
		return Binary{}, err
	}
	defer file.Close()
	content, err := unpack(file)
	if err != nil {
		return Binary{}, fmt.Errorf("%s is not a whole release archive: %w", name, err)
	}
	return identify(name, content)
}

func unpack(compressed io.Reader) ([]byte, error) {
	plain, err := gzip.NewReader(compressed)
	if err != nil {
		return nil, err
	}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("it holds no " + program)
		}
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == program {
			content, err := io.ReadAll(archive)
			if err == nil {
				_, err = io.Copy(io.Discard, plain) // gzip's checksum comes at the end
			}
			return content, err
		}
	}
}

// buildSettings finds two lines of the record that Go leaves in a program. debug/buildinfo would link in a reader for
// every format of executable, which every server then carries in its memory.
var buildSettings = lazyre.New(`\nbuild\tGOARCH=(\w+)\n(?:build\t.*\n)*?build\tGOOS=(\w+)\n`)

// identify takes the platform from the build's own record, since a file's name can be wrong.
func identify(source string, content []byte) (Binary, error) {
	settings := buildSettings().FindSubmatch(content)
	if settings == nil {
		return Binary{}, fmt.Errorf("%s is no build of %s: it is not a Go program", source, program)
	}
	return Binary{source: source, platform: fmt.Sprintf("%s_%s", settings[2], settings[1]), content: content}, nil
}
