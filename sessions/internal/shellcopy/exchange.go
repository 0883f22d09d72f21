package shellcopy

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"pty-mcp/internal/transfer"
	"pty-mcp/sessions/internal/rawline"
)

const (
	// farSilence is how long the far side waits for the rest of a request.
	farSilence = 3 * time.Second
	// patience is how long a reply may take. The far side needs two of its silences to recover from a loss.
	patience = 3*farSilence + time.Second
	// silences is how often that may pass while a request is still going out, or a slow step is at work.
	silences = 30
	// grace is how long the step in progress may go on after a cancellation.
	grace = 3 * time.Second
	// closingTime bounds the way back to the prompt.
	closingTime = 20 * time.Second
	// echoQuiet is the silence that ends a shell's echo of what was not meant for it.
	echoQuiet = 500 * time.Millisecond
	// maxForeign bounds what others may print during a transfer.
	maxForeign = rawline.Capacity / 2

	// killLine ends all that is sent after the script, and Enter is never sent. So whatever shell or device gets
	// some of it, because the far side or an ssh on the way has died, runs nothing and is left with an empty line.
	killLine  = "\x15"
	interrupt = "\x03"
	// requestSize is that of every request, without the block that may follow.
	requestSize = 48
)

var (
	errEnded   = errors.New("the far side's script has ended")
	errDamaged = transfer.Failed("bytes were lost or changed on the line, so the file was not kept; try again, or at a lower speed")
	errChatter = transfer.Failed("too much else was printed during the transfer, so the file was not kept; stop the job or the log that prints, and try again")
)

// exchange is the talk with the far script. One request is out at a time, which is all the flow control that it needs.
type exchange struct {
	line *rawline.Line
	// ctx stops new requests. lingering, which ends a little later, stops the one that is out.
	ctx, lingering context.Context

	// Aside collects what the session's output is to have.
	Aside
	// started is set once the script has spoken, and ended once it has said that it is over or a prompt has.
	started, ended bool
	// unanswered is set while something that was sent may not have been read by the script.
	unanswered bool
	// due is how many characters of base64 may yet come, and block is those that have.
	due   int
	block []byte
	// put is an upload's latest request, with its block.
	put []byte
}

func request(words ...any) []byte {
	return fmt.Appendf(nil, "#%-*s%s", requestSize-2, strings.TrimSpace(fmt.Sprintln(words...)), killLine)
}

// ask sends a message, and returns the words of the reply. It waits through so many silences after the message has gone out.
func (x *exchange) ask(message []byte, waits int) ([]string, error) {
	if x.ctx.Err() != nil {
		return nil, context.Cause(x.ctx)
	}
	if len(x.Foreign) > maxForeign {
		return nil, errChatter
	}
	// A shell that got the message instead would echo it, so reading must go on meanwhile.
	ctx, stop := context.WithCancelCause(x.lingering)
	written := make(chan struct{})
	defer func() { stop(nil); <-written }()
	x.unanswered = true
	go func() {
		defer close(written)
		if err := x.line.Type(ctx, message); err != nil {
			stop(err)
		}
	}()
	for range silences {
		wasOut := isClosed(written)
		reply, err := x.reply(ctx, patience/2)
		if !errors.Is(err, rawline.ErrSilent) {
			x.unanswered = err != nil
			return reply, err
		}
		if wasOut {
			if waits--; waits == 0 {
				break
			}
		}
	}
	return nil, rawline.ErrSilent
}

// fetch is ask for a reply that follows up to size bytes of data. What it lacks of them is for a checksum to find.
func (x *exchange) fetch(message []byte, size int) (data []byte, reply []string, err error) {
	x.block, x.due = x.block[:0], base64.StdEncoding.EncodedLen(size)
	if reply, err = x.ask(message, 6); err != nil {
		return nil, nil, err
	}
	if data, err = base64.StdEncoding.AppendDecode(nil, x.block); err != nil {
		return nil, nil, errDamaged
	}
	return data, reply, nil
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// reply reads up to the next reply, which has at least one word.
func (x *exchange) reply(ctx context.Context, patience time.Duration) ([]string, error) {
	for seen := 0; ; {
		output, err := x.line.Peek(ctx, seen+1, patience)
		reply, used := x.take(output)
		x.line.Discard(used)
		seen = len(output) - used
		switch {
		case len(reply) > 0 && reply[0] == "end", reply == nil && commandEnd.Match(output[used:]):
			x.ended = true
			return nil, errEnded
		case len(reply) > 0:
			return reply, nil
		case err != nil:
			return nil, err
		case seen > maxForeign:
			x.keep(output[used:])
			x.line.Discard(seen)
			return nil, errChatter
		}
	}
}

// take uses frames up to the first reply.
func (x *exchange) take(output []byte) (reply []string, used int) {
	for len(reply) == 0 {
		f, end := cutFrame(output[used:], min(x.due, frameWidth))
		if end == 0 {
			return nil, used
		}
		used += end
		x.keep(f.foreign)
		switch {
		case f.opener == opensReply:
			x.started, reply = true, strings.Fields(string(f.text))
		case f.opener == opensData && len(f.text) <= x.due:
			x.block, x.due = append(x.block, f.text...), x.due-len(f.text)
		}
	}
	return reply, used
}

// keep sets output aside that is not the script's. There is room for what comes before errChatter takes effect.
func (x *exchange) keep(output []byte) {
	kept := &x.Foreign
	if !x.started {
		kept = &x.Echo
	}
	*kept = append(*kept, output[:min(len(output), 16*maxForeign-len(*kept))]...)
}

// leave ends the script, and takes all up to the shell's next prompt off the line.
func (x *exchange) leave(failed bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(x.ctx), closingTime)
	defer cancel()
	x.quit(ctx)
	output := x.awaitPrompt(ctx)
	if !x.unanswered && x.ended {
		x.line.Discard(len(output))
		x.Prompt, x.Orderly = output, true
	} else {
		x.salvage(ctx, output)
	}
	if failed {
		x.Foreign = ours().ReplaceAll(x.Foreign, nil)
	}
}

