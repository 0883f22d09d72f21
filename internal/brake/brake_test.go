package brake

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
)

func TestAPauseHoldsUntilItIsReleased(t *testing.T) {
	testenv.Home(t)
	for i, step := range []struct {
		do      func() error
		engaged bool
	}{{Release, false}, {Engage, true}, {Engage, true}, {Release, false}} {
		if err := step.do(); err != nil || Engaged() != step.engaged {
			t.Fatalf("step %d: %v, and engaged is %v", i, err, Engaged())
		}
	}
}

func TestAPauseReachesAProcessWithOtherVariables(t *testing.T) {
	for _, name := range []string{"HOME", "PTY_MCP_RUNTIME_DIR", "XDG_STATE_HOME"} {
		t.Run(name, func(t *testing.T) {
			testenv.Home(t)
			if err := Engage(); err != nil {
				t.Fatal(err)
			}
			t.Setenv(name, t.TempDir())
			if !fault.Is(Check(), fault.HumanInControl) {
				t.Errorf("got %v", Check())
			}
		})
	}
}

func TestAStateThatCannotBeReadIsAPause(t *testing.T) {
	loop := filepath.Join(testenv.Home(t), ".local/state")
	if err := os.Symlink(loop, loop); err != nil { // unlike a permission, this stops root too
		t.Fatal(err)
	}
	if err := Check(); !fault.Is(err, fault.HumanInControl) || !strings.Contains(err.Error(), loop) {
		t.Errorf("got %v", err)
	}
	if Release() == nil {
		t.Error("it was reported as released")
	}
}

func TestAPauseHoldsIfOnlyOneFileCanBeWritten(t *testing.T) {
	testenv.Write(t, filepath.Join(testenv.Home(t), ".local/state"), "not a folder")
	if Engaged() {
		t.Fatal("engaged from the start")
	}
	if err := Engage(); err == nil || !Engaged() {
		t.Errorf("got %v, and engaged is %v", err, Engaged())
	}
}

func TestAnotherUsersFolderInTheHomeIsNoPause(t *testing.T) {
	local := filepath.Join(testenv.Home(t), ".local")
	if err := os.Symlink("state", filepath.Join(local, "state")); err != nil { // a loop, which stops root too
		t.Fatal(err)
	}
	if err := os.Chown(local, os.Getuid()+1, -1); err != nil {
		t.Skip("only root can give a folder away")
	}
	if err := Check(); err != nil {
		t.Errorf("got %v", err)
	}
	if _ = Engage(); !Engaged() { // the home's file can't be written
		t.Error("the runtime folder's pause does not hold")
	}
	if err := Release(); err != nil || Engaged() {
		t.Errorf("got %v, and engaged is %v", err, Engaged())
	}
}
