package audit

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"pty-mcp/internal/audit/redact"
	"pty-mcp/internal/text/runes"
)

const (
	// maxCommand leaves 1 MiB room to grow by redaction, and still fits the collector's 8 MiB if every byte is escaped.
	maxCommand = 5 << 18
	// maxText is 2 KB with the mark of a cut.
	maxText = 2048 - len("…")
	// maxEnv bounds the variables of one record together.
	maxEnv = 64 << 10
)

// stamp begins every record. The collector drops repeats by RecordID.
type stamp struct {
	RecordID string `json:"record_id"`
	TS       string `json:"ts"`
}

func newStamp() stamp {
	return stamp{RecordID: rand.Text(), TS: time.Now().UTC().Format("2006-01-02T15:04:05.000Z07:00")}
}

// clean redacts before it cuts, since half a secret may no longer be recognised.
func clean(text string, limit int) string { return runes.First(redact.Text(text), limit) }

func commandLine(cmdID, user string, c Command) []byte {
	c.Cmd, c.Target = clean(c.Cmd, maxCommand), clean(c.Target, maxText)
	c.Env = cleanEnv(c.Env)
	for _, text := range []*string{&c.Cwd, &c.LogFile, &c.RecordFile, &c.KeyPath, &c.Jump, &c.AITmuxPath, &c.HostKeyFingerprint} {
		*text = clean(*text, maxText)
	}
	return encode(struct {
		stamp
		CmdID string `json:"cmd_id"`
		User  string `json:"user"`
		Command
	}{newStamp(), cmdID, user, c})
}

// cleanEnv keeps as many variables as fit, and says under the name "…" how many did not.
func cleanEnv(env map[string]string) map[string]string {
	cleaned, size := map[string]string{}, 0
	for _, name := range slices.Sorted(maps.Keys(env)) {
		value := runes.First(redact.Variable(name, env[name]), maxText)
		if size += len(name) + len(value); size > maxEnv {
			cleaned["…"] = fmt.Sprintf("%d more", len(env)-len(cleaned))
			break
		}
		cleaned[name] = value
	}
	return cleaned
}

func outcomeLine(cmdID string, o Outcome) []byte {
	o.Error = clean(o.Error, maxText)
	return encode(struct {
		stamp
		CmdID   string `json:"cmd_id"`
		Snippet string `json:"output_snippet"`
		Bytes   int    `json:"output_bytes"`
		Outcome
	}{newStamp(), cmdID, clean(o.Output, maxText), len(o.Output), o})
}

func credentialLine(c Credential) []byte {
	c.Purpose, c.Error = clean(c.Purpose, maxText), clean(c.Error, maxText)
	return encode(struct {
		stamp
		Credential
	}{newStamp(), c})
}

// dropNotice stands in the trail for records that were lost.
type dropNotice struct {
	stamp
	Event   string `json:"event"`
	Dropped int    `json:"dropped"`
}

func dropLine(recordID string, dropped int) []byte {
	notice := dropNotice{newStamp(), "records_dropped", dropped}
	notice.RecordID = recordID
	return encode(notice)
}

// noticed returns the count in a drop notice, and 0 for any other line.
func noticed(line []byte) int {
	var notice dropNotice
	if json.Unmarshal(line, &notice) != nil {
		return 0
	}
	return notice.Dropped
}

func encode(record any) []byte {
	line, _ := json.Marshal(record) // strings, numbers and booleans cannot fail
	return append(line, '\n')
}
