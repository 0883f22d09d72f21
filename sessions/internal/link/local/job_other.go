//go:build !darwin

package local

func newJobReader(procs processTable) jobReader { return procs }
