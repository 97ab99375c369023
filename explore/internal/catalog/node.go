package catalog

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A NodeTable has one node's states, inboxes and steps. Its methods need its lock, unless
// they say otherwise.
type NodeTable struct {
	intern.SpinLock
	// Index is the node's place in [system.System.Nodes].
	Index int
	Node  model.Node

	catalog *Catalog
	locals  intern.Table[*Local]
	steps   []LocalStep
	work    int
	// renumbered maps a local and gaps to a local.
	renumbered intern.Pairs

	inboxes

	// reached are the locals that some state has, as opposed to those that a proof
	// invented. checked is how many of them, or of messages, there were at the last look
	// for endless growth.
	reached []*Local
	checked int

	key     []byte
	keyEnds []int
	buffer  []ID
}

// A Local is a node's state, with what the search for fifo adds to it.
type Local struct {
	system.Local
	Note
	// Stamps are the clock values in it, if clocks are renumbered.
	Stamps     StampSet
	MayRequest bool
	// Progress is a number that no step lowers.
	Progress int
	// Possible are the steps that are known to be possible from here.
	Possible []ID

	// own are the steps that need neither a message nor a look at other nodes.
	own              []ID
	haveOwn, reached bool
	stepOf           intern.Map // by input
}

// A LocalStep is what an input does to a local.
type LocalStep struct {
	From, Input, To, Effect ID
	// Silent marks a delivery that sends nothing.
	Silent   bool
	possible bool
}

func newNodeTable(c *Catalog, index int, node model.Node) *NodeTable {
	t := &NodeTable{catalog: c, Index: index, Node: node, steps: make([]LocalStep, 1)}
	t.records = make([]inbox, 1)
	t.InternInbox(nil)
	return t
}

// Local returns the one with an ID. It needs no lock.
func (t *NodeTable) Local(id ID) *Local { return *t.locals.At(id) }

// Locals is the highest ID of a local.
func (t *NodeTable) Locals() int { return t.locals.Len() }

// InternLocal returns the ID of a node's state.
func (t *NodeTable) InternLocal(l system.Local, n Note) ID {
	t.key = n.appendKey(l.AppendKey(t.key[:0]))
	if known := t.locals.Find(t.key); known != 0 {
		return known
	}
	sys := t.catalog.Sys
	record := &Local{Local: l, Note: n, MayRequest: sys.MayRequest(t.Node, l)}
	record.Progress = sys.Progress(t.Node, l) + n.progress()
	if l.GoneForGood() && sys.Unbounded() {
		record.Progress++ // so that states fall into classes by who is gone
	}
	if sys.Renumbers() {
		l.Renumbered(record.Stamps.collect)
		record.Stamps.collect(n.Asked)
	}
	return t.locals.Add(t.key, record)
}

// Reach notes that a state has a local.
func (t *NodeTable) Reach(l *Local) {
	if !l.reached {
		l.reached = true
		t.reached = append(t.reached, l)
	}
}

// OwnSteps lists the steps from a local that need neither a message nor a look at other nodes.
func (t *NodeTable) OwnSteps(from ID) []ID {
	l := t.Local(from)
	if l.haveOwn || l.Phase == model.Down {
		return l.own
	}
	var own []ID
	for _, step := range t.catalog.Sys.OwnSteps(nil, t.Node, l.Local) {
		own = append(own, t.StepBy(from, t.catalog.InternInput(Input{Step: step})))
	}
	l.own, l.haveOwn = own, true
	return own
}

// Step returns the one with an ID.
func (t *NodeTable) Step(id ID) LocalStep { return t.steps[id] }

// Steps is the highest ID of a step.
func (t *NodeTable) Steps() int { return len(t.steps) - 1 }

// Work counts the steps, and one of a large state as several.
func (t *NodeTable) Work() int { return t.work }

// StepBy returns the ID of the step that an input makes from a local.
func (t *NodeTable) StepBy(from, input ID) ID {
	stepOf := &t.Local(from).stepOf
	known := stepOf.Get(input)
	if known == 0 {
		t.steps = append(intern.Roomy(t.steps), t.run(from, input))
		known = ID(len(t.steps) - 1)
		stepOf.Put(input, known)
	}
	return known
}

// MarkPossible adds a step to [Local.Possible].
func (t *NodeTable) MarkPossible(id ID) {
	if step := &t.steps[id]; !step.possible {
		step.possible = true
		from := t.Local(step.From)
		from.Possible = append(from.Possible, id)
	}
}

// PossibleSteps lists all that have been marked.
func (t *NodeTable) PossibleSteps() []LocalStep {
	return slices.DeleteFunc(slices.Clone(t.steps), func(s LocalStep) bool { return !s.possible })
}

