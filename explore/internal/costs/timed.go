package costs

import (
	"context"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A snapshot is a state of a run in which every message takes exactly one hop.
type snapshot struct {
	world *system.World
	// due is the ID of the last message that arrives before the next hop begins.
	due int
	// sent is the ID of the last message so far.
	sent int
}

func (m snapshot) waits() bool { return m.world.In(model.Waiting).Len() > 0 }

func (m snapshot) key() string {
	key, nodes := []byte(m.world.Fingerprint()), m.world.System().Nodes()
	for _, to := range nodes {
		for _, from := range nodes {
			for _, e := range m.world.Channel(from, to) {
				if e.ID <= m.due {
					key = e.AppendKey(key)
				}
			}
		}
	}
	return string(key)
}

// arrivals lists the deliveries that are due at the first node that has any. Those
// at other nodes neither affect them nor are affected, so one order of nodes will do.
func (m snapshot) arrivals() (steps []system.Step) {
	nodes := m.world.System().Nodes()
	for _, to := range nodes {
		for _, from := range nodes {
			for i := range m.world.Deliverable(from, to) {
				if m.world.Channel(from, to)[i].ID <= m.due {
					steps = append(steps, system.Step{Kind: model.Deliver, Node: to, Peer: from, Index: i})
				}
			}
		}
		if steps != nil {
			break
		}
	}
	return steps
}

// An experiment follows timed runs for one measure, while its budget lasts.
type experiment struct {
	ctx    context.Context
	sys    *system.System
	budget int
	// cut is whether any run was left unexplored.
	cut bool
	err error
}

func (x *experiment) spent() bool {
	x.cut = x.cut || x.budget <= 0 || x.err != nil || x.ctx.Err() != nil
	return x.cut
}

func (x *experiment) do(m snapshot, step system.Step) snapshot {
	// A world has a channel for each pair of nodes, so large ones take longer to copy.
	size := len(x.sys.Nodes())
	x.budget -= 1 + size*size/64
	m.world = m.world.Clone()
	outcome, err := m.world.Do(step)
	if err != nil {
		x.err = err
		return m
	}
	m.sent = outcome.FirstID + len(outcome.Sends) - 1
	return m
}

// A stage is all that can follow from some snapshots, without a further request.
type stage struct {
	*graph
	snapshots []snapshot
}

func (x *experiment) follow(starts []snapshot, mayExit bool) stage {
	g, snapshots := unfold(starts, snapshot.key, func(m snapshot, edge func(snapshot, charge)) bool {
		if x.spent() {
			return false
		}
		arrivals := m.arrivals()
		for _, step := range arrivals {
			edge(x.do(m, step), message)
		}
		if arrivals == nil {
			x.betweenHops(m, mayExit, edge)
		}
		return true
	})
	return stage{g, snapshots}
}

func (x *experiment) betweenHops(m snapshot, mayExit bool, edge func(snapshot, charge)) {
	w := m.world
	if later := (snapshot{w, m.sent, m.sent}); w.InFlight() > 0 && m.waits() {
		edge(later, hop)
	} else if w.InFlight() > 0 {
		edge(later, free)
	}
	quiet := w.InFlight() == 0 && w.In(model.Critical).Len() == 0
	for _, node := range x.sys.Nodes() {
		for _, step := range w.AppendOwnSteps(nil, node, false) {
			if step.Kind == model.Exit && mayExit || step.Kind == model.Timer && quiet {
				edge(x.do(m, step), free)
			}
		}
	}
}

func (s stage) measure(c charge) Span {
	return s.untilServed(c, func(v uint32) bool { return s.snapshots[v].waits() })
}

// rests returns the snapshots at which a run has come to rest with just these nodes waiting.
func (s stage) rests(waiting ...model.Node) (found []snapshot) {
	for v, rests := range s.atRest() {
		if rests && s.snapshots[v].world.In(model.Waiting) == model.SetOf(waiting...) {
			found = append(found, s.snapshots[v])
		}
	}
	return found
}

// after follows a request or an exit, at each of the snapshots.
func (x *experiment) after(snapshots []snapshot, kind model.Kind, node model.Node, mayExit bool) stage {
	var starts []snapshot
	for _, m := range snapshots {
		if step := (system.Step{Kind: kind, Node: node}); m.world.Enabled(step, false) && !x.spent() {
			starts = append(starts, x.do(m, step))
		}
	}
	return x.follow(starts, mayExit)
}

// idle returns the snapshots at which a system in which nobody has requested is at rest.
func (x *experiment) idle() []snapshot {
	w := x.sys.Start()
	w.ForgetCausality()
	return x.follow([]snapshot{{world: w, sent: w.InFlight()}}, false).rests()
}

// A Lone is the cost of a request that is made while the system is at rest.
type Lone struct{ Messages, Delay Span }

// alone lets each requester in turn request at each snapshot, and also returns where that ends.
func (x *experiment) alone(snapshots []snapshot) (cost Lone, rests []snapshot) {
	for _, node := range x.sys.Settings().Requesters {
		s := x.after(snapshots, model.Request, node, true)
		cost = Lone{cost.Messages.Join(s.measure(message)), cost.Delay.Join(s.measure(hop))}
		rests = append(rests, s.rests()...)
	}
	cost.Messages.Partial, cost.Delay.Partial = x.cut, x.cut
	return cost, rests
}

// Alone measures the first request of a run, and a second that any node makes once
// the first is over. The system must allow two rounds.
func Alone(ctx context.Context, sys *system.System, budget int) (first, second Lone, err error) {
	x := &experiment{ctx: ctx, sys: sys, budget: budget}
	first, rests := x.alone(x.idle())
	second, _ = x.alone(rests)
	return first, second, x.err
}

// Handover measures the hops from one node's exit to the entry of another, whose
// request has done all that it can.
func Handover(ctx context.Context, sys *system.System, budget int) (delay Span, err error) {
	x := &experiment{ctx: ctx, sys: sys, budget: budget}
	idle, requesters := x.idle(), sys.Settings().Requesters
	if len(requesters) < 2 {
		return Span{}, x.err
	}
	for _, holder := range requesters {
		held := x.after(idle, model.Request, holder, false).rests()
		for _, next := range requesters {
			if next == holder {
				continue
			}
			queued := x.after(held, model.Request, next, false).rests(next)
			delay = delay.Join(x.after(queued, model.Exit, holder, false).measure(hop))
		}
	}
	delay.Partial = x.cut
	return delay, x.err
}
