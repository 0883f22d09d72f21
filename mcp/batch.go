package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
)

// batchRevision is the one revision of the protocol in which a line may be an array of messages.
const batchRevision = mcpgo.ProtocolVersion20250326

// batchIn returns the messages of a line that is a batch, and otherwise nil.
func (c *connection) batchIn(line []byte) (messages []json.RawMessage) {
	if !c.takesBatches || !bytes.HasPrefix(bytes.TrimSpace(line), []byte("[")) || json.Unmarshal(line, &messages) != nil {
		return nil
	}
	return messages
}

// batch gathers the answers to one, which are written together.
type batch struct {
	mu      sync.Mutex
	due     int
	answers []outgoing
}

// add returns all the answers once it has the last. An empty one stands for a message that needs none.
func (b *batch) add(answer outgoing) (all outgoing, complete bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answers, b.due = append(b.answers, answer), b.due-1
	return outgoing{batch: b.answers}, b.due == 0
}

// dispatchBatch starts the requests in their order, as if each had come on a line of its own.
func (c *connection) dispatchBatch(ctx context.Context, messages []json.RawMessage) {
	if len(messages) == 0 || len(messages) > maxFlights {
		c.out.sendFromLoop(outgoing{line: envelope{}.refusal(fmt.Errorf("a batch must hold 1 to %d messages", maxFlights))})
		return
	}
	b := &batch{due: len(messages)}
	deliver := func(answer outgoing) {
		if all, complete := b.add(answer); complete {
			c.out.deliver(all)
		}
	}
	for _, message := range messages {
		if reply, j, taken := c.dispatch(ctx, message, deliver); j != nil {
			c.starter.Go(j.run)
		} else if !taken {
			if all, complete := b.add(outgoing{line: reply}); complete {
				c.out.sendFromLoop(all)
			}
		}
	}
}
