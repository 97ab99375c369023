package judge

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/model"
)

// observing takes the memory of a space's [properties.Observer] through one worker's steps.
type observing struct {
	sp         *space.Space
	conditions []memo
	next       map[observed]ID
}

type observed struct {
	memory ID
	seen   properties.Observation
}

// newObserving returns nil if the space has no observer.
func newObserving(g *Goals) *observing {
	observer := g.sp.Observed()
	if observer == nil {
		return nil
	}
	return &observing{sp: g.sp, conditions: newMemos(g, observer.Conditions), next: map[observed]ID{}}
}

// step sets the memory of the state after it, as [properties.Observer.Observe] would.
func (o *observing) step(s *situation, e *catalog.Effect) {
	sp := o.sp
	was, is := sp.Detail(s.before[e.Node]).Phase, sp.Detail(s.after[e.Node]).Phase
	seen := properties.Observation{
		Node: sp.Nodes[e.Node].Node, Requested: e.Kind == model.Request, Waits: is == model.Waiting,
		Entered: was != model.Critical && is == model.Critical || e.Flags&catalog.Instant != 0,
	}
	for i := range o.conditions {
		switch o.conditions[i].verdict(s) {
		case broken:
			seen.True |= 1 << i
		case panicked:
			seen.Failed = true
		}
	}
	word := sp.MemoryWord(s.after)
	key := observed{*word, seen}
	if known, ok := o.next[key]; ok {
		*word = known
		return
	}
	sp.Remember(s.after, sp.Observed().Next(sp.Memory(s.before), seen))
	o.next[key] = *word
}
