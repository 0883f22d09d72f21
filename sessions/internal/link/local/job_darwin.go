package local

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func newJobReader(procs processTable) jobReader {
	if !mayInspect() {
		return procs // without /proc it knows nothing
	}
	return macJobReader{thisMac{}}
}

// These don't compile unless our layout of kinfo_proc is the one that x/sys generated from Apple's headers.
var (
	_ [kinfoSize]byte     = [unix.SizeofKinfoProc]byte{}
	_ [kinfoStateAt]byte  = [unsafe.Offsetof(unix.ExternProc{}.P_stat)]byte{}
	_ [kinfoPIDAt]byte    = [unsafe.Offsetof(unix.ExternProc{}.P_pid)]byte{}
	_ [kinfoNameAt]byte   = [unsafe.Offsetof(unix.ExternProc{}.P_comm)]byte{}
	_ [kinfoNameSize]byte = unix.ExternProc{}.P_comm
)

// thisMac is the running kernel.
type thisMac struct{}

func (thisMac) processGroup(id int) ([]byte, error) { return unix.SysctlRaw("kern.proc.pgrp", id) }

func (thisMac) arguments(pid int) ([]byte, error) { return unix.SysctlRaw("kern.procargs2", pid) }

// taskInfo makes the system call behind proc_pidinfo, which x/sys doesn't wrap.
func (thisMac) taskInfo(pid int) ([]byte, error) {
	const callPIDInfo, flavorTaskInfo = 2, 4
	var info [taskInfoSize]byte
	n, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, callPIDInfo, uintptr(pid), flavorTaskInfo, 0, uintptr(unsafe.Pointer(&info)), taskInfoSize)
	if errno != 0 {
		return nil, errno
	}
	return info[:min(n, taskInfoSize)], nil
}