func (x *exchange) quit(ctx context.Context) {
	message := request("quit")
	if x.unanswered {
		message = []byte(interrupt)
	}
	for tries := 0; !x.ended && tries < 3; tries++ {
		if x.line.Type(ctx, message) != nil {
			x.unanswered = true
			return
		}
		// Any other reply is to an earlier request, or says that this one was damaged.
		_, err := x.reply(ctx, patience/2)
		x.unanswered = x.unanswered || !errors.Is(err, errEnded)
		if message = request("quit"); !x.started && errors.Is(err, rawline.ErrSilent) {
			return
		}
	}
}

// awaitPrompt returns what is on the line once that holds a prompt, or none is to be expected.
func (x *exchange) awaitPrompt(ctx context.Context) []byte {
	output := x.line.Waiting()
	for x.ended && !promptEnd.Match(afterCommand(output)) && !query.Match(afterCommand(output)) && len(output) < maxForeign {
		var err error
		if output, err = x.line.Peek(ctx, len(output)+1, farSilence); err != nil {
			break
		}
	}
	return output
}

func afterCommand(output []byte) []byte {
	if at := commandEnd().FindIndex(output); at != nil {
		return output[at[0]:]
	}
	return nil
}

// salvage keeps output up to the first prompt's end, and clears the line of any of our messages that have landed there.
func (x *exchange) salvage(ctx context.Context, output []byte) {
	x.line.Discard(len(output))
	prompt := afterCommand(output)
	if prompt == nil { // the shell has no hooks, if there is one
		lastLine := bytes.LastIndexByte(output, '\n') + 1
		x.keep(output[:lastLine])
		x.Prompt = ours().ReplaceAll(output[lastLine:], nil)
		_ = x.line.Type(ctx, []byte(killLine)) // a line that is lost needs no clearing
		x.dropEcho(ctx, nil)
		return
	}
	x.keep(output[:len(output)-len(prompt)])
	prompt = x.answerQueries(ctx, prompt)
	for !promptEnd.Match(prompt) && len(prompt) < maxForeign {
		more, err := x.line.Peek(ctx, 1, farSilence)
		x.line.Discard(len(more))
		if prompt = x.answerQueries(ctx, append(prompt, more...)); err != nil {
			break
		}
	}
	if at := promptEnd().FindIndex(prompt); at != nil {
		x.Prompt = withoutEcho(prompt[:at[1]], x.put)
		x.dropEcho(ctx, prompt[at[1]:])
	} else {
		x.Prompt = ours().ReplaceAll(prompt, nil)
	}
	// What was queued while the terminal was raw is beyond the reach of killLine in a shell without a line editor.
	if x.line.Type(ctx, []byte(killLine+interrupt)) == nil {
		x.dropEcho(ctx, nil)
	}
}

// answerQueries returns output without its queries. fish waits for the answer to one, and would only then echo what it has been sent.
func (x *exchange) answerQueries(ctx context.Context, output []byte) []byte {
	if bytes.Contains(output, []byte("\x1b[0c")) {
		_ = x.line.Type(ctx, []byte("\x1b[?1;2c")) // the next read finds a line that is lost
	}
	return query().ReplaceAll(output, nil)
}

// dropEcho drops echo, and all that follows it until the line is quiet, except for what the emulator must know.
func (x *exchange) dropEcho(ctx context.Context, echo []byte) {
	for err := error(nil); err == nil; {
		if echo = x.answerQueries(ctx, echo); len(x.Prompt) < maxForeign {
			x.Prompt = append(x.Prompt, bytes.Join(editorSetting().FindAll(echo, -1), nil)...)
		}
		echo, err = x.line.Peek(ctx, 1, echoQuiet)
		x.line.Discard(len(echo))
	}
}