// run asks the protocol.
func (t *NodeTable) run(from, inputID ID) LocalStep {
	c := t.catalog
	before, in := t.Local(from), c.inputs.At(inputID)
	e := t.effectOf(inputID, in)
	call := c.Call(in)
	call.Local = before.Local

	stepper := c.steppers.borrow(c.Sys)
	defer c.steppers.giveBack(stepper)
	r, err := stepper.Verify(call)
	if c.Timed { // even a step that fails has to be due
		e.ClockChange = c.InternClockChange(c.Sys.ClockChange(call, r))
	}
	if err != nil {
		e.Flags |= Fails
		return LocalStep{From: from, Input: inputID, To: from, Effect: t.internEffect(e, in, &system.Reaction{}, false)}
	}

	note := c.noteDuring(before.Note, in, r.Local.Clock)
	e.Flags |= flagsOf(&call, &r, note)
	to := t.InternLocal(r.Local, note.in(r.Local.Phase))
	t.work += 1 + len(t.key)/48
	e.Gain, e.Shift = classChange(&e, before.Progress, t.Local(to).Progress)
	delivery := e.Kind == model.Deliver || e.Kind == model.Suspect
	return LocalStep{
		From: from, Input: inputID, To: to, Silent: delivery && len(r.Sends) == 0,
		Effect: t.internEffect(e, in, &r, note.Tainted),
	}
}

// effectOf is the part of an effect that its input decides.
func (t *NodeTable) effectOf(inputID ID, in *Input) Effect {
	e := Effect{Input: inputID, Kind: in.Step.Kind, Node: uint8(t.Index), Sender: Nobody}
	if in.Message != 0 {
		e.Sender = uint8(t.catalog.Sys.Index(in.Step.Peer))
	}
	if !in.Prompt.Given && !in.Victim && e.Kind != model.Join && e.Kind != model.Restart {
		e.SleepsBelow = e.Node
	}
	if system.IsFault(e.Kind) {
		e.Flags = Fault
	}
	return e
}

func flagsOf(call *system.Call, r *system.Reaction, note Note) (flags Flags) {
	if note.Victim && r.Local.Phase != model.Waiting {
		flags |= EndsVictim
	}
	if r.Local.Cut && !call.Local.Cut {
		flags |= Cuts
	}
	if !r.Entered || r.Local.Phase == model.Critical {
		return flags
	}
	if call.Shared || call.Local.Shared {
		flags |= InstantShared
	}
	if note.Later {
		flags |= InstantOvertakes
	}
	return flags | Instant
}

// internEffect completes an effect with what the step sends and arms. It encodes the
// messages before it takes the catalog's lock, which all nodes share.
func (t *NodeTable) internEffect(e Effect, in *Input, r *system.Reaction, tainted bool) ID {
	isTainted := func(m *system.Message) bool { return m.From == t.Node && tainted || in.TaintedDown.Has(m.From) }
	t.key, t.keyEnds = t.key[:0], append(t.keyEnds[:0], 0)
	for i := range r.Sends {
		t.key = intern.AppendFlags(r.Sends[i].AppendKey(t.key), isTainted(&r.Sends[i]))
		t.keyEnds = append(t.keyEnds, len(t.key))
	}
	links := t.linksOf(&r.Local)

	c := t.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	t.buffer = t.buffer[:0]
	for i := range r.Sends {
		if m := &r.Sends[i]; links.Holds(m.From, m.To, m.IsNotice()) {
			t.buffer = append(t.buffer, c.messageLocked(t.key[t.keyEnds[i]:t.keyEnds[i+1]], m, isTainted(m)))
		}
	}
	e.Posts = c.postsLocked(t.buffer)
	e.armed = c.armingLocked(r.Armed)
	return c.effectLocked(e)
}

// linksOf is what a node's own state says about the network.
func (t *NodeTable) linksOf(l *system.Local) (links system.Links) {
	if l.Phase == model.Down {
		links.Down.Add(t.Node)
	}
	if l.Cut {
		links.Cut.Add(t.Node)
	}
	return links
}

// classChange returns how a step changes the level and the bucket of a state's class.
func classChange(e *Effect, before, after int) (gain uint32, shift uint16) {
	hash := func(a uint8, b int) uint16 {
		h := ((uint64(a)+1)<<32 | uint64(b)) * 0x9e3779b97f4a7c15
		return uint16((h ^ h>>32) * 0xd6e8feb86659fd93 >> 48)
	}
	gain, shift = uint32(after-before), hash(e.Node, after)-hash(e.Node, before)
	if e.Flags&Fault != 0 {
		gain, shift = gain+system.Milestone, shift+hash(Nobody, int(e.Kind))
	}
	return gain, shift
}
