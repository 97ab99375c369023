// Package homework is a grader for an assignment: write a lock for which mutex, deadlock,
// starvation and fifo hold on a network that reorders messages. docs/homework.md explains it.
package homework

import (
	"context"
	"errors"
	"fmt"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/model"
)

// Grade returns nil if every property is proved, and otherwise says which are not.
func Grade[S, M any](ctx context.Context, submission model.Protocol[S, M]) error {
	// A submission may declare permits, and so change what mutex means.
	alone := model.Rule[S, M]{Name: "alone", Always: func(v model.View[S, M]) bool {
		inside := 0
		for node := range v.Nodes().All() {
			if v.Phase(node) == model.Critical {
				inside++
			}
		}
		return inside <= 1
	}}
	// It may also give up, which starvation counts as an answer, or step down as it enters.
	served := model.Rule[S, M]{Name: "served", Never: func(t model.Transition[S, M]) bool {
		asked := t.Event.Kind == model.Request || t.Before.Phase(t.Node) == model.Waiting
		return asked && t.After.Phase(t.Node) == model.Idle
	}}
	report, err := explore.Check(ctx, submission,
		explore.Nodes(3), explore.Rounds(2), explore.Network(model.Unordered),
		explore.IgnoreBounds(), explore.MaxMemory(2<<30), explore.Rules(alone, served),
		explore.Properties("mutex", "deadlock", "starvation", "fifo", "alone", "served"))
	if err != nil {
		return err
	}
	var failures []error
	for _, result := range report.Results {
		if result.Verdict != explore.Holds {
			failures = append(failures, fmt.Errorf("%s is %s: %s", result.Property, result.Verdict, result.Evidence()))
		}
	}
	return errors.Join(failures...)
}
