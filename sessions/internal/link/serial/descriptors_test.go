package serial

import (
	"os/exec"
	"syscall"
	"testing"

	"github.com/creack/pty"
	bugst "go.bug.st/serial"
)

// childDescriptors lists the descriptors that a new process has open.
func childDescriptors(t *testing.T) string {
	out, err := exec.Command("ls", "/dev/fd").Output()
	if err != nil {
		t.Error(err)
	}
	return string(out)
}

func TestChildrenInheritNothingFromAnOpenPort(t *testing.T) {
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _, openControl = master.Close(), slave.Close(), bugst.Open }()
	t.Setenv("PTY_MCP_SERIAL_ALLOW", slave.Name())
	// A descriptor that the program itself hands down to its children must still reach them.
	handedDown, err := syscall.Dup(2)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Close(handedDown) }()
	want := childDescriptors(t)

	during := make(chan string, 1)
	openControl = func(path string, mode *bugst.Mode) (bugst.Port, error) {
		port, err := bugst.Open(path, mode)
		if syscall.ForkLock.TryLock() {
			syscall.ForkLock.Unlock()
			t.Error("a process could start before the descriptors are marked")
		}
		go func() { during <- childDescriptors(t) }()
		return port, err
	}
	d, err := openDevice(slave.Name(), &bugst.Mode{BaudRate: 9600})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	if got := <-during; got != want {
		t.Errorf("a child started during the open has descriptors %q, want %q", got, want)
	}
	if got := childDescriptors(t); got != want {
		t.Errorf("a child started afterwards has descriptors %q, want %q", got, want)
	}
}
