// Package atomicfile writes private files that are never seen half written.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace writes a file, replacing any that is there.
func Replace(path string, data []byte) error { return write(path, data, os.Rename) }

// Create writes a new file. If one is there, it fails with fs.ErrExist and leaves that one alone.
func Create(path string, data []byte) error { return write(path, data, os.Link) }

func write(path string, data []byte, publish func(from, to string) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }() // already gone after a rename
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return publish(file.Name(), path)
}
