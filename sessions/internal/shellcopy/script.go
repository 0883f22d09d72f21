package shellcopy

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

var (
	//go:embed common.sh
	commonScript string
	//go:embed upload.sh
	uploadScript string
	//go:embed download.sh
	downloadScript string
)

// consolePiece is how much of the script goes to a console at once.
const consolePiece = 700

// farScript joins the settings and a direction's script into one line of printable ASCII.
func farScript(settings, direction string) string {
	script := settings
	for line := range strings.Lines(direction + commonScript) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") {
			script += " " + line
		}
	}
	return script
}

// pathSetting sets p to a path that starts with / or ~, so that no tool takes it for an option.
// No .. is left in it: after a link, that would lead to another file than the rules have judged.
func pathSetting(given string) string {
	rest, atHome := strings.CutPrefix(given, "~")
	if !atHome {
		return assign("p", given)
	}
	home := `h=${HOME:-/nonexistent};h=${h%/};`
	for rest = "/" + path.Clean("."+rest); strings.HasPrefix(rest+"/", "/../"); rest = rest[len("/.."):] {
		home += `h=${h%/*};`
	}
	if strings.HasSuffix(given, "/") || rest == "" {
		rest += "/"
	}
	return assign("p", rest) + home + `p=$h$p;`
}

func uploadSettings(name string, mode fs.FileMode, overwrite bool) string {
	force := ""
	if overwrite {
		force = "y"
	}
	return assign("name", name) + fmt.Sprintf("mode=%o force=%s part=.pty-mcp-%.10s.part;", mode.Perm(), force, rand.Text())
}

// assign sets a variable to any text. The dot keeps a final newline.
func assign(variable, text string) string {
	var format strings.Builder
	for _, b := range []byte(text) {
		if 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '/' || b == '.' || b == '_' {
			format.WriteByte(b)
		} else {
			fmt.Fprintf(&format, `\%03o`, b)
		}
	}
	return fmt.Sprintf("%[1]s=$(printf '%[2]s.');%[1]s=${%[1]s%%.};", variable, format.String())
}

// pieces returns the script as it is sent.
func (c *Copy) pieces() [][]byte {
	if c.far.Console {
		return slices.Collect(slices.Chunk([]byte(c.script), consolePiece))
	}
	return [][]byte{[]byte(c.script)}
}

// Line is the one line that is typed at the prompt. It holds no name. It starts an sh, which owes nothing to the shell's
// options and aliases and can't change them. That turns the echo off, reads the script, and leaves the modes and $? as they were.
func (c *Copy) Line() string {
	var sizes string
	for _, piece := range c.pieces() {
		sizes += fmt.Sprint(" ", len(piece))
	}
	loader := fmt.Sprintf(`exec >&0 2>&0;trap : 1 2 3 15;s(){ printf "\035%%-%[1]d.%[1]ds\037" "$*";};g(){ dd bs=1 count=$1 2>/dev/null;};__pm=;`+
		`m=$(stty -g)&&{ stty -echo -icanon min 0 time %d;for n in%s;do s more;__pm=$__pm$(g $n)||break;done;[ ${#__pm} = %d ]&&eval "$__pm";stty $m;};s end;exit $0`,
		frameWidth, farSilence.Milliseconds()/100, sizes, len(c.script))
	if c.far.Fish {
		return ` command sh -c '` + loader + `' $status`
	}
	// The &&: keeps set -e from ending the shell, and the braces keep set -x quiet.
	return ` { ${BASH_VERSION+__pm_unlisted} command sh -c '` + loader + `' $?&&:;} 2>/dev/null`
}
