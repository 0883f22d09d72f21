package sessions

import (
	"context"
	"errors"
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
	// tidyTime is how long a stopped upload has to remove its temporary file.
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
		return transfer.Failed("sftp needs a session from create_ssh_session that isn't persistent; leave method out, and the file goes through the shell")
	case s.LoginShell() != nil && !s.InLoginShell():
		return transfer.Failed("the shell (%s) is not the one that the login started, so sftp could reach another place; exit it first, or leave method out", s.Where())
	case s.LoginShell() != nil:
		t.result.Warning = "a command is running, so this went to the login's own host and user, wherever that command has led"
	}
	return nil
}

func (t *transferring) bySFTP() (err error) {
	s := t.session
	host, onSSH := s.link.Transport.(sftpLink)
	if err := t.mayTrySFTP(onSSH); err != nil {
		return err
	}
	folder, relative := s.stream.Cwd(t.at), !path.IsAbs(t.Path) && !strings.HasPrefix(t.Path, "~")
	if relative && folder == "" && s.stream.LoginShell() != nil {
		return fault.New(fault.NotAtPrompt, "the shell's folder is known only at its prompt; give remote_path from / or ~")
	}
	var tty string
	if t.Method == transfer.Auto {
		tty = s.stream.LoginShell().TTY
	}
	s.monitor.Unlocked(func() {
		var disk *sftpdisk.Disk
		if disk, err = t.openSFTP(host); err != nil {
			return
		}
		defer disk.Close()
		defer t.closeOnceStopped(disk)()
		if tty != "" && !has(disk, tty) { // the server shows a tree of its own, as on many a NAS
			err = errNoSFTP
			return
		}
		t.result.Method = transfer.SFTP
		err = t.overSFTP(disk, folder)
	})
	return err
}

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

// closeOnceStopped ends a wait for a silent host. With one that answers, the copy fails by itself before that, and tidies up.
func (t *transferring) closeOnceStopped(disk *sftpdisk.Disk) (release func() bool) {
	return context.AfterFunc(t.ctx, func() { time.AfterFunc(tidyTime+4*t.session.link.Pace().RoundTrip, disk.Close) })
}

// overSFTP runs with the monitor unlocked. folder is empty on a host without a shell.
func (t *transferring) overSFTP(disk *sftpdisk.Disk, folder string) (err error) {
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
