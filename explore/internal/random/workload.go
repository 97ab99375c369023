package random

import (
	"math/rand/v2"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// unboundedRounds is the most that a node requests in one run when it has no limit.
const unboundedRounds = 15

// A workload is what one run asks of the protocol: who requests how often, how
// closely the requests follow each other, and which faults strike.
type workload struct {
	// wishes counts the requests still to make, by place in System.Nodes.
	wishes []int
	// ready is the nodes that have a wish and may request now.
	ready []model.Node
	// eager is those that had a wish at the start.
	eager model.Set
	// burst requests are made before anything else happens.
	burst                        int
	nextRequest, betweenRequests int
	// These are the chances in four that a node requests right after its exit, or
	// right after a delivery, which makes chains of requests that know of each other.
	afterExit, afterDelivery int
	// sharing is the chance in four that a request is a shared one.
	sharing int

	faults                   []model.Kind
	nextFault, betweenFaults int

	// length is a guess at the run's number of steps.
	length int
	order  []int
}

// draw plans a run, in which a request should cost about perRequest steps.
func (l *workload) draw(rng *rand.Rand, sys *system.System, perRequest, mostRequests int) {
	requests := l.drawWishes(rng, sys, mostRequests)
	l.length = requests * perRequest

	// Some bugs need a crowd, and some that one request is over before the next.
	l.afterExit, l.afterDelivery = rng.IntN(4), max(rng.IntN(8)-3, 0)
	l.burst = 0
	if coin(rng) {
		l.burst = 1 + rng.IntN(l.eager.Len())
	}
	l.betweenRequests = anyScale(rng, 4*perRequest)
	l.nextRequest = delay(rng, l.betweenRequests)

	if sys.About().Shared {
		l.sharing = 1 + rng.IntN(3)
	}

	l.faults, l.nextFault = append(l.faults[:0], sys.FaultSteps()...), never
	if len(l.faults) > 0 {
		// A fault may also hide a bug, so half of the runs leave some out.
		rng.Shuffle(len(l.faults), swap(l.faults))
		if coin(rng) {
			l.faults = l.faults[:rng.IntN(len(l.faults))]
		}
		l.betweenFaults = 1 + l.length/(len(l.faults)+1)/anyScale(rng, 4)
		l.nextFault = delay(rng, l.betweenFaults)
	}
}

func (l *workload) drawWishes(rng *rand.Rand, sys *system.System, mostRequests int) (total int) {
	settings := sys.Settings()
	clear(l.wishes)
	l.order, l.ready = l.order[:0], l.ready[:0]
	l.eager = model.Set{}
	for i := range settings.Requesters {
		l.order = append(l.order, i)
	}
	rng.Shuffle(len(l.order), swap(l.order))
	count := crowd(rng, len(l.order))
	// Few rounds make cheap runs, so those are tried as well under a high limit.
	most := slices.Max(settings.Rounds)
	if sys.Unbounded() {
		most = anyScale(rng, max(most, unboundedRounds))
	} else if coin(rng) {
		most = anyScale(rng, most)
	}
	if mostRequests > 0 {
		most = min(most, max(1, mostRequests/count))
	}
	alike := coin(rng)
	for _, i := range l.order[:count] {
		node, wishes := settings.Requesters[i], most
		if limit := settings.Rounds[i%len(settings.Rounds)]; limit != model.Unbounded {
			wishes = min(wishes, limit)
		}
		if !alike {
			wishes = 1 + rng.IntN(wishes)
		}
		l.wishes[sys.Index(node)] = wishes
		l.eager.Add(node)
		total += wishes
	}
	return total
}

// crowd draws how many of so many nodes request. Most bugs need only a few, and in
// a large system one run with everyone costs as much as dozens with a few.
func crowd(rng *rand.Rand, nodes int) int {
	const few = 7
	switch {
	case rng.IntN(max(4, nodes/4)) == 0:
		return nodes
	case coin(rng):
		return min(nodes, 1+anyScale(rng, min(nodes, few)))
	}
	return min(nodes, 1+anyScale(rng, nodes))
}

func swap[T any](items []T) func(i, j int) {
	return func(i, j int) { items[i], items[j] = items[j], items[i] }
}

// reflex reports whether the node that took a step requests at once.
func (r *runner) reflex(last *system.Step) bool {
	chance := 0
	switch last.Kind {
	case model.Exit:
		chance = r.afterExit
	case model.Deliver:
		chance = r.afterDelivery
	}
	return chance > 0 && r.isReady(last.Node) && r.rng.IntN(4) < chance
}

func (r *runner) isReady(node model.Node) bool {
	return r.wishes[r.sys.Index(node)] > 0 && r.world.In(model.Idle).Has(node) &&
		r.sys.MayRequest(node, r.world.Local(node))
}

// noteReadiness must be called whenever a node has changed its phase.
func (r *runner) noteReadiness(node model.Node) {
	i := slices.Index(r.ready, node)
	if ready := r.isReady(node); ready && i < 0 {
		r.ready = append(r.ready, node)
	} else if !ready && i >= 0 {
		r.ready = slices.Delete(r.ready, i, i+1)
	}
}

// request returns the next request, by a node that is ready.
func (r *runner) request(node model.Node) system.Step {
	r.burst--
	r.nextRequest = len(r.steps) + 1 + delay(r.rng, r.betweenRequests)
	step := system.Step{Kind: model.Request, Node: node, Shared: r.sharing > 0 && r.rng.IntN(4) < r.sharing}
	if waiting := r.world.In(model.Waiting); r.prompting && waiting.Len() > 0 && r.rng.IntN(4) > 0 {
		step.Peer = memberOf(r.rng, waiting)
	}
	return step
}

func memberOf(rng *rand.Rand, set model.Set) (node model.Node) {
	skip := rng.IntN(set.Len())
	for node = range set.All() {
		skip--
		if skip < 0 {
			break
		}
	}
	return node
}

// fault chooses one of the planned faults that can strike now, if any can.
func (r *runner) fault(step *system.Step) bool {
	r.nextFault = len(r.steps) + 1 + delay(r.rng, r.betweenFaults)
	for i, kind := range r.faults {
		if r.strike(kind, step) {
			r.faults = slices.Delete(r.faults, i, i+1)
			return true
		}
	}
	return false
}

func (r *runner) strike(kind model.Kind, step *system.Step) bool {
	if system.Consumes(kind) {
		ok := r.duty(step) && step.Kind == model.Deliver
		step.Kind = kind
		return ok
	}
	// The node that has just acted is the likeliest to hold something that matters.
	start := r.rng.IntN(len(r.nodes))
	if len(r.steps) > 0 && coin(r.rng) {
		start = r.sys.Index(r.steps[len(r.steps)-1].Node)
	}
	for i := range r.nodes {
		r.scratch = r.world.AppendOwnSteps(r.scratch[:0], r.nodes[(start+i)%len(r.nodes)], false)
		if open := slices.DeleteFunc(r.scratch, func(s system.Step) bool { return s.Kind != kind }); len(open) > 0 {
			*step = oneOf(r.rng, open)
			return true
		}
	}
	return false
}
