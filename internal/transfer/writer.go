package transfer

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Writer is the Sink for a path on a disk. It builds a copy under a temporary name beside the target, which Commit renames.
// It makes no links and writes only into folders that it has made, so no name can lead it elsewhere.
type Writer struct {
	disk      Disk
	target    string
	overwrite bool
	// intoFolder is set until the first file's name has been added to a target that is a folder.
	intoFolder bool
	// staged is the temporary name, once there is one.
	staged string
	// made is all that is staged, each folder before its content. The first has no name.
	made []File
	open io.Closer
}

// NewWriter refuses a target that it already knows it can't take. The caller must call Discard, even after Commit.
func NewWriter(disk Disk, target string, overwrite bool) (*Writer, error) {
	w := &Writer{disk: disk, target: path.Clean(target), overwrite: overwrite}
	info, err := disk.Stat(w.target)
	if w.intoFolder = err == nil && info.IsDir(); w.intoFolder {
		return w, nil
	}
	if strings.HasSuffix(target, "/") {
		return nil, Failed("there is no folder %.300q; make it first, or leave out the last slash", w.target)
	}
	if err == nil && !overwrite {
		return nil, Exists(w.target)
	}
	if _, err := disk.Stat(path.Dir(w.target)); err != nil {
		return nil, trouble("write into", path.Dir(w.target), err)
	}
	return w, nil
}

// Target is where a first file of this name goes. After Create, the name makes no difference.
func (w *Writer) Target(name string) string {
	if w.intoFolder {
		return path.Join(w.target, name)
	}
	return w.target
}

func isElement(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, "/\x00")
}

func badName(name string) error {
	return Failed("%.100q is no name for a file inside the target, so nothing was kept", name)
}

// Create implements Sink.
func (w *Writer) Create(file File) (io.Writer, error) {
	if err := w.closeFile(); err != nil {
		return nil, err
	}
	if err := w.admit(&file); err != nil {
		return nil, err
	}
	w.made = append(w.made, file) // first, as a lost link may hide that it was made
	var err error
	var content io.WriteCloser
	if staged := path.Join(w.staged, file.Name); file.Mode.IsDir() {
		err = w.disk.Mkdir(staged, 0o700)
	} else {
		content, err = w.disk.Create(staged, cmp.Or(file.Mode.Perm(), 0o600))
	}
	if err != nil {
		return nil, trouble("write", path.Join(w.target, file.Name), err)
	}
	w.open = content
	return content, nil
}

// admit checks a file's name, and makes it relative to the target.
func (w *Writer) admit(file *File) error {
	switch {
	case len(w.made) >= maxEntries:
		return Failed("the folder has over %d entries; pack it with tar, and send that", maxEntries)
	case w.staged == "" && w.intoFolder && file.Name == "":
		return Failed("%.300q is a folder, and the file came without a name; give the file's own path", w.target)
	case w.staged == "" && w.intoFolder && !isElement(file.Name):
		return badName(file.Name)
	case w.staged == "":
		w.target, w.intoFolder, file.Name = w.Target(file.Name), false, ""
		w.staged = path.Join(path.Dir(w.target), ".pty-mcp-"+rand.Text()[:12]+".part")
	case !w.made[0].Mode.IsDir():
		return Failed("a second file came, %.100q; send one at a time", file.Name)
	case slices.ContainsFunc(strings.Split(file.Name, "/"), func(element string) bool { return !isElement(element) }):
		return badName(file.Name)
	}
	if file.Name != "" && !w.overwrite {
		return nil // the folder is new
	}
	return w.mayTake(path.Join(w.target, file.Name), file.Mode)
}

// mayTake lets a file replace only a file, and a folder join only a folder. Renaming over a link or a device would
// destroy that, and following a link could lead out of the target.
func (w *Writer) mayTake(target string, mode fs.FileMode) error {
	info, err := w.disk.Lstat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return trouble("write", target, err)
	case !w.overwrite:
		return Exists(target)
	case info.Mode().Type() != mode.Type():
		return Failed("%.300q is %s, which %s doesn't replace; remove it first, or give another path", target, kindOf(info.Mode()), kindOf(mode))
	}
	return nil
}

func kindOf(mode fs.FileMode) string {
	return cmp.Or(map[fs.FileMode]string{0: "a file", fs.ModeDir: "a folder", fs.ModeSymlink: "a link"}[mode.Type()], "a special file")
}

func (w *Writer) closeFile() error {
	if w.open == nil {
		return nil
	}
	err := w.open.Close()
	if w.open = nil; err != nil {
		return trouble("write", path.Join(w.target, w.made[len(w.made)-1].Name), err)
	}
	return nil
}

// Commit gives the copy its name. A folder that is already there gains the new files one by one, and keeps its others.
func (w *Writer) Commit() error {
	if len(w.made) == 0 {
		return Failed("no file came")
	}
	if err := w.closeFile(); err != nil {
		return err
	}
	var newFolders []File
	moved := "" // the latest folder that went with all its content
	for _, file := range w.made {
		if inside := len(newFolders) > 0 && (moved == "" || strings.HasPrefix(file.Name, moved+"/")); !inside {
			joined, err := w.move(file)
			if err != nil {
				return err
			}
			if joined || !file.Mode.IsDir() {
				continue
			}
			moved = file.Name
		}
		if file.Mode.IsDir() {
			newFolders = append(newFolders, file)
		}
	}
	for _, folder := range slices.Backward(newFolders) { // last, since a read-only one can be neither filled nor moved
		_ = w.disk.Chmod(path.Join(w.target, folder.Name), cmp.Or(folder.Mode.Perm(), 0o700)) // not every file system has modes
	}
	if len(newFolders) > 0 && moved == "" || !w.made[0].Mode.IsDir() {
		w.made = nil
	}
	w.made = slices.DeleteFunc(w.made, func(file File) bool { return !file.Mode.IsDir() })
	return nil
}

// move renames what is staged. It reports instead if that is a folder which is to join one that is there.
func (w *Writer) move(file File) (joined bool, err error) {
	from, to := path.Join(w.staged, file.Name), path.Join(w.target, file.Name)
	if w.overwrite && !file.Mode.IsDir() {
		err = w.disk.Replace(from, to)
	} else if err = w.disk.Rename(from, to); err != nil {
		if info, statErr := w.disk.Lstat(to); statErr == nil && !w.overwrite {
			return false, Exists(to)
		} else if statErr == nil && info.IsDir() {
			return true, nil
		}
	}
	if err != nil {
		return false, trouble("write", to, err)
	}
	return false, nil
}

// Discard removes what is still staged, and returns its name if that may have failed.
func (w *Writer) Discard() (left string) {
	_ = w.closeFile() // it is about to go
	var err error
	for _, file := range slices.Backward(w.made) {
		err = w.disk.Remove(path.Join(w.staged, file.Name))
	}
	if w.made = nil; err != nil && !errors.Is(err, fs.ErrNotExist) {
		return w.staged
	}
	return ""
}

// TargetOf says where a Writer would put a file of this name: at the target, or inside it if that is a folder.
func TargetOf(disk Disk, target, name string) string {
	if info, err := disk.Stat(target); err == nil && info.IsDir() {
		return path.Join(target, name)
	}
	return path.Clean(target)
}
