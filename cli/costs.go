package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

const mostBudget = 100_000_000

func costsCommand() command {
	return command{
		name: "costs", summary: "measure messages per request, delays and overtaking",
		details: "Without -proto, one table compares all protocols. Costs are those of runs without faults.",
		define: func(s *session, flags *flag.FlagSet) action {
			q, limits := s.costFlags(flags), limitFlags(flags)
			format := choiceFlag(flags, "format", "print the table as `FORMAT`: text (the default) or markdown",
				"text", "markdown")
			var asJSON bool
			jsonFlag(flags, &asJSON)
			return func([]string) (status, error) {
				if err := refuse(flags, "with -json", "format"); err != nil && asJSON {
					return 0, err
				}
				ctx, cancel := within(s.ctx, limits.timeout)
				defer cancel()
				rows, err := q.measure(ctx, limits)
				switch {
				case err != nil:
					return 0, err
				case asJSON:
					s.writeJSON(costsAsJSON(rows, q.budget))
				default:
					s.writeCosts(rows, *format == "markdown")
				}
				if ctx.Err() != nil {
					return exitStopped, nil
				}
				return exitOK, nil
			}
		},
	}
}

// A costQuestion is the flags that say what to measure.
type costQuestion struct {
	*settingsFlags
	budget int
}

func (s *session) costFlags(flags *flag.FlagSet) *costQuestion {
	q := &costQuestion{s.settingsFlags(newFlagSet(), ""), explore.DefaultCostBudget}
	q.offer(flags, "proto", "opt", "n", "requesters", "net", "prompts", "delay", "drift", "pause")
	flags.Var(q.flags.Lookup("rounds").Value, "rounds",
		"under contention each node requests `R` times (default: 1, and for overtaking any number)")
	numberFlag(flags, &q.budget, "budget", 1, mostBudget,
		fmt.Sprintf("each search may visit about this many `STATES` (default %d)", q.budget))
	return q
}

// A costRow is one protocol's costs, or why it has none.
type costRow struct {
	protocol string
	*explore.Costs
	err error
}

// measure has a row for the protocol that was chosen, or else for each.
func (q *costQuestion) measure(ctx context.Context, l *limits) ([]costRow, error) {
	protocols := q.session.Protocols
	if q.proto != "" || len(protocols) <= 1 {
		p, _, err := q.resolve()
		if err != nil {
			return nil, err
		}
		protocols = []system.Protocol{p}
	} else if len(q.options) > 0 {
		return nil, errors.New("-opt has no effect without -proto")
	}
	settings, err := q.assumptions()
	if err != nil {
		return nil, err
	}
	rows := make([]costRow, len(protocols))
	sideBySide(len(rows), l.workers, func(i int) {
		settings := settings
		if len(protocols) > 1 && !protocols[i].About().Timed {
			settings.Timing = model.Timing{}
		}
		costs, err := explore.RunCosts(ctx, protocols[i],
			explore.Settings(settings), explore.CostBudget(q.budget), explore.MaxMemory(l.memory))
		rows[i] = costRow{protocols[i].About().Name, costs, err}
	})
	if !slices.ContainsFunc(rows, func(r costRow) bool { return r.err == nil }) {
		return nil, rows[0].err
	}
	return rows, nil
}

// sideBySide does jobs 0 to count-1 on some cores, or by default on all.
func sideBySide(count, workers int, job func(i int)) {
	var group sync.WaitGroup
	cores := make(chan struct{}, cmp.Or(workers, runtime.GOMAXPROCS(0)))
	for i := range count {
		cores <- struct{}{}
		group.Go(func() {
			job(i)
			<-cores
		})
	}
	group.Wait()
}
