package engine

import (
	"errors"
	"slices"
	"sync"
)

// A reduced state costs about five times what a swept one does, as there are no
// sleep sets and no forgetting. So after trialStates a reduced search stands aside
// for a sweep, which hands back as soon as a sample of its states shows that the
// reduction would keep at most one in leastGain. That is well past breaking even,
// because samples swing by a factor of two, and the sweep's work is lost.
const (
	trialStates = 400_000
	// trialUnits ends the trial early where most states bring a new unit, which costs more.
	trialUnits = trialStates / 3
	leastGain  = 12
	sampleSize = 2000
)

var (
	errOvertaken  = errors.New("a sweep has done the reduced search's work")
	errProfitable = errors.New("the reduction pays")
)

// A trial watches a sweep, each time that its states have doubled.
type trial struct {
	mu     sync.Mutex
	proofs []*proof
	// next is the count of states at which the sample is judged.
	next, taken int64
	sample      [][]id
}

// sweepUnlessProfitable reports false if the reduced search had better go on.
func (e *Engine) sweepUnlessProfitable(q Query, r *reduction) (Outcome, bool) {
	s := e.newSearch(e.full, q)
	s.trial = &trial{proofs: r.proofs, next: trialStates / 2}
	o := s.by((*crew).sweep, false)
	return o, !errors.Is(o.Stopped, errProfitable) && !errors.Is(o.Stopped, ErrMemory)
}

// observe is shown a state from time to time, and how many there are by then.
func (t *trial) observe(w *worker, state []id, states int64) {
	if !t.mu.TryLock() {
		return
	}
	defer t.mu.Unlock()
	if states-t.taken >= t.next/2/sampleSize {
		t.sample, t.taken = append(t.sample, slices.Clone(state)), states
	}
	if states < t.next {
		return
	}
	if len(t.sample) >= leastGain*t.kept(w.space) {
		w.stop(errProfitable)
	}
	t.sample, t.next = t.sample[:0], 2*t.next
}

// kept counts the sampled states in which no delivery can be absorbed.
func (t *trial) kept(sp *space) int {
	absorbs := make([]bool, len(t.sample))
	for _, p := range t.proofs {
		p.mark(sp, t.sample, absorbs)
	}
	return len(slices.DeleteFunc(absorbs, func(b bool) bool { return b }))
}

// mark notes the states in which the node has a delivery that survives its proof.
func (p *proof) mark(sp *space, states [][]id, absorbs []bool) {
	p.Lock()
	defer p.Unlock()
	relies := func(state []id) bool {
		d := &sp.details.Items[state[p.slot]]
		_, _, ok := p.absorbable(0, d.local, d.inbox)
		return ok
	}
	for _, state := range states {
		relies(state)
	}
	if p.close(false); !p.affordable() {
		return
	}
	for i, state := range states {
		absorbs[i] = absorbs[i] || relies(state)
	}
}
