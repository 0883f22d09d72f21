package sessions_test

import (
	"bufio"
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/secret"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestRefusedChangeChangesNothing(t *testing.T) {
	testenv.Home(t)
	s := termtest.Bash(t)
	for _, c := range []sessions.Change{
		{}, {Encoding: "klingon"}, {Encoding: "latin1", BaudRate: 9600}, {Encoding: "latin1", FlowControl: "some"}, {Encoding: "latin1", ShellIntegration: "maybe"},
	} {
		termtest.Refused(t, fault.InvalidParams, s.Configure(c))
	}
	latin := sessions.Change{Encoding: "latin1"}
	if err := brake.Engage(); err != nil {
		t.Fatal(err)
	}
	termtest.Refused(t, fault.HumanInControl, s.Configure(latin))
	control, handBack := context.WithCancel(t.Context())
	err := errors.Join(brake.Release(), s.Handle.(*sessions.Session).Control(control, func() error {
		defer handBack()
		return s.Configure(latin)
	}))
	termtest.Refused(t, fault.HumanInControl, err)
	s.Line(`printf '\xc3\xa9\n'`).Prints("é")
	s.Line("exit")
	termtest.Refused(t, fault.SessionClosed, s.Await(sessions.Exited).Configure(latin))
}

func TestHooksCanBeTurnedOnLater(t *testing.T) {
	testenv.Home(t)
	s := termtest.OnConsole(t, exec.Command(testenv.Need(t, "bash")), sessions.Options{}).Await(sessions.AtPrompt)
	s.Line("false").NoCode()
	s.Configured(sessions.Change{ShellIntegration: "on"}).Line("false").Exits(1)
}

func TestNewEncodingGivesCharactersItsWidthInOutputToo(t *testing.T) {
	testenv.Home(t)
	wire := termtest.NewWire(t)
	s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: wire.Path})
	termtest.Must(wire.WriteString("●ab\x1b[3GX\r\n"))(t)
	s.Shows("●aX")
	s.Configured(sessions.Change{Encoding: "big5"})
	termtest.Must(wire.WriteString("\xa1\xb4ab\x1b[3GX\r\nsw# "))(t)
	s.Shows("●aX\n●Xb\nsw#")
	s.Unread().Prints("●aX\n●Xb")
}

func TestEncodingIsKeptWhileASecretsEchoDependsOnIt(t *testing.T) {
	testenv.Home(t)
	wire := termtest.NewWire(t)
	s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: wire.Path})
	termtest.Must(wire.WriteString("Password: "))(t)
	s.Await(sessions.PasswordPrompt).Answer().Configured(sessions.Change{Encoding: "latin1"})
	termtest.Must(wire.WriteString("\r\nPassword: "))(t)
	s.Shows("Password:\nPassword:")
	req := sessions.SecretRequest{Value: termtest.Must(secret.New([]byte("éàüöñç")))(t), For: termtest.Must(s.AwaitsSecret(t.Context()))(t)}
	termtest.Must(s.SendSecret(t.Context(), req))(t)
	if e := termtest.Refused(t, fault.WriteFailed, s.Configure(sessions.Change{Encoding: "cp437"})); !e.Retryable {
		t.Errorf("got %+v", e)
	}
}

func TestSpeedIsNotChangedDuringAWrite(t *testing.T) {
	for name, write := range map[string]func(context.Context, termtest.Term){
		"an input": func(ctx context.Context, s termtest.Term) {
			_, _ = s.Send(ctx, sessions.Input{Kind: sessions.Text, Text: strings.Repeat("x", 20), Wait: termtest.Patient})
		},
		"a secret": func(ctx context.Context, s termtest.Term) {
			req := termtest.Secret()
			req.For, _ = s.AwaitsSecret(ctx)
			_, _ = s.SendSecret(ctx, req)
		},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Home(t)
			wire := termtest.NewWire(t)
			s := termtest.Serial(t, sessions.Options{}, sessions.SerialOptions{Device: wire.Path, CharDelay: 10 * time.Second})
			termtest.Must(wire.WriteString("Password: "))(t)
			s.Await(sessions.PasswordPrompt)
			ctx, stop := context.WithCancel(t.Context())
			done := make(chan struct{})
			go func() {
				defer close(done)
				write(ctx, s)
			}()
			termtest.Must(bufio.NewReader(wire).ReadByte())(t)
			termtest.Refused(t, fault.Timeout, s.Configure(sessions.Change{BaudRate: 300, Timeout: time.Millisecond}))
			stop()
			<-done
			s.Configured(sessions.Change{BaudRate: 300})
		})
	}
}
