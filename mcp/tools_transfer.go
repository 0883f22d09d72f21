package mcp

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions"
)

func transferTool() *tool {
	return declare(spec{
		name:  "transfer_file",
		title: "Copy a file",
		description: "Copy a file (by sftp, a folder too) to or from where the session's shell is now, without reading it. " +
			"For xmodem or ymodem, start the far side first and omit remote_path.",
	}, transferFile)
}

type transferArgs struct {
	sessionArgs
	Direction  string  `arg:"direction,required" enum:"upload,download"`
	LocalPath  string  `arg:"local_path,required"`
	RemotePath string  `arg:"remote_path"`
	Method     string  `arg:"method" enum:"auto,sftp,shell,xmodem,ymodem"`
	Overwrite  bool    `arg:"overwrite"`
	TimeoutMs  float64 `arg:"timeout_ms" help:"Default: until it stalls"`
}

type transferred struct {
	Bytes  int64           `json:"bytes"`
	SHA256 string          `json:"sha256"`
	Method transfer.Method `json:"method"`
	sessions.Notes
	// local and remote are where the file is at each end, for the audit trail.
	local, remote string
}

func transferFile(ctx context.Context, c *call, a *transferArgs) (transferred, error) {
	session, ok := c.session.(transfer.Session)
	if !ok {
		return transferred{}, transfer.Failed("this kind of session can't move files")
	}
	job := transfer.Job{Request: transfer.Request{
		Upload: a.Direction == "upload", Method: cmp.Or(transfer.Method(a.Method), transfer.Auto), Path: a.RemotePath, Overwrite: a.Overwrite,
		Timeout: duration(a.TimeoutMs, time.Millisecond), Token: c.token, After: c.after,
	}}
	local, err := localPath("local_path", a.LocalPath)
	if err == nil && a.Direction != job.Direction() {
		err = fault.New(fault.InvalidParams, "direction must be upload or download, not %.40q", a.Direction)
	}
	meter := &transfer.Meter{Progress: func(bytes, total int64) { c.reportProgress(bytes, total, "bytes") }}
	var source *transfer.Reader
	var sink *transfer.Writer
	if err == nil && job.Upload {
		if source, err = transfer.NewReader(transfer.Local{}, local); err == nil {
			defer source.Close()
			job.Source, job.Name = meter.Source(source), filepath.Base(local)
		}
	} else if err == nil {
		if strings.HasSuffix(a.LocalPath, "/") {
			local += "/"
		}
		if sink, err = transfer.NewWriter(transfer.Local{}, local, a.Overwrite); err == nil {
			defer sink.Discard()
			job.Sink = meter.Sink(sink)
		}
	}
	if err != nil {
		// The next input may be waiting for this one to reach the session, which refuses a request without a method.
		_, _ = session.Transfer(ctx, transfer.Job{Request: transfer.Request{Token: c.token, After: c.after}})
		return transferred{}, err
	}
	result, err := session.Transfer(ctx, job)
	if err != nil {
		return transferred{}, err
	}
	done := transferred{Method: result.Method, local: local, remote: result.Path}
	done.Bytes, done.SHA256 = meter.Sum()
	done.Warn(result.Warning)
	if job.Upload {
		done.Warn(source.Warning())
		return done, nil
	}
	done.local = sink.Target("")
	return done, sink.Commit()
}
