package sftpdisk

import (
	"cmp"
	"io"

	"golang.org/x/crypto/ssh"
)

// line is a channel that can be cut from this side. A channel's own reads and writes go on until the host agrees to close it.
// Its goroutines end then, or with the link.
type line struct {
	session *ssh.Session
	from    *io.PipeReader
	to      *io.PipeWriter
	err     error
}

func newLine(session *ssh.Session) *line {
	input, inputErr := session.StdinPipe()
	output, outputErr := session.StdoutPipe()
	from, received := io.Pipe()
	toSend, to := io.Pipe()
	l := &line{session: session, from: from, to: to, err: cmp.Or(inputErr, outputErr)}
	if l.err != nil {
		return l
	}
	go func() {
		_, err := io.Copy(received, output)
		received.CloseWithError(err)
	}()
	go func() {
		_, err := io.Copy(input, toSend)
		toSend.CloseWithError(err)
	}()
	return l
}

func (l *line) cut() {
	_, _ = l.from.Close(), l.to.Close() // these never fail
	go l.session.Close()                //nolint:errcheck // the host may have closed it first
}
