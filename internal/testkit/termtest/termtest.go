// Package termtest drives sessions in tests, and holds the behaviours that every kind of session shares.
package termtest

import (
	"cmp"
	"encoding/json"
	"testing"
	"time"

	"pty-mcp/internal/call/gate"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// Term is a session under test. Its methods fail the test on an error.
type Term struct {
	sessions.Handle
	T      testing.TB
	Opened sessions.Opened
	judge  func() *gate.Judge
}

// Patient waits as long as a busy machine could need.
var Patient = sessions.Wait{Timeout: testenv.Patience, ForTimeout: testenv.Patience}

// Manager returns a manager that is shut down with the test.
func Manager(t testing.TB) *sessions.Manager {
	t.Helper()
	m, err := sessions.NewManager(50)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Shutdown)
	return m
}

// Wrap takes the result of opening a session.
func Wrap(t testing.TB, m *sessions.Manager, opened sessions.Opened, err error) Term {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	h, err := m.Get(opened.ID)
	if err != nil {
		t.Fatal(err)
	}
	return Term{Handle: h, T: t, Opened: opened}
}

// Local opens a local session in a manager of its own. Call testenv.Home first.
func Local(t testing.TB, command string, o sessions.Options) Term {
	t.Helper()
	m := Manager(t)
	o.Timeout = cmp.Or(o.Timeout, testenv.Patience)
	opened, err := m.OpenLocal(t.Context(), o, sessions.LocalOptions{Command: command})
	return Wrap(t, m, opened, err)
}

// Result is an observation that can be checked.
type Result struct {
	sessions.Observation
	t testing.TB
}

// Saw makes a Result of an observation that came some other way.
func (s Term) Saw(o sessions.Observation) Result { return Result{o, s.T} }

// Do sends an input, with patient timeouts unless it has its own.
func (s Term) Do(in sessions.Input) Result {
	s.T.Helper()
	o, err := s.Try(in)
	if err != nil {
		s.T.Fatalf("%s %.200q: %v", in.Kind, in.Text, err)
	}
	return Result{o, s.T}
}

// Try is Do for an input that may be refused.
func (s Term) Try(in sessions.Input) (sessions.Observation, error) {
	in.Kind, in.Client = cmp.Or(in.Kind, sessions.Text), "test"
	in.Timeout, in.ForTimeout = cmp.Or(in.Timeout, Patient.Timeout), cmp.Or(in.ForTimeout, Patient.ForTimeout)
	defer s.explainHang(time.Now())
	if s.judge != nil {
		return s.Send(gate.WithJudge(s.T.Context(), s.judge()), in)
	}
	return s.Send(s.T.Context(), in)
}

// Line types a line.
func (s Term) Line(text string) Result {
	s.T.Helper()
	return s.Do(sessions.Input{Text: text})
}

// Until types a line and waits for a pattern.
func (s Term) Until(text, pattern string) Result {
	s.T.Helper()
	return s.Do(sessions.Input{Text: text, Wait: sessions.Wait{For: pattern}})
}

// Key presses one key.
func (s Term) Key(name string) Result {
	s.T.Helper()
	return s.Do(sessions.Input{Kind: sessions.Key, Text: name})
}

// Keys sends a sequence in vim's notation.
func (s Term) Keys(keys string) Result {
	s.T.Helper()
	return s.Do(sessions.Input{Kind: sessions.Keys, Text: keys})
}

// Select picks from a menu. An empty action chooses.
func (s Term) Select(option, action string) Result {
	s.T.Helper()
	return s.Do(sessions.Input{Kind: sessions.Option, Text: option, Action: action})
}

// Unread waits for the terminal and returns what is unread.
func (s Term) Unread() Result {
	s.T.Helper()
	return Result{Must(s.Read(s.T.Context(), Patient))(s.T), s.T}
}

// Find waits for a line.
func (s Term) Find(pattern string) sessions.Match {
	s.T.Helper()
	m := Must(s.Search(s.T.Context(), sessions.SearchRequest{Pattern: pattern, Timeout: testenv.Patience}))(s.T)
	if !m.Matched {
		s.T.Fatalf("no line matched %q: %s", pattern, Show(m))
	}
	return m
}

// Shows waits for a pattern on the screen. With none, it returns the screen at once.
func (s Term) Shows(pattern string) sessions.ScreenView {
	s.T.Helper()
	view := Must(s.Screen(s.T.Context(), sessions.ScreenRequest{For: pattern, Timeout: testenv.Patience, Client: "test"}))(s.T)
	if view.Matched != nil && !*view.Matched {
		s.T.Fatalf("the screen never showed %q:\n%s", pattern, *view.Screen)
	}
	return view
}

// Configure changes settings, with a patient timeout unless the change has its own.
func (s Term) Configure(c sessions.Change) error {
	c.Timeout = cmp.Or(c.Timeout, testenv.Patience)
	return s.Handle.(sessions.Configurer).Configure(s.T.Context(), c)
}

// Configured is Configure for a change that must succeed.
func (s Term) Configured(c sessions.Change) Term {
	s.T.Helper()
	if err := s.Configure(c); err != nil {
		s.T.Fatalf("configure %s: %v", Show(c), err)
	}
	return s
}

// Now describes the session.
func (s Term) Now() sessions.Info {
	s.T.Helper()
	return Must(s.Info(s.T.Context()))(s.T)
}

// Await waits for a state without reading any output.
func (s Term) Await(state sessions.State) Term {
	s.T.Helper()
	defer s.explainHang(time.Now())
	testenv.Eventually(s.T, "the state "+string(state), func() bool { return s.Now().State == state })
	return s
}

// Check fails the test, showing the observation, unless ok.
func (r Result) Check(ok bool, want string) Result {
	r.t.Helper()
	if !ok {
		r.t.Fatalf("want %.400s, got %.1500s", want, Show(r.Observation))
	}
	return r
}

// Prints checks the output.
func (r Result) Prints(output string) Result {
	r.t.Helper()
	return r.Check(r.Output == output && r.IsComplete, "output "+Show(output))
}

// Is checks the state.
func (r Result) Is(state sessions.State) Result {
	r.t.Helper()
	return r.Check(r.State == state, "state "+string(state))
}

// Exits checks the exit code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	return r.Check(r.ExitCode != nil && *r.ExitCode == code, "exit code "+Show(code))
}

// NoCode checks that no exit code was given.
func (r Result) NoCode() Result {
	r.t.Helper()
	return r.Check(r.ExitCode == nil, "no exit code")
}

// Must returns a function that gives the value, or fails the test on the error.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Refused checks an error's code and returns its fields.
func Refused(t testing.TB, code fault.Code, err error) fault.Error {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("want %s, got %s", code, Show(err))
	}
	return *fault.From(err)
}

// Show returns a value as JSON.
func Show[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
