package sshterm

import (
	"context"

	"pty-mcp/internal/transfer/sftpdisk"
)

// OpenSFTP starts SFTP on a second channel, which some devices answer by dropping the link.
func (t *Terminal) OpenSFTP(ctx context.Context) (*sftpdisk.Disk, error) {
	return sftpdisk.Open(ctx, t.conn.NewSideSession)
}
