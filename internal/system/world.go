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
	links    Links
	shared   model.Set
	// obliged is the nodes whose Local is Obliged.
	obliged model.Set
	// entered is the node that entered in the latest step, if any.
	entered model.Node
	lastID  int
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
		sys: s, stepper: s.NewStepper(), causality: s.newCausality(), firstClocks: s.StartClocks(),
		locals: make([]Local, size), channels: make([][]Envelope, size*size), requested: make([]past, size),
	}
	w.stepper.batch, w.phases[model.Idle] = runBatch, model.SetOf(s.nodes...)
	w.Reset()
	return w
}

// Reset goes back to the initial state, and keeps the memory for the next run.
func (w *World) Reset() {
	s := w.sys
	if w.causality != nil {
		w.causality.reset(w.inFlight > 0)
	}
	if w.inFlight > 0 {
		emptyAll(w.channels)
	}
	w.unused, w.turns = s.Faults(), w.turns[:0]
	w.inFlight, w.lastID = 0, 0
	w.shared = model.Set{}
	w.links, w.entered = s.firstLinks(), 0
	w.clocks = w.firstClocks
	for i, node := range s.nodes {
		if node.IsHelper() || s.founders.Has(node) {
			w.setLocal(node, &s.initial[i].Local)
		} else {
			w.setLocal(node, &Local{Phase: model.Down, Returns: model.Join, Vars: Value{s.protocol.vars, s.protocol.vars.Zero()}})
		}
	}
	for i, node := range s.nodes {
		if w.locals[i].Phase != model.Down {
			w.post(&Step{Node: node}, s.initial[i].Sends)
		}
	}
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
	c.locals, c.requested, c.turns = slices.Clone(w.locals), slices.Clone(w.requested), slices.Clone(w.turns)
	if c.channels = cloneChannels(w.channels); w.causality != nil {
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

// Links says who is down, and who is cut off.
func (w *World) Links() Links { return w.links }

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

// Deliverable is how many of a channel's messages, from the oldest, could be
// delivered next.
func (w *World) Deliverable(from, to model.Node) int {
	queued := len(w.Channel(from, to))
	switch {
	case queued == 0 || !w.sys.KeepsOrder():
		return queued
	case w.sys.settings.Network == model.Causal && w.causality.Blocked(from, to):
		return 0
	}
	return 1
}

// Steps lists all that can happen next. Prompted requests are part of it only
// while fifo is checked.
func (w *World) Steps(prompts bool) []Step {
	var steps []Step
	for _, node := range w.sys.nodes {
		steps = w.AppendOwnSteps(steps, node, prompts)
		for _, from := range w.sys.nodes {
			for i := range w.Deliverable(from, node) {
				steps = w.AppendFates(steps, from, node, i)
			}
		}
	}
	return steps
}

// AppendOwnSteps appends the steps of one node that need no message.
func (w *World) AppendOwnSteps(steps []Step, node model.Node, prompts bool) []Step {
	l, before := w.Local(node), len(steps)
	steps = w.sys.OwnSteps(steps, node, l)
	possible := slices.DeleteFunc(steps[before:], func(s Step) bool {
		return !w.affords(s.Kind) || s.Kind == model.Timer && !w.Due(node, s.Timer)
	})
	steps = steps[:before+len(possible)]
	if prompts && !w.sys.settings.NoPrompts && w.sys.MayRequest(node, l) {
		for prompter := range w.phases[model.Waiting].All() {
			steps = w.sys.appendRequests(steps, node, prompter)
		}
	}
	return steps
}

// AppendFates appends the steps that act on one deliverable message.
func (w *World) AppendFates(steps []Step, from, to model.Node, index int) []Step {
	var kinds [3]model.Kind
	for _, kind := range w.sys.Fates(kinds[:0], w.Channel(from, to)[index].Message) {
		if w.affords(kind) {
			steps = append(steps, Step{Kind: kind, Node: to, Peer: from, Index: index})
		}
	}
	return steps
}

func (w *World) affords(k model.Kind) bool {
	_, ok := w.sys.Spend(w.unused, k)
	return ok
}

// Enabled reports whether a step, which may be nonsense, is one of [World.Steps].
func (w *World) Enabled(step Step, prompts bool) bool {
	var buffer [8]Step
	switch {
	case !w.sys.Has(step.Node):
		return false
	case !Consumes(step.Kind):
		return slices.Contains(w.AppendOwnSteps(buffer[:0], step.Node, prompts), step)
	case !w.sys.Has(step.Peer) || step.Index < 0 || step.Index >= w.Deliverable(step.Peer, step.Node):
		return false
	}
	return slices.Contains(w.AppendFates(buffer[:0], step.Peer, step.Node, step.Index), step)
}

// Call is what an enabled step hands to its node.
func (w *World) Call(step Step) (c Call) {
	w.describe(&c, &step)
	return c
}

func (w *World) describe(c *Call, step *Step) {
	c.Kind, c.Node, c.Local, c.Timer = step.Kind, step.Node, w.locals[w.sys.Index(step.Node)], step.Timer
	c.Shared = step.Shared
	c.Message, c.Prompter, c.Down = Message{}, nil, model.Set{}
	switch {
	case Consumes(step.Kind):
		c.Message = w.Channel(step.Peer, step.Node)[step.Index].Message
	case step.Kind == model.FalseAlarm:
		c.Message.From = step.Peer
	case step.Kind == model.Request && step.Peer != 0:
		prompter := w.Local(step.Peer)
		c.Prompter = &prompter
	case step.Kind == model.Join || step.Kind == model.Restart:
		c.Down = w.sys.Fallen(w.Local)
	}
}

// Fallen is the nodes that are down: they have crashed, left or yet to join.
func (s *System) Fallen(local func(model.Node) Local) (fallen model.Set) {
	for _, node := range s.nodes {
		if l := local(node); l.Phase == model.Down {
			fallen.Add(node)
		}
	}
	return fallen
}

// Do takes an enabled step. Its only error is a [*Mistake], which leaves w as it was.
func (w *World) Do(step Step) (outcome Outcome, err error) {
	// The call and the reaction stay in the stepper: they are too large to pass around.
	st := w.stepper
	if w.describe(&st.call, &step); w.verify {
		_, err = st.Verify(st.call)
	} else if mistake := st.react(); mistake != nil {
		err = mistake
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome = Outcome{Before: st.call.Local, Sends: st.sends, FirstID: w.lastID + 1, Actions: st.actions}
	if w.clocks != nil {
		w.advanceClocks(&step)
	}
	w.unused, _ = w.sys.Spend(w.unused, step.Kind)
	if Consumes(step.Kind) {
		channel := &w.channels[w.sys.channel(step.Peer, step.Node)]
		outcome.Consumed = (*channel)[step.Index]
		if step.Kind != model.Duplicate {
			*channel = without(*channel, step.Index)
			w.inFlight--
		}
	}
	w.noteTurns(step.Node, outcome.Before.Phase, st.local.Phase, &st.actions)
	w.setLocal(step.Node, &st.local)
	if changesLinks(step.Kind) {
		w.changeLinks(step.Node, step.Kind)
	}
	w.post(&step, st.sends)
	if step.Kind == model.Request {
		w.noteRequest(step.Node, step.Shared)
	}
	return outcome, nil
}

func (w *World) noteRequest(node model.Node, shared bool) {
	w.shared.Remove(node)
	if shared {
		w.shared.Add(node)
	}
	if w.causality != nil {
		self := w.sys.Index(node)
		w.requested[self] = w.causality.nodes[self]
	}
}

func (w *World) setLocal(node model.Node, l *Local) {
	old := &w.locals[w.sys.Index(node)]
	if old.Phase != l.Phase {
		w.phases[old.Phase].Remove(node)
		w.phases[l.Phase].Add(node)
	}
	if l.Obliged() {
		w.obliged.Add(node)
	} else {
		w.obliged.Remove(node)
	}
	*old = *l
}

func (w *World) noteTurns(node model.Node, from, to model.Phase, did *Actions) {
	w.entered = 0
	passed := from
	switch {
	case did.Entered:
		w.entered, passed = node, model.Critical
	case did.GaveUp:
		passed = model.Waiting
	}
	if from != passed {
		w.turns = append(w.turns, Turn{node, from, passed})
	}
	if passed != to {
		w.turns = append(w.turns, Turn{node, passed, to})
	}
}

func (w *World) changeLinks(node model.Node, kind model.Kind) {
	var loses bool
	w.links, loses = w.links.After(node, kind)
	if !loses {
		return
	}
	for _, peer := range w.sys.nodes {
		for _, i := range [...]int{w.sys.channel(peer, node), w.sys.channel(node, peer)} {
			before := len(w.channels[i])
			w.channels[i] = slices.DeleteFunc(w.channels[i], func(e Envelope) bool { return !w.links.holds(&e.Message) })
			w.inFlight -= before - len(w.channels[i])
		}
	}
}

func (w *World) post(step *Step, sends []Message) {
	for i := range sends {
		m := &sends[i]
		w.lastID++
		if w.links.holds(m) {
			channel := &w.channels[w.sys.channel(m.From, m.To)]
			*channel = append(*channel, Envelope{*m, w.lastID})
			w.inFlight++
		}
	}
	if w.causality != nil {
		w.causality.Advance(*step, sends, w.links.Down)
	}
}

// Ahead returns the other nodes that still wait on a request that happened before
// the present request of n.
func (w *World) Ahead(n model.Node) model.Set {
	if phase := w.Local(n).Phase; phase != model.Waiting && !w.Inside().Has(n) {
		return model.Set{}
	}
	return w.requestsIn(w.requested[w.sys.Index(n)]).Minus(model.SetOf(n))
}

// Heard returns the waiting nodes whose requests are in the causal past of n.
func (w *World) Heard(n model.Node) model.Set { return w.requestsIn(w.causality.nodes[w.sys.Index(n)]) }

// Carried returns the waiting nodes whose requests happened before a message.
func (w *World) Carried(from, to model.Node, index int) model.Set {
	return w.requestsIn(w.causality.channels[w.sys.channel(from, to)][index].past)
}

func (w *World) requestsIn(p past) (known model.Set) {
	for node := range w.phases[model.Waiting].All() {
		if i := w.sys.Index(node); p[i] >= w.requested[i][i] {
			known.Add(node)
		}
	}
	return known
}
