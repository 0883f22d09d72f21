package rules

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"pty-mcp/internal/sys/dirs"
)

const (
	variable = "PTY_MCP_RULES"
	fileName = "rules.toml"
)

// Path says where the rules file is, or would be.
func Path() (string, error) {
	if named := os.Getenv(variable); named != "" {
		return named, nil
	}
	settings, err := dirs.Settings()
	if err != nil {
		return "", fmt.Errorf("find the rules file: %w", err)
	}
	return filepath.Join(filepath.Dir(settings.Own), fileName), nil
}

// Load reads the file that PTY_MCP_RULES names, or else rules.toml beside the settings file. It returns nil
// if there is none. A file that is there, or is named, and can't be read is an error.
func Load() (*Set, error) {
	path, err := Path()
	if err != nil {
		return nil, nil // a process without a home has no settings folder, so no file in it
	}
	named := os.Getenv(variable) != ""
	data, err := read(path)
	switch missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR); {
	case err == nil:
		return Parse(path, data)
	case !missing:
		return nil, fmt.Errorf("read the rules file: %w", err)
	case danglingLink(path) != "":
		return nil, fmt.Errorf("read the rules file: %s is a link to something that is missing; mend or remove the link", danglingLink(path))
	case named:
		return nil, fmt.Errorf("%s names %s, which does not exist; correct the path, or run `pty-mcp rules init`", variable, path)
	}
	return nil, nil
}

func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe could wait for ever
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileSize+1))
}

// danglingLink returns the link that leads nowhere, if that is why the path is missing.
func danglingLink(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		if _, err := os.Stat(path); err != nil {
			return path
		}
		break
	}
	return ""
}
