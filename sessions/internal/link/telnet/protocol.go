package telnet

import (
	"bytes"
	"encoding/binary"
)

// Commands (RFC 854).
const (
	se   = 240
	brk  = 243
	sb   = 250
	will = 251
	wont = 252
	do   = 253
	dont = 254
	iac  = 255
)

// Options.
const (
	optBinary       = 0  // RFC 856
	optEcho         = 1  // RFC 857
	optNoGoAhead    = 3  // RFC 858
	optTerminalType = 24 // RFC 1091
	optWindowSize   = 31 // RFC 1073
	optComPort      = 44 // RFC 2217
)

const (
	terminalType = "xterm-256color"
	// maxSubnegotiation bounds one. What follows is output again, so that a stray IAC SB can't swallow a session.
	maxSubnegotiation = 512
	// maxSwitches bounds how often options are turned on with no output in between.
	maxSwitches = 32
)

// optionState is an option's state at one end. We never ask to turn one off, so these three of RFC 1143's are all that occur.
type optionState byte

const (
	off optionState = iota
	asked
	on
)

// position is where in a command the input stands.
type position byte

const (
	inData position = iota
	afterIAC
	afterVerb
	inSub
	inSubAfterIAC
)

// protocol is a client's side of Telnet. It does no I/O: bytes enter, and what is owed to the server collects in replies.
//
// Negotiation can't loop: a request is answered only if it changes a state or is refused, a refusal of something that is off is
// never answered, and we ask for each option once. A server that withdraws a request before our answer may take the two answers
// for requests of ours, again and again; maxSwitches ends that.
type protocol struct {
	rows, cols int
	// wantsComPort is set for RFC 2217.
	wantsComPort bool

	replies      []byte
	ours, theirs [256]optionState
	greeted      bool
	switches     int
	comPort      comPort

	at      position
	verb    byte
	sub     []byte
	afterCR bool
}

// greet asks for a clean 8-bit line. Plain Telnet waits with that until the server has negotiated, because at a raw port
// these bytes would be typed at the device.
func (p *protocol) greet() {
	if p.greeted {
		return
	}
	p.greeted = true
	ask := func(states *[256]optionState, verb, option byte) {
		if states[option] == off {
			states[option] = asked
			p.replies = append(p.replies, iac, verb, option)
		}
	}
	ask(&p.ours, will, optBinary)
	ask(&p.theirs, do, optBinary)
	ask(&p.theirs, do, optNoGoAhead)
	if p.wantsComPort {
		ask(&p.ours, will, optComPort)
	}
}

// receive takes the commands out of input, in place, and returns the output that is left.
func (p *protocol) receive(input []byte) []byte {
	output := input[:0]
	for _, b := range input {
		if !p.isData(b) {
			continue
		}
		p.switches = 0
		padding := b == 0 && p.afterCR && p.theirs[optBinary] != on
		if p.afterCR = b == '\r'; !padding {
			output = append(output, b)
		}
	}
	return output
}

// isData advances by one byte, and reports whether that is output.
func (p *protocol) isData(b byte) bool {
	at := p.at
	p.at = inData
	switch at {
	case inData:
		if b != iac {
			return true
		}
		p.at = afterIAC
	case afterIAC:
		return p.command(b)
	case afterVerb:
		p.negotiate(p.verb, b)
	case inSub:
		if b == iac {
			p.at = inSubAfterIAC
		} else {
			p.collect(b)
		}
	case inSubAfterIAC:
		switch b {
		case iac:
			p.collect(b)
		case se:
			p.subnegotiated(p.sub)
		default: // its end was lost
			return p.command(b)
		}
	}
	return false
}

// command takes the byte after an IAC, and reports whether that is output.
func (p *protocol) command(b byte) bool {
	switch b {
	case will, wont, do, dont:
		p.at, p.verb = afterVerb, b
	case sb:
		p.at, p.sub = inSub, p.sub[:0]
	}
	return b == iac || b < se // no command: qemu doesn't double the 0xFF in its output
}

func (p *protocol) collect(b byte) {
	if p.sub = append(p.sub, b); len(p.sub) < maxSubnegotiation {
		p.at = inSub
	}
}

func (p *protocol) negotiate(verb, option byte) {
	state, yes, no := &p.theirs[option], byte(do), byte(dont)
	agreed := option == optBinary || option == optNoGoAhead || option == optComPort && p.wantsComPort
	if verb == do || verb == dont {
		state, yes, no = &p.ours[option], will, wont
		agreed = agreed || option == optTerminalType || option == optWindowSize
	} else {
		agreed = agreed || option == optEcho
	}
	was := *state
	switch {
	case verb == wont || verb == dont:
		if *state = off; was == on {
			p.replies = append(p.replies, iac, no, option)
		}
	case !agreed, was == off && p.switches >= maxSwitches:
		p.replies = append(p.replies, iac, no, option)
	default:
		if *state = on; was == off {
			p.switches++
			p.replies = append(p.replies, iac, yes, option)
		}
		if verb == do && option == optWindowSize && was != on {
			p.resize(p.rows, p.cols)
		}
	}
	p.greet()
}

func (p *protocol) subnegotiated(sub []byte) {
	const is, send = 0, 1
	switch {
	case len(sub) < 2 || p.ours[sub[0]] != on:
	case sub[0] == optTerminalType && sub[1] == send:
		p.replies = append(p.replies, subnegotiation(optTerminalType, append([]byte{is}, terminalType...))...)
	case sub[0] == optComPort:
		p.comPort.hear(sub[1], sub[2:])
	}
}

func (p *protocol) resize(rows, cols int) {
	if p.rows, p.cols = rows, cols; p.ours[optWindowSize] == on {
		size := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, uint16(cols)), uint16(rows))
		p.replies = append(p.replies, subnegotiation(optWindowSize, size)...)
	}
}

func subnegotiation(option byte, body []byte) []byte {
	return append(append([]byte{iac, sb, option}, bytes.ReplaceAll(body, []byte{iac}, []byte{iac, iac})...), iac, se)
}

// escape returns data as it is sent. Each byte becomes one or two.
func escape(data []byte, isBinary bool) []byte {
	sent := make([]byte, 0, 2*len(data)) // growing would leave a copy of a secret that nobody zeroes
	for i, b := range data {
		switch sent = append(sent, b); {
		case b == iac:
			sent = append(sent, iac)
		case b == '\r' && !isBinary && !bytes.HasPrefix(data[i+1:], []byte{'\n'}):
			sent = append(sent, 0)
		}
	}
	return sent
}

// begun takes what escape made, of which n bytes have been sent. It returns how many bytes of data those stand for, and
// the second half of a pair that was cut, which must be sent before anything else.
func begun(escaped []byte, n int, isBinary bool) (count int, rest []byte) {
	end := 0
	for ; end < n; count++ {
		b := escaped[end]
		if end++; b == iac || b == '\r' && !isBinary && escaped[end] == 0 {
			end++
		}
	}
	return count, escaped[n:end]
}
