package typist

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"pty-mcp/internal/text/lazyre"
	"pty-mcp/sessions/internal/monitor"
	"pty-mcp/sessions/internal/screen/classify"
	"pty-mcp/sessions/internal/settle"
	"pty-mcp/sessions/internal/stream"
)

// maxBatch is well within the 4,096 bytes that a terminal's driver keeps for a program that has yet to read them.
const maxBatch = 2 << 10

var opensHereDocument = lazyre.New(`(?:^|[^<])<<(-?)\s*\\?['"]?([\w.-]+)`)

// typeHereDocument has the body of a here-document that line i has opened judged, types it if the shell is far, and returns
// the index of the next line to type. The shell runs nothing before the body's end, so its lines need not each wait for a round trip.
func (b *block) typeHereDocument(i int, at stream.Situation) (next int, err error) {
	opening := opensHereDocument().FindStringSubmatch(b.lines[i])
	if opening == nil || !at.Continuation || at.Kind != classify.Shell {
		return i + 1, nil
	}
	next = i + 1
	end := next + slices.IndexFunc(b.lines[next:], func(line string) bool {
		return line == opening[2] || opening[1] == "-" && strings.TrimLeft(line, "\t") == opening[2]
	})
	if next < end {
		at, err = b.judgeBody(b.lines[next:end], end, at)
	}
	// A console has no flow control, and may drop what comes in a burst.
	for next < end && err == nil && at.Facts.Far() && !b.Link.Traits().Console {
		count := batchSize(b.lines[next:end])
		err = b.typeBatch(next, count, at)
		next += count
	}
	return next, err
}

// batchSize says how many lines may go in one write. One with a tab goes alone, so that an editor is ready for its quoting.
func batchSize(lines []string) (count int) {
	size := 0
	for _, line := range lines {
		if size += len(line) + 1; size > maxBatch || strings.ContainsFunc(line, unicode.IsControl) {
			break
		}
		count++
	}
	return max(count, 1)
}

// typeBatch types some lines of a body, and waits for a prompt after each.
func (b *block) typeBatch(first, count int, at stream.Situation) error {
	b.lineNumber = first + 1
	text := strings.Join(b.lines[first:first+count], "\n")
	if _, err := b.pass(first+1, text, at); err != nil {
		return err
	}
	keys := stream.Keys{Text: text, Submits: true, Unseen: true}
	keys.Bytes = strings.NewReplacer("\n", b.Link.Enter(), "\t", quoteNext+"\t").Replace(text + "\n")
	if err := b.press(keys, at); err != nil {
		return err
	}
	from, gap := b.Stream.Last().Offset, b.Link.Pace().Gap
	withEcho := count + strings.Count(text, at.Prompt)
	done := b.await(time.Until(b.Deadline), func(now time.Time) monitor.Pause {
		prompts, quiet := b.Stream.Count(from, at.Prompt), b.Stream.Quiet(now)
		allCame := prompts >= withEcho && quiet >= gap || prompts >= count && quiet >= settle.LongQuiet
		return monitor.Pause{Done: allCame || b.Stream.Exited(), Limit: gap}
	})
	if !done {
		b.Stream.EndUnseen()
		return b.stopped()
	}
	return nil
}
