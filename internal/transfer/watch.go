package transfer

import (
	"context"
	"io"
)

// Watched returns the job with a Source and a Sink that call step at each use, and fail with its error.
// Their waits for another process end with ctx.
func (j Job) Watched(ctx context.Context, step func() error) Job {
	if relay, ok := j.Source.(*Relay); ok {
		relay.stopWith(ctx)
	}
	w := &watched{source: j.Source, sink: j.Sink, step: step}
	if j.Upload {
		j.Source = w
	} else {
		j.Sink = w
	}
	return j
}

type watched struct {
	source Source
	sink   Sink
	step   func() error
	reader io.Reader
	writer io.Writer
}

func (w *watched) Next() (file File, _ io.Reader, err error) {
	if err = w.step(); err == nil {
		file, w.reader, err = w.source.Next()
	}
	if err != nil || w.reader == nil {
		return file, nil, err
	}
	return file, w, nil
}

func (w *watched) Read(p []byte) (int, error) {
	if err := w.step(); err != nil {
		return 0, err
	}
	return w.reader.Read(p)
}

func (w *watched) Create(file File) (_ io.Writer, err error) {
	if err = w.step(); err == nil {
		w.writer, err = w.sink.Create(file)
	}
	if err != nil || w.writer == nil {
		return nil, err
	}
	return w, nil
}

func (w *watched) Write(p []byte) (int, error) {
	if err := w.step(); err != nil {
		return 0, err
	}
	return w.writer.Write(p)
}
