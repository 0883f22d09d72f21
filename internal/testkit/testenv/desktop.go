package testenv

import (
	"bufio"
	"context"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// Desktop starts an X server for zenity, and must come after Home. press waits for a dialog of ours, and presses
// keys in it, named as for xdotool.
func Desktop(t testing.TB) (press func(ctx context.Context, keys string)) {
	Need(t, "zenity")
	xdotool := Need(t, "xdotool")
	server := exec.Command(Need(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset")
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Process.Signal(syscall.SIGTERM); _ = server.Wait() })
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
	t.Setenv("GDK_BACKEND", "x11")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
	return func(ctx context.Context, keys string) {
		ctx, cancel := context.WithTimeout(ctx, Patience)
		defer cancel()
		for _, args := range []string{"search --sync --onlyvisible --name pty-mcp windowfocus --sync", "key " + keys} {
			if out, err := exec.CommandContext(ctx, xdotool, strings.Fields(args)...).CombinedOutput(); err != nil {
				t.Logf("%s: %v: %s", args, err, out)
			}
		}
	}
}
