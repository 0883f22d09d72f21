// Package sftpdisk is a host's file system, reached by SFTP on a connection that is already open.
package sftpdisk

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

const (
	// requestSize is the most that every server reads or writes at once.
	requestSize = 32 << 10
	// inFlight is how many requests may await their answers. Twice OpenSSH's window of 2 MiB keeps that full.
	inFlight = 128
)

// maxListing bounds the bytes that describe one folder, since the library keeps them all until the server says that there are no more.
const maxListing = 32 << 20

var errLongListing = errors.New("it has too many entries; pack it with tar, and send that")

// ErrNone says that the host refuses SFTP, or starts something else in its place.
var ErrNone = errors.New("the host has no SFTP")

// Disk implements transfer.Disk. A call blocks for as long as the host does, or until Close.
type Disk struct {
	client *sftp.Client
	line   io.Closer
	from   allowance
}

// allowance is a reader that fails once so many bytes have come.
type allowance struct {
	io.Reader
	left atomic.Int64
}

func (a *allowance) Read(p []byte) (int, error) {
	n, err := a.Reader.Read(p)
	if a.left.Add(-int64(n)) < 0 {
		return 0, errLongListing
	}
	return n, err
}

// Open starts SFTP on a new channel. The caller must Close it. If ctx ends first, a goroutine stays until the host answers or the link ends.
func Open(ctx context.Context, newChannel func() (*ssh.Session, error)) (*Disk, error) {
	opened := make(chan *Disk)
	go func() {
		disk := open(ctx, newChannel)
		select {
		case opened <- disk:
		case <-ctx.Done():
			if disk != nil {
				disk.Close()
			}
		}
	}()
	select {
	case disk := <-opened:
		if disk == nil {
			return nil, cmp.Or(context.Cause(ctx), ErrNone)
		}
		return disk, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func open(ctx context.Context, newChannel func() (*ssh.Session, error)) *Disk {
	session, err := newChannel()
	if err != nil {
		return nil
	}
	l, err := newLine(session)
	if err != nil {
		_ = session.Close()
		return nil
	}
	defer context.AfterFunc(ctx, l.cut)()
	if session.RequestSubsystem("sftp") != nil {
		l.cut()
		return nil
	}
	return start(l.from, l)
}

// start greets the server. If that fails, it closes the line and returns nil.
func start(from io.Reader, line io.WriteCloser) *Disk {
	d := &Disk{line: line, from: allowance{Reader: from}}
	d.from.left.Store(math.MaxInt64)
	var err error
	d.client, err = sftp.NewClientPipe(&d.from, line, sftp.MaxPacket(requestSize), sftp.UseConcurrentWrites(true), sftp.MaxConcurrentRequestsPerFile(inFlight))
	if err != nil {
		d.Close()
		return nil
	}
	return d
}

// Close makes all calls fail at once, even if the host is silent.
func (d *Disk) Close() { _ = d.line.Close() }

// Home returns the folder in which the server starts.
func (d *Disk) Home() (string, error) { return d.client.Getwd() }

// Stat implements transfer.Disk.
func (d *Disk) Stat(path string) (fs.FileInfo, error) { return d.client.Stat(path) }

// Lstat implements transfer.Disk.
func (d *Disk) Lstat(path string) (fs.FileInfo, error) { return d.client.Lstat(path) }

// List implements transfer.Disk. A listing that is too long closes the disk.
func (d *Disk) List(path string) ([]fs.FileInfo, error) {
	d.from.left.Store(maxListing)
	entries, err := d.client.ReadDir(path)
	if d.from.left.Swap(math.MaxInt64) < 0 {
		return nil, errLongListing
	}
	return entries, err
}

// Open implements transfer.Disk. Its reader is fast only as an io.WriterTo.
func (d *Disk) Open(path string) (io.ReadCloser, error) {
	file, err := d.client.Open(path)
	if err != nil {
		return nil, err
	}
	return &download{file}, nil
}

// Create implements transfer.Disk. Its writer is fast only as an io.ReaderFrom.
func (d *Disk) Create(path string, mode fs.FileMode) (io.WriteCloser, error) {
	file, err := d.client.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	_ = file.Chmod(mode) // a device's flash may have no modes
	return &upload{File: file}, nil
}

// Mkdir implements transfer.Disk.
func (d *Disk) Mkdir(path string, mode fs.FileMode) error {
	if err := d.client.Mkdir(path); err != nil {
		return err
	}
	_ = d.Chmod(path, mode) // as in Create
	return nil
}

// Chmod implements transfer.Disk.
func (d *Disk) Chmod(path string, mode fs.FileMode) error { return d.client.Chmod(path, mode) }

// Rename implements transfer.Disk. The protocol's own rename refuses a name that is taken, but some servers don't.
func (d *Disk) Rename(from, to string) error {
	if _, err := d.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return d.client.Rename(from, to)
}

// Replace implements transfer.Disk. Without OpenSSH's extension the old file steps aside first, and comes back after a failure.
func (d *Disk) Replace(from, to string) error {
	if _, ok := d.client.HasExtension("posix-rename@openssh.com"); ok {
		return d.client.PosixRename(from, to)
	}
	aside := from + ".old"
	if d.client.Rename(to, aside) != nil {
		return d.client.Rename(from, to)
	}
	if err := d.client.Rename(from, to); err != nil {
		return errors.Join(err, d.client.Rename(aside, to))
	}
	return d.Remove(aside)
}

// Remove implements transfer.Disk.
func (d *Disk) Remove(path string) error { return d.client.Remove(path) }

// upload is a file that is written once, from its start.
type upload struct{ *sftp.File }

// ReadFrom doesn't wait for each write's answer, and checks the size that the server ends up with.
func (u *upload) ReadFrom(r io.Reader) (int64, error) {
	n, err := u.ReadFromWithConcurrency(r, inFlight)
	if status, ok := errors.AsType[*sftp.StatusError](err); ok && status.FxCode() == sftp.ErrSSHFxFailure {
		return n, errors.New("the host refused a write, as it does when its disk is full")
	} else if err != nil {
		return n, err
	}
	if info, err := u.Stat(); err == nil && info.Size() != n { // not every server can say
		return n, errors.New("the host's copy has another size than was sent")
	}
	return n, nil
}

// download is a file that is read once, from its start.
type download struct{ *sftp.File }

// largestPage is the most that a file under /sys gives as its size, whatever it holds.
const largestPage = 64 << 10

// WriteTo checks that nothing is missing, as it would be if the file shrank. A log may grow.
func (d *download) WriteTo(w io.Writer) (int64, error) {
	before, statErr := d.Stat()
	n, err := d.File.WriteTo(&gapless{Writer: w})
	if errors.Is(err, errGap) || err == nil && statErr == nil && n < before.Size() {
		// Requests that are sent one at a time go on where the last answer ended.
		var rest int64
		rest, err = io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(d, n, math.MaxInt64-n), make([]byte, requestSize))
		n += rest
	}
	if err == nil && statErr == nil && n < before.Size() && (before.Size() > largestPage || before.Size()%4096 != 0) {
		err = errors.New("less came than the file's size; if it is being rewritten, download a copy of it")
	}
	return n, err
}

var errGap = errors.New("more came after a short read")

// gapless refuses what follows a short read. The library has asked for that in advance, and would skip the bytes in between.
type gapless struct {
	io.Writer
	short bool
}

func (g *gapless) Write(p []byte) (int, error) {
	if g.short {
		return 0, errGap
	}
	g.short = len(p) < requestSize
	return g.Writer.Write(p)
}
