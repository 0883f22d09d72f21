// Package gate lets the maker of a call see, and refuse, each line of its input just before it is typed.
//
// A gate travels in the call's context, because the released Handle interface has no room for it.
package gate

import "context"

// Entry is a part of an input that is about to be typed: one line, or all that goes in at once, such as a paste.
type Entry struct {
	// Line is the number of its first line in the input, from 1.
	Line int `json:"line"`
	// Text is spelt as in the input, so keys are given by name.
	Text string `json:"text"`
	// Hidden is set if its first line goes where a password is being read.
	Hidden bool `json:"hidden,omitempty"`
	// State and Prompt say what the terminal is waiting for.
	State  string `json:"state,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	// Blind is set if the later lines of Text are typed without being asked about, so any of them may meet a password
	// prompt. That is so for raw text, and for a daemon that is too old to ask line by line.
	Blind bool `json:"blind,omitempty"`
	// SetUp is set for a line of our own, which puts hooks into a shell or takes them out. It is no part of the input.
	SetUp bool `json:"set_up,omitempty"`
	// Answer is set for the keys of one of the call's answers. They are no part of the input either.
	Answer bool `json:"answer,omitempty"`
}

// Gate lets an entry through by returning nil. It may take its time, which doesn't count against the call's
// timeout, but must return once ctx ends. Calls for one input never overlap, or outlast that input.
type Gate func(ctx context.Context, e Entry) error

type key struct{}

// With makes the inputs that are sent with the returned context pass a gate.
func With(ctx context.Context, g Gate) context.Context { return context.WithValue(ctx, key{}, g) }

// From returns a context's gate, or nil.
func From(ctx context.Context) Gate {
	g, _ := ctx.Value(key{}).(Gate)
	return g
}
