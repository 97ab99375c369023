package system

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// A World is one run of a system, and the state that it has reached. A World and
// its clones belong to one goroutine at a time.
type World struct {
	sys     *System
	stepper *Stepper
	verify  bool

	locals    []Local
	channels  [][]Envelope
	causality *Causality // nil once forgotten
	requested []past     // when each node made its latest request
	unused    Unused
	turns     []Turn
	// clocks is nil where time plays no part.
	clocks, firstClocks *Clocks

	phases   [model.Down + 1]model.Set
	inFlight int
	// inbound counts the messages in flight to each node, so that most channels need no look.
	inbound []int
	links   Links
	// shared is the nodes whose latest request was a shared one.
	shared model.Set
	// obliged is the nodes whose Local is Obliged.
	obliged model.Set
	// entered is the node that entered in the latest step, if any.
	entered model.Node
	// uneventful is whether the latest step had no [Actions].
	uneventful bool
	lastID     int
}

// An Envelope is a message in flight. IDs count a run's messages from 1, in the
// order sent, those to nodes that are down included.
type Envelope struct {
	Message
	ID int
}

// A Turn is a change of a node's phase. A step that enters and steps down makes two,
// and so does one that requests and gives up.
type Turn struct {
	Node     model.Node
	From, To model.Phase
	// Shared is the mode of the request.
	Shared bool
}

// An Outcome says what a step did.
type Outcome struct {
	// Before is the node as it was.
	Before Local
	// Consumed is the message delivered, dropped or duplicated.
	Consumed Envelope
	// Sends have the IDs from FirstID on, and are valid until the next step.
	Sends   []Message
	FirstID int
	Actions
}

// Start returns the initial state.
func (s *System) Start() *World {
	size := len(s.nodes)
	w := &World{
		sys: s, stepper: s.NewStepper(), causality: s.newCausality(), firstClocks: s.startClocks(),
		locals: make([]Local, size), channels: make([][]Envelope, size*size), requested: make([]past, size),
		inbound: make([]int, size),
	}
	w.stepper.batch, w.phases[model.Idle] = runBatch, model.SetOf(s.nodes...)
	w.Reset()
	return w
}

// Reset goes back to the initial state, and keeps the memory for the next run.
func (w *World) Reset() {
	s := w.sys
	if w.causality != nil {
		w.causality.reset(w.inbound)
	}
	emptyAll(w.channels, w.inbound)
	clear(w.inbound)
	w.unused, w.turns = s.Faults(), w.turns[:0]
	w.inFlight, w.lastID = 0, 0
	w.shared = model.Set{}
	w.links, w.entered = s.firstLinks(), 0
	w.clocks = w.firstClocks
	for i, node := range s.nodes {
		if node.IsHelper() || s.founders.Has(node) {
			w.setLocal(node, &s.initial[i].Local)
		} else {
			w.setLocal(node, &Local{Phase: model.Down, Returns: model.Join, Vars: s.noVars()})
		}
	}
	for i, node := range s.nodes {
		if w.locals[i].Phase != model.Down {
			w.post(&Step{Node: node}, s.initial[i].Sends)
		}
	}
}

// Recycle is [World.Reset] for a caller that is done with all that it has had from w: clones,
// Locals and Messages. Their memory is used again, which spares the garbage collector.
func (w *World) Recycle() {
	// An audit keeps the calls of earlier runs.
	if len(w.stepper.audit) == 0 {
		w.stepper.handler.recycle()
	}
	if w.causality != nil {
		w.causality.counts.recycle(len(w.locals))
	}
	w.Reset()
}

// Verify sets whether [World.Do] takes its steps by [Stepper.Verify].
func (w *World) Verify(on bool) { w.verify = on }

// ForgetCausality makes steps cheaper, unless the network is causal. After it,
// [World.Ahead], [World.Heard], [World.Carried] and [World.Order] must not be called.
func (w *World) ForgetCausality() {
	if w.sys.settings.Network != model.Causal {
		w.causality = nil
	}
}

// Clone returns a copy that goes its own way.
func (w *World) Clone() *World {
	c := *w
	c.locals = slices.Clone(w.locals)
	c.requested = slices.Clone(w.requested)
	c.inbound = slices.Clone(w.inbound)
	c.turns = slices.Clone(w.turns)
	c.channels = cloneChannels(w.channels)
	if w.causality != nil {
		c.causality = w.causality.Clone()
	}
	return &c
}

// System is the one that w is a state of.
func (w *World) System() *System { return w.sys }

// Local is the state of one node.
func (w *World) Local(n model.Node) Local { return w.locals[w.sys.Index(n)] }

// Phase is that of one node.
func (w *World) Phase(n model.Node) model.Phase { return w.locals[w.sys.Index(n)].Phase }

// In returns the nodes in a phase.
func (w *World) In(phase model.Phase) model.Set { return w.phases[phase] }

// Inside returns the critical nodes, and one that entered and stepped down in the latest step.
func (w *World) Inside() model.Set {
	inside := w.phases[model.Critical]
	if w.entered != 0 {
		inside.Add(w.entered)
	}
	return inside
}

// Crowded reports whether the nodes that are [World.Inside] violate mutex.
func (w *World) Crowded() bool {
	inside, shared := w.Inside(), 0
	if w.sys.about.Shared {
		shared = inside.Intersect(w.shared).Len()
	}
	return w.sys.Crowded(inside.Len(), shared)
}

// Shared returns the nodes whose latest request was a shared one.
func (w *World) Shared() model.Set { return w.shared }

// Holds reports whether the [Links] let a message be in flight.
func (w *World) Holds(m *Message) bool { return w.links.holds(m) }

// Channel lists the messages between two nodes, oldest first, until the next step.
func (w *World) Channel(from, to model.Node) []Envelope { return w.channels[w.sys.channel(from, to)] }

// Turns is all that the applications have seen of the run. The caller must not change it.
func (w *World) Turns() []Turn { return w.turns }

// InFlight is the number of messages in all channels.
func (w *World) InFlight() int { return w.inFlight }

// Unused is what is left of the faults.
func (w *World) Unused() Unused { return w.unused }

// Obliged reports whether some [Obligatory] step is enabled. Every network can
// deliver at least one of the messages in flight.
func (w *World) Obliged() bool {
	return w.inFlight > 0 || w.obliged != model.Set{}
}
