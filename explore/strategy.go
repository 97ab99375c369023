package explore

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// Budgets of states, for searches that are worth a try.
const (
	// glanceBudget finds shallow violations at once, and settles small systems.
	glanceBudget = 40_000
	// lassoBudget looks for a lasso that is shorter than a deadlock.
	lassoBudget = 2_000_000
)

func named(name string) func(properties.Property) bool {
	return func(p properties.Property) bool { return p.Name == name }
}

func notFIFO(p properties.Property) bool { return p.Name != properties.FIFO }

func builtInButFIFO(p properties.Property) bool { return p.Rule == nil && notFIFO(p) }

// run gives every property a verdict. All get a glance before any gets a proof,
// so that a search that is cut short has not missed what was easy to find.
func (p *prover) run() error {
	// A state costs more the more nodes it has.
	glance := max(1, min(p.glance, p.glance*10/int64(len(p.sys.Nodes()))))
	if _, err := p.nearest(engine.Causes, engine.Query{Goals: p.open(named(properties.FIFO)), Budget: glance}); err != nil {
		return err
	}
	if _, err := p.nearest(engine.Plain, engine.Query{Goals: p.open(notFIFO), Budget: glance}); err != nil {
		return err
	}
	if starvation := p.open(named(properties.Starvation)); len(starvation) > 0 && !p.engine.Acyclic() {
		if _, err := p.lasso(starvation[0], engine.Query{Budget: glance}, 0); err != nil {
			return err
		}
		// A deadlock could lie between what the glance covered and the lasso's end.
		if t := p.result(starvation[0]).Trace; t != nil && len(t.Steps) > p.depths[p.index(properties.Starvation)]+1 {
			t.Shortest = false
		}
	}
	if err := p.scout(); err != nil {
		return err
	}
	if p.mayReduce() {
		if err := p.settle(engine.Plain, builtInButFIFO, (*engine.Engine).Reduced); err != nil {
			return err
		}
	}
	if err := p.settle(engine.Plain, notFIFO, (*engine.Engine).Sweep); err != nil {
		return err
	}
	return p.settleFIFO()
}

// Steps that cannot really happen are part of the reduction's proof, and in an
// erratic protocol any of them might never return.
func (p *prover) mayReduce() bool { return !p.noReduce && engine.Reducible(p.sys) && !p.sys.Erratic() }

// nearest searches breadth first, and draws what conclusions it can.
func (p *prover) nearest(watch engine.Watch, q engine.Query) (engine.Outcome, error) {
	if len(q.Goals) == 0 {
		return engine.Outcome{}, nil
	}
	o, err := p.search("looking for the shortest violation of", watch, (*engine.Engine).Nearest, q)
	for _, goal := range q.Goals {
		run, i := o.Found[goal.Name], p.index(goal.Name)
		switch {
		case err != nil:
		case run != nil && goal.Name == properties.Starvation:
			err = p.starvedByDeadlock(goal, *run)
		case run != nil:
			err = p.violated(goal, *run)
		case o.Complete:
			err = p.proved(goal, o)
		default:
			p.depths[i], p.results[i].States = max(p.depths[i], o.Depth), max(p.results[i].States, o.States)
		}
	}
	return o, err
}

// settle proves or refutes the open properties that pass a filter. The fast
// searches stop at the first violation, and start again without its property.
func (p *prover) settle(watch engine.Watch, filter func(properties.Property) bool, fast search) error {
	for goals := p.open(filter); len(goals) > 0; goals = p.open(filter) {
		o, err := p.search("proving", watch, fast, p.proof(goals))
		if p.spent += o.States; err != nil {
			return err
		}
		if len(o.Found) > 0 {
			if _, mistaken := o.Found[counterexamples.Mistake]; !mistaken {
				goals = slices.DeleteFunc(goals, func(g properties.Property) bool { _, found := o.Found[g.Name]; return !found })
			}
			if err := p.locate(watch, goals, fast); err != nil {
				return err
			}
			continue
		}
		for _, goal := range goals {
			if !o.Complete {
				p.incomplete(goal, o)
			} else if err := p.proved(goal, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// proved concludes from a complete search that found nothing. For starvation it
// has only ruled out deadlock.
func (p *prover) proved(goal properties.Property, o engine.Outcome) (err error) {
	if goal.Name == properties.Starvation && !p.engine.Acyclic() {
		o, err = p.lasso(goal, p.proof(nil), 0)
		if p.spent += o.States; err != nil || len(o.Found) > 0 {
			return err
		}
		if !o.Complete {
			p.incomplete(goal, o)
			return nil
		}
	}
	p.holds(goal, o)
	return nil
}

// starvedByDeadlock reports the shortest deadlock, unless a lasso is shorter still.
func (p *prover) starvedByDeadlock(goal properties.Property, run engine.Finding) error {
	if !p.engine.Acyclic() {
		o, err := p.lasso(goal, engine.Query{Budget: lassoBudget}, len(run.Steps))
		if err != nil || len(o.Found) > 0 {
			return err
		}
		run.Shortest = o.Complete
	}
	return p.violated(goal, run)
}

// lasso looks for a fair cycle on which a node starves, and reports it if there is one.
func (p *prover) lasso(goal properties.Property, q engine.Query, limit int) (engine.Outcome, error) {
	q.Goals = []properties.Property{goal}
	o, err := p.search("looking for cycles that violate", engine.Plain, func(e *engine.Engine, q engine.Query) engine.Outcome { return e.Lasso(q, limit) }, q)
	if run := o.Found[goal.Name]; err == nil && run != nil {
		err = p.violated(goal, *run)
	}
	return o, err
}

func (p *prover) settleFIFO() error {
	goals := p.open(named(properties.FIFO))
	if len(goals) == 0 {
		return nil
	}
	if stampsKeepOrder(p.sys) {
		watch, fast := engine.Stamps, (*engine.Engine).Sweep
		if p.mayReduce() && !p.sys.Protocol().IsPrompter() {
			watch, fast = engine.LooseStamps, (*engine.Engine).Reduced
		}
		o, err := p.search("proving", watch, fast, p.proof(goals))
		switch p.spent += o.States; {
		case err != nil:
			return err
		case o.Complete:
			p.holds(goals[0], o)
			return nil
		case len(o.Found) == 0:
			p.incomplete(goals[0], o)
			return nil
		}
	}
	return p.settle(engine.Causes, named(properties.FIFO), (*engine.Engine).Sweep)
}

// stampsKeepOrder reports whether a request that happens before another always has
// the smaller timestamp. A restart sets a clock back, and notices carry none.
func stampsKeepOrder(sys *system.System) bool {
	about, faults := sys.About(), sys.Settings().Faults
	return about.Clocked && faults.Restarts == 0 && (!about.Detector || faults.Crashes+faults.Leaves == 0)
}
