package keyboard

import (
	"context"
	"time"
)

const (
	maxReplies = 4 << 10
	// replyPatience is how long a program that asks without reading may hold up the keyboard.
	replyPatience = 250 * time.Millisecond
)

// replies holds the emulator's answers to the program's queries, so that it never blocks on a program that isn't reading.
type replies struct {
	queued  []byte
	sending bool
	sent    SentReplies
}

// SentReplies are those since the last Enter. If nobody read them, they stand on the line.
type SentReplies struct {
	// Text holds the latest of them.
	Text string
	// Offset is where the stream stood at the first, and At is when the last went in.
	Offset int64
	At     time.Time
}

// SentReplies returns the zero value if there have been none.
func (k *Keyboard) SentReplies() SentReplies { return k.replies.sent }

// ForgetReplies says that the replies so far are not on the line.
func (k *Keyboard) ForgetReplies() { k.replies.sent = SentReplies{} }

// QueueReply keeps an answer, unless too many are waiting. If it returns true, the caller must run SendReplies.
func (k *Keyboard) QueueReply(reply []byte) (needsSender bool) {
	r := &k.replies
	if len(r.queued)+len(reply) > maxReplies {
		return false
	}
	needsSender = !r.sending
	r.queued, r.sending = append(r.queued, reply...), true
	return needsSender
}

// SendReplies returns when the queue is empty or ctx has ended.
func (k *Keyboard) SendReplies(ctx context.Context) {
	for len(k.replies.queued) > 0 && k.awaitWriter(ctx) == nil {
		queued := k.replies.queued
		k.replies.queued = nil
		sent := &k.replies.sent
		if sent.Text == "" {
			sent.Offset = k.stream.End()
		}
		sent.Text = sent.Text[max(0, len(sent.Text)+len(queued)-maxReplies):] + string(queued)
		limited, cancel := context.WithTimeout(ctx, replyPatience)
		k.monitor.Unlocked(func() { _, _ = k.link.Write(limited, queued) }) // a program that doesn't take its answer has no use for it
		cancel()
		sent.At = time.Now()
		k.releaseWriter()
	}
	k.replies.sending = false
}

// Replying reports whether the program is owed an answer to a query.
func (k *Keyboard) Replying() bool { return k.replies.sending }
