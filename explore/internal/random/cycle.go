package random

import (
	"cmp"
	"context"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// sweepsPerLap is how many sweeps pass before the slowest actor has had its turn.
const sweepsPerLap = 3

// A sweeper goes on with a run without any more chance. It serves all actors in a
// fixed order, some at each sweep and some once a lap, which is fair; and since
// each lap follows from the state alone, a finite system must fall into a cycle.
type sweeper struct {
	*runner
	salt uint32
	// victims have waited ever since the sweeps began.
	victims model.Set
}

// A landmark is a state that the run may come back to.
type landmark struct {
	world       *system.World
	steps       int
	outline     outline
	fingerprint string
}

// An outline is the little of a state that is quick to compare.
type outline struct {
	waiting, critical model.Set
	inFlight          int
	actors            uint32
}

// seekCycle continues an unfinished run for as long as some node that waits now
// is not served, and looks for a fair cycle in which it never will be.
func (r *runner) seekCycle(ctx context.Context) {
	i := slices.IndexFunc(r.open, func(t *Target) bool { return t.Property.Name == properties.Starvation })
	if i < 0 {
		return
	}
	// No other property is judged, and nothing counted, lest a result depend on
	// whether starvation is checked along with it.
	target, counted := r.open[i], r.Counts
	r.open, r.Kinds = append(r.open[:0], target), nil
	defer func() { r.Counts = counted }()

	s := sweeper{r, r.rng.Uint32(), r.world.In(model.Waiting)}
	limit := len(r.steps) + 2*r.patience(r.eager.Len())
	// Brent's method: the landmark moves up after 1, 2, 4, 8, ... laps.
	var mark landmark
	for lap := 1; s.goesOn() && len(r.steps) < limit && ctx.Err() == nil; lap++ {
		if lap&(lap-1) == 0 {
			mark = landmark{world: r.world.Clone(), steps: len(r.steps), outline: s.outline()}
		}
		for sweep := range sweepsPerLap {
			s.sweep(sweep == 0)
		}
		if s.goesOn() && s.isBackAt(&mark) {
			// The state is the same again, so going on would show nothing new.
			if starved, err := properties.Starved(mark.world, r.steps[mark.steps:]); err == nil && starved.Len() > 0 {
				r.convict(target, len(r.steps)-mark.steps)
			}
			return
		}
	}
}

func (s *sweeper) goesOn() bool {
	return !s.over && s.victims.Len() > 0 && s.world.InFlight() <= s.flood
}

func (s *sweeper) isBackAt(mark *landmark) bool {
	if s.outline() != mark.outline {
		return false
	}
	if mark.fingerprint == "" {
		mark.fingerprint = mark.world.Fingerprint()
	}
	return s.world.Fingerprint() == mark.fingerprint
}

func (s *sweeper) outline() outline {
	o := outline{waiting: s.world.In(model.Waiting), critical: s.world.In(model.Critical), inFlight: s.world.InFlight()}
	for _, a := range s.schedule.all() {
		o.actors += s.rank(a)
	}
	return o
}

// rank scatters the actors, in another way for each run, and no two alike.
func (s *sweeper) rank(a actor) uint32 {
	x := (uint32(a.index()) + s.salt) * 0x9e3779b1
	return (x ^ x>>15) * 0x9e3779b1
}

func (s *sweeper) sweep(slowToo bool) {
	due := s.schedule.all()
	slices.SortFunc(due, func(a, b actor) int { return cmp.Compare(s.rank(a), s.rank(b)) })
	for _, a := range due {
		if slow := s.salt&1 == 0 && s.rank(a)>>16&3 == 0; slowToo || !slow {
			s.serve(a)
		}
	}
	for node := range s.eager.Intersect(s.world.In(model.Idle)).All() {
		s.attempt(system.Step{Kind: model.Request, Node: node})
	}
}

func (s *sweeper) serve(a actor) {
	switch node := s.nodes[a.node]; a.source {
	case exits:
		s.attempt(system.Step{Kind: model.Exit, Node: node})
	case timers:
		for _, timer := range s.world.Local(node).Timers {
			s.attempt(system.Step{Kind: model.Timer, Node: node, Timer: timer.Name})
		}
	default:
		from := s.nodes[a.source]
		for range len(s.world.Channel(from, node)) {
			s.attempt(system.Step{Kind: s.world.Channel(from, node)[0].Arrival(), Node: node, Peer: from})
		}
	}
}

func (s *sweeper) attempt(step system.Step) {
	if s.goesOn() && s.world.Enabled(step, false) {
		s.take(&step)
		s.victims = s.victims.Intersect(s.world.In(model.Waiting))
	}
}
