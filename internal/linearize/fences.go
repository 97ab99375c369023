package linearize

import (
	"cmp"
	"context"
	"slices"
	"sort"
)

// orderByFence judges holds that all have fences, which leave only one order to try. They are sorted by deadline.
func orderByFence(ctx context.Context, rules Rules, holds []*hold) (*Offence, error) {
	order := make([]int, len(holds))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(holds[i].grant.Fence, holds[j].grant.Fence) })
	// after returns the state after the first n holds, or nil if they do not fit.
	after := func(n int) *lockState {
		state := freeLock
		for _, i := range order {
			if i >= n {
				continue
			}
			if ctx.Err() != nil || !rules.canGrant(state, holds[i]) {
				return nil
			}
			state = rules.grant(state, holds[i])
		}
		return &state
	}
	if after(len(holds)) != nil {
		return nil, nil
	}
	offender := sort.Search(len(holds), func(i int) bool { return after(i+1) == nil })
	before := after(offender)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return rules.refusal(*before, holds[offender]), nil
}
