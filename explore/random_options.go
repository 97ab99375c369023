package explore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
)

// maxRuns would take years, and keeps sums of runs far from overflow.
const maxRuns = 1_000_000_000_000_000

// A Sample says which runs a [Random] search stands for. The same protocol,
// settings and Sample always give the same results.
type Sample struct {
	Seed uint64
	// Runs is the number for each property, over all shards.
	Runs int64
	// Shard, from 1 to Shards, is the part that this search made.
	Shard, Shards int
}

// randomPlan is nil in whatever has not been asked for.
type randomPlan struct {
	on    bool
	seed  *uint64
	runs  *int64
	shard *[2]int
}

// Random tries random runs instead of every state. It reaches a far larger N,
// but proves nothing: its best verdict is [NotFound].
func Random() Option { return func(p *plan) { p.random.on = true } }

// Seed fixes the runs of a [Random] search. The default is a fresh seed, or 1
// with [Shard], so that the shards agree.
func Seed(seed uint64) Option { return func(p *plan) { p.random.seed = &seed } }

// Runs sets how many a [Random] search makes. The default is as many as fit in a
// fixed number of steps.
func Runs(n int64) Option { return func(p *plan) { p.random.runs = &n } }

// Shard makes only every k-th run of a [Random] search, from the i-th on. Shards
// 1 to k together make each run once.
func Shard(i, k int) Option { return func(p *plan) { p.random.shard = &[2]int{i, k} } }

// checkMode refuses options that the kind of search would ignore.
func (p *plan) checkMode() error {
	r := p.random
	switch {
	case !r.on && r != randomPlan{}:
		return errors.New("a seed, a number of runs and a shard are only for a random search")
	case !r.on && slices.Contains(p.Properties, properties.Linearizable):
		return errors.New("linearizable judges whole runs, so it needs a random search; " +
			"an exhaustive one proves mutex instead")
	case r.on && p.noReduce:
		return errors.New("a random search has no reduction to turn off")
	case r.on && p.maxMemory != 0:
		return errors.New("a random search stores no states, so it takes no limit on memory")
	case r.runs != nil && (*r.runs < 1 || *r.runs > maxRuns):
		return fmt.Errorf("the number of runs must be from 1 to 10^15, not %d", *r.runs)
	case r.shard != nil && (r.shard[0] < 1 || r.shard[0] > r.shard[1]):
		return fmt.Errorf("there is no shard %d/%d: shards i/k count from 1 to k", r.shard[0], r.shard[1])
	}
	return nil
}
