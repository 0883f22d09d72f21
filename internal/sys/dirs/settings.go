package dirs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// File says where one of the user's files is. raychao-oao/pty-mcp keeps the same files elsewhere.
// Those are read where we have none, and never written.
type File struct {
	// Own is where we write it. It may not exist.
	Own string
	// InUse is the one to read. It is Own unless only the other project's is there.
	InUse string
	// Unused are the other project's that are there as well.
	Unused []string
}

// macFolder is the other project's folder on a Mac, below the home.
const macFolder = "Library/Application Support/pty-mcp/"

// Settings finds the settings file.
func Settings() (File, error) { return find("config", macFolder+"config", ".pty-mcp") }

// IdentityKey finds the key that cred-mcp knows us by.
func IdentityKey() (File, error) { return find("identity.key", macFolder+"identity.key") }

func find(name string, othersBelowHome ...string) (File, error) {
	dir, err := xdg("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return File{}, err
	}
	own := filepath.Join(dir, name)
	f := File{Own: own, InUse: own}
	if home, err := os.UserHomeDir(); err == nil {
		for _, other := range othersBelowHome {
			if path := filepath.Join(home, other); mayBeFile(path) {
				f.Unused = append(f.Unused, path)
			}
		}
	}
	if _, err := os.Stat(own); errors.Is(err, fs.ErrNotExist) && len(f.Unused) > 0 {
		f.InUse, f.Unused = f.Unused[0], f.Unused[1:]
	}
	return f, nil
}

// mayBeFile counts a file that we may not look at, so that reading it fails and says why.
func mayBeFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() || errors.Is(err, fs.ErrPermission)
}
