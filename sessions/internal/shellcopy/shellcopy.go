// Package shellcopy moves a file through a shell's terminal, with the tools that busybox, GNU, macOS and the BSDs share.
//
// One typed line starts an sh, which reads a script and then serves requests. Only printable ASCII, ctrl+u and three
// separators cross the line, so seven bits are enough, and neither XON/XOFF nor ssh's escape is ever met.
package shellcopy

import (
	"context"
	"crypto/md5" //nolint:gosec // it finds damage, where the far side has nothing better
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"path"
	"strings"

	"pty-mcp/internal/transfer"
	"pty-mcp/sessions/internal/rawline"
)

// maxPath is more than a path can have, with a home before it and a name after it.
const maxPath = 16 << 10

// Far describes the shell.
type Far struct {
	Fish bool
	// Console is set on a serial line, whose buffers are small and may overflow.
	Console bool
}

// Aside is what the terminal printed during a transfer that was not the transfer's own.
type Aside struct {
	// Echo came before the script spoke, so it has the echo of the line. Foreign came after that.
	Echo, Foreign []byte
	// Prompt is from the script's end on.
	Prompt []byte
	// Orderly is set if the script ended when it was told to.
	Orderly bool
}

// Copy is one transfer.
type Copy struct {
	job    transfer.Job
	far    Far
	script string
	// file and content are an upload's.
	file    transfer.File
	content io.Reader

	exchange
	// hash is of the kind that the far side has.
	hash   hash.Hash
	result transfer.Result
	// located is set once the far side has given the result's path.
	located bool
}

// New prepares a transfer. The job's path must start with / or ~.
func New(job transfer.Job, far Far) (_ *Copy, err error) {
	c := &Copy{job: job, far: far, result: transfer.Result{Method: transfer.Shell, Path: job.Path}}
	if !job.Upload {
		c.script = farScript(pathSetting(job.Path), downloadScript)
		return c, nil
	}
	if c.file, c.content, err = transfer.OneFile(job.Source); err != nil {
		return nil, err
	}
	c.script = farScript(pathSetting(job.Path)+uploadSettings(c.file.Name, c.file.Mode, job.Overwrite), uploadScript)
	return c, nil
}

// Result has the file's absolute path, once a step has found that.
func (c *Copy) Result() transfer.Result { return c.result }

// Step types keys, which must enter Line. However it ends, it then tries to bring the prompt back.
// The caller is to put what it has set aside into the session's output.
type Step func(ctx context.Context, line *rawline.Line, keys string) (Aside, error)

// Locate is a Step that only finds the file's path.
func (c *Copy) Locate(ctx context.Context, line *rawline.Line, keys string) (Aside, error) {
	return c.run(ctx, line, keys, func() error { return nil })
}

// Move is the Step that moves the file. After Locate, it insists on the same path.
func (c *Copy) Move(ctx context.Context, line *rawline.Line, keys string) (Aside, error) {
	if c.job.Upload {
		return c.run(ctx, line, keys, c.upload)
	}
	return c.run(ctx, line, keys, c.download)
}

func (c *Copy) run(ctx context.Context, line *rawline.Line, keys string, work func() error) (Aside, error) {
	lingering, release := rawline.Linger(ctx, grace)
	defer release()
	// A script that is half loaded can't be told to quit, so that step is not cancelled at once.
	c.exchange, c.hash = exchange{line: line, ctx: lingering, lingering: lingering}, nil
	err := c.load(keys)
	if c.ctx = ctx; err == nil {
		err = c.findPath()
	}
	if err == nil {
		err = work()
	}
	c.leave(err != nil)
	return c.Aside, c.explain(err)
}

func (c *Copy) findPath() error {
	whole, reply, err := c.fetch(request("where"), maxPath)
	if err != nil {
		return err
	}
	defer c.hash.Reset()
	if _, _ = c.hash.Write(whole); !c.agrees(reply, "path") {
		return errDamaged
	}
	found := path.Clean(string(whole))
	if c.located && found != c.result.Path {
		return transfer.Failed("%.300q changed while the rules were being asked; try again", c.job.Path)
	}
	c.result.Path, c.located = found, true
	return nil
}

// load starts the script. Its checksum shows that it and the path have arrived whole, and which kind of checksum the far side has.
func (c *Copy) load(keys string) error {
	reply, err := c.ask([]byte(keys), 2)
	c.unanswered = c.unanswered && !c.ended // the line was the shell's to read
	for _, piece := range c.pieces() {
		if err != nil {
			return err
		}
		reply, err = c.ask(piece, 2)
	}
	if err != nil {
		return err
	}
	for _, c.hash = range []hash.Hash{sha256.New(), md5.New()} { //nolint:gosec // see the import
		_, _ = io.WriteString(c.hash, c.script)
		if c.agrees(reply, "script") {
			c.hash.Reset()
			return nil
		}
	}
	return c.refusal(reply)
}

func (c *Copy) agrees(reply []string, word string) bool {
	return len(reply) > 1 && reply[0] == word && reply[1] == hex.EncodeToString(c.hash.Sum(nil))
}

// verify compares checksums of the whole file.
func (c *Copy) verify() error {
	reply, err := c.ask(request("sum"), silences)
	if err == nil && !c.agrees(reply, "sum") {
		return transfer.Failed("the checksums differ, so the file was not kept: it changed meanwhile, or the line damaged it; try again")
	}
	return err
}

// refusal is the error for a reply that is not the one hoped for.
func (c *Copy) refusal(reply []string) error {
	name, detail := c.result.Path, strings.Join(reply[1:], " ")
	switch reply[0] {
	case "lacks":
		return transfer.Failed("the shell method needs %s, which the far side lacks; install it, or try another method", detail)
	case "exists":
		return transfer.Exists(name)
	case "missing":
		return transfer.Failed("%.300q does not exist on the far side, or its folder can't be entered; a relative path starts at the shell's folder", name)
	case "folder":
		return transfer.Failed("%.300q is a folder, and only sftp carries those; pack it with tar, and fetch that", name)
	case "special":
		return transfer.Failed("%.300q is not a regular file; name one, and use cp or dd between the two", name)
	case "fail":
		if c.job.Upload {
			return transfer.Failed("the far side could not write %.300q (%s); check its folder, the rights and the free space", name, detail)
		}
		return transfer.Failed("the far side could not read %.300q (%s); check the rights", name, detail)
	}
	return errDamaged
}

func (c *Copy) explain(err error) error {
	switch {
	case errors.Is(err, errEnded) && c.hash == nil:
		return transfer.Failed("the far side's script did not start; it needs sh, stty and dd, and read_output shows what the shell said")
	case errors.Is(err, errEnded):
		return transfer.Failed("the far side's script was ended in mid-transfer, or a connection on the way was; read_output shows where the terminal is now")
	case errors.Is(err, rawline.ErrSilent):
		return transfer.Failed("the far side stopped answering in mid-transfer; look at the screen before trying again")
	case errors.Is(err, rawline.ErrLost):
		return transfer.Failed("%v in mid-transfer; connect again, and repeat it", err)
	}
	return err
}
