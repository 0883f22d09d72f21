package mcp

import (
	"context"
	"encoding/json"
	"reflect"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
)

// effect is what a tool can do to the world. It decides the annotations, by which some clients skip their approval.
type effect int

const (
	// runsAnything matches the protocol's defaults: destructive, in an open world.
	runsAnything effect = iota
	readsOnly
	adds
	adjusts
	destroys
)

// annotations leaves out hints that have no bearing or equal the default, as every byte costs context.
func (e effect) annotations() mcpgo.ToolAnnotation {
	switch e {
	case readsOnly:
		return mcpgo.ToolAnnotation{ReadOnlyHint: new(true)}
	case adds:
		return mcpgo.ToolAnnotation{DestructiveHint: new(false)}
	case adjusts:
		return mcpgo.ToolAnnotation{DestructiveHint: new(false), IdempotentHint: new(true)}
	case destroys:
		return mcpgo.ToolAnnotation{DestructiveHint: new(true), IdempotentHint: new(true)}
	default:
		return mcpgo.ToolAnnotation{DestructiveHint: new(true)}
	}
}

// spec is the part of a tool's declaration that its argument type doesn't give.
type spec struct {
	name string
	// title is what a client shows the person.
	title       string
	description string
	effect      effect
	// unaudited is for a tool that runs, types and writes nothing, or makes its own record. All others are audited,
	// whatever their annotations say.
	unaudited bool
	// urgent calls are admitted when the server is otherwise full, since they end other calls' waits.
	urgent bool
}

// warner is a result that embeds sessions.Notes. An array's warning goes into its listing.
type warner interface{ Warn(text string) }

type tool struct {
	spec
	params params
	// newArgs returns a pointer to an empty argument struct, which run takes once it is filled.
	newArgs func() any
	run     func(ctx context.Context, c *call) (any, error)
}

// declare makes a tool whose schema and decoding both follow the tags of Args (see param).
// The handler's result is marshalled as it stands, after any warnings are added to it.
func declare[Args, Result any](s spec, handle func(context.Context, *call, *Args) (Result, error)) *tool {
	return &tool{
		spec:    s,
		params:  paramsOf(reflect.TypeFor[Args]()),
		newArgs: func() any { return new(Args) },
		run: func(ctx context.Context, c *call) (any, error) {
			result, err := handle(ctx, c, c.args.(*Args))
			if ready, ok := any(result).(warner); ok {
				return ready, err
			}
			return &result, err // Warn needs a pointer
		},
	}
}

func (t *tool) definition() mcpgo.Tool {
	schema, err := json.Marshal(t.params.schema())
	if err != nil {
		panic(err) // a schema holds only strings
	}
	return mcpgo.Tool{Name: t.name, Title: t.title, Description: t.description, RawInputSchema: schema, Annotations: t.effect.annotations()}
}
