// Package reference is for tests only. It has the plain explorer that every
// optimisation is held to, and protocols made up to try them on.
package reference

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Graph is every state of a system, in breadth-first order.
type Graph struct {
	states []*state
	known  map[string]*state
	bounds []system.Rule

	forFIFO bool
	// observer is set by [Graph.Observed].
	observer *properties.Observer
	// ticking is whether time passes in ticks, and is not left to the World.
	ticking bool
	tick    time.Duration
}

type state struct {
	world  *system.World
	ages   ages
	depth  int
	memory properties.Memory
	edges  []edge
	// duties are worked out when they are first needed.
	duties []string
}

type edge struct {
	step  system.Step
	armed []system.Timer
	// waited is whether time passed before the step.
	waited bool
	// after is the world before renumbering, and to its state, or nil if out of bounds.
	after *system.World
	to    *state
}

// Explore returns the graph of a system, with prompts and causal pasts if it is for
// fifo. It returns nil if there are more states than the limit. Time passes in ticks,
// so the number of states of a timed system is not that of a search over zones.
func Explore(sys *system.System, forFIFO bool, limit int) (*Graph, error) {
	g := &Graph{forFIFO: forFIFO, ticking: sys.About().Timed}
	for {
		// Durations show only as the search goes on, and each may call for a finer tick.
		complete, err := g.search(sys, limit)
		if complete {
			return g, nil
		}
		if !errors.Is(err, errCoarseTick) {
			return nil, err
		}
	}
}

var errCoarseTick = errors.New("the tick was too coarse")

func (g *Graph) search(sys *system.System, limit int) (complete bool, err error) {
	g.states, g.known = nil, map[string]*state{}
	g.bounds = properties.Bounds(sys.Protocol())
	start := sys.Start()
	var first ages
	if g.ticking {
		start.IgnoreTime()
		first = first.started(start, 0, nil)
	}
	if _, err := g.visit(start, first, 0); err != nil {
		return false, err
	}
	for i := 0; i < len(g.states); i++ { //nolint:intrange // it grows
		if len(g.states) > limit {
			return false, nil
		}
		if err := g.expand(g.states[i]); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (g *Graph) expand(s *state) error {
	waits := []ages{nil}
	if g.ticking {
		waits = s.ages.waits(g.tick)
	}
	for _, step := range s.world.Steps(g.forFIFO) {
		before := slices.IndexFunc(waits, func(a ages) bool { return a.allow(step) })
		if before < 0 {
			continue
		}
		after := s.world.Clone()
		outcome, err := after.Do(step)
		if err != nil {
			return err
		}
		armed := slices.Clone(outcome.Armed)
		for ticks := before; ticks < len(waits); ticks++ {
			var next ages
			if g.ticking {
				next = waits[ticks].started(after, step.Node, armed)
			}
			to, err := g.visit(after, next, s.depth+1)
			if err != nil {
				return err
			}
			s.edges = append(s.edges, edge{step, armed, ticks > 0, after, to})
		}
	}
	return nil
}

func (g *Graph) visit(w *system.World, a ages, depth int) (*state, error) {
	if out, err := properties.OutOfBounds(g.bounds, w); out || err != nil {
		return nil, err
	}
	if tick := a.finest(g.tick); tick != g.tick {
		g.tick = tick
		return nil, errCoarseTick
	}
	w = w.Renumbered()
	key := w.Fingerprint() + a.key(w, g.forFIFO)
	if g.forFIFO {
		key += pasts(w)
	}
	if g.known[key] == nil {
		g.known[key] = &state{world: w, ages: a, depth: depth}
		g.states = append(g.states, g.known[key])
	}
	return g.known[key], nil
}

// pasts says which waiting requests each node and message comes after.
func pasts(w *system.World) string {
	sys := w.System()
	var all []string
	for _, to := range sys.Nodes() {
		all = append(all, w.Heard(to).String())
		if w.Local(to).Phase != model.Idle {
			all = append(all, w.Ahead(to).String())
		}
		for _, from := range sys.Nodes() {
			first := len(all)
			for i, e := range w.Channel(from, to) {
				all = append(all, string(e.AppendKey(nil))+w.Carried(from, to, i).String())
			}
			if !sys.KeepsOrder() {
				slices.Sort(all[first:])
			}
		}
	}
	return fmt.Sprint(all)
}

// Len is the number of states.
func (g *Graph) Len() int { return len(g.states) }

// Nearest returns the fewest steps that lead to a violation, or -1. For starvation
// it counts deadlocks only.
func (g *Graph) Nearest(p properties.Property) int {
	if g.observer != nil {
		return g.nearestObserved()
	}
	if len(g.states) == 0 {
		return -1
	}
	if violated, _ := p.Violated(nil, system.Step{}, g.states[0].world); violated {
		return 0
	}
	// Edges are judged, since a node that enters and steps down at once leaves no mark on the state.
	for _, s := range g.states {
		for _, e := range s.edges {
			if violated, _ := p.Violated(s.world, e.step, e.after); violated && e.to != nil {
				return s.depth + 1
			}
		}
	}
	return -1
}

// Quiescent returns the states with no message in flight.
func (g *Graph) Quiescent() map[string]bool {
	found := map[string]bool{}
	for _, s := range g.states {
		nodes := s.world.System().Nodes()
		if !slices.ContainsFunc(nodes, func(n model.Node) bool { return len(s.world.Inbox(n)) > 0 }) {
			found[QuiescentKey(nodes, s.world.Local, s.world.Unused())] = true
		}
	}
	return found
}

// QuiescentKey identifies a state with no message in flight.
func QuiescentKey(nodes []model.Node, local func(model.Node) system.Local, unused system.Unused) string {
	key := fmt.Append(nil, unused)
	for _, n := range nodes {
		key = local(n).AppendKey(key)
	}
	return string(key)
}
