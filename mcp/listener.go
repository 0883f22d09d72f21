package mcp

import mcpgo "github.com/mark3labs/mcp-go/mcp"

// listener is the client session that mcp-go needs for subscriptions/listen. Our lists never change, so all that
// it is sent is the acknowledgement, and the request then ends.
type listener chan mcpgo.JSONRPCNotification

func (listener) Initialize()       {}
func (listener) Initialized() bool { return true }
func (listener) SessionID() string { return "" }

func (l listener) NotificationChannel() chan<- mcpgo.JSONRPCNotification { return l }

func (l listener) passTo(out *outbox) {
	if len(l) > 0 {
		line, _ := encodeLine(<-l) // it holds the request's id, which was parsed as JSON
		out.deliver(outgoing{line: line})
	}
}
