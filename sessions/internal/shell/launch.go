package shell

import (
	"os"
	"path/filepath"

	"pty-mcp/internal/text/shellword"
)

// Launch is how to start a shell.
type Launch struct {
	Args []string // after the program's name
	Env  map[string]string
	// Dir holds the start-up files, or is empty. The caller removes it when the shell has ended.
	Dir string
}

type options struct{ login, noRC, noProfile bool }

// Prepare says how to start a shell so that it reads the user's rc files, leaves their history file alone, and has our hooks.
// It returns nil unless argv starts an interactive shell that it knows. With an empty key, the shell
// sends no marks. env is the environment that the shell would otherwise get.
func Prepare(argv []string, key string, env map[string]string) (*Launch, error) {
	var o options
	var kept []string
	for _, arg := range argv[1:] {
		switch arg {
		case "-l", "--login", "-il", "-li":
			o.login = true
		case "-i", "--interactive":
		case "--norc", "--no-rcs", "-f":
			o.noRC = true
		case "--noprofile":
			o.noProfile = true
		case "--noediting", "--no-config", "-N", "--private", "-P":
			kept = append(kept, arg)
		default:
			return nil, nil
		}
	}
	hooks := func(d dialect) string {
		if key == "" {
			return d.literal
		}
		return d.script(Install{Key: key, Near: true}) + d.hello(key, "")
	}
	switch filepath.Base(argv[0]) {
	case "bash":
		return bash(o, kept, hooks(bashDialect))
	case "zsh":
		return zsh(o, env, hooks(zshDialect))
	case "fish":
		if o.login {
			kept = append(kept, "--login")
		}
		return &Launch{Args: append(kept, "--interactive", "--init-command", "set -g fish_history ''\n"+hooks(fishDialect))}, nil
	}
	return nil, nil
}

func bash(o options, kept []string, hooks string) (*Launch, error) {
	user := "if [ -r ~/.bashrc ]; then . ~/.bashrc; fi\n"
	switch {
	case o.login && o.noProfile, !o.login && o.noRC:
		user = ""
	case o.login: // a login shell ignores --rcfile, so read what one would
		user = `if [ -r /etc/profile ]; then . /etc/profile; fi
if [ -r ~/.bash_profile ]; then . ~/.bash_profile
elif [ -r ~/.bash_login ]; then . ~/.bash_login
elif [ -r ~/.profile ]; then . ~/.profile; fi
`
	}
	dir, err := write(map[string]string{
		"bashrc": "unset HISTFILE\n" + user + "unset HISTFILE\n" + hooks,
	})
	return &Launch{Args: append(kept, "--rcfile", filepath.Join(dir, "bashrc"), "-i"), Dir: dir}, err
}

// zsh reads its files from ZDOTDIR. Each of ours runs the user's with their own ZDOTDIR in place.
func zsh(o options, env map[string]string, hooks string) (*Launch, error) {
	const restore = "if (( ${+__pm_user_dir} )); then export ZDOTDIR=$__pm_user_dir; else unset ZDOTDIR; fi\n"
	const redirect = "if (( ${+ZDOTDIR} )); then __pm_user_dir=$ZDOTDIR; fi\nZDOTDIR=$__pm_dir\n"
	names, args := []string{".zshenv", ".zshrc"}, []string{"-i"}
	if o.login {
		names, args = []string{".zshenv", ".zprofile", ".zshrc", ".zlogin"}, []string{"-i", "-l"}
	}
	first := "__pm_dir=$ZDOTDIR\n"
	if dir, ok := env["ZDOTDIR"]; ok {
		first += "__pm_user_dir=" + shellword.Quote(dir) + "\n"
	}
	if o.noRC {
		args = append(args, "-d")
	}
	files := map[string]string{names[0]: first}
	for i, name := range names {
		files[name] += "unset HISTFILE\n" + restore
		if !o.noRC {
			files[name] += `if [[ -r ${ZDOTDIR:-$HOME}/` + name + ` ]]; then source "${ZDOTDIR:-$HOME}/` + name + `"; fi` + "\n"
		}
		files[name] += "unset HISTFILE\n"
		if i < len(names)-1 {
			files[name] += redirect
		} else {
			files[name] += "unset __pm_dir __pm_user_dir\n" + hooks
		}
	}
	dir, err := write(files)
	return &Launch{Args: args, Env: map[string]string{"ZDOTDIR": dir}, Dir: dir}, err
}

// write makes a folder of files. The shell removes nothing itself, so that no rm runs in the user's name.
func write(files map[string]string) (string, error) {
	dir, err := os.MkdirTemp("", "pty-mcp-rc-")
	if err != nil {
		return "", err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			_ = os.RemoveAll(dir)
			return "", err
		}
	}
	return dir, nil
}
