package linearize

import (
	"context"
	"slices"
	"sort"

	"github.com/anishathalye/porcupine"
)

const (
	// maxBatch is how many holds porcupine gets at once while all is well. Its memory is quadratic in that number.
	maxBatch = 64
	// maxSearchBytes bounds the memory of one search.
	maxSearchBytes = 256 << 20
)

// A checkpoint is a state that the lock can be in after so many holds.
type checkpoint struct {
	granted int
	state   lockState
}

func byDeadline(a, b *hold) int { return a.deadline.Compare(b.deadline) }

// orderGrants looks for an order in which all holds can have been granted. That is nearly always the order in which
// their calls returned, so others are tried only around a hold that does not fit.
func orderGrants(ctx context.Context, rules Rules, holds []*hold) (*Offence, error) {
	slices.SortStableFunc(holds, byDeadline)
	if !slices.ContainsFunc(holds, func(h *hold) bool { return !h.fenced }) {
		return orderByFence(ctx, rules, holds)
	}
	checkpoints := []checkpoint{{0, freeLock}}
	for batch := maxBatch; top(checkpoints).granted < len(holds); {
		from := top(checkpoints)
		end := min(from.granted+batch, len(holds))
		state, err := search{Rules: rules, holds: holds[from.granted:end]}.run(ctx, from.state)
		switch {
		case state != nil:
			batch = min(2*batch, maxBatch)
		case err == nil && batch > 1:
			batch = 1
			continue
		case err == nil:
			state, err = reorder(ctx, rules, checkpoints, holds[:end])
		}
		if err != nil {
			return nil, err
		}
		if state == nil {
			return rules.refusal(from.state, holds[from.granted]), nil
		}
		checkpoints = append(checkpoints, checkpoint{end, *state})
	}
	return nil, nil
}

// reorder makes room for the last hold by trying every order from ever earlier checkpoints. It returns nil if there
// is none. Leaving holds out only makes that easier, so a few that fit in no order on a free lock are proof of it.
func reorder(ctx context.Context, rules Rules, checkpoints []checkpoint, holds []*hold) (*lockState, error) {
	inTheWay := top(checkpoints).state.holds()
	for back := 1; ; back *= 2 {
		from := checkpoints[max(len(checkpoints)-back, 0)]
		recent := holds[from.granted:]
		state, err := search{Rules: rules, holds: recent, anyOrder: true}.run(ctx, from.state)
		if state != nil || err != nil || from.granted == 0 {
			return state, err
		}
		few := distinct(slices.Concat(from.state.holds(), inTheWay, recent))
		slices.SortStableFunc(few, byDeadline)
		state, err = search{Rules: rules, holds: few, anyOrder: true}.run(ctx, freeLock)
		if state == nil {
			return nil, err
		}
	}
}

func distinct(holds []*hold) []*hold {
	seen := map[*hold]bool{}
	return slices.DeleteFunc(holds, func(h *hold) bool {
		again := seen[h]
		seen[h] = true
		return again
	})
}

// A search has porcupine order some holds, which are sorted by deadline.
type search struct {
	Rules
	holds    []*hold
	anyOrder bool    // or else only the given one
	fences   []int64 // of the holds, sorted
}

// progress is porcupine's state in a search.
type progress struct {
	lockState
	due    int   // the first hold that is not granted yet
	early  []int // the holds after it that are, sorted
	fences int   // how many fences have been granted
}

// run returns the state after all the holds, or nil if they fit in no order.
func (s search) run(ctx context.Context, from lockState) (*lockState, error) {
	for _, h := range s.holds {
		if h.fenced && s.anyOrder {
			s.fences = append(s.fences, h.grant.Fence)
		}
	}
	slices.Sort(s.fences)
	var last *progress
	var spent int
	// Refusing every step ends porcupine's search. Its answer then means nothing.
	stopped := func() error {
		if spent > maxSearchBytes {
			return ErrTooManyOrders
		}
		return context.Cause(ctx)
	}
	model := porcupine.Model{
		Init:  func() any { return &progress{lockState: from} },
		Equal: func(a, b any) bool { return a.(*progress).equal(b.(*progress).lockState) },
		Step: func(state, input, _ any) (bool, any) {
			if stopped() != nil {
				return false, nil
			}
			next := s.step(state.(*progress), input.(int))
			if next != nil {
				last = next
				spent += 300 + len(s.holds)/8 + 40*len(next.exclusive) + 8*len(next.early)
			}
			return next != nil, next
		},
	}
	if porcupine.CheckOperations(model, s.operations()) {
		return &last.lockState, nil
	}
	return nil, stopped()
}

// operations gives each hold an interval that begins after the holds that must be granted before it.
func (s search) operations() []porcupine.Operation {
	operations := make([]porcupine.Operation, len(s.holds))
	for i, h := range s.holds {
		before := i
		if s.anyOrder {
			before = sort.Search(i, func(j int) bool { return !s.holds[j].deadline.Before(h.earliest()) })
		}
		operations[i] = porcupine.Operation{Input: i, Call: int64(2 * before), Return: int64(2*i + 1)}
	}
	return operations
}

// step grants hold i. It returns nil if that is impossible, or leads nowhere.
func (s search) step(p *progress, i int) *progress {
	h := s.holds[i]
	skipsAFence := s.anyOrder && h.fenced && h.grant.Fence != s.fences[p.fences]
	if skipsAFence || !s.canGrant(p.lockState, h) {
		return nil
	}
	next := &progress{s.grant(p.lockState, h), p.due, p.early, p.fences}
	if h.fenced {
		next.fences++
	}
	if i == p.due {
		next.due++
	} else {
		next.early = withMember(p.early, i)
	}
	for len(next.early) > 0 && next.early[0] == next.due {
		next.early = next.early[1:]
		next.due++
	}
	if next.due < len(s.holds) && !s.canGrant(next.lockState, s.holds[next.due]) {
		return nil
	}
	return next
}
