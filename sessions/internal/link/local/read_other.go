//go:build !linux

package local

import "golang.org/x/sys/unix"

// readUnwatched is an ordinary read, where the gain from anything else has not been measured.
func readUnwatched(fd int, buffer []byte) (int, error) { return unix.Read(fd, buffer) }
