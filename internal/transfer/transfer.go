// Package transfer moves files between a session and the process that called it.
//
// A method never opens the caller's files, since it may run in a daemon on another host. It reads a Source or fills a Sink.
package transfer

import (
	"context"
	"io"
	"io/fs"
	"strings"
	"time"
	"unicode"

	"pty-mcp/internal/fault"
)

// StallLimit is how long a transfer without a timeout may stand still.
const StallLimit = time.Minute

// Method is a way for a file to travel.
type Method string

// The methods. Auto is SFTP where that reaches the shell's place, and else Shell.
const (
	Auto   Method = "auto"
	SFTP   Method = "sftp"
	Shell  Method = "shell"
	XMODEM Method = "xmodem"
	YMODEM Method = "ymodem"
)

// IsModem reports whether a program that is already running at the far end takes or gives the file.
func (m Method) IsModem() bool { return m == XMODEM || m == YMODEM }

// Request says what to move. It crosses the daemon's protocol as it is.
type Request struct {
	Upload bool   `json:"upload,omitempty"`
	Method Method `json:"method"`
	// Path is the far end's. It may start at ~ or at the shell's folder, and is empty for a modem.
	Path      string `json:"path,omitempty"`
	Overwrite bool   `json:"overwrite,omitempty"`
	// Name is the last element of an upload's source. It is the file's name if Path is a folder.
	Name string `json:"name,omitempty"`
	// OverSSH tells a daemon that it has been reached by SSH.
	OverSSH bool `json:"over_ssh,omitempty"`
	// Timeout bounds the whole transfer. With zero, it goes on for as long as it moves.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Token and After keep it in order with inputs. See sessions.Input.
	Token string `json:"token,omitempty"`
	After string `json:"after,omitempty"`
}

// Check refuses what no session could do.
func (r Request) Check() error {
	switch {
	case !r.Method.IsModem() && r.Method != Auto && r.Method != SFTP && r.Method != Shell:
		return fault.New(fault.InvalidParams, "method must be auto, sftp, shell, xmodem or ymodem, not %.40q", r.Method)
	case r.Method.IsModem() && r.Path != "":
		return fault.New(fault.InvalidParams, "%s takes no remote_path, since the program that you have started decides where the file is; leave it out", r.Method)
	case !r.Method.IsModem() && r.Path == "":
		return fault.New(fault.InvalidParams, "remote_path is required, except for xmodem and ymodem; . is the shell's folder")
	case len(r.Path) > 4096 || strings.ContainsFunc(r.Path+r.Name, unicode.IsControl):
		return fault.New(fault.InvalidParams, "a path can't have control characters, or over 4096 bytes; rename the file")
	case strings.HasPrefix(r.Path, "~") && r.Path != "~" && !strings.HasPrefix(r.Path, "~/"):
		return fault.New(fault.InvalidParams, "remote_path can't start at another user's ~; give the whole path, or ./ before a name that starts with ~")
	}
	return nil
}

// Direction is "upload" or "download".
func (r Request) Direction() string {
	if r.Upload {
		return "upload"
	}
	return "download"
}

// Job is a request with the caller's end of it: a Source for an upload, or a Sink for a download.
type Job struct {
	Request
	Source Source
	Sink   Sink
}

// Result is what a session knows of a transfer that has succeeded.
type Result struct {
	Method Method `json:"method"`
	// Path is where the file is at the far end, if that is known.
	Path    string `json:"path,omitempty"`
	Warning string `json:"warning,omitempty"`
}

// Session is a session's handle that can move files.
type Session interface {
	// Transfer returns no error only if all has arrived, and passed every check that its method has.
	// It doesn't use the Source or the Sink after it has returned.
	Transfer(ctx context.Context, job Job) (Result, error)
}

// UnknownSize is the size of a file that is known only at its end.
const UnknownSize = -1

// File describes a regular file or a folder.
type File struct {
	// Name is the last element of the first file's path. If that is a folder, later names are paths inside it, with slashes.
	Name string `json:"name"`
	// Size, for a folder that comes first, is that of all the files that follow.
	Size int64 `json:"size"`
	// Mode holds the permissions and fs.ModeDir. It is zero if they aren't known.
	Mode fs.FileMode `json:"mode"`
	// Modified is zero if it isn't known. Only YMODEM passes it on.
	Modified time.Time `json:"modified,omitzero"`
}

// Source gives one file, or a folder and then all that is in it, each folder before its content.
type Source interface {
	// Next returns io.EOF after the last. The reader is nil for a folder, and is good until the next call.
	Next() (File, io.Reader, error)
}

// Sink takes files in a Source's order. Nothing appears under its name until the sink's owner has seen the transfer succeed.
type Sink interface {
	// Create checks the name, which may have come from the far end. The writer is nil for a folder, and is good until the next call.
	Create(File) (io.Writer, error)
}

// Failed returns a TRANSFER_FAILED.
func Failed(format string, args ...any) error {
	return fault.New(fault.TransferFailed, format, args...)
}

// Exists is the refusal of a target that is already there.
func Exists(path string) error {
	return Failed("%.300q already exists; pass overwrite: true to replace it", path)
}

// OneFile returns the file of a source, for a method that can't carry folders.
func OneFile(source Source) (File, io.Reader, error) {
	file, content, err := source.Next()
	if err == nil && file.Mode.IsDir() {
		err = Failed("%.300q is a folder, and only sftp carries those; pack it with tar, and send that", file.Name)
	}
	return file, content, err
}

// Copy puts all of a source into a sink.
func Copy(sink Sink, source Source) error {
	for {
		file, content, err := source.Next()
		if err == io.EOF { //nolint:errorlint // one that is wrapped is a lost link
			return nil
		} else if err != nil {
			return err
		}
		w, err := sink.Create(file)
		if err == nil && w != nil {
			_, err = io.Copy(w, content)
		}
		if err != nil {
			return err
		}
	}
}
