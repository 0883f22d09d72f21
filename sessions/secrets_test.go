package sessions_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

func TestRealProgramsTakeASecret(t *testing.T) {
	t.Run("sudo", func(t *testing.T) {
		s := termtest.Bash(t)
		s.Line(sudoCommand(t) + " true")
		s.Answer().Unread().Exits(0)
	})
	t.Run("ssh-keygen", func(t *testing.T) {
		testenv.Need(t, "ssh-keygen")
		s := termtest.Bash(t)
		s.Line("ssh-keygen -q -t ed25519 -f ~/key")
		s.Answer().Answer().Unread().Exits(0)
		s.Line("ssh-keygen -y -f ~/key").Is(sessions.PasswordPrompt)
		s.Answer().Unread().Exits(0)
		s.Unseen()
	})
	t.Run("git", func(t *testing.T) {
		testenv.Need(t, "git")
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != termtest.Password {
				w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
		defer server.Close()
		s := termtest.Bash(t)
		s.Line("git -c credential.helper= -c http.proxy= ls-remote " + server.URL).Is(sessions.InputPrompt)
		s.Line("ada").Is(sessions.PasswordPrompt)
		s.Answer().Unread().Exits(0)
	})
}

func TestAutoSendWaitsForTheProgramToAsk(t *testing.T) {
	needProc(t)
	s := termtest.Bash(t)
	req := termtest.Secret()
	req.AutoSend = true
	if err := s.StageSecret(t.Context(), req); err != nil {
		t.Fatal(err)
	}
	s.Do(sessions.Input{Text: "printf 'Password: '; sleep 0.5; read -t0 || read -rs p; echo length ${#p}", Wait: sessions.Wait{Timeout: time.Millisecond}})
	s.Shows("length 16")
}

func TestStagedSecretIsUsedOnceBySending(t *testing.T) {
	s := termtest.Bash(t)
	if err := s.StageSecret(t.Context(), termtest.Secret()); err != nil {
		t.Fatal(err)
	}
	for _, staged := range []bool{true, false} {
		s.Line("read -rsp 'Password: ' p").Is(sessions.PasswordPrompt)
		question := termtest.Must(s.AwaitsSecret(t.Context()))(t)
		length, err := s.SendSecret(t.Context(), sessions.SecretRequest{For: question})
		if question.Staged != staged || staged && length != len(termtest.Password) || !staged && !fault.Is(err, fault.SecretUnavailable) {
			t.Fatalf("%+v: %d, %v", question, length, err)
		}
		s.Unread()
	}
}

func TestSlowEchoReachesNoFileAndHeldOutputIsReleased(t *testing.T) {
	dir := t.TempDir()
	device := &termtest.Device{Answer: func(d *termtest.Device, line string) string {
		if line == "" {
			return "\nPassword: "
		}
		d.Say("\nbad login " + line[:5])
		d.Work(100 * time.Millisecond)
		return fmt.Sprint(line[5:], "\nends in ", line[:2])
	}}
	s := device.Start(t, sessions.Options{LogFile: dir + "/log", RecordFile: dir + "/cast"})
	s.Line("")
	s.Answer().Shows(`bad login \*{16}\nends in wa$`)
	device.Received(t, "", termtest.Password)
	if files := testenv.Read(t, dir+"/log") + testenv.Read(t, dir+"/cast"); strings.Contains(files, "waln") || strings.Contains(files, "Lantern") {
		t.Errorf("the files hold %q", files)
	}
}

func TestSecretIsNotTypedWhereItWouldStray(t *testing.T) {
	needProc(t)
	s := termtest.Bash(t)
	s.Line("read -rsn4 -p 'PIN: ' p")
	req := termtest.Secret()
	req.For = termtest.Must(s.AwaitsSecret(t.Context()))(t)
	_, err := s.SendSecret(t.Context(), req)
	termtest.Refused(t, fault.WriteFailed, err)
	s.Line("echo ${#p}").Prints("4")

	s.Line("read -rsp 'Password: ' p")
	s.Keys("abc")
	_, err = s.AwaitsSecret(t.Context())
	termtest.Refused(t, fault.NotAwaitingSecret, err)
	s.Key("ctrl+u")
	s.Answer().Unread()

	req.AutoSend = true
	if err := s.StageSecret(t.Context(), req); err != nil {
		t.Fatal(err)
	}
	s.Line("printf '[sudo] password for bob: '; wc -c | tr -d ' '")
	s.Key("ctrl+d").Prints("0")
}
