package wire

import (
	"pty-mcp/internal/transfer"
	"pty-mcp/sessions"
)

// The operations, as Op[params, result, event]. A server gives one a handler with rpc.Handle, and a client uses it
// with rpc.Call or rpc.Follow. All else that either side does differently for an operation follows from its row.
var (
	List   = define[None, []Row, None]("list", ForViewers)
	Open   = define[OpenParams, sessions.Opened, None]("open", Once|Consumes)
	Attach = define[AttachParams, sessions.Opened, None]("attach", Consumes)
	Info   = define[None, sessions.Info, None]("info", ForViewers)
	Report = define[None, sessions.Info, None]("report", Consumes)
	Resize = define[Size, None, None]("resize", 0)
	Close  = define[None, None, None]("close", Once)
	Hold   = define[None, None, Handover]("hold", 0)
	Tap    = define[TapParams, None, sessions.Chunk]("tap", 0)

	Send   = define[sessions.Input, sessions.Observation, GateEvent]("send", Once|Consumes|TypesInput|Gated)
	Read   = define[sessions.Wait, sessions.Observation, None]("read", Once|Consumes)
	Search = define[sessions.SearchRequest, sessions.Match, None]("search", Once|Consumes)
	Page   = define[sessions.PageRequest, sessions.Page, None]("page", Consumes)
	Screen = define[sessions.ScreenRequest, sessions.ScreenView, None]("screen", Consumes)
	News   = define[sessions.NewsRequest, sessions.NewsAnswer, None]("news", Once|Consumes)

	Configure = define[sessions.Change, None, None]("configure", Once|TypesInput)
	// A read that has answers types, so it needs an input's traits.
	ReadAnswering   = define[sessions.Wait, sessions.Observation, GateEvent]("read_answering", Once|Consumes|TypesInput|Gated)
	SearchAnswering = define[sessions.SearchRequest, sessions.Match, GateEvent]("search_answering", Once|Consumes|TypesInput|Gated)

	Transfer     = define[TransferParams, Transferred, GateEvent]("transfer", Once|Gated)
	TransferPart = define[PartParams, transfer.Batch, None]("transfer_part", 0)

	Brake      = define[BrakeParams, None, None]("brake", 0)
	AgentClose = define[None, None, None]("agent_close", Once)

	AwaitsSecret = define[None, sessions.SecretPrompt, None]("awaits_secret", 0)
	SendSecret   = define[SecretParams, int, None]("send_secret", Once|TypesInput)
	StageSecret  = define[SecretParams, None, None]("stage_secret", Once)

	Watch   = define[None, None, Delta]("watch", ForViewers)
	Peek    = define[PeekParams, sessions.Past, None]("peek", ForViewers)
	Control = define[None, None, Handover]("control", ForViewers)
	Type    = define[TypeParams, None, None]("type", Once|TypesInput|ForViewers)
	Break   = define[None, None, None]("break", Once|TypesInput|ForViewers)
	Dismiss = define[None, None, None]("dismiss", Once|ForViewers)

	Questions = define[None, None, OpenQuestions]("questions", ForViewers)
	Answer    = define[AnswerParams, None, None]("answer", ForViewers)
	// Approvals and calls have operations of their own, since an older viewer takes any question for a secret's.
	Requests = define[None, None, OpenQuestions]("requests", ForViewers)
	Respond  = define[RespondParams, None, None]("respond", ForViewers)
)

// Traits is a set of an operation's properties.
type Traits uint8

const (
	// Once marks what would type twice or lose output if it ran twice. It outlives its connection, and its answer
	// is kept until it is acknowledged.
	Once Traits = 1 << iota
	// Consumes marks an answer that uses something up, such as unread output or a warning. That is put back if
	// the answer is never delivered.
	Consumes
	// TypesInput marks a request that expires on its way, and that is reported as uncertain if no answer comes.
	TypesInput
	// Gated marks input that passes the gate in its caller's context. It needs Once, and GateEvent as its event.
	Gated
	// ForViewers marks what a pty-mcp process serves on its own socket. The rest would bypass its audit trail.
	ForViewers
)

// Is reports whether the set has any of the given traits.
func (t Traits) Is(traits Traits) bool { return t&traits != 0 }

// Op is an operation that takes params P, pushes events E while it runs, and answers with R.
type Op[P, R, E any] struct {
	Name string
	Traits
}

// None stands for no params, no result or no events.
type None struct{}

var byName = map[string]Traits{}

func define[P, R, E any](name string, traits Traits) Op[P, R, E] {
	byName[name] = traits
	return Op[P, R, E]{name, traits}
}

// Lookup finds an operation by its name.
func Lookup(name string) (traits Traits, known bool) {
	traits, known = byName[name]
	return traits, known
}
