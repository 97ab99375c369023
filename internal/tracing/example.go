package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A pace says how soon one request follows another.
type pace int

const (
	together  pace = iota // before any message arrives
	staggered             // once the messages of the last have arrived
	inTurn                // once the last is over
)

// shuffledTries is how many orders of delivery are tried, if the order of sending gives no good run.
const shuffledTries = 20

// Example returns a run without faults in which every request is made, granted and over, and
// which violates nothing that is judged. The nodes compete for the lock if the protocol lets them
// without going wrong. The rounds must be bounded.
//
// If it meets a mistake in the protocol's code, it returns the trace of that instead.
func Example(ctx context.Context, sys *system.System, judged []properties.Property) (*counterexamples.Trace, error) {
	for try := range uint64(1 + shuffledTries) {
		for _, pace := range []pace{together, staggered, inTurn} {
			steps, err := system.Guard(ctx, sys, func(ctx context.Context) ([]system.Step, error) {
				return newScheduler(sys, pace, try).run(ctx), ctx.Err()
			})
			if err != nil {
				return nil, err
			}
			if steps == nil {
				continue
			}
			walk, err := NewWalk(ctx, sys, judged, steps)
			switch {
			case err != nil: // it left the protocol's bounds, or ctx has ended
			case len(walk.Violations) == 0:
				walk.Run.Explanation = []string{summarize(walk.Run, walk.World)}
				return walk.Run, nil
			case walk.Violations[0].Property == counterexamples.Mistake:
				return walk.Violations[0], nil
			}
		}
	}
	return nil, cmp.Or(ctx.Err(), errors.New("found no run in which every request is granted and nothing goes wrong"))
}

func summarize(t *counterexamples.Trace, w *system.World) string {
	var entries []string
	for _, turn := range w.Turns() {
		if turn.To == model.Critical {
			entries = append(entries, turn.Node.String())
		}
	}
	messages := len(t.Sends)
	for _, step := range t.Steps {
		messages += len(step.Sends)
	}
	return fmt.Sprintf("The lock goes to %s, with %s in all.",
		english.WordSeries(entries, "and then"), english.Plural(messages, "message", ""))
}

// A scheduler makes one tidy run: messages arrive in the order sent, a holder stays until they have,
// and a timer fires only if nothing else can happen.
type scheduler struct {
	w    *system.World
	pace pace
	// random shuffles the deliveries, unless it is nil.
	random *rand.Rand
	steps  []system.Step
	limit  int
	// timers counts those that have fired, so that each gets its turn.
	timers           int
	mistaken, gaveUp bool
}

func newScheduler(sys *system.System, pace pace, seed uint64) *scheduler {
	s := &scheduler{w: sys.Start(), pace: pace}
	if seed != 0 {
		s.random = rand.New(rand.NewPCG(seed, 0))
	}
	settings := sys.Settings()
	stepsPerRequest := 200 * len(sys.Nodes())
	s.limit = min(stepsPerRequest*len(settings.Requesters)*slices.Max(settings.Rounds), counterexamples.MaxSteps)
	return s
}

// run returns the steps of a complete run or up to a mistake, and otherwise nil.
func (s *scheduler) run(ctx context.Context) []system.Step {
	for ctx.Err() == nil && s.goesOn() {
		before := len(s.steps)
		if s.pace != inTurn || s.allIdle() {
			s.request()
		}
		if len(s.steps) == before && s.allIdle() {
			return s.finish()
		}
		s.deliver()
		if !s.exit() && s.w.InFlight() == 0 && len(s.steps) == before && !s.fireTimer() {
			return nil
		}
	}
	if s.mistaken {
		return s.steps
	}
	return nil
}

func (s *scheduler) goesOn() bool { return !s.mistaken && !s.gaveUp && len(s.steps) < s.limit }

func (s *scheduler) allIdle() bool {
	return s.w.In(model.Waiting).Len() == 0 && s.w.In(model.Critical).Len() == 0
}

func (s *scheduler) do(step system.Step) {
	if s.goesOn() {
		outcome, err := s.w.Do(step)
		s.steps = append(s.steps, step)
		s.mistaken, s.gaveUp = err != nil, outcome.GaveUp
	}
}

// request goes by the order of the requesters. If there are two modes, all but the last ask to share.
func (s *scheduler) request() {
	sys := s.w.System()
	requesters := sys.Settings().Requesters
	for i, node := range requesters {
		if !sys.MayRequest(node, s.w.Local(node)) {
			continue
		}
		if s.pace == inTurn {
			s.deliver()
		}
		s.do(system.Step{Kind: model.Request, Node: node, Shared: sys.About().Shared && i < len(requesters)-1})
		switch s.pace {
		case staggered:
			s.deliver()
		case inTurn:
			return
		}
	}
}

// deliver lets the messages arrive, and those that they cause. A token may circle for ever, so it
// stops after a few laps, and reports whether none is left.
func (s *scheduler) deliver() bool {
	for range 4 + 2*len(s.w.System().Nodes()) {
		messages, _ := splitDuties(s.w)
		if s.random != nil {
			s.random.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
		}
		for step := range s.w.Serve(messages) {
			s.do(step)
		}
	}
	return s.w.InFlight() == 0
}

func (s *scheduler) exit() bool {
	inside := s.w.In(model.Critical)
	for node := range inside.All() {
		s.do(system.Step{Kind: model.Exit, Node: node})
	}
	return inside.Len() > 0
}

func (s *scheduler) fireTimer() bool {
	due := slices.Collect(s.w.Serve(s.w.Duties()))
	if due == nil {
		return false
	}
	s.do(due[s.timers%len(due)])
	s.timers++
	return true
}

// finish lets the last messages arrive, unless there is no end to them.
func (s *scheduler) finish() []system.Step {
	served := len(s.steps)
	if s.deliver() || s.mistaken {
		return s.steps
	}
	return s.steps[:served]
}

// splitDuties returns what has to happen in w: the messages, oldest first, and the nodes' own steps.
func splitDuties(w *system.World) (messages, own []system.Duty) {
	duties := w.Duties()
	count := 0
	for count < len(duties) && duties[count].ID != 0 {
		count++
	}
	return duties[:count], duties[count:]
}
