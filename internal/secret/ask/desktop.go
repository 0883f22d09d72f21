package ask

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"pty-mcp/internal/secret"
)

const systemdLimit = 3 * time.Second

func (d dialog) ask(ctx context.Context, q secret.Question) ([]byte, error) {
	out, err := program{path: d.name, args: d.args(questionText(q)), env: d.env, abandon: d.abandon}.run(ctx)
	if err != nil {
		return nil, dialogFailure{d.name, err.Error()}
	}
	defer out.zero()
	switch {
	case out.ok():
		return trimLineEnd(out.stdout.bytes()), nil
	case out.cancelled():
		return nil, secret.ErrCancelled
	}
	return nil, dialogFailure{d.name, out.complaint()}
}

// askDesktop tries each dialog until one appears.
func askDesktop(ctx context.Context, q secret.Question) ([]byte, error) {
	failures := secret.ErrNobody
	for d := range dialogs(ctx) {
		answer, err := d.ask(ctx, q)
		if !errors.Is(err, secret.ErrNobody) {
			return answer, err
		}
		if !errors.As(failures, new(dialogFailure)) {
			failures = err
		} else {
			failures = fmt.Errorf("%w; %w", failures, err)
		}
	}
	return nil, failures
}

// dialogs yields those that are installed, the desktop's own first.
func dialogs(ctx context.Context) iter.Seq[dialog] {
	return func(yield func(dialog) bool) {
		if runtime.GOOS == "darwin" {
			if osascript.installed() {
				yield(osascript)
			}
			return
		}
		if onWSL() && powershell.installed() && !yield(powershell) {
			return
		}
		for _, d := range displayDialogs(ctx) {
			if !yield(d) {
				return
			}
		}
	}
}

// displayDialogs returns the dialogs for X and Wayland, if there is a display.
func displayDialogs(ctx context.Context) []dialog {
	choices := slices.DeleteFunc([]dialog{zenity, kdialog}, func(d dialog) bool { return !d.installed() })
	if len(choices) == 0 {
		return nil
	}
	env := desktopEnvironment(ctx)
	if !hasDisplay(env) {
		return nil
	}
	if strings.Contains(env["XDG_CURRENT_DESKTOP"], "KDE") {
		slices.Reverse(choices)
	}
	for i := range choices {
		for name, value := range env {
			if value != "" {
				choices[i].env = append(choices[i].env, name+"="+value)
			}
		}
	}
	return choices
}

func (d dialog) installed() bool {
	_, err := exec.LookPath(d.name)
	return err == nil
}

// onWSL also asks the kernel, because clients strip the environment.
func onWSL() bool {
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	return os.Getenv("WSL_DISTRO_NAME") != "" || strings.Contains(strings.ToLower(string(release)), "microsoft")
}

func hasDisplay(env map[string]string) bool {
	return env["DISPLAY"] != "" || env["WAYLAND_DISPLAY"] != ""
}

// desktopEnvironment returns what a dialog needs, from systemd if the client stripped it.
func desktopEnvironment(ctx context.Context) map[string]string {
	env := map[string]string{}
	for _, name := range []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_CURRENT_DESKTOP", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"} {
		env[name] = os.Getenv(name)
	}
	if hasDisplay(env) {
		return env
	}
	ctx, cancel := context.WithTimeout(ctx, systemdLimit)
	defer cancel()
	query := program{path: "systemctl", args: []string{"--user", "show-environment"}}
	if env["XDG_RUNTIME_DIR"] == "" {
		// systemctl finds the user's manager through this.
		query.env = []string{"XDG_RUNTIME_DIR=/run/user/" + strconv.Itoa(os.Getuid())}
	}
	out, err := query.run(ctx)
	if err != nil || !out.ok() {
		return env
	}
	for line := range strings.SplitSeq(string(out.stdout.bytes()), "\n") {
		name, value, _ := strings.Cut(line, "=")
		if have, wanted := env[name]; wanted && have == "" {
			env[name] = value
		}
	}
	return env
}
