package keyboard

import (
	"pty-mcp/internal/fault"
	"pty-mcp/sessions/internal/monitor"
)

// PersonInControl reports whether a person has taken over.
func (k *Keyboard) PersonInControl() bool { return k.handovers%2 == 1 }

// Handovers counts each taking and each handing back of control.
func (k *Keyboard) Handovers() int { return k.handovers }

// TakeControl gives a person the keyboard, and stops an input that is being typed. The caller must HandBack.
func (k *Keyboard) TakeControl() error {
	switch {
	case k.Ended():
		return ErrClosed
	case k.PersonInControl():
		return fault.New(fault.HumanInControl, "another viewer has control")
	}
	k.Queue.StopTurn(ErrHumanInControl)
	k.handOver()
	return nil
}

// HandBack returns the keyboard to the agent.
func (k *Keyboard) HandBack() { k.handOver() }

func (k *Keyboard) handOver() {
	k.handovers++
	k.monitor.Signal(monitor.Rare)
}
