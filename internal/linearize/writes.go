package linearize

import "slices"

// staleWrite finds the first write that was accepted although one with a higher fence had returned before it began.
// If there is none, the order of the fences is a linearization.
func staleWrite(rules Rules, calls []Call) (offence *Offence) {
	var byInvoke []*Call
	for i := range calls {
		if c := &calls[i]; c.Kind == Write && !c.Unsure {
			byInvoke = append(byInvoke, c)
		}
	}
	byReturn := slices.Clone(byInvoke)
	slices.SortStableFunc(byReturn, func(a, b *Call) int { return a.Return.Compare(b.Return) })
	var highest *Call
	for _, c := range byInvoke {
		for len(byReturn) > 0 && rules.latest(byReturn[0].Return).Before(c.Invoke) {
			if highest == nil || byReturn[0].Fence > highest.Fence {
				highest = byReturn[0]
			}
			byReturn = byReturn[1:]
		}
		if highest != nil && c.Fence < highest.Fence {
			offence = first(offence, &Offence{c, StaleWrite, []Obstacle{{Call: highest}}})
		}
	}
	return offence
}
