package fieldbugs

import "github.com/dmxcheck/dmxcheck/model"

// RicartAgrawala keeps its sequence numbers modulo 2N-1. That is enough, as long
// as no two numbers that are compared lie N or more apart.
type RicartAgrawala struct {
	Flaw string `opt:"flaw" choices:"none,forgets-own-number"`
}

// ForgetsOwnNumber is the flaw of [RicartAgrawala]: a node's own request does not
// raise the highest number that it has seen. Without the modulus that is harmless.
// With it the node falls N behind, takes a new number for an old one, and then
// overtakes a request that it has already answered.
const ForgetsOwnNumber = "forgets-own-number"

// RicartAgrawalaState is one node of [RicartAgrawala].
type RicartAgrawalaState struct {
	Mine, Highest     int
	Replied, Deferred model.Set
}

// A Numbered is a message of [RicartAgrawala].
type Numbered struct {
	Kind string
	Seq  int
}

// About implements [model.Describer].
func (RicartAgrawala) About() model.About { return model.About{Network: model.FIFO} }

// Step implements [model.Protocol].
func (r RicartAgrawala) Step(
	s RicartAgrawalaState, e model.Event[Numbered], out model.Effects[Numbered],
) RicartAgrawalaState {
	modulus := 2*out.N() - 1
	before := func(a, b int) bool { return a != b && (b-a+modulus)%modulus < out.N() }
	switch {
	case e.Kind == model.Request:
		s.Mine = (s.Highest + 1) % modulus
		if r.Flaw != ForgetsOwnNumber { // flaw: this is left out
			s.Highest = s.Mine
		}
		out.Broadcast(Numbered{"REQUEST", s.Mine})
	case e.Msg.Kind == "REQUEST":
		if before(s.Highest, e.Msg.Seq) {
			s.Highest = e.Msg.Seq
		}
		if out.Phase() != model.Idle && (before(s.Mine, e.Msg.Seq) || s.Mine == e.Msg.Seq && out.Self() < e.From) {
			s.Deferred.Add(e.From)
		} else {
			out.Send(e.From, Numbered{Kind: "REPLY"})
		}
	case e.Msg.Kind == "REPLY":
		s.Replied.Add(e.From)
	case e.Kind == model.Exit:
		out.Multicast(s.Deferred, Numbered{Kind: "REPLY"})
		s = RicartAgrawalaState{Highest: s.Highest}
	}
	if out.Phase() == model.Waiting && s.Replied == out.Others() {
		out.Enter()
	}
	return s
}
