package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// A prover judges properties for one number of rounds. What it does, and in which
// order, is in strategy.go; here is its bookkeeping.
type prover struct {
	*exhaustive
	ctx   context.Context
	sys   *system.System
	meter *engine.Meter
	// budget, unless 0, is how many states the proofs may spend.
	budget, spent int64

	chosen  []properties.Property
	results []Result
	// depths has, for each property, the number of steps known to be free of violations.
	depths  []int
	entered bool

	engine *engine.Engine
	watch  engine.Watch
}

// prove returns a prover that has its results.
func (x *exhaustive) prove(ctx context.Context, sys *system.System, chosen []properties.Property, budget int64) (*prover, error) {
	attempt := func(ctx context.Context) (*prover, error) {
		p := &prover{
			exhaustive: x, ctx: ctx, sys: sys, meter: engine.NewMeter(ctx, x.maxMemory), budget: budget,
			chosen: chosen, depths: make([]int, len(chosen)),
		}
		for _, property := range chosen {
			p.results = append(p.results, Result{Property: property.Name, Says: property.Says, Rounds: sys.Settings().Rounds})
		}
		defer p.closeEngine()
		return p, p.run()
	}
	p, err := system.Guard(ctx, sys, attempt)
	// A step that an audit found erratic fails from now on, so another search leads to it.
	if erratic, ok := errors.AsType[*system.Mistake](err); ok {
		if _, err = system.Guard(ctx, sys, attempt); !errors.As(err, new(*MistakeError)) {
			err = erratic
		}
	}
	return p, err
}

// use makes p.engine one with the given watch.
func (p *prover) use(watch engine.Watch) (err error) {
	if p.engine == nil || p.watch != watch {
		p.closeEngine()
		p.engine, err = engine.New(p.sys, watch, p.meter)
		p.watch = watch
	}
	return err
}

func (p *prover) closeEngine() {
	if p.engine != nil {
		p.engine.Close()
		p.engine = nil
		// What comes next should not pile on top of this engine's garbage.
		if engine.ProcessMemory() > p.maxMemory/4 {
			debug.FreeOSMemory()
		}
	}
}

// A search is one of the engine's.
type search func(*engine.Engine, engine.Query) engine.Outcome

// search runs one, and fails if it shows a mistake in the protocol's code.
func (p *prover) search(purpose string, watch engine.Watch, run search, q engine.Query) (engine.Outcome, error) {
	if err := p.use(watch); err != nil {
		return engine.Outcome{}, err
	}
	p.now.Store(&task{purpose + " " + strings.Join(properties.Names(q.Goals), ", "), p.meter})
	q.Allowance = int(p.glance) // so that a proof that leads nowhere costs a few glances
	o := run(p.engine, q)
	p.entered = p.entered || o.Entered
	if run := o.Found[counterexamples.Mistake]; run != nil {
		_, err := p.record(q.Goals[0], run.Run)
		return o, cmp.Or(err, errNotRepeatable)
	}
	if err := p.engine.Audit(); err != nil {
		return o, err
	}
	if errors.Is(o.Stopped, engine.ErrDiverged) {
		return o, errNotRepeatable
	}
	return o, nil
}

var errNotRepeatable = errors.New("the protocol is not deterministic: a run that the search found went differently when it was repeated")

// proof is the query for a search that should visit all that it must.
func (p *prover) proof(goals []properties.Property) engine.Query {
	if p.budget == 0 {
		return engine.Query{Goals: goals, Workers: p.workers}
	}
	// Where a budget runs out must not depend on a race.
	return engine.Query{Goals: goals, Workers: 1, Budget: max(p.budget-p.spent, 1)}
}

func (p *prover) record(property properties.Property, run tracing.Run) (*counterexamples.Trace, error) {
	trace, err := tracing.Record(p.sys, property, run)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errNotRepeatable, err)
	case trace.Property == counterexamples.Mistake:
		return nil, &MistakeError{trace}
	}
	return trace, nil
}

func (p *prover) index(name string) int {
	return slices.IndexFunc(p.chosen, func(c properties.Property) bool { return c.Name == name })
}

func (p *prover) result(property properties.Property) *Result {
	return &p.results[p.index(property.Name)]
}

// open returns the properties that have no verdict yet and pass a filter.
func (p *prover) open(filter func(properties.Property) bool) []properties.Property {
	return slices.DeleteFunc(slices.Clone(p.chosen), func(c properties.Property) bool { return p.result(c).Verdict != "" || !filter(c) })
}

func (p *prover) violated(property properties.Property, found engine.Finding) error {
	trace, err := p.record(property, found.Run)
	r := p.result(property)
	r.Verdict, r.Trace, r.States, r.Reduced, r.Stopped = Violated, trace, found.States, false, ""
	return err
}

func (p *prover) holds(property properties.Property, o engine.Outcome) {
	r := p.result(property)
	r.Verdict, r.States, r.Reduced = Holds, o.States, o.Reduced
}

func (p *prover) incomplete(property properties.Property, o engine.Outcome) {
	why := whyStopped(o.Stopped)
	if errors.Is(o.Stopped, engine.ErrMemory) {
		why = fmt.Sprintf("the memory limit of %s was reached", humanize.IBytes(uint64(p.maxMemory)))
	}
	if p.budget == 0 && !errors.As(o.Stopped, new(*engine.GrowthError)) {
		if growth := p.engine.Growing(); growth != nil {
			why += ", and " + growth.Error()
		}
	}
	if depth := max(o.Depth, p.depths[p.index(property.Name)]); depth > 0 && property.Name != properties.Starvation {
		why += "; no run of up to " + english.Plural(depth, "step", "") + " is a counterexample"
	}
	r := p.result(property)
	r.Verdict, r.States, r.Stopped = Incomplete, max(r.States, o.States), why
	r.OutOfMemory = errors.Is(o.Stopped, engine.ErrMemory)
}
