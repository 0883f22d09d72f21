// Package sftpdisk is a host's file system, reached by SFTP on a connection that is already open.
package sftpdisk

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// inFlight is how many requests of 32 KiB may await their answers. Twice OpenSSH's window of 2 MiB keeps that full.
const inFlight = 128

// ErrNone says that the host refuses SFTP, or starts something else in its place.
var ErrNone = errors.New("the host has no SFTP")

// Disk implements transfer.Disk. A call blocks for as long as the host does, or until Close.
type Disk struct {
	client *sftp.Client
	line   *line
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
	client, err := sftp.NewClientPipe(l.from, l, sftp.UseConcurrentWrites(true), sftp.MaxConcurrentRequestsPerFile(inFlight))
	if err != nil {
		l.cut()
		return nil
	}
	return &Disk{client: client, line: l}
}

// Close makes all calls fail at once, even if the host is silent.
func (d *Disk) Close() { d.line.cut() }

// Home returns the folder in which the server starts.
func (d *Disk) Home() (string, error) { return d.client.Getwd() }

// Stat implements transfer.Disk.
func (d *Disk) Stat(path string) (fs.FileInfo, error) { return d.client.Stat(path) }

// Lstat implements transfer.Disk.
func (d *Disk) Lstat(path string) (fs.FileInfo, error) { return d.client.Lstat(path) }

// List implements transfer.Disk.
func (d *Disk) List(path string) ([]fs.FileInfo, error) { return d.client.ReadDir(path) }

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

// WriteTo checks that nothing is missing, as it would be if the file shrank or the server gave short reads. A log may grow.
func (d *download) WriteTo(w io.Writer) (int64, error) {
	before, statErr := d.Stat()
	n, err := d.File.WriteTo(w)
	if err == nil && statErr == nil && n < before.Size() && (before.Size() > largestPage || before.Size()%4096 != 0) {
		err = errors.New("less came than the file's size; if it is being rewritten, download a copy of it")
	}
	return n, err
}
