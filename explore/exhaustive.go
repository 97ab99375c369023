package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// When no rounds are given, the search goes beyond the first until it has visited
// deepeningBudget more states, or proved deepestRounds.
const (
	deepeningBudget = 300_000
	deepestRounds   = 5
)

// An exhaustive search is what the provers of one check share.
type exhaustive struct {
	*plan
	now atomic.Pointer[task]
}

// A task is what progress reports are about.
type task struct {
	name  string
	meter *engine.Meter
}

func (p *plan) searchExhaustively(ctx context.Context, sys *system.System, chosen []properties.Property, report *Report) error {
	if p.maxMemory <= 0 {
		p.maxMemory = usableMemory()
	}
	x := &exhaustive{plan: p}
	if p.progress != nil {
		defer x.showProgress()()
	}
	first, err := x.prove(ctx, sys, chosen, 0)
	if err != nil {
		return err
	}
	report.Results = first.results
	report.Entered = first.entered
	if len(p.settings.Rounds) == 0 {
		report.Settings.Rounds = nil
		if err := x.deepen(ctx, sys, chosen, report); err != nil {
			return err
		}
	}
	if report.Has(Holds) && !report.Entered {
		report.Warnings = append(report.Warnings, "no node ever entered the critical section, so what holds may hold only for that reason")
	}
	if p.tally {
		report.Coverage, err = system.Guard(ctx, sys, func(ctx context.Context) (*Coverage, error) {
			return coverage(sys, engine.NewMeter(ctx, p.maxMemory))
		})
	}
	return err
}

// deepen checks what holds for more and more rounds, and replaces each result by
// the last that is conclusive.
func (x *exhaustive) deepen(ctx context.Context, sys *system.System, chosen []properties.Property, report *Report) (err error) {
	results := report.Results
	settings, budget := sys.Settings(), int64(deepeningBudget)
	for rounds := 2; rounds <= deepestRounds && budget > 0 && ctx.Err() == nil; rounds++ {
		var open []properties.Property
		for i, r := range results {
			if r.Verdict == Holds && r.Rounds[0] == rounds-1 {
				open = append(open, chosen[i])
			}
		}
		if open == nil {
			break
		}
		settings.Rounds = model.Rounds{rounds}
		if sys, err = system.New(sys.Protocol(), settings); err != nil {
			return err
		}
		deeper, err := x.prove(ctx, sys, open, budget)
		if err != nil {
			return err
		}
		for _, r := range deeper.results {
			if r.Verdict != Incomplete {
				results[slices.IndexFunc(results, func(old Result) bool { return old.Property == r.Property })] = r
			} else if strings.HasPrefix(r.Stopped, untraced) {
				report.Warnings = append(report.Warnings, fmt.Sprintf("%s, with %v: %s", r.Property, r.Rounds, r.Stopped))
			}
		}
		report.Entered, budget = report.Entered || deeper.entered, budget-deeper.spent
	}
	return nil
}

// usableMemory leaves a quarter to the rest of the machine or container.
func usableMemory() int64 {
	least := uint64(1 << 46)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil && limit > 0 {
			least = min(least, limit)
		}
	}
	return int64(least / 4 * 3)
}

func (x *exhaustive) showProgress() (stop func()) {
	return regularly(func() {
		if t := x.now.Load(); t != nil {
			x.progress(Progress{Task: t.name, States: t.meter.States.Load(), Memory: t.meter.Memory()})
		}
	})
}
