package sessions

import (
	"context"
	"errors"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions/internal/link"
	"pty-mcp/sessions/internal/link/linktest"
)

// withoutFlowControl is an adapter that takes only a speed.
type withoutFlowControl struct{ link.Transport }

func (withoutFlowControl) Configure(_ context.Context, c link.LineChange) error {
	if c.FlowControl != "" {
		return errors.New("no flow control")
	}
	return nil
}

func TestChangeThatThePortTakesInPartSaysSo(t *testing.T) {
	testenv.Home(t)
	m := &Manager{limit: 1}
	defer m.Shutdown()
	s, err := m.start(t.Context(), Options{}, func(context.Context, int, int) (link.Transport, error) {
		return withoutFlowControl{linktest.New().Transport()}, nil
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	err = s.Configure(t.Context(), Change{BaudRate: 300, FlowControl: "rtscts", Encoding: "gbk"})
	if err == nil || !strings.Contains(err.Error(), "baud_rate was changed") || s.line != (SerialOptions{BaudRate: 300}) || s.link.Codec.Encoding().String() != "utf-8" {
		t.Errorf("got %v, with %+v in %v", err, s.line, s.link.Codec.Encoding())
	}
}
