package link

import (
	"cmp"
	"context"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/link/charset"
)

// LocalGap is the gap of a transport that is no Pacer.
const LocalGap = time.Millisecond

// Link is a transport with an answer for each ability that it lacks.
type Link struct {
	Transport
	Codec charset.Codec
	// Kernel is never nil. HasKernel is false if it knows nothing.
	Kernel    Kernel
	HasKernel bool
}

// New wraps a transport. Its encoding is UTF-8 at first.
func New(t Transport) *Link {
	l := &Link{Transport: t}
	if l.Kernel, l.HasKernel = t.(Kernel); !l.HasKernel {
		l.Kernel = noKernel{}
	}
	return l
}

// Enter returns what the Enter key sends.
func (l *Link) Enter() string { return cmp.Or(l.Traits().Enter, "\r") }

// Pace returns the timing as it is now.
func (l *Link) Pace() Pace {
	if pacer, ok := l.Transport.(Pacer); ok {
		gap, roundTrip := pacer.Pace()
		return Pace{gap, roundTrip}
	}
	return Pace{Gap: LocalGap}
}

// WriteUnpaced implements Pauser.
func (l *Link) WriteUnpaced(ctx context.Context, p []byte) (int, error) {
	if pauser, ok := l.Transport.(Pauser); ok {
		return pauser.WriteUnpaced(ctx, p)
	}
	return l.Write(ctx, p)
}

// Signal implements Signaller.
func (l *Link) Signal(ctx context.Context, name string) error {
	if signaller, ok := l.Transport.(Signaller); ok {
		return signaller.Signal(ctx, name)
	}
	return ErrNoSuchSignal
}

// Disconnected implements Reconnecter.
func (l *Link) Disconnected() bool {
	r, ok := l.Transport.(Reconnecter)
	return ok && r.Disconnected()
}

var lineEndings = map[string]string{
	"": "", "\r": "\r", "\n": "\n", "\r\n": "\r\n", `\r`: "\r", `\n`: "\n", `\r\n`: "\r\n", "cr": "\r", "lf": "\n", "crlf": "\r\n",
}

// LineEnding reads an argument that gives a line ending, which models also spell with a backslash or by name.
func LineEnding(argument, value string) (string, error) {
	ending, ok := lineEndings[strings.ToLower(value)]
	if !ok {
		return "", fault.New(fault.InvalidParams, `%s must be \r, \n or \r\n, not %.20q`, argument, value)
	}
	return ending, nil
}
