package pairwise

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
)

// The costs of work, in about the time that it takes to look at one known step.
const (
	stepCost = 256 // running and verifying a new step, which is the unit of a budget
	linkCost = 256
	moveCost = 32
	// reportEvery is how much work a node does between two looks at the limits.
	reportEvery = 256 * stepCost
)

// A meter holds a proof to its limits.
type meter struct {
	*limits.Meter
	budget int64
	spent  atomic.Int64
	// failed makes all workers stop once one has to.
	failed atomic.Pointer[error]
}

// check halts if a limit has been reached.
func (m *meter) check() {
	if reason := m.failed.Load(); reason != nil {
		limits.Halt(*reason)
	}
	m.Require(0)
}

// spend accounts for work done in finding the views, and halts if that was too much.
func (m *meter) spend(work int64) {
	spent := m.spent.Add(work) / stepCost
	if m.budget > 0 && spent > m.budget {
		limits.Halt(limits.ErrBudget)
	}
	m.check()
}

// share has workers do the jobs numbered below count, which they take in order. Each
// worker calls newWorker once. If a job halts, so does share.
func (m *meter) share(workers, count int, newWorker func() func(job int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	reasons := make([]error, min(workers, count))
	for i := range reasons {
		group.Go(func() {
			reasons[i] = limits.Attempt(func() {
				do := newWorker()
				for job := int(next.Add(1)) - 1; job < count; job = int(next.Add(1)) - 1 {
					do(job)
				}
			})
			if reasons[i] != nil {
				m.failed.CompareAndSwap(nil, &reasons[i])
			}
		})
	}
	group.Wait()
	m.failed.Store(nil)
	if reason := cmp.Or(reasons...); reason != nil {
		limits.Halt(reason)
	}
}

// pass brings each pair's views up to date with its nodes' steps, and reports whether
// that found steps that another pair has yet to see.
//
// A worker has both nodes of a pair to itself, so nodes need no locks. It waits for the
// earlier pairs that have one of them, so the result is that of a single worker.
func (p *Prover) pass(workers int) (again bool) {
	done := make([]chan struct{}, len(p.pairs))
	earlier := make([][]int, len(p.pairs))
	latest := map[*node]int{}
	for i, pair := range p.pairs {
		done[i] = make(chan struct{})
		for _, side := range pair.sides {
			if last, ok := latest[side.node]; ok {
				earlier[i] = append(earlier[i], last)
			}
			latest[side.node] = i
		}
	}
	p.meter.share(workers, len(p.pairs), func() func(int) {
		return func(i int) {
			defer close(done[i])
			for _, last := range earlier[i] {
				<-done[last]
			}
			p.pairs[i].update()
		}
	})
	for _, pair := range p.pairs {
		again = again || pair.outdated()
	}
	return again
}

// tournament lists all pairs of n nodes, in rounds in which no node plays twice.
func tournament(n int) (pairs [][2]int) {
	for round := range n {
		for a := range n {
			if b := (round + n - a) % n; a < b {
				pairs = append(pairs, [2]int{a, b})
			}
		}
	}
	return pairs
}
