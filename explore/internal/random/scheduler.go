package random

import "math/rand/v2"

// A Scheduler is a way to choose which link, exit or timer goes next.
type Scheduler uint8

// The schedulers. Uniform choice rarely keeps one message back for long, which
// is what most bugs need; each of the others does so in its own way.
const (
	// Uniform chooses evenly among all that are ready.
	Uniform Scheduler = iota
	// PCT, probabilistic concurrency testing, gives each node a priority, and at a
	// few random steps demotes the node that is running.
	PCT
	// Newest prefers what became ready last, so that effects outrun their causes.
	Newest
	// StarvedLinks serves some links only now and then, or when all else is done.
	StarvedLinks
	// StarvedNodes does so with all that some nodes send, or receive, or both.
	StarvedNodes
)

// Mix is what each run draws its scheduler from. docs/random-search.md has the
// measurements behind it.
var Mix = []Scheduler{Uniform, Uniform, PCT, Newest, Newest, StarvedLinks, StarvedNodes}

// Priorities are first drawn from the levels above this one. The rest are for
// those that PCT demotes.
const firstDemoted = 40

// starved is the level of the links and nodes that are kept waiting, even by slow timers.
const starved = lowest - 1

// A schedule is one run's Scheduler, with all that it has drawn.
type schedule struct {
	agenda
	kind Scheduler
	rng  *rand.Rand

	// byActor is drawn only when needed, so it holds 1, or 2 for one that is starved.
	byActor []uint8
	// byReceiver is for all of a node's actors, and bySender for its links.
	byReceiver, bySender []uint8
	starvedInEight       int
	demoted              uint8
	// lingers keeps nodes inside for as long as anything else can happen.
	lingers bool
	// slowHeals does the same with partitions. slowTimers lets messages go before
	// timers, without which few runs of a timed protocol would get past a timeout.
	slowHeals, slowTimers bool
	// lateInEight is the chance that, even so, a link stalls whenever it gets something to deliver.
	lateInEight int

	// An upset is a demotion, or a turn for one that is starved.
	nextUpset, betweenUpsets int
}

func newSchedule(rng *rand.Rand, nodes int) *schedule {
	return &schedule{
		agenda: agenda{seats: make([]seat, actors(nodes))}, rng: rng,
		byActor: make([]uint8, actors(nodes)), byReceiver: make([]uint8, nodes), bySender: make([]uint8, sources),
	}
}

// begin draws the schedule of a run that should take about so many steps.
func (s *schedule) begin(kind Scheduler, length int) {
	s.clear()
	clear(s.byActor)
	s.kind, s.demoted = kind, firstDemoted
	s.lingers = coin(s.rng)
	s.betweenUpsets = 1 + length/anyScale(s.rng, 16)
	s.nextUpset = delay(s.rng, s.betweenUpsets)
	switch kind {
	case Uniform, Newest:
		s.nextUpset = never
	case PCT:
		for i := range s.byReceiver {
			s.byReceiver[i] = uint8(s.rng.IntN(firstDemoted))
		}
	case StarvedLinks:
		s.starvedInEight = 1 + s.rng.IntN(4)
	case StarvedNodes:
		clear(s.byReceiver)
		clear(s.bySender)
		for range anyScale(s.rng, (len(s.byReceiver)+1)/2) {
			node, ways := s.rng.IntN(len(s.byReceiver)), uint8(1+s.rng.IntN(3))
			s.byReceiver[node], s.bySender[node] = ways&1, ways>>1
		}
	}
}

func (s *schedule) level(a actor) uint8 {
	switch {
	case a.source == exits && s.lingers, a.source == heals && s.slowHeals:
		return lowest
	case a.source == timers && s.slowTimers:
		return starved - uint8(s.rng.IntN(2))
	case s.slowTimers && s.lateInEight > 0:
		if s.rng.IntN(8) < s.lateInEight {
			return starved
		}
		return 0
	}
	switch s.kind {
	case Uniform, Newest:
		return 0
	case PCT:
		return s.byReceiver[a.node]
	case StarvedNodes:
		return starved * (s.byReceiver[a.node] | s.bySender[a.source])
	}
	drawn := &s.byActor[a.index()]
	if *drawn == 0 {
		*drawn = 1
		if s.rng.IntN(8) < s.starvedInEight {
			*drawn++
		}
	}
	return starved * (*drawn - 1)
}

// set puts an actor on the agenda, or takes it off.
func (s *schedule) set(a actor, ready bool) {
	if !ready {
		s.remove(a)
	} else if !s.has(a) {
		s.add(a, s.level(a))
	}
}

// choose returns the actor for a step. The agenda must not be empty.
func (s *schedule) choose(now int) actor {
	if now >= s.nextUpset {
		s.nextUpset = now + 1 + delay(s.rng, s.betweenUpsets)
		if s.kind == StarvedLinks || s.kind == StarvedNodes {
			return s.last(s.rng)
		}
		s.demote(s.first(s.rng).node)
	}
	if s.kind == Newest {
		return s.recent(s.rng)
	}
	return s.first(s.rng)
}

func (s *schedule) demote(node uint8) {
	s.byReceiver[node] = s.demoted
	for source := range uint8(sources) {
		if a := (actor{node, source}); s.has(a) {
			s.remove(a)
			s.add(a, s.level(a))
		}
	}
	s.demoted = min(s.demoted+1, lowest)
}
