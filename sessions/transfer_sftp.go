package sessions

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/transfer"
	"pty-mcp/internal/transfer/sftpdisk"
)

const (
	// sftpPatience is how long a host has to start SFTP. One with a ForceCommand may start a program that says nothing.
	sftpPatience = 10 * time.Second
	// tidyTime is how long a host may be silent while a stopped upload removes its temporary files.
	tidyTime = 3 * time.Second
)

// errNoSFTP makes auto go on to the shell.
var errNoSFTP = transfer.Failed("this host has no SFTP; leave method out, and the file goes through the shell")

// sftpLink is a transport that can reach its host's files.
type sftpLink interface {
	OpenSFTP(ctx context.Context) (*sftpdisk.Disk, error)
}

// mayTrySFTP opens no channel of its own accord to a host that has not proved to be a Unix system, since a device may drop the link.
func (t *transferring) mayTrySFTP(onSSH bool) error {
	s := t.session.stream
	atLogin := t.at.Own && s.InLoginShell()
	switch {
	case atLogin && onSSH:
		return nil
	case t.Method == transfer.Auto && onSSH && !t.at.Own && s.Depth() == 0:
		return fault.New(fault.NotAtPrompt, "this host has not shown a Unix shell's prompt, and a device may drop the link if asked for SFTP, so nothing was tried; "+
			"pass method sftp if it has that, or xmodem or ymodem after starting its receiver or sender")
	case t.Method == transfer.Auto:
		return errNoSFTP
	case !onSSH:
		return transfer.Failed("sftp needs a session from create_ssh_session, and a persistent one at the prompt of its first shell; leave method out, and the file goes through the shell")
	case s.LoginShell() != nil && !s.InLoginShell():
		return transfer.Failed("the shell (%s) is not the one that the login started, so sftp could reach another place; exit it first, or leave method out", s.Where())
	case s.Depth() > 0 && !isRooted(t.Path):
		return fault.New(fault.NotAtPrompt, "for sftp the shell's folder is known only at the login shell's prompt; give remote_path from / or ~")
	case s.Depth() > 0:
		t.warn("the login shell is not at its prompt; sftp reaches the login's own host and user, wherever a command has led")
	}
	return nil
}

func (t *transferring) bySFTP() (err error) {
	s := t.session
	var folder string
	if t.at.Own {
		if folder = s.stream.Cwd(t.at); !path.IsAbs(folder) && !isRooted(t.Path) {
			return errNoFolder
		}
	}
	if t.OverSSH && t.at.Own && s.stream.InStartedShell() {
		t.result.Method = transfer.SFTP
		s.monitor.Unlocked(func() { err = t.copyOn(daemonDisk{}, folder) })
		return err
	}
	host, onSSH := s.link.Transport.(sftpLink)
	if err := t.mayTrySFTP(onSSH); err != nil {
		return err
	}
	var tty string
	if t.Method == transfer.Auto {
		tty = s.stream.LoginShell().TTY
	}
	s.monitor.Unlocked(func() {
		var opened *sftpdisk.Disk
		if opened, err = t.openSFTP(host); err != nil {
			return
		}
		disk, release := t.tie(opened)
		defer release()
		if tty != "" && !has(disk, tty) { // the server shows a tree of its own, as on many a NAS
			err = errNoSFTP
			return
		}
		t.result.Method = transfer.SFTP
		err = t.copyOn(disk, folder)
	})
	return err
}

func isRooted(remote string) bool { return path.IsAbs(remote) || strings.HasPrefix(remote, "~") }

func has(disk transfer.Disk, name string) bool {
	_, err := disk.Lstat(name)
	return err == nil
}

func (t *transferring) openSFTP(host sftpLink) (*sftpdisk.Disk, error) {
	ctx, cancel := context.WithTimeoutCause(t.ctx, sftpPatience+4*t.session.link.Pace().RoundTrip, sftpdisk.ErrNone)
	defer cancel()
	disk, err := host.OpenSFTP(ctx)
	if errors.Is(err, sftpdisk.ErrNone) {
		return nil, errNoSFTP
	}
	return disk, err
}

// hostDisk ties a host's disk to the transfer. Once that has stopped, the copy fails by itself and tidies up,
// and the disk is closed only if the host falls silent.
type hostDisk struct {
	*sftpdisk.Disk
	t       *transferring
	closing *time.Timer
}

func (t *transferring) tie(disk *sftpdisk.Disk) (_ hostDisk, release func()) {
	d := hostDisk{disk, t, time.AfterFunc(math.MaxInt64, disk.Close)}
	stop := context.AfterFunc(t.ctx, d.allowTidying)
	return d, func() {
		stop()
		d.closing.Stop()
		disk.Close()
	}
}

func (d hostDisk) allowTidying() { d.closing.Reset(tidyTime + 4*d.t.session.link.Pace().RoundTrip) }

// step counts work on a large folder as movement.
func (d hostDisk) step() {
	if d.t.moved() != nil {
		d.allowTidying()
	}
}

func (d hostDisk) List(name string) ([]fs.FileInfo, error) {
	if err := d.t.moved(); err != nil {
		return nil, err
	}
	return d.Disk.List(name)
}

func (d hostDisk) Remove(name string) error {
	d.step()
	return d.Disk.Remove(name)
}

func (d hostDisk) Replace(from, to string) error {
	d.step()
	return d.Disk.Replace(from, to)
}

// farDisk is the file system at the session's end.
type farDisk interface {
	transfer.Disk
	Home() (string, error)
}

// daemonDisk lets a daemon do the work of its host's SFTP server. It is the login user's, and has the client's SSH connection.
type daemonDisk struct{ transfer.Local }

func (daemonDisk) Home() (string, error) { return os.UserHomeDir() }

// copyOn runs with the monitor unlocked. folder is empty on a host without a shell.
func (t *transferring) copyOn(disk farDisk, folder string) (err error) {
	var home string
	if strings.HasPrefix(t.Path, "~") || folder == "" && !path.IsAbs(t.Path) {
		if home, err = disk.Home(); err != nil {
			return err
		}
		folder = home
	}
	remote := t.resolve(folder, home)
	leave := func(remote string) error { return t.session.locked(func() error { return t.awaitLeave(remote) }) }
	if t.Upload {
		if err := leave(transfer.TargetOf(disk, remote, t.Name)); err != nil {
			return err
		}
		return t.uploadTo(disk, remote)
	}
	if err := leave(path.Clean(remote)); err != nil {
		return err
	}
	files, err := transfer.NewReader(disk, path.Clean(remote))
	if err != nil {
		return err
	}
	defer files.Close()
	if err := transfer.Copy(t.Sink, files); err != nil {
		return err
	}
	t.warn(files.Warning())
	return nil
}

func (t *transferring) uploadTo(disk transfer.Disk, remote string) error {
	files, err := transfer.NewWriter(disk, remote, t.Overwrite)
	if err != nil {
		return err
	}
	if files.Target(t.Name) != t.result.Path {
		return transfer.Failed("%.300q changed while the rules were being asked; try again", remote)
	}
	defer func() {
		if left := files.Discard(); left != "" {
			t.warn(left + " may be left on the host; remove it")
		}
	}()
	if err := transfer.Copy(files, t.Source); err != nil {
		return err
	}
	if err := t.moved(); err != nil {
		return err
	}
	return files.Commit()
}
