package ask

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"pty-mcp/internal/secret"
)

const systemdLimit = 3 * time.Second

// noDisplay matches the stderr of a dialog that couldn't appear. Its exit status is the same as when it is cancelled.
var noDisplay = regexp.MustCompile(`(?i)(cannot|failed to|unable to) open display|(could not|cannot) connect to (display|X server)|no Qt platform plugin|error while loading shared|\(-1713\)|` + noWindow)

func askDesktop(ctx context.Context, q secret.Question) ([]byte, error) {
	d, ok := findDialog(ctx)
	if !ok {
		return nil, secret.ErrNobody
	}
	return d.ask(ctx, q)
}

func (d dialog) ask(ctx context.Context, q secret.Question) ([]byte, error) {
	out, err := program{path: d.name, args: d.args(questionText(q)), env: d.env, abandon: d.abandon}.run(ctx)
	if err != nil {
		return nil, secret.ErrNobody
	}
	defer out.zero()
	switch {
	case out.ok:
		return trimLineEnd(out.stdout.bytes()), nil
	case noDisplay.Match(out.stderr.bytes()):
		return nil, secret.ErrNobody
	}
	return nil, secret.ErrCancelled
}

func findDialog(ctx context.Context) (dialog, bool) {
	if runtime.GOOS == "darwin" {
		return osascript, osascript.installed()
	}
	if onWSL() && powershell.installed() {
		return powershell, true
	}
	choices := slices.DeleteFunc([]dialog{zenity, kdialog}, func(d dialog) bool { return !d.installed() })
	if len(choices) == 0 {
		return dialog{}, false
	}
	env := desktopEnvironment(ctx)
	if !hasDisplay(env) {
		return dialog{}, false
	}
	d := choices[0]
	if strings.Contains(env["XDG_CURRENT_DESKTOP"], "KDE") {
		d = choices[len(choices)-1]
	}
	for name, value := range env {
		if value != "" {
			d.env = append(d.env, name+"="+value)
		}
	}
	return d, true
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
	if err != nil || !out.ok {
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
