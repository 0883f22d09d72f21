package sessions

import "pty-mcp/internal/record/capture"

// OpenFiles creates the files that the options ask for.
func (o Options) OpenFiles(rows, cols int) *capture.Files {
	return capture.Open(o.captureOptions(rows, cols))
}

// ResumeFiles is OpenFiles for a session that has been reattached: a recording is continued, not replaced.
func (o Options) ResumeFiles(rows, cols int) *capture.Files {
	options := o.captureOptions(rows, cols)
	options.Resume = true
	return capture.Open(options)
}

func (o Options) captureOptions(rows, cols int) capture.Options {
	return capture.Options{LogFile: o.LogFile, LogMaxSize: o.LogMaxSize, LogMaxFiles: o.LogMaxFiles, RecordFile: o.RecordFile, Rows: rows, Cols: cols}
}
