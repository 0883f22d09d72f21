package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// rotatingLog appends to a file, and moves it to .1, .2 and so on when it is full.
type rotatingLog struct {
	path     string
	maxSize  int64
	maxFiles int
	file     *os.File
	size     int64
}

func (l *rotatingLog) open() error {
	file, info, err := create(l.path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		l.maxSize = 0 // never rename the null device
	}
	l.file, l.size = file, info.Size()
	return nil
}

func (l *rotatingLog) write(data []byte) error {
	for len(data) > 0 {
		room := int64(len(data))
		if l.maxSize > 0 {
			if l.size >= l.maxSize {
				if err := l.rotate(); err != nil {
					return err
				}
			}
			room = min(room, l.maxSize-l.size)
		}
		if _, err := l.file.Write(data[:room]); err != nil {
			return err
		}
		data, l.size = data[room:], l.size+room
	}
	return nil
}

func (l *rotatingLog) rotate() error {
	if err := l.file.Close(); err != nil {
		return err
	}
	if l.maxFiles == 0 {
		if err := os.Remove(l.path); err != nil {
			return err
		}
	}
	last := 1
	for ; last < l.maxFiles; last++ {
		if _, err := os.Lstat(l.name(last)); err != nil {
			break
		}
	}
	for n := min(last, l.maxFiles); n > 0; n-- {
		if err := os.Rename(l.name(n-1), l.name(n)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return l.open()
}

func (l *rotatingLog) name(n int) string {
	if n == 0 {
		return l.path
	}
	return fmt.Sprintf("%s.%d", l.path, n)
}
