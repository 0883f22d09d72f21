package transfer

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
)

// Bounds on a folder, since a server can make one up that never ends.
const (
	maxEntries = 200_000
	maxDepth   = 100
)

// Reader is the Source for a path on a disk. A link is followed there, but links and special files inside a folder are left out.
type Reader struct {
	disk Disk
	root string
	// files have yet to be given, in the order of their names within each folder. The first has no name.
	files []File
	// listed counts the entries so far, of any kind.
	listed  int
	total   int64
	open    io.Closer
	skipped int
	example string
}

// NewReader lists all that it will give. The caller must Close it.
func NewReader(disk Disk, root string) (*Reader, error) {
	info, err := disk.Stat(root)
	if err != nil {
		return nil, trouble("read", root, err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return nil, Failed("%.300q is neither a regular file nor a folder; copy its content to a file first", root)
	}
	r := &Reader{disk: disk, root: root}
	return r, r.add("", info, 0)
}

func (r *Reader) add(name string, info fs.FileInfo, depth int) error {
	switch {
	case r.listed >= maxEntries || depth > maxDepth:
		return Failed("%.300q has over %d entries or %d levels; pack it with tar, and send that", r.root, maxEntries, maxDepth)
	case info.Mode().IsRegular():
		r.files, r.total = append(r.files, File{name, info.Size(), info.Mode().Perm(), info.ModTime()}), r.total+info.Size()
		return nil
	case !info.IsDir():
		r.skipped, r.example = r.skipped+1, cmp.Or(r.example, name)
		return nil
	}
	r.files = append(r.files, File{Name: name, Mode: fs.ModeDir | info.Mode().Perm()})
	entries, err := r.disk.List(path.Join(r.root, name))
	if err != nil {
		return trouble("list", path.Join(r.root, name), err)
	}
	r.listed += len(entries)
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return cmp.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		if !isElement(entry.Name()) {
			return badName(entry.Name())
		}
		if err := r.add(path.Join(name, entry.Name()), entry, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Total is the size of all its files.
func (r *Reader) Total() int64 { return r.total }

// Warning tells of what is left out, or is empty.
func (r *Reader) Warning() string {
	if r.skipped == 0 {
		return ""
	}
	return fmt.Sprintf("links and special files were left out (%d, such as %.100q); tar would keep them", r.skipped, r.example)
}

// Next implements Source.
func (r *Reader) Next() (File, io.Reader, error) {
	r.Close()
	if len(r.files) == 0 {
		return File{}, nil, io.EOF
	}
	file, whole := r.files[0], path.Join(r.root, r.files[0].Name)
	r.files = r.files[1:]
	if file.Name == "" {
		file.Name = path.Base(r.root)
	}
	if file.Mode.IsDir() {
		file.Size = r.total
		return file, nil, nil
	}
	content, err := r.disk.Open(whole)
	if err != nil {
		return File{}, nil, trouble("read", whole, err)
	}
	r.open = content
	return file, content, nil
}

// Close lets go of the file that is being read.
func (r *Reader) Close() {
	if r.open != nil {
		_ = r.open.Close() // it was only read
		r.open = nil
	}
}
