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
	// goal is the property that a cycle should violate.
	goal properties.Property
	// stale are the timers that have not been started afresh in this lap.
	stale []system.Duty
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
	i := slices.IndexFunc(r.open, func(t *Target) bool { return t.Property.Observes.Has(properties.Cycles) })
	if i < 0 || r.world.In(model.Waiting).Len() == 0 && !r.monitor.Expects(r.open[i].Property) {
		return
	}
	// No other property is judged, and nothing counted, lest a result depend on
	// whether starvation is checked along with it.
	target, counted := r.open[i], r.Counts
	r.open, r.Kinds = append(r.open[:0], target), nil
	defer func() { r.Counts = counted }()

	s := sweeper{runner: r, salt: r.rng.Uint32(), victims: r.world.In(model.Waiting), goal: target.Property}
	limit := len(r.steps) + 2*r.patience(r.eager.Len())
	// Brent's method: the landmark moves up after 1, 2, 4, 8, ... laps.
	var mark landmark
	for lap := 1; s.goesOn() && len(r.steps) < limit && ctx.Err() == nil; lap++ {
		if lap&(lap-1) == 0 {
			mark = landmark{world: r.world.Clone(), steps: len(r.steps), outline: s.outline()}
		}
		s.lap()
		if s.goesOn() && s.isBackAt(&mark) {
			// The state is the same again, so going on would show nothing new.
			violated, err := r.monitor.CycleViolates(s.goal, mark.world, r.steps[mark.steps:])
			if err == nil && violated {
				r.convict(target, len(r.steps)-mark.steps)
			}
			return
		}
	}
}

func (s *sweeper) goesOn() bool {
	waits := s.goal.Observer == nil && s.victims.Len() > 0 || s.monitor.Expects(s.goal)
	return !s.over && waits && s.world.InFlight() <= s.flood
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
	o := outline{waiting: s.world.In(model.Waiting), critical: s.world.In(model.Critical)}
	o.inFlight = s.world.InFlight()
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

// actorOf is the one that has a duty.
func (s *sweeper) actorOf(duty system.Duty) actor {
	a := actor{node: uint8(s.sys.Index(duty.Node))}
	switch duty.Kind {
	case model.Exit:
		a.source = exits
	case model.Timer:
		a.source = timers
	case model.Heal:
		a.source = heals
	default:
		a.source = uint8(s.sys.Index(duty.Peer))
	}
	return a
}

// lap sweeps until every actor has had its turn.
func (s *sweeper) lap() {
	s.stale = slices.DeleteFunc(s.world.Duties(), func(duty system.Duty) bool { return duty.Kind != model.Timer })
	for sweep := range sweepsPerLap {
		s.sweep(sweep == 0)
	}
	if s.sparesTimers() {
		for step := range s.world.Serve(slices.Clone(s.stale)) {
			s.attempt(step)
		}
	}
}

// sparesTimers reports whether, in this run, a timer fires only once it has gone a whole
// lap without being started afresh. That is how a node starves behind a watchdog.
func (s *sweeper) sparesTimers() bool { return s.salt&2 == 0 }

func (s *sweeper) sweep(slowToo bool) {
	rank := func(duty system.Duty) uint32 { return s.rank(s.actorOf(duty)) }
	duties := slices.DeleteFunc(s.world.Duties(), func(duty system.Duty) bool {
		return !slowToo && s.salt&1 == 0 && rank(duty)>>16&3 == 0
	})
	slices.SortStableFunc(duties, func(a, b system.Duty) int { return cmp.Compare(rank(a), rank(b)) })
	for step := range s.world.Serve(duties) {
		if step.Kind != model.Timer || !s.sparesTimers() {
			s.attempt(step)
		}
	}
	for node := range s.eager.Intersect(s.world.In(model.Idle)).All() {
		shared := s.sharing > 0 && int(s.rank(actor{node: uint8(node)})>>16&3) < s.sharing
		s.attempt(system.Step{Kind: model.Request, Node: node, Shared: shared})
	}
}

func (s *sweeper) attempt(step system.Step) {
	if s.goesOn() && s.world.Enabled(step, false) {
		s.take(&step)
		s.stale = slices.DeleteFunc(s.stale, func(duty system.Duty) bool {
			return duty.Node == step.Node && s.outcome.Rearms(duty.Timer)
		})
		s.victims = s.victims.Intersect(s.world.In(model.Waiting))
	}
}
