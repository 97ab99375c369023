package system

import (
	"strings"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Step is one thing that can happen next.
type Step struct {
	Kind model.Kind
	// Node is where it happens; for a message, the receiver.
	Node model.Node
	// Peer is the sender of the message, the node suspected, or the node that
	// prompts a request.
	Peer model.Node
	// Index is the message's place among those in flight from Peer to Node.
	Index int
	Timer string
}

// Category is what steps are counted by: "request", "deliver VOTE", "timer lease".
// It takes the message that the step consumes, or the zero Message.
func (s Step) Category(consumed Message) string {
	detail := s.Timer
	if !consumed.IsNotice() {
		detail, _, _ = strings.Cut(consumed.Text(), " ")
	}
	return strings.TrimSpace(s.Kind.String() + " " + detail)
}

// Consumes reports whether a step of this kind acts on a message or notice.
func Consumes(k model.Kind) bool {
	return k == model.Deliver || k == model.Suspect || k == model.Drop || k == model.Duplicate
}

// Obligatory reports whether a fair run cannot put a step of this kind off for
// ever. Requests and faults are optional.
func Obligatory(k model.Kind) bool {
	return k == model.Deliver || k == model.Suspect || k == model.Exit || k == model.Timer
}

// Unused counts down the faults of each kind, four bits for each.
type Unused uint32

// Faults is what a run starts with.
func (s *System) Faults() (all Unused) {
	for kind := model.Leave; kind <= model.FalseAlarm; kind++ {
		all += Unused(s.budget[kind]) * oneFault(kind)
	}
	return all
}

func oneFault(k model.Kind) Unused { return 1 << (4 * (k - model.Leave)) }

// IsFault reports whether a step of this kind draws on [model.Faults].
func IsFault(k model.Kind) bool { return k >= model.Leave }

// Spend accounts for a step, and reports whether it is within the budget.
func (u Unused) Spend(k model.Kind) (Unused, bool) {
	if !IsFault(k) {
		return u, true
	}
	return u - oneFault(k), u&(MaxFaults*oneFault(k)) != 0
}

// OwnSteps appends the steps open to a node that need no message, and are not
// prompted. Faults among them may have been used up.
func (s *System) OwnSteps(steps []Step, node model.Node, l Local) []Step {
	allow := func(kind model.Kind, open bool) {
		if open && (!IsFault(kind) || s.budget[kind] > 0) {
			steps = append(steps, Step{Kind: kind, Node: node})
		}
	}
	if l.Phase == model.Down {
		allow(l.Returns, l.Returns != 0)
		return steps
	}
	allow(model.Request, s.MayRequest(node, l))
	allow(model.Exit, l.Phase == model.Critical)
	for _, timer := range l.Timers {
		steps = append(steps, Step{Kind: model.Timer, Node: node, Timer: timer})
	}
	allow(model.Crash, !s.settings.CrashIdleOnly || l.Requests == 0)
	allow(model.Leave, l.Phase == model.Idle && !node.IsHelper())
	if s.budget[model.FalseAlarm] > 0 {
		for _, peer := range s.nodes {
			if peer != node {
				steps = append(steps, Step{Kind: model.FalseAlarm, Node: node, Peer: peer})
			}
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
	for _, fault := range [...]model.Kind{model.Drop, model.Duplicate} {
		if s.budget[fault] > 0 {
			kinds = append(kinds, fault)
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
	if !s.Unbounded() && s.budget[model.Restart] == 0 {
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
