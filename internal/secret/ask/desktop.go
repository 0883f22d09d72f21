package ask

import (
	"context"
	"errors"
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
	return d.show(ctx, program{args: d.password(questionText(q))})
}

// show runs the dialog with the arguments and input of p, and returns what it prints.
func (d dialog) show(ctx context.Context, p program) ([]byte, error) {
	p.path, p.env, p.abandon = d.name, d.env, d.abandon
	out, err := p.run(ctx)
	if err != nil {
		return nil, Failure{d.name, err.Error()}
	}
	defer out.zero()
	switch {
	case out.ok():
		return trimLineEnd(out.stdout.bytes()), nil
	case out.cancelled():
		return nil, secret.ErrCancelled
	}
	return nil, Failure{d.name, out.complaint()}
}

func askDesktop(ctx context.Context, q secret.Question) ([]byte, error) {
	return onDesktop(ctx, func(d dialog) ([]byte, error) { return d.ask(ctx, q) })
}

// onDesktop tries each dialog until one appears.
func onDesktop[Answer any](ctx context.Context, ask func(dialog) (Answer, error)) (answer Answer, err error) {
	failures := secret.ErrNobody
	for d := range dialogs(ctx) {
		if answer, err = ask(d); !errors.Is(err, secret.ErrNobody) {
			return answer, err
		}
		failures = addFailure(failures, err)
	}
	return answer, failures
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
		choices[i].env = entries(env)
	}
	return choices
}

// entries lists the variables that have a value, as a program's environment does.
func entries(env map[string]string) (list []string) {
	for name, value := range env {
		if value != "" {
			list = append(list, name+"="+value)
		}
	}
	return list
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
