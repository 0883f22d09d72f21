package local

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions/internal/link"
)

// awaitPrompt starts a program, and returns once it has printed something and stopped running.
func awaitPrompt(t *testing.T, command string) (facts link.Facts) {
	t.Helper()
	p, err := Start(Config{Command: command}, 24, 80)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	if _, err := p.Read(make([]byte, 100)); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "it stops running", func() bool { facts = p.Probe(); return facts.Activity != link.Working })
	return facts
}

func TestWithoutOurCallNumbers(t *testing.T) {
	testenv.Home(t)
	own := seesOwnCalls
	t.Cleanup(func() { seesOwnCalls = own })
	seesOwnCalls = func() bool { return false }
	if f := awaitPrompt(t, "sh -i"); f.Activity != link.Unknown || f.Foreground != "sh" || !f.Shell {
		t.Errorf("a shell gives %+v", f)
	}
	if f := awaitPrompt(t, "exec sh -c 'echo ready; read x'"); f.Activity != link.Unknown || f.Shell {
		t.Errorf("a script gives %+v", f)
	}
}

func TestProgramOfAnotherArchitecture(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the program is for 32-bit x86")
	}
	// It is written for the assembler, since that spares compiling a runtime for another architecture.
	dir := t.TempDir()
	testenv.Write(t, filepath.Join(dir, "ask.s"), `.globl _start
_start: mov $4, %eax; mov $1, %ebx; mov %esp, %ecx; mov $1, %edx; int $0x80
mov $3, %eax; mov $0, %ebx; int $0x80
mov $1, %eax; int $0x80
`)
	build := exec.Command("sh", "-c", testenv.Need(t, "as")+" --32 -o ask.o ask.s && "+testenv.Need(t, "ld")+" -m elf_i386 -o ask ask.o")
	build.Dir, build.Stderr = dir, os.Stderr
	if err := build.Run(); err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(dir, "ask")
	if exec.Command(program).Run() != nil {
		t.Skip("this kernel runs no 32-bit programs")
	}
	if f := awaitPrompt(t, program); f.Activity != link.Unknown || f.Foreground != "ask" {
		t.Errorf("got %+v", f)
	}
}
