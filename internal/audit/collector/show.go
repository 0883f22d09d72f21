package collector

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"pty-mcp/internal/sys/cli"
)

const (
	// rememberedCommands is how many commands may come between one and an outcome that is still matched with it.
	rememberedCommands = 1 << 14
	maxHeld            = 4 << 10
)

var commandFields = []string{
	"tool", "user", "session_id", "type", "target", "raw", "line", "decision", "rule", "cwd", "env", "log_file", "record_file",
	"port", "key_path", "jump", "ai_tmux_path", "host_key_fingerprint", "ignore_host_key",
}

// awaited is a command whose outcome may follow.
type awaited struct {
	line  int
	shown bool
	held  string // its text, while its session is not known
}

type printer struct {
	session  string
	commands *recent[awaited]
	previous int // the last line shown
}

// Show prints a log, or one session of it, for a person. Only a record's heading starts at the margin.
// It does not check the chain. It goes on past lines that it can't read, and then returns an error.
func Show(w io.Writer, log io.Reader, session string) error {
	out := bufio.NewWriter(w)
	p := printer{session: session, commands: newRecent[awaited](rememberedCommands)}
	scanner := scanLines(log)
	var unreadable error
	for n := 1; scanner.Scan(); n++ {
		var f fields
		text := fmt.Sprintf("#%d unreadable\n", n)
		if json.Unmarshal(scanner.Bytes(), &f) == nil {
			text = p.render(n, f)
		} else if unreadable == nil {
			unreadable = fmt.Errorf("line %d is not a record", n)
		}
		if text != "" {
			p.previous = n
		}
		if _, err := out.WriteString(text); err != nil {
			return err
		}
	}
	return cmp.Or(out.Flush(), scanner.Err(), unreadable)
}

func (p *printer) render(n int, f fields) string {
	session := cmp.Or(f.text("session_id"), f.text("pty_session_id"))
	wanted := p.session == "" || p.session == session
	heading := fmt.Sprintf("#%d %s", n, cli.Visible(cmp.Or(f.text("ts"), f.text("chain_time"))))
	switch {
	case f["cmd"] != nil || f["tool"] != nil:
		text := heading + pairs(f, commandFields...) + "\n" + indent("  $ ", f.text("cmd"))
		command := awaited{line: n, shown: wanted}
		if !wanted && session == "" {
			if command.held = text; len(text) > maxHeld {
				command.held = strings.ToValidUTF8(text[:maxHeld], "") + " [cut]\n"
			}
		}
		p.commands.put(f.text("cmd_id"), command)
		if wanted {
			return text
		}
	case f["output_snippet"] != nil || f["output_bytes"] != nil:
		return p.outcome(heading, f, wanted)
	case f.text("event") == "records_dropped":
		// They may have been of any session.
		return heading + pairs(f, "event", "dropped") + "\n"
	case wanted:
		keys := slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(key string) bool {
			return slices.Contains([]string{"ts", "record_id", "chain_version", "chain_seq", "chain_time", "chain_prev", "chain_hash"}, key)
		})
		return heading + pairs(f, keys...) + "\n"
	}
	return ""
}

func (p *printer) outcome(heading string, f fields, wanted bool) string {
	command, known := p.commands.get(f.text("cmd_id"))
	switch {
	case !wanted && !command.shown:
		return ""
	case !known:
		heading += " outcome" + pairs(f, "cmd_id")
	case command.line == p.previous || command.held != "":
		heading = command.held + "  outcome"
	default:
		heading += fmt.Sprintf(" outcome of #%d", command.line)
	}
	return heading + pairs(f, "session_id", "state", "exit_code", "output_bytes", "error") + "\n" +
		indent("  | ", strings.TrimSuffix(f.text("output_snippet"), "\n"))
}

// pairs lists those of the fields that say something.
func pairs(f fields, keys ...string) string {
	var out strings.Builder
	for _, key := range keys {
		if value := f.text(key); value != "" && (key != "raw" || value != "false") {
			out.WriteString(" " + word(key) + "=" + word(value))
		}
	}
	return out.String()
}

// word quotes what could pass for several fields.
func word(text string) string {
	if text = cli.Visible(text); strings.ContainsAny(text, ` ="`) {
		return fmt.Sprintf("%q", text)
	}
	return text
}

func indent(margin, text string) string {
	if text == "" {
		return ""
	}
	var out strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		out.WriteString(margin + cli.Visible(line) + "\n")
	}
	return out.String()
}
