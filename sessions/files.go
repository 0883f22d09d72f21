package sessions

import "pty-mcp/internal/record/capture"

// OpenFiles creates the files that the options ask for.
func (o Options) OpenFiles(rows, cols int) *capture.Files {
	return capture.Open(capture.Options{LogFile: o.LogFile, LogMaxSize: o.LogMaxSize, LogMaxFiles: o.LogMaxFiles, RecordFile: o.RecordFile, Rows: rows, Cols: cols})
}
