package sessions

import (
	"context"
	"path"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/rawline"
	"pty-mcp/sessions/internal/shellcopy"
)

func (t *transferring) byShell() error {
	s, job := t.session, t.Job
	if err := t.typist.RefuseAside(t.at); err != nil {
		return err
	}
	atHome := strings.HasPrefix(t.Path, "~") // only the far side knows where that is
	if !atHome {
		if job.Path = t.resolve(s.stream.Cwd(t.at), ""); !path.IsAbs(job.Path) {
			return errNoFolder
		}
	}
	far := shellcopy.Far{Fish: s.stream.InFish(), Console: s.link.Traits().Console}
	var file *shellcopy.Copy
	var err error
	if s.monitor.Unlocked(func() { file, err = shellcopy.New(job, far) }); err != nil {
		return err
	}
	// A person may take longer to answer than the far side waits, so the rules are asked between two runs.
	if t.typist.Judge != nil && (t.Upload || atHome) {
		if err := t.runAside(file.Line(), file.Locate); err != nil {
			return err
		}
	}
	if err := t.awaitLeave(path.Clean(file.Result().Path)); err != nil {
		return err
	}
	err = t.runAside(file.Line(), file.Move)
	if t.result.Path = file.Result().Path; file.Result().Warning != "" {
		t.warn(file.Result().Warning)
	}
	return err
}

// runAside enters a line at the shell's prompt, and lends the link to a step until the next.
func (t *transferring) runAside(command string, step shellcopy.Step) error {
	s := t.session
	keys, at, err := t.typist.PassAside(command)
	if err != nil {
		return err
	}
	aside, inputs, typed := s.stream.Aside(command, at), s.stream.Inputs(), false
	err = s.withRawLine(t.ctx, t.typist.Place, func(ctx context.Context, line *rawline.Line) ([]byte, error) {
		s.monitor.Lock()
		typed = inputs == s.stream.Inputs()
		s.monitor.Unlock()
		if !typed {
			return nil, fault.Passing(fault.NotAtPrompt, "a key was pressed just as the transfer was to start, so it was not; try again")
		}
		rest, err := step(ctx, line, keys)
		s.monitor.Lock()
		defer s.monitor.Unlock()
		decode := s.link.Codec.Encoding().Decode
		return aside.End(decode(rest.Echo), decode(rest.Foreign), decode(rest.Prompt), rest.Orderly, time.Now()), err
	})
	if typed {
		t.typist.SettleAside()
	}
	return err
}
