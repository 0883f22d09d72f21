// Package capture writes a session's stream to the files that its caller asked for.
package capture

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Options name the files. An empty path means none.
type Options struct {
	LogFile string
	// LogMaxSize is in bytes; zero means no rotation.
	LogMaxSize  int64
	LogMaxFiles int
	// RecordFile is an asciicast, whose window starts at Rows by Cols.
	RecordFile string
	Rows, Cols int
	// Resume continues the recording in RecordFile, which is otherwise replaced.
	Resume bool
}

// Files receives a stream. A file that fails is given up and reported, and nothing else is affected.
// It is safe for concurrent use.
type Files struct {
	writing sync.Mutex
	log     *rotatingLog
	cast    *recording

	mu       sync.Mutex // apart from writing, so that a slow disk holds up no reader of warnings
	warnings []string
	missed   int64
}

// Open creates the files. Failures are reported by Warning.
func Open(o Options) *Files {
	f := &Files{}
	if o.LogFile != "" {
		f.log = &rotatingLog{path: o.LogFile, maxSize: o.LogMaxSize, maxFiles: o.LogMaxFiles}
		f.checkLog(f.log.open())
	}
	if o.RecordFile != "" {
		f.cast = &recording{rows: o.Rows, cols: o.Cols}
		if o.Resume {
			f.checkCast(f.cast.resume(o.RecordFile))
		} else {
			f.checkCast(f.cast.replace(o.RecordFile))
		}
	}
	return f
}

// Wanted reports whether any file is being written.
func (f *Files) Wanted() bool {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.log != nil || f.cast != nil
}

// Resize notes the window's size, if that has changed.
func (f *Files) Resize(rows, cols int) {
	f.writing.Lock()
	defer f.writing.Unlock()
	if f.cast != nil {
		f.checkCast(f.cast.resize(rows, cols))
	}
}

// Missed reports a gap in the stream.
func (f *Files) Missed(bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.missed += bytes
}

// Write appends output.
func (f *Files) Write(data []byte) {
	f.writing.Lock()
	defer f.writing.Unlock()
	if f.log != nil {
		f.checkLog(f.log.write(data))
	}
	if f.cast != nil {
		f.checkCast(f.cast.write(data))
	}
}

// Close closes the files. Later writes are dropped.
func (f *Files) Close() {
	f.writing.Lock()
	defer f.writing.Unlock()
	if f.log != nil {
		f.checkLog(f.log.file.Close())
		f.log = nil
	}
	if f.cast != nil {
		f.checkCast(f.cast.close())
		f.cast = nil
	}
}

// Warning returns the failures that it has not returned before.
func (f *Files) Warning() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.missed > 0 {
		f.warnings = append(f.warnings, fmt.Sprintf("log_file and record_file lack %d bytes that were overwritten before they could be fetched", f.missed))
	}
	text := strings.Join(f.warnings, "; ")
	f.warnings, f.missed = nil, 0
	return text
}

// PutBack makes Warning return a text again, after an answer that never reached its caller.
func (f *Files) PutBack(warning string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.warnings = slices.Insert(f.warnings, 0, warning)
}

func (f *Files) checkLog(err error) {
	if err != nil {
		_ = f.log.file.Close() // already failed
		f.log = nil
		f.warn("log_file", err)
	}
}

func (f *Files) checkCast(err error) {
	if err != nil {
		_ = f.cast.file.Close() // already failed
		f.cast = nil
		f.warn("record_file", err)
	}
}

func (f *Files) warn(argument string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.warnings = append(f.warnings, fmt.Sprintf("%s is no longer written (%v); the session goes on", argument, err))
}

// create opens a private file. It refuses a pipe or a terminal, whose reader could stall the session.
func create(path string, flag int) (*os.File, fs.FileInfo, error) {
	file, err := os.OpenFile(path, flag|os.O_CREATE|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0o600)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() && path != os.DevNull {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}
