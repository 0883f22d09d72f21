// Package capture writes a session's stream to the files that its caller asked for.
package capture

import (
	"fmt"
	"io/fs"
	"os"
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
}

// Files receives a stream. A file that fails is given up and reported, and nothing else is affected.
// It is safe for concurrent use.
type Files struct {
	writing sync.Mutex
	log     *rotatingLog

	mu       sync.Mutex // apart from writing, so that a slow disk holds up no reader of warnings
	warnings []string
}

// Open creates the files. Failures are reported by Warning.
func Open(o Options) *Files {
	f := &Files{}
	if o.LogFile != "" {
		f.log = &rotatingLog{path: o.LogFile, maxSize: o.LogMaxSize, maxFiles: o.LogMaxFiles}
		f.checkLog(f.log.open())
	}
	return f
}

// Write appends output.
func (f *Files) Write(data []byte) {
	f.writing.Lock()
	defer f.writing.Unlock()
	if f.log != nil {
		f.checkLog(f.log.write(data))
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
}

// Warning returns the failures that it has not returned before.
func (f *Files) Warning() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	text := strings.Join(f.warnings, "; ")
	f.warnings = nil
	return text
}

func (f *Files) checkLog(err error) {
	if err != nil {
		_ = f.log.file.Close() // already failed
		f.log = nil
		f.warn("log_file", err)
	}
}

func (f *Files) warn(argument string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.warnings = append(f.warnings, fmt.Sprintf("%s is no longer written (%v); the session goes on", argument, err))
}

// create opens a private file. It refuses a pipe or a terminal, whose reader could stall the session.
func create(path string, flag int) (*os.File, fs.FileInfo, error) {
	file, err := os.OpenFile(path, flag|os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0o600)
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
