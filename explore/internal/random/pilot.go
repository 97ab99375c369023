package random

import (
	"context"

	"github.com/dmxcheck/dmxcheck/model"
)

const (
	pilotRuns = 32
	// A pilot of very long runs stops early, once it has taken this many steps.
	pilotSteps = 250_000
	// These limit the runs in which it takes each step more than once.
	verifiedRuns  = 256
	verifiedSteps = 30_000

	// defaultWork is the size of a default search, in steps of a small system.
	defaultWork = 10_000_000
	// zoneBytesPerStep is the size of a zone that costs as much to make as an untimed step.
	zoneBytesPerStep = 300
)

// Pilot must come before the first wave. On one goroutine, it makes a few runs
// that are the same for every seed and shard, to learn how long runs are. It
// repeats each step of up to so many of them, to find one that is not
// deterministic before workers can race on a global variable.
func (s *Search) Pilot(ctx context.Context, verified int64) (mistake *Finding) {
	s.perRequest = 2 * len(s.sys.Nodes())
	r := s.newRunner()
	r.world.Verify(true)
	for r.Runs < min(verified, verifiedRuns) && r.Steps < verifiedSteps && r.mistakes == nil && ctx.Err() == nil {
		r.play(ctx, 1, ^r.Runs, nil)
	}
	_ = r.world.Audit() // what it finds fails from now on, in a run that leads to it
	// Without prompts, every search of a system measures the same.
	r.world.Verify(false)
	r.prompting = false
	// Runs that are cut off say little of what a request needs.
	requests := r.measure(ctx)
	s.perRequest = min(int(r.Steps/max(requests, 1))+1, 16*len(s.sys.Nodes()))
	r.measure(ctx)
	s.zoneSize = r.zoneBytes / max(r.Steps, 1)
	s.perRun = int(r.Steps/max(r.Runs, 1)) + 1
	if r.mistakes != nil {
		return &r.mistakes[0]
	}
	return nil
}

// work counts the steps so far, and more for those that made large zones.
func (r *runner) work() int64 { return max(r.Steps, r.zoneBytes/zoneBytesPerStep) }

// measure counts a few runs afresh, and returns how many requests they made.
func (r *runner) measure(ctx context.Context) (requests int64) {
	r.Counts, r.zoneBytes = Counts{}, 0
	for r.Runs < pilotRuns && r.work() < pilotSteps && r.mistakes == nil && ctx.Err() == nil {
		r.play(ctx, 0, ^r.Runs, nil)
		for _, step := range r.steps {
			if step.Kind == model.Request {
				requests++
			}
		}
	}
	return requests
}

// DefaultRuns is as many as make about the same work at any N. It counts steps, so
// that it is the same on every machine.
func (s *Search) DefaultRuns() int64 {
	nodes := len(s.sys.Nodes())
	// Starting a run, and each step, costs more in a larger system.
	runs := int64(defaultWork / ((s.perRun + 2*nodes) * (40 + nodes) / 40))
	if s.sys.Protocol().MayHoldMaps() {
		runs /= int64(4 + nodes/6) // each step copies them, and they tend to have an entry a node
	}
	runs /= 1 + s.zoneSize/zoneBytesPerStep // each step of a timed system makes a new zone
	// Two significant digits are easier to read and to type.
	unit := int64(1)
	for runs/unit >= 100 {
		unit *= 10
	}
	return max(runs/unit*unit, 20)
}
