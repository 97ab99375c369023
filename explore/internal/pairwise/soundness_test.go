package pairwise

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/explore/internal/reference"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

const (
	// testBudget ends the proofs whose locals have no end.
	testBudget = 3000
	testStates = 400
)

// truism is a goal that no view violates, so its proof finds and confirms them all.
var truism = properties.FromRule(system.Rule{
	Name: "truism", Role: system.Invariant, Broken: func(system.Observation) bool { return false },
})

// A run is a real state, with the timestamp of each node's request.
type run struct {
	*system.World
	asked []int
}

func startOf(sys *system.System) run {
	w := sys.Start()
	w.IgnoreTime()
	return run{w, make([]int, len(sys.Nodes()))}
}

func (r run) after(t fataler, step system.Step) run {
	next := run{r.Clone(), slices.Clone(r.asked)}
	if _, err := next.Do(step); err != nil {
		t.Fatal(err)
	}
	l, asked := next.Local(step.Node), &next.asked[r.System().Index(step.Node)]
	if l.Phase != model.Waiting && l.Phase != model.Critical {
		*asked = 0
	} else if step.Kind == model.Request {
		*asked = l.Clock
	}
	return next
}

func (c *coverage) require(t fataler, r run) {
	if p := c.uncovered(r.World, r.asked); p != nil {
		t.Fatal(fmt.Sprintf("no view of %v and %v has the state after %v", p.sides[0].name, p.sides[1].name, r.Turns()))
	}
}

// requireCovered looks at the nearest states, and then at those of runs that go further.
// In each run some channel is slow, so that it grows.
func requireCovered(t fataler, p *Prover, nearest, runs, steps int) {
	c := newCoverage(p)
	prompts := !p.sys.Protocol().IsPrompter()
	known := map[string]bool{}
	for queue := []run{startOf(p.sys)}; len(queue) > 0 && len(known) < nearest; queue = queue[1:] {
		if key := queue[0].Fingerprint() + fmt.Sprint(queue[0].asked); !known[key] {
			known[key] = true
			c.require(t, queue[0])
			for _, step := range queue[0].Steps(prompts) {
				queue = append(queue, queue[0].after(t, step))
			}
		}
	}
	dice := rand.New(rand.NewPCG(1, 2))
	for range runs {
		r := startOf(p.sys)
		slow := [2]model.Node{p.nodes[dice.IntN(len(p.nodes))].name, p.nodes[dice.IntN(len(p.nodes))].name}
		for range steps {
			if open := r.Steps(prompts); len(open) > 0 {
				step := open[dice.IntN(len(open))]
				if slow != [2]model.Node{step.Peer, step.Node} || dice.IntN(12) == 0 {
					r = r.after(t, step)
					c.require(t, r)
				}
			}
		}
	}
}

// A tally shows that the comparisons had something to compare.
type tally struct{ systems, covered, proved, refuted int }

func (n *tally) compare(t *rapid.T, sys *system.System) {
	if !Applies(sys, truism) {
		return
	}
	n.systems++
	goals, err := properties.Select(sys.Protocol(), "mutex", "deadlock", "starvation", "fifo")
	if err != nil {
		t.Fatal(err)
	}
	p := New(sys, append(goals, truism))
	o := p.Prove(roomy(), 1, testBudget)
	if o.Proved == nil {
		return
	}
	n.covered++
	requireCovered(t, p, testStates/4, 2, 40)
	for _, goal := range goals {
		isProved := slices.ContainsFunc(o.Proved, func(g properties.Property) bool { return g.Name == goal.Name })
		if !isProved && goal.Name != properties.Mutex {
			continue
		}
		violated, finished := refutes(t, sys, goal, testStates)
		switch {
		case violated && isProved:
			t.Fatalf("%s is proved, but the reference refutes it", goal.Name)
		case violated:
			n.refuted++
		case finished && isProved:
			n.proved++
		}
	}
}

func (n *tally) requireShare(t *testing.T, oneIn int) {
	t.Helper()
	t.Logf("%+v", *n)
	if n.covered*oneIn < n.systems || n.proved*oneIn < n.systems || n.refuted == 0 {
		t.Errorf("too few systems were proved for the test to show much: %+v", *n)
	}
}

func TestGeneratedProtocolsAndMutants(t *testing.T) {
	var n tally
	reference.ForEach(t, 120, n.compare)
	n.requireShare(t, 4)
}

func TestGeneratedRealLocks(t *testing.T) {
	var n tally
	reference.ForEachRealLock(t, 40, n.compare)
	n.requireShare(t, 8)
}

func TestGeneratedProtocolsWithTickets(t *testing.T) {
	var n tally
	reference.ForEachTicketed(t, 200, n.compare)
	n.requireShare(t, 6)
}

func TestViewsCoverLongRuns(t *testing.T) {
	twoOfThree := model.Settings{Nodes: 3, Requesters: []model.Node{1, 3}, Rounds: model.Rounds{inf}}
	for name, c := range map[string]struct {
		protocol system.Protocol
		settings model.Settings
	}{
		"gaps":      {system.Of(protocols.Voting{}), sized(3, inf)},
		"rescinds":  {system.Of(protocols.Voting{Rescind: true}), twoOfThree},
		"a token":   {system.Of(protocols.Raymond{}), sized(6, inf)},
		"unordered": {system.Of(protocols.RicartAgrawala{}), sized(4, inf)},
		"queues":    {system.Of(protocols.Lamport{}), sized(4, inf)},
	} {
		t.Run(name, func(t *testing.T) {
			p := New(setUp(t, c.protocol, c.settings, "mutex"))
			if o := p.Prove(roomy(), 2, 0); o.Proved == nil {
				t.Fatal(o.Stopped)
			}
			requireCovered(t, p, 0, 6, 200)
		})
	}
}
