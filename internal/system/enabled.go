package system

import (
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Step is one thing that can happen next.
type Step struct {
	Kind model.Kind
	// Shared marks a request that is not exclusive.
	Shared bool
	// Node is where it happens; for a message, the receiver.
	Node model.Node
	// Peer is the sender of the message, the node suspected, or the node that
	// prompts a request.
	Peer model.Node
	// Index is the message's place among those in flight from Peer to Node.
	Index int
	Timer string
}

// IsPrompted reports whether the step is a request that another node prompts.
func (s Step) IsPrompted() bool { return s.Kind == model.Request && s.Peer != 0 }

// Category is what steps are counted by: "request", "deliver VOTE", "timer lease".
// It takes the message that the step consumes, or the zero Message.
func (s Step) Category(consumed Message) string {
	detail := s.Timer
	if !consumed.IsNotice() {
		detail, _, _ = strings.Cut(consumed.Text(), " ")
	}
	return strings.TrimSpace(s.Kind.String() + " " + detail)
}

// OwnSteps appends the steps open to a node that need no message, and are not
// prompted. Faults among them may have been used up, and timers may not be due.
func (s *System) OwnSteps(steps []Step, node model.Node, l Local) []Step {
	if s.MayRequest(node, l) {
		steps = s.appendRequests(steps, node, 0)
	}
	if l.Phase == model.Critical {
		steps = append(steps, Step{Kind: model.Exit, Node: node})
	}
	for _, timer := range l.Timers {
		steps = append(steps, Step{Kind: model.Timer, Node: node, Timer: timer.Name})
	}
	if l.mayHeal() {
		steps = append(steps, Step{Kind: model.Heal, Node: node})
	}
	for i := range s.faults {
		if fault := &s.faults[i]; fault.open != nil && fault.open(s, node, l) {
			steps = s.appendFault(steps, node, fault.Kind)
		}
	}
	return steps
}

// appendRequests appends a request in each mode that the protocol has.
func (s *System) appendRequests(steps []Step, node, prompter model.Node) []Step {
	steps = append(steps, Step{Kind: model.Request, Node: node, Peer: prompter})
	if s.about.Shared {
		steps = append(steps, Step{Kind: model.Request, Node: node, Peer: prompter, Shared: true})
	}
	return steps
}

func (s *System) appendFault(steps []Step, node model.Node, kind model.Kind) []Step {
	if kind != model.FalseAlarm {
		return append(steps, Step{Kind: kind, Node: node})
	}
	for _, peer := range s.nodes {
		if peer != node {
			steps = append(steps, Step{Kind: kind, Node: node, Peer: peer})
		}
	}
	return steps
}

// MayRequest reports whether a node is idle and has a round left.
func (s *System) MayRequest(node model.Node, l Local) bool {
	rounds := s.rounds[s.Index(node)]
	return l.Phase == model.Idle && (l.Requests < rounds || rounds == model.Unbounded)
}

// Fates appends what may become of a message that could be delivered next. Faults
// among them may have been used up.
func (s *System) Fates(kinds []model.Kind, m Message) []model.Kind {
	if m.IsNotice() {
		return append(kinds, model.Suspect)
	}
	kinds = append(kinds, model.Deliver)
	for i := range s.faults {
		if s.faults[i].open == nil {
			kinds = append(kinds, s.faults[i].Kind)
		}
	}
	return kinds
}

// KeepsOrder reports whether only the oldest message between two nodes may be
// delivered. A causal network may hold that back too; see [Causality.Blocked].
func (s *System) KeepsOrder() bool { return s.settings.Network != model.Unordered }

// Milestone is what a request or an exit adds to [System.Progress]. It outweighs the
// clocks, so that a search in order of progress tries few requests before many.
const Milestone = 1 << 10

// Progress is a number that no step lowers. Within a bounded number of rounds each
// request and exit raises it, and so does the clock, unless a restart may set that back.
func (s *System) Progress(node model.Node, l Local) int {
	rounds, ticks := s.rounds[s.Index(node)], 0
	if !s.Unbounded() && !s.allows(model.Restart) {
		ticks = Milestone
	}
	switch {
	case rounds == model.Unbounded:
		return 0
	case l.GoneForGood():
		return 2*rounds*Milestone + ticks
	case l.Phase == model.Waiting || l.Phase == model.Critical:
		return (2*l.Requests-1)*Milestone + min(l.Clock, ticks)
	}
	return 2*l.Requests*Milestone + min(l.Clock, ticks)
}

// Deliverable is how many of a channel's messages, from the oldest, could be
// delivered next.
func (w *World) Deliverable(from, to model.Node) int {
	queued := len(w.Channel(from, to))
	switch {
	case queued == 0 || !w.sys.KeepsOrder():
		return queued
	case w.sys.settings.Network == model.Causal && w.causality.Blocked(from, to):
		return 0
	}
	return 1
}

// Steps lists all that can happen next. Prompted requests are part of it only
// while fifo is checked.
func (w *World) Steps(prompts bool) []Step {
	var steps []Step
	for _, node := range w.sys.nodes {
		steps = w.AppendOwnSteps(steps, node, prompts)
		for _, from := range w.sys.nodes {
			for i := range w.Deliverable(from, node) {
				steps = w.AppendFates(steps, from, node, i)
			}
		}
	}
	return steps
}

// AppendOwnSteps appends the steps of one node that need no message.
func (w *World) AppendOwnSteps(steps []Step, node model.Node, prompts bool) []Step {
	l, before := w.Local(node), len(steps)
	steps = w.sys.OwnSteps(steps, node, l)
	possible := slices.DeleteFunc(steps[before:], func(s Step) bool {
		return !w.affords(s.Kind) || s.Kind == model.Timer && !w.Due(node, s.Timer)
	})
	steps = steps[:before+len(possible)]
	if prompts && !w.sys.settings.NoPrompts && w.sys.MayRequest(node, l) {
		for prompter := range w.phases[model.Waiting].All() {
			steps = w.sys.appendRequests(steps, node, prompter)
		}
	}
	return steps
}

// AppendFates appends the steps that act on one deliverable message.
func (w *World) AppendFates(steps []Step, from, to model.Node, index int) []Step {
	var kinds [3]model.Kind
	for _, kind := range w.sys.Fates(kinds[:0], w.Channel(from, to)[index].Message) {
		if w.affords(kind) {
			steps = append(steps, Step{Kind: kind, Node: to, Peer: from, Index: index})
		}
	}
	return steps
}

func (w *World) affords(k model.Kind) bool {
	_, ok := w.sys.Spend(w.unused, k)
	return ok
}

// Enabled reports whether a step, which may be nonsense, is one of [World.Steps].
func (w *World) Enabled(step Step, prompts bool) bool {
	var buffer [8]Step
	switch {
	case !w.sys.Has(step.Node):
		return false
	case !Consumes(step.Kind):
		return slices.Contains(w.AppendOwnSteps(buffer[:0], step.Node, prompts), step)
	case !w.sys.Has(step.Peer) || step.Index < 0 || step.Index >= w.Deliverable(step.Peer, step.Node):
		return false
	}
	return slices.Contains(w.AppendFates(buffer[:0], step.Peer, step.Node, step.Index), step)
}
