// Package judge looks for violations among the states and steps of a search. It decides
// the built-in properties from a state's census, and runs each rule once for each
// combination of things that the rule reads.
package judge

import (
	"slices"
	"sync"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/explore/internal/store"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An ID is a word of a state, or the number of one.
type ID = intern.ID

// Mistake is the goal of every search, and ends it.
const Mistake = counterexamples.Mistake

// A Hit is a state that meets a goal, or that has a step that does.
type Hit struct {
	Goal    string
	State   ID
	OneMore bool
}

// Goals are the properties that one search looks for violations of.
type Goals struct {
	sp    *space.Space
	meter *limits.Meter
	reads *Reads
	// assumed is what the search takes the goals to read. Reading more ends it.
	assumed Reading

	// The names of the goals that a census decides.
	crowded, stuck, overtaken     []string
	bounds, invariants, scenarios []system.Rule
	// observed names the goal that the space's observer decides, if that is one.
	observed []string

	// running keeps the code of rules on one goroutine at a time.
	running sync.Mutex
}

// NewGoals prepares to judge properties in a space. Where a search leaves out steps or
// states, assumed is the reading that it preserves; otherwise it is [Everything].
func NewGoals(sp *space.Space, goals []properties.Property, reads *Reads, assumed Reading, meter *limits.Meter) *Goals {
	g := &Goals{sp: sp, meter: meter, reads: reads, assumed: assumed, bounds: properties.Bounds(sp.Sys.Protocol())}
	for _, goal := range goals {
		switch observes := goal.Observes; {
		case observes.Has(properties.Order):
			g.observed = append(g.observed, goal.Name)
		case observes.Has(properties.States):
			g.invariants = append(g.invariants, *goal.Rule)
		case observes.Has(properties.Steps):
			g.scenarios = append(g.scenarios, *goal.Rule)
		case observes.Has(properties.Holders):
			g.crowded = append(g.crowded, goal.Name)
		case observes.Has(properties.Causality):
			g.overtaken = append(g.overtaken, goal.Name)
		case observes.Has(properties.Deadlocks):
			g.stuck = append(g.stuck, goal.Name)
		default:
			panic("no exhaustive search judges " + goal.Name)
		}
	}
	return g
}

// NeedEveryStep reports whether a [Judge] must be shown all steps.
func (g *Goals) NeedEveryStep() bool {
	return len(g.bounds)+len(g.scenarios) > 0 || g.sp.Observed() != nil
}

// A Judge is one worker's. It is a [space.Observer].
type Judge struct {
	// Hits has the first hit of each goal. The caller may take them out.
	Hits []Hit
	// Entered is whether any node has been inside.
	Entered bool

	goals                         *Goals
	met                           map[string]bool
	bounds, invariants, scenarios []memo
	observing                     *observing
}

// NewJudge returns a Judge that has met no goal.
func (g *Goals) NewJudge() *Judge {
	return &Judge{
		goals: g, met: map[string]bool{}, observing: newObserving(g),
		bounds: newMemos(g, g.bounds), invariants: newMemos(g, g.invariants), scenarios: newMemos(g, g.scenarios),
	}
}

// Hit notes that a goal is met, unless it has been before.
func (j *Judge) Hit(goal string, state ID, oneMore bool) {
	if !j.met[goal] {
		j.met[goal] = true
		j.Hits = append(j.Hits, Hit{goal, state, oneMore})
	}
}

func (j *Judge) hitAll(goals []string, state ID, oneMore bool) {
	for _, goal := range goals {
		j.Hit(goal, state, oneMore)
	}
}

// States judges consecutive states, of which the first has a given number.
func (j *Judge) States(first ID, states []ID) {
	sp := j.goals.sp
	everyState := len(j.invariants) > 0 || j.observing != nil || sp.Tracking != catalog.Plain
	var buffer [store.BatchSize]space.Census
	var seen space.Census
	for ; len(states) > 0; first += store.BatchSize {
		sums := buffer[:min(len(buffer), len(states)/sp.Width)]
		sp.Censuses(sums, states)
		for i, c := range sums {
			seen |= c
			if everyState || c.Inside() > 1 || c.Stuck() {
				j.state(first+ID(i), states[i*sp.Width:][:sp.Width], c)
			}
		}
		states = states[len(sums)*sp.Width:]
	}
	j.Entered = j.Entered || seen.Inside() > 0
}

func (j *Judge) state(number ID, state []ID, c space.Census) {
	g := j.goals
	if g.sp.Sys.Crowded(c.Inside(), c.Shared()) {
		j.hitAll(g.crowded, number, false)
	}
	if c.Stuck() {
		j.hitAll(g.stuck, number, false)
	}
	if c.Overtaken() || g.sp.Tracking >= catalog.Stamps && c.Inside() > 0 && g.sp.Disordered(state) {
		j.hitAll(g.overtaken, number, false)
	}
	if j.observing != nil && g.sp.Observed().Violated(g.sp.Memory(state), c.Obliged()) {
		j.hitAll(g.observed, number, false)
	}
	j.rules(j.invariants, &situation{after: state}, number)
	if !g.assumed.Entries && c.Inside() > 0 && len(j.invariants) > 0 && len(j.met) == 0 {
		j.beforeEntries(state)
	}
}

// beforeEntries is for a reduction, which may have let a node in sooner than it has to.
// The state then also stands for those in which some of its insiders still wait. If an
// invariant fails in one of them, only a search that keeps all phases can decide it.
func (j *Judge) beforeEntries(state []ID) {
	const mostInside = 6
	g := j.goals
	variants := append(make([]model.Set, 0, 4), model.Set{})
	for index, t := range g.sp.Nodes {
		if g.sp.Detail(state[index]).Phase != model.Critical || g.assumed.Locals.Has(t.Node) {
			continue
		}
		for _, waiting := range variants {
			waiting.Add(t.Node)
			variants = append(variants, waiting)
		}
		if len(variants) > 1<<mostInside {
			g.note(j.invariants[0].rule.Name, Reading{Entries: true})
		}
	}
	for _, waiting := range variants[1:] {
		for i := range j.invariants {
			if m := &j.invariants[i]; m.verdict(&situation{after: state, stillWaiting: waiting}) != kept {
				g.note(m.rule.Name, Reading{Entries: true})
			}
		}
	}
}

// A rule that panics counts as broken. Recording its trace then shows the panic.
func (j *Judge) rules(memos []memo, s *situation, number ID) {
	for i := range memos {
		if memos[i].verdict(s) != kept {
			j.Hit(memos[i].rule.Name, number, s.before != nil)
		}
	}
}

// Fails implements [space.Observer].
func (j *Judge) Fails(from ID) { j.Hit(Mistake, from, true) }

// Step implements [space.Observer].
func (j *Judge) Step(from ID, before, after []ID, e *catalog.Effect) bool {
	if !j.WithinBounds(from, after) {
		return false
	}
	if e.Flags&catalog.Instant != 0 {
		j.instant(from, after, e)
	}
	s := situation{before: before, after: after, input: e.Input}
	j.rules(j.scenarios, &s, from)
	if j.observing != nil {
		j.observing.step(&s, e)
	}
	return true
}

// instant judges a step in which a node enters and steps down again.
func (j *Judge) instant(from ID, after []ID, e *catalog.Effect) {
	g := j.goals
	j.Entered = true
	for _, goal := range slices.Concat(g.crowded, g.overtaken) {
		g.note(goal, Reading{FarFromSteps: true})
	}
	c := g.sp.Census(after).With(e)
	if g.sp.Sys.Crowded(c.Inside(), c.Shared()) {
		j.hitAll(g.crowded, from, true)
	}
	// The timestamp of the request is gone, so stamps prove nothing.
	if c.Overtaken() || g.sp.Tracking >= catalog.Stamps {
		j.hitAll(g.overtaken, from, true)
	}
}

// WithinBounds judges a successor of a state, or with from at 0, the initial state.
func (j *Judge) WithinBounds(from ID, state []ID) bool {
	s := situation{after: state}
	for i := range j.bounds {
		switch j.bounds[i].verdict(&s) {
		case broken:
			return false
		case panicked:
			j.Hit(Mistake, from, from != 0)
			return false
		}
	}
	return true
}
