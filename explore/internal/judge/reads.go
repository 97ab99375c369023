package judge

import (
	"errors"
	"sync"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// ErrReadMore ends a search that has left out something which a goal turns out to read.
// [Reads] then knows better, and the search can be tried again.
var ErrReadMore = errors.New("a property reads what the search has left out")

// A Reading is what some goals look at. A rule is code, so that is learned by running it.
type Reading struct {
	// Phases, Locals and Inboxes are the nodes of which an invariant reads as much.
	Phases, Locals, Inboxes model.Set
	// Entries is whether an invariant can be broken just because a node has yet to enter.
	Entries bool
	// FarFromSteps is whether the verdict on a step depends on more than the node that steps.
	FarFromSteps bool
}

// Everything is what a search preserves if it leaves nothing out.
func Everything(sys *system.System) Reading {
	all := model.SetOf(sys.Nodes()...)
	return Reading{Phases: all, Locals: all, Inboxes: all, Entries: true, FarFromSteps: true}
}

func (r Reading) with(other Reading) Reading {
	return Reading{
		Phases:       r.Phases.Union(other.Phases),
		Locals:       r.Locals.Union(other.Locals),
		Inboxes:      r.Inboxes.Union(other.Inboxes),
		Entries:      r.Entries || other.Entries,
		FarFromSteps: r.FarFromSteps || other.FarFromSteps,
	}
}

// Reads remembers what each property has read in the searches of one system. The zero
// Reads knows of nothing.
type Reads struct {
	mu     sync.Mutex
	byGoal map[string]Reading
}

// By returns all that some properties have read.
func (r *Reads) By(goals []properties.Property) (all Reading) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, goal := range goals {
		all = all.with(r.byGoal[goal.Name])
	}
	return all
}

func (r *Reads) add(goal string, read Reading) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byGoal == nil {
		r.byGoal = map[string]Reading{}
	}
	r.byGoal[goal] = r.byGoal[goal].with(read)
}

// note records what a goal has read, and halts if the search does not preserve that.
func (g *Goals) note(goal string, read Reading) {
	g.reads.add(goal, read)
	if g.assumed.with(read) != g.assumed {
		limits.Halt(ErrReadMore)
	}
}
