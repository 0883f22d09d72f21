package main

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/mcptest"
	"pty-mcp/internal/testkit/testenv"
)

// TestMemory has subtests so that they share one build of the programs.
func TestMemory(t *testing.T) {
	bin := build(t)

	t.Run("the linker drops unused methods", func(t *testing.T) {
		program, err := elf.Open(filepath.Join(bin, "pty-mcp"))
		if err != nil {
			t.Fatal(err)
		}
		defer program.Close()
		symbols, err := program.Symbols()
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == "reflect.Value.MethodByName" }) {
			t.Error("something finds methods by name, as a template does; go build -ldflags=-dumpdep shows what")
		}
	})
	t.Run("our packages allocate little at the start", startAllocatesLittle)
	t.Run("an idle shell takes no thread and little memory", idleShellsAreCheap)
	t.Run("the memory of closed sessions is given back", memoryIsGivenBack)
}

func startAllocatesLittle(t *testing.T) {
	version := exec.Command("pty-mcp", "--version")
	version.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := version.CombinedOutput()
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	for line := range strings.Lines(string(trace)) {
		var name string
		var at, took float64
		var bytes int
		if _, err := fmt.Sscanf(line, "init pty-mcp/%s @%f ms, %f ms clock, %d bytes", &name, &at, &took, &bytes); err == nil {
			total += bytes
		}
	}
	if total == 0 || total > 512<<10 {
		t.Errorf("they allocated %d bytes:\n%s", total, trace)
	}
}

func idleShellsAreCheap(t *testing.T) {
	const shells = 40
	testenv.Home(t)
	t.Setenv("GOMAXPROCS", "2") // each processor has threads and caches of its own
	c := serveAfter(t, "true")
	open(t, c, mcptest.Args{})
	threads, memory := status(t, c.PID(), "Threads"), status(t, c.PID(), "RssAnon")
	for range shells {
		open(t, c, mcptest.Args{})
	}
	if more := status(t, c.PID(), "Threads") - threads; more > shells/2 {
		t.Errorf("%d shells took %d threads", shells, more)
	}
	if each := (status(t, c.PID(), "RssAnon") - memory) / shells; each > 150 {
		t.Errorf("each shell took %d KiB", each)
	}
}

func memoryIsGivenBack(t *testing.T) {
	testenv.Home(t)
	c := serveAfter(t, "unset GOGC; export PTY_MCP_BUFFER_SIZE=33554432")
	id := open(t, c, mcptest.Args{})
	if _, err := c.Run(id, "head -c 30000000 /dev/zero"); err != nil {
		t.Fatal(err)
	}
	full := status(t, c.PID(), "RssAnon")
	if _, err := mcptest.Call[struct{}](c, "close_session", mcptest.Args{Session: id}); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the ring given back", func() bool { return status(t, c.PID(), "RssAnon") < min(full-(20<<10), 15<<10) })
}

// status returns a figure of a process. A size is in KiB.
func status(t *testing.T, pid int, name string) (figure int) {
	t.Helper()
	_, rest, _ := strings.Cut(testenv.Read(t, fmt.Sprintf("/proc/%d/status", pid)), name+":")
	if _, err := fmt.Sscan(rest, &figure); err != nil {
		t.Fatal(err)
	}
	return figure
}
