//go:build !linux

package local

// awaitExit leaves the waiting to the system call that collects the child.
func awaitExit(int) {}
