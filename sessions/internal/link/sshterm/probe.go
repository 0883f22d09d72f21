package sshterm

import (
	"bufio"
	"context"
	_ "embed" // for the script
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/internal/text/shellword"
	"pty-mcp/sessions/internal/link"
)

const (
	// proberCommand is run by the login shell, which may be fish. Its quotes keep a host that merely repeats it from giving the marker.
	proberCommand = "echo pty-mcp is 'ready' && exec sh"
	marker        = "pty-mcp is ready"

	markerPatience = 5 * time.Second
	// answerPatience is long, because running out of it is final. A caller in a hurry has its context.
	answerPatience = 30 * time.Second
	// maxAnswer is in bytes, and more than the script's own limits let it print.
	maxAnswer = 256 << 10
)

var errNoAnswer = errors.New("no answer in time")

//go:embed probe.sh
var probeScript string

// ProbeFar implements link.FarKernel. The end of ctx is the one error that isn't final: the late answer is dropped.
func (t *Terminal) ProbeFar(ctx context.Context, shell link.LoginShell) (link.Facts, error) {
	p := t.prober
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	var facts link.Facts
	_, err := t.run(ctx, t.probing, func() (err error) {
		if facts, err = p.probe(shell); err != nil {
			p.end(err)
		}
		return err
	})
	if cause := context.Cause(p.life); cause != nil {
		err = cause
	}
	if err != nil {
		return link.Facts{}, fmt.Errorf("asking the kernel of %s: %w", t.conn.Target, err)
	}
	return facts, nil
}

// prober is a sh on a second channel, which runs probe.sh. It takes one call at a time,
// and a call may block for as long as the connection lasts.
type prober struct {
	conn           *sshconn.Conn
	workers        *sync.WaitGroup
	markerPatience time.Duration
	// life is cancelled, by calling end, at the first failure. The channel is then closed, and no other is opened.
	life context.Context
	end  context.CancelCauseFunc

	// These are nil until the first probe.
	input  io.Writer
	output *bufio.Reader
}

func newProber(conn *sshconn.Conn, workers *sync.WaitGroup) *prober {
	p := &prober{conn: conn, workers: workers, markerPatience: markerPatience}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

func (p *prober) probe(shell link.LoginShell) (link.Facts, error) {
	device, err := deviceNumber(shell.TTY)
	if err != nil {
		return link.Facts{}, err
	}
	lines, err := p.ask(shell)
	if err != nil {
		return link.Facts{}, err
	}
	return parseAnswer(lines).facts(device)
}

// ask returns the lines of one answer.
func (p *prober) ask(shell link.LoginShell) ([]string, error) {
	request := fmt.Sprintf("probe %d %s\n", shell.PID, shellword.Quote(shell.TTY))
	if p.input == nil && p.life.Err() == nil {
		if err := p.open(); err != nil {
			return nil, err
		}
		request = withoutComments(probeScript) + request
	}
	if err := context.Cause(p.life); err != nil {
		return nil, err
	}
	defer p.endAfter(answerPatience).Stop()
	if _, err := io.WriteString(p.input, request); err != nil {
		return nil, err
	}
	return p.readUntil(func(line string) bool { return line == "end" })
}

// open starts sh. It writes nothing, since a host with a ForceCommand starts some other program instead.
func (p *prober) open() error {
	defer p.endAfter(p.markerPatience + 3*p.conn.RoundTrip()).Stop()
	session, err := p.conn.NewSideSession()
	if err != nil {
		return err
	}
	p.workers.Go(func() {
		select {
		case <-p.life.Done():
			_ = session.Close() // the host may have closed it first
		case <-p.conn.Done():
		}
	})
	if p.input, err = session.StdinPipe(); err != nil {
		return err
	}
	output, err := session.StdoutPipe()
	if err != nil {
		return err
	}
	p.output = bufio.NewReader(output)
	if err := session.Start(proberCommand); err != nil {
		return err
	}
	// Start-up files may print first, and needn't end their last line.
	_, err = p.readUntil(func(line string) bool { return strings.HasSuffix(line, marker) })
	return err
}

func (p *prober) endAfter(patience time.Duration) *time.Timer {
	return time.AfterFunc(patience, func() { p.end(errNoAnswer) })
}

// readUntil returns the lines before the last one.
func (p *prober) readUntil(isLast func(line string) bool) ([]string, error) {
	var lines []string
	for size := 0; size < maxAnswer; {
		data, err := p.output.ReadSlice('\n') // fails on a line that is longer than the buffer
		if err != nil {
			return nil, fmt.Errorf("reading from sh: %w", err)
		}
		size += len(data)
		line := string(data[:len(data)-1])
		if isLast(line) {
			return lines, nil
		}
		lines = append(lines, line)
	}
	return nil, errors.New("the answer is too long")
}

func withoutComments(script string) string {
	var code strings.Builder
	for line := range strings.Lines(script) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			code.WriteString(line + "\n")
		}
	}
	return code.String()
}
