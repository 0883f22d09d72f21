// Package brake is the switch behind `pty-mcp pause`, which all of a user's processes share.
//
// A pause is an empty file in each of two places, and either is enough. The one below the home outlasts a restart of
// the machine, and reaches a server whose client has stripped PTY_MCP_RUNTIME_DIR. XDG_STATE_HOME is not followed,
// because clients strip that too. The one in the runtime folder reaches a server that has been given another home.
package brake

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/atomicfile"
	"pty-mcp/internal/sys/dirs"
)

// ErrPaused is the answer to an agent during a pause.
var ErrPaused = fault.New(fault.HumanInControl, "a person has paused all agents; reading still works, and the rest must wait until they resume")

// markers returns the paths of the files that mean a pause.
func markers() []string {
	runtime, home := dirs.RuntimePath(), home()
	if known := latest.Load(); known != nil && known.runtime == runtime && known.home == home {
		return known.markers
	}
	all := []string{filepath.Join(runtime, "paused")}
	if home != "" {
		all = append(all, filepath.Join(home, ".local/state/pty-mcp/paused"))
	}
	latest.Store(&places{runtime, home, all})
	return all
}

// places are the markers for one runtime folder and home.
type places struct {
	runtime, home string
	markers       []string
}

// latest saves building the paths before every key.
var latest atomic.Pointer[places]

func home() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

// checkMarker counts a file that can't be looked for as a pause. What belongs to another user can't have been our pause.
func checkMarker(marker string) error {
	if syscall.Lstat(marker, new(syscall.Stat_t)) == syscall.ENOENT { // the usual answer, without the garbage of os.Lstat
		return nil
	}
	info, err := os.Lstat(marker)
	switch {
	case err == nil && ours(info):
		return ErrPaused
	case err == nil, isAbsent(err):
		return nil
	}
	if behindOthersFolder(marker) {
		return nil
	}
	return fault.New(fault.HumanInControl, "agents count as paused, because a pause can't be ruled out (%v); a person must make that folder readable", err)
}

// behindOthersFolder reports whether the way to the file ends at another user's folder, such as one that a program
// under sudo has left in the home.
func behindOthersFolder(path string) bool {
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		if folder, err := os.Stat(path); err == nil {
			return !ours(folder)
		}
	}
	return false
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func ours(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return !ok || int(stat.Uid) == os.Getuid()
}

// Check returns a HUMAN_IN_CONTROL error during a pause. It is cheap enough to call before every key.
func Check() error {
	for _, marker := range markers() {
		if err := checkMarker(marker); err != nil {
			return err
		}
	}
	return nil
}

// Engaged reports whether agents are paused.
func Engaged() bool { return Check() != nil }

// Engage pauses all agents. It writes as many of the files as it can, so Engaged may hold even after an error.
func Engage() error {
	var failures []error
	for _, marker := range markers() {
		err := os.MkdirAll(filepath.Dir(marker), 0o700)
		if err == nil {
			err = atomicfile.Replace(marker, nil)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("write %s: %w", marker, err))
		}
	}
	return errors.Join(failures...)
}

// Release ends a pause, if there is one.
func Release() error {
	var failures []error
	for _, marker := range markers() {
		if checkMarker(marker) == nil {
			continue
		}
		if err := os.Remove(marker); err != nil && !isAbsent(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
