package protocols

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// SuzukiKasami broadcasts numbered requests for a token, which P1 has at first.
// The token records how many requests of each node have been served, so its
// holder can tell a pending request from an old one.
type SuzukiKasami struct{}

// SuzukiKasamiState is one node of [SuzukiKasami].
type SuzukiKasamiState struct {
	// Requested is the highest request number heard from P1, P2, ... (RN in the paper).
	Requested []int
	// Served (LN) and Queue are the token's. A node without it has neither.
	Served []int
	Queue  Queue[model.Node]
}

// SuzukiKasamiMessage is a REQUEST with its Number, or the TOKEN.
type SuzukiKasamiMessage struct {
	Kind   Kind
	Number int
	Served []int
	Queue  Queue[model.Node]
}

// About implements [model.Describer].
func (SuzukiKasami) About() model.About {
	return model.About{Idea: "broadcast a numbered request; the token carries the queue"}
}

// Init implements [model.Initializer].
func (SuzukiKasami) Init(out model.Effects[SuzukiKasamiMessage]) SuzukiKasamiState {
	s := SuzukiKasamiState{Requested: make([]int, out.N())}
	if out.Self() == 1 {
		s.Served = make([]int, out.N())
	}
	return s
}

// Step implements [model.Protocol].
func (SuzukiKasami) Step(
	s SuzukiKasamiState, e model.Event[SuzukiKasamiMessage], out model.Effects[SuzukiKasamiMessage],
) SuzukiKasamiState {
	self := out.Self()
	switch {
	case e.Kind == model.Request && s.Served == nil:
		s.Requested[self-1]++
		out.Broadcast(SuzukiKasamiMessage{Kind: request, Number: s.Requested[self-1]})
	case e.Msg.Kind == request:
		s.Requested[e.From-1] = max(s.Requested[e.From-1], e.Msg.Number)
	case e.Msg.Kind == token:
		s.Served, s.Queue = e.Msg.Served, e.Msg.Queue
	case e.Kind == model.Exit:
		s.Served[self-1] = s.Requested[self-1]
	}
	if s.Served != nil && out.Phase() == model.Waiting {
		out.Enter()
	} else if s.Served != nil && out.Phase() == model.Idle {
		s.handOver(out)
	}
	return s
}

// handOver queues the pending requests, and sends the token to the first, if any.
func (s *SuzukiKasamiState) handOver(out model.Effects[SuzukiKasamiMessage]) {
	for node := range out.Others().All() {
		if s.Requested[node-1] == s.Served[node-1]+1 && !slices.Contains(s.Queue, node) {
			s.Queue = append(s.Queue, node)
		}
	}
	if next := s.Queue.pop(); next != 0 {
		out.Send(next, SuzukiKasamiMessage{Kind: token, Served: s.Served, Queue: s.Queue})
		s.Served, s.Queue = nil, nil
	}
}
