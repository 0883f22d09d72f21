package mcp

import (
	"cmp"
	"math"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions"
)

// Several tools repeat the argument groups in this file, so their help is a few words. The server's instructions say more.

const (
	defaultTimeout        = 5 * time.Second
	defaultPatternTimeout = 10 * time.Second
	// shortestTimeout stands for no wait at all, so that it is never taken for a timeout left unset.
	shortestTimeout = time.Millisecond
	defaultLogFiles = 3
	megabyte        = 1 << 20
)

// duration converts a count of units to a timeout within the contract's limit. Zero stays zero.
func duration(count float64, unit time.Duration) time.Duration {
	return time.Duration(math.Ceil(min(count*float64(unit), float64(sessions.MaxTimeout))))
}

// sessionArgs makes a tool act on one session, which its handler finds in call.session.
type sessionArgs struct {
	SessionID string `arg:"session_id,required"`
}

type sessionNamer interface{ sessionName() string }

func (a *sessionArgs) sessionName() string { return a.SessionID }

// timeoutArgs bounds a call that acts. Acting takes time, so zero means the default.
type timeoutArgs struct {
	TimeoutMs float64 `arg:"timeout_ms"`
	Timeout   float64 `arg:"timeout" help:"Seconds"`
}

func (a *timeoutArgs) timeout() time.Duration { return a.timeoutOr(defaultTimeout) }

func (a *timeoutArgs) timeoutOr(otherwise time.Duration) time.Duration {
	return cmp.Or(duration(a.TimeoutMs, time.Millisecond), duration(a.Timeout, time.Second), otherwise)
}

// watchArgs bounds a call that only reads. Zero means to look without waiting.
type watchArgs struct {
	Timeout   *float64 `arg:"timeout" help:"Seconds"`
	TimeoutMs *float64 `arg:"timeout_ms"`
}

func (a *watchArgs) timeout() time.Duration {
	switch {
	case a.Timeout != nil:
		return max(duration(*a.Timeout, time.Second), shortestTimeout)
	case a.TimeoutMs != nil:
		return max(duration(*a.TimeoutMs, time.Millisecond), shortestTimeout)
	}
	return defaultTimeout
}

// observeArgs shapes an observation.
type observeArgs struct {
	MaxBytes int    `arg:"max_bytes"`
	Screen   string `arg:"screen" enum:"auto,full,none" help:"auto: changed rows only"`
}

func (a *observeArgs) waitUpTo(c *call, timeout time.Duration) sessions.Wait {
	return sessions.Wait{
		Timeout: timeout, MaxBytes: a.MaxBytes, Screen: a.Screen, Client: c.conversation.id,
		NoChanges: c.conversation.shared && a.Screen == "", Brief: c.service.brief,
	}
}

// answersArgs lets a call that waits answer questions meanwhile.
type answersArgs struct {
	Answers []answerArgs `arg:"answers" help:"Keys to type at once when output matches"`
}

type answerArgs struct {
	When  string `arg:"when,required"`
	Keys  string `arg:"keys,required"`
	Times int    `arg:"times"`
}

func (a *answersArgs) answers() *[]sessions.Answer {
	if len(a.Answers) == 0 {
		return nil
	}
	list := make([]sessions.Answer, len(a.Answers))
	for i, answer := range a.Answers {
		list[i] = sessions.Answer(answer)
	}
	return &list
}

// typingArgs is what every tool that types takes.
type typingArgs struct {
	sessionArgs
	timeoutArgs
	observeArgs
	answersArgs
	WaitFor        string  `arg:"wait_for" help:"Regexp"`
	WaitForTimeout float64 `arg:"wait_for_timeout" help:"Seconds"`
}

func (a *typingArgs) wait(c *call) sessions.Wait {
	w := a.waitUpTo(c, a.timeout())
	w.Answers = a.answers()
	if a.WaitFor != "" {
		w.For = a.WaitFor
		// Models often raise timeout_ms alone, and mean it for the pattern too.
		w.ForTimeout = cmp.Or(duration(a.WaitForTimeout, time.Second), max(defaultPatternTimeout, a.timeout()))
	}
	return w
}

// openArgs is what every tool that opens a session takes.
type openArgs struct {
	timeoutArgs
	Name             string  `arg:"name"`
	Rows             *int    `arg:"rows"`
	Cols             *int    `arg:"cols"`
	Encoding         string  `arg:"encoding"`
	ShellIntegration string  `arg:"shell_integration" enum:"auto,on,off" help:"Exit codes in far shells; default off on serial"`
	LogFile          string  `arg:"log_file"`
	LogMaxSize       float64 `arg:"log_max_size" help:"MB"`
	LogMaxFiles      int     `arg:"log_max_files"`
	RecordFile       string  `arg:"record_file" help:"asciicast"`
}

func (a *openArgs) options(c *call) (sessions.Options, error) {
	rows, rowsErr := dimension("rows", a.Rows)
	cols, colsErr := dimension("cols", a.Cols)
	logFile, logErr := localPath("log_file", a.LogFile)
	recordFile, recordErr := localPath("record_file", a.RecordFile)
	return sessions.Options{
		Name:             a.Name,
		Rows:             rows,
		Cols:             cols,
		Encoding:         a.Encoding,
		ShellIntegration: a.ShellIntegration,
		Timeout:          a.timeout(),
		Client:           c.conversation.id,
		Brief:            c.service.brief,
		LogFile:          logFile,
		LogMaxSize:       int64(math.Ceil(min(a.LogMaxSize*megabyte, maxNumber))),
		LogMaxFiles:      cmp.Or(a.LogMaxFiles, defaultLogFiles),
		RecordFile:       recordFile,
	}, cmp.Or(rowsErr, colsErr, logErr, recordErr)
}

// dimension refuses an explicit zero, which sessions would take for the default size.
func dimension(name string, value *int) (int, error) {
	if value == nil {
		return 0, nil
	}
	if *value == 0 {
		return 0, fault.New(fault.InvalidParams, "%s must be at least 1", name)
	}
	return *value, nil
}

// localPath expands ~ or ~user and makes the path absolute. An empty path stays empty.
func localPath(name, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	var err error
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		owner, below, _ := strings.Cut(rest, "/")
		var home string
		home, err = homeOf(owner)
		path = filepath.Join(home, below)
	}
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return "", fault.New(fault.InvalidParams, "resolve %s: %.200v; give an absolute path", name, err)
	}
	return path, nil
}

func homeOf(owner string) (string, error) {
	if owner == "" {
		return os.UserHomeDir()
	}
	account, err := user.Lookup(owner)
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}
