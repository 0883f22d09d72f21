package audit

import (
	"crypto/rand"
	"encoding/json"
	"time"

	"pty-mcp/internal/audit/redact"
	"pty-mcp/internal/text/runes"
)

const (
	// maxCommand leaves 1 MiB room to grow by redaction, and still fits the collector's 8 MiB if every byte is escaped.
	maxCommand = 5 << 18
	// maxText is 2 KB with the mark of a cut.
	maxText = 2048 - len("…")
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
	return encode(struct {
		stamp
		CmdID string `json:"cmd_id"`
		User  string `json:"user"`
		Command
	}{newStamp(), cmdID, user, c})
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
