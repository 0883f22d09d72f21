package ask

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"pty-mcp/internal/sys/locale"
)

// pipeGrace bounds the wait for a grandchild that holds the output open.
const pipeGrace = time.Second

type program struct {
	path      string
	args, env []string
	input     string
	// abandon leaves the program running on cancel. It must end by itself.
	abandon bool
}

type output struct {
	stdout, stderr buffer
	// status is the exit status, or -1 after a signal, and ending says that in words.
	status int
	ending string
	took   time.Duration
}

func (o *output) ok() bool { return o.status == 0 }

func (o *output) zero() {
	o.stdout.zero()
	o.stderr.zero()
}

// run fails only if the program can't start or ctx ends. The caller zeroes the output.
func (p program) run(ctx context.Context) (*output, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	out := new(output)
	cmd := exec.Command(p.path, p.args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "PTY_MCP_AUDIT_TOKEN=")
	}), p.env...)
	// In any other locale a dialog refuses the question, or prints a ? for each letter of the answer that isn't ASCII.
	// The inherited one may be missing or not installed. CHARSET does the same for GTK where this one isn't installed either.
	cmd.Env = append(cmd.Env, "LC_ALL="+locale.UTF8(), "CHARSET=UTF-8")
	cmd.Stdout, cmd.Stderr = &out.stdout, &out.stderr
	if p.input != "" {
		cmd.Stdin = strings.NewReader(p.input)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = pipeGrace
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	started := time.Now()
	// The goroutine ends with the program, and zeroes an answer that nobody takes.
	handed, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait()
		out.status, out.ending, out.took = cmd.ProcessState.ExitCode(), cmd.ProcessState.String(), time.Since(started)
		select {
		case handed <- struct{}{}:
		case <-ctx.Done():
			out.zero()
		}
	}()
	select {
	case <-handed:
		return out, nil
	case <-ctx.Done():
		if !p.abandon && syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) == nil {
			<-ended
		}
		return nil, ctx.Err()
	}
}
