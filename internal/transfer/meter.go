package transfer

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
)

// Meter counts and hashes what passes the caller's end of one transfer. Its Source and Sink are not for concurrent use.
type Meter struct {
	// Progress is told of the bytes so far. total is UnknownSize if no size was given.
	Progress func(bytes, total int64)

	bytes, total int64
	// file is the one that is passing, and sum its hash.
	file File
	sum  hash.Hash
	// listing hashes a folder's line for each file. It is nil for a single file.
	listing hash.Hash
	begun   bool
}

func (m *Meter) begin(file File) {
	m.endFile()
	if !m.begun {
		m.begun, m.total = true, file.Size
		if file.Mode.IsDir() {
			m.listing = sha256.New()
		}
	}
	if m.file, m.sum = file, nil; !file.Mode.IsDir() {
		m.sum = sha256.New()
	}
}

func (m *Meter) endFile() {
	if m.listing != nil && m.sum != nil {
		fmt.Fprintf(m.listing, "%x  ./%s\n", m.sum.Sum(nil), m.file.Name)
		m.sum = nil
	}
}

func (m *Meter) add(data []byte) {
	m.sum.Write(data)
	m.bytes += int64(len(data))
	m.Progress(m.bytes, m.total)
}

// Sum returns the bytes of all the files, and a file's SHA-256. A folder's is that of a line for each file, as sha256sum prints them.
func (m *Meter) Sum() (bytes int64, sha string) {
	m.endFile()
	sum := m.listing
	if sum == nil {
		sum = m.sum
	}
	if sum == nil {
		return 0, ""
	}
	return m.bytes, hex.EncodeToString(sum.Sum(nil))
}

// Source meters a source. Each file gives exactly the size that was announced, or fails.
func (m *Meter) Source(source Source) Source { return &meteredSource{Meter: m, source: source} }

type meteredSource struct {
	*Meter
	source  Source
	content io.Reader
	left    int64
}

func (s *meteredSource) Next() (File, io.Reader, error) {
	file, content, err := s.source.Next()
	if err != nil {
		return file, nil, err
	}
	if s.begin(file); content == nil {
		return file, nil, nil
	}
	s.content, s.left = content, file.Size
	return file, s, nil
}

func (s *meteredSource) Read(p []byte) (int, error) {
	n, err := s.content.Read(p)
	s.left -= int64(n)
	switch ended := err == io.EOF; { //nolint:errorlint // as io.Reader has it
	case s.left < 0, ended && s.left > 0:
		return 0, Failed("%.300q changed its size while it was being read; send a copy of it", s.file.Name)
	case err != nil && !ended:
		return 0, trouble("read", s.file.Name, err)
	}
	s.add(p[:n])
	return n, err
}

// Sink meters a sink.
func (m *Meter) Sink(sink Sink) Sink { return &meteredSink{Meter: m, sink: sink} }

type meteredSink struct {
	*Meter
	sink    Sink
	content io.Writer
}

func (s *meteredSink) Create(file File) (_ io.Writer, err error) {
	if s.content, err = s.sink.Create(file); err != nil {
		return nil, err
	}
	if s.begin(file); s.content == nil {
		return nil, nil
	}
	return s, nil
}

func (s *meteredSink) Write(p []byte) (int, error) {
	n, err := s.content.Write(p)
	if s.add(p[:n]); err != nil {
		return n, trouble("keep", s.file.Name, err)
	}
	return n, nil
}
