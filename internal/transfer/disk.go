package transfer

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// Disk is a file system at one end of a transfer. Its paths are absolute, with slashes.
type Disk interface {
	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	// List describes what is in a folder, without following links.
	List(path string) ([]fs.FileInfo, error)
	Open(path string) (io.ReadCloser, error)
	// Create and Mkdir fail if the name is taken, even by a link. What they make has these permissions before it has content.
	Create(path string, mode fs.FileMode) (io.WriteCloser, error)
	Mkdir(path string, mode fs.FileMode) error
	Chmod(path string, mode fs.FileMode) error
	// Rename fails if the name is taken, and Replace doesn't.
	Rename(from, to string) error
	Replace(from, to string) error
	// Remove takes a file, a link or an empty folder.
	Remove(path string) error
}

// Local is this machine's Disk.
type Local struct{}

// Stat implements Disk.
func (Local) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// Lstat implements Disk.
func (Local) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

// List implements Disk.
func (Local) List(path string) ([]fs.FileInfo, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdir(0)
}

// Open implements Disk.
func (Local) Open(path string) (io.ReadCloser, error) { return os.Open(path) }

// Create implements Disk.
func (Local) Create(path string, mode fs.FileMode) (io.WriteCloser, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	_ = file.Chmod(mode) // undoes the umask, where the file system has modes
	return file, nil
}

// Mkdir implements Disk.
func (Local) Mkdir(path string, mode fs.FileMode) error { return os.Mkdir(path, mode) }

// Chmod implements Disk.
func (Local) Chmod(path string, mode fs.FileMode) error { return os.Chmod(path, mode) }

// Rename implements Disk. A hard link takes a name only if it is free. Where there can be none, as for a folder or on FAT,
// the look and the rename are two steps.
func (l Local) Rename(from, to string) error {
	if err := os.Link(from, to); err == nil {
		return os.Remove(from)
	}
	if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
		return fs.ErrExist
	}
	return l.Replace(from, to)
}

// Replace implements Disk.
func (Local) Replace(from, to string) error { return os.Rename(from, to) }

// Remove implements Disk.
func (Local) Remove(path string) error { return os.Remove(path) }

// trouble makes a disk's error a TRANSFER_FAILED that names the path as the caller knows it.
func trouble(doing, path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	} else if inner, ok := errors.AsType[*os.LinkError](err); ok {
		err = inner.Err
	}
	return Failed("%s %.300q: %.300v", doing, path, err)
}
