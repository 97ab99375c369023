package pairwise

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// unknownClock stands for a reading of a clock that need not be a ticket in the list at
// hand. It is later than all of those, and a step that keeps it ends the proof.
const unknownClock = (maxTickets + 1) * spacing

// A node has the states and steps that are known for one node of the system.
type node struct {
	*Prover
	index   int
	name    model.Node
	stepper *system.Stepper

	// locals begins with the initial state. Those before expanded have their own steps.
	locals   []local
	localOf  map[string]id
	expanded int
	steps    int64

	holdings  []holding
	holdingOf map[holding]id
	inputs    []input
	inputOf   map[situation]id
	effects   []effect
	effectOf  map[string]id
	// forms are those of the messages that the node sends. Its partners read them.
	forms intern.Table[form]

	// unreported is work that the meter has yet to hear of.
	unreported int64
	key        []byte
	stamps     []int
	ownSteps   []system.Step
}

// A local is a state of a node, without its clock. Its stamps have the numbers that
// tickets are stored with.
type local struct {
	system.Local
	holding id
	edges   []edge
}

// A holding lists the tickets in a local. The ticket of the node's request is always
// among them, whether or not the protocol keeps it.
type holding struct {
	owners owners
	asked  places
	// token is whether the node has it; see token.go.
	token bool
}

// An edge is a step from a local.
type edge struct{ to, effect id }

// A situation is what happens to a node, and where that puts the tickets that come with
// it among those that the node holds.
type situation struct {
	step system.Step
	// form is that of the message, if the step consumes one.
	form id
	// owners lists the tickets held and those brought, by a message or a request.
	owners               owners
	held, asked, brought places
	token                bool
}

// An input is a situation, made ready for the protocol's code.
type input struct {
	situation
	numbers numbering
	message system.Message
	// vague is whether the message's stamp is a clock reading that is not kept.
	vague bool
}

// An effect is all of a step but the node's states. Its places are in its input's list.
type effect struct {
	input       id
	kept, asked places
	sends       []packet
	down, token bool
	gaveUp      bool
}

func newNode(p *Prover, index int) *node {
	n := &node{
		Prover: p, index: index, name: p.sys.Nodes()[index], stepper: p.sys.NewStepper(),
		localOf: map[string]id{}, holdingOf: map[holding]id{}, inputOf: map[situation]id{}, effectOf: map[string]id{},
	}
	n.local(p.sys.Initial(n.name).Local, holding{token: p.token != nil && p.token.holder == n.name}, nil)
	return n
}

// spend counts work, and halts if a limit has been reached.
func (n *node) spend(work int) {
	n.unreported += int64(work)
	if n.unreported >= reportEvery {
		work := n.unreported
		n.unreported = 0
		n.meter.States.Add(work / stepCost)
		n.meter.spend(work)
	}
}

// local interns a state. Unless store is nil, it gives the stamps the numbers that tickets
// are stored with.
func (n *node) local(l system.Local, h holding, store system.Renumbering) id {
	l.Clock = 0
	n.key = intern.AppendFlags(l.AppendKeyUnder(n.key[:0], store), h.token)
	n.key = append(appendNumbers(n.key, uint32(h.asked)), h.owners...)
	if known, ok := n.localOf[string(n.key)]; ok {
		return known
	}
	if store != nil {
		l = l.Renumbered(store)
	}
	held, ok := n.holdingOf[h]
	if !ok {
		held = id(len(n.holdings))
		n.holdings = append(n.holdings, h)
		n.holdingOf[h] = held
	}
	n.localOf[string(n.key)] = id(len(n.locals))
	n.locals = append(intern.Roomy(n.locals), local{Local: l, holding: held})
	return id(len(n.locals) - 1)
}

func (n *node) input(s situation) id {
	if known, ok := n.inputOf[s]; ok {
		return known
	}
	in := input{situation: s, numbers: spaced(len(s.owners), s.held)}
	in.message.From = s.step.Peer
	if s.form != 0 {
		f := n.formOf(s)
		in.message = f.Renumbered(in.numbers.load(s.brought))
		in.vague = f.vague
	}
	n.inputOf[s] = id(len(n.inputs))
	n.inputs = append(n.inputs, in)
	return id(len(n.inputs) - 1)
}

// expand gives each local its own steps: those that need no message.
func (n *node) expand() {
	for n.expanded < len(n.locals) {
		from := id(n.expanded)
		h := n.holdings[n.locals[from].holding]
		n.ownSteps = n.sys.OwnSteps(n.ownSteps[:0], n.name, n.locals[from].Local)
		for _, step := range n.ownSteps {
			s := situation{step: step, owners: h.owners, asked: h.asked, token: h.token}
			s.held = firstPlaces(len(h.owners))
			if step.Kind == model.Request && n.sys.About().Clocked {
				// A node's clock has reached every ticket that it holds, so a new one is later.
				s.owners = h.owners.plus(n.index)
				s.brought = place(len(h.owners))
			}
			n.edge(from, n.input(s))
		}
		n.expanded++
	}
}

// edge returns the step that an input takes from a local, and runs it if it is new.
func (n *node) edge(from, in id) edge {
	for _, known := range n.locals[from].edges {
		if n.effects[known.effect].input == in {
			return known
		}
	}
	n.spend(stepCost)
	step := n.run(from, in)
	n.locals[from].edges = append(n.locals[from].edges, step)
	n.steps++
	return step
}

// call is the step that an input stands for. The clock is the node's reading when the
// protocol's code runs.
func (n *node) call(in *input, l system.Local, m system.Message, clock int) system.Call {
	l.Clock = clock
	if in.step.Kind == model.Request && clock > 0 {
		l.Clock-- // the request adds one
	}
	step := &in.step
	return system.Call{Kind: step.Kind, Shared: step.Shared, Node: n.name, Local: l, Message: m, Timer: step.Timer}
}

// run asks the protocol.
func (n *node) run(from, inputID id) edge {
	in := &n.inputs[inputID]
	message := in.message
	if in.vague {
		message.Stamp = unknownClock
	}
	clock := in.numbers.latest(in.brought)
	if in.step.Kind != model.Request && n.sys.About().Clocked {
		clock = unknownClock
	}
	r, err := n.stepper.Verify(n.call(in, n.locals[from].Local, message, clock))
	n.require(err == nil, errStepFails)
	n.require(!n.sys.ReadsStamps(), errReadsNumber)
	n.require(!r.Entered || r.Local.Phase == model.Critical, errInstant)

	e := effect{input: inputID, down: r.Local.Phase == model.Down, token: n.keepsToken(in, &r), gaveUp: r.GaveUp}
	if r.Local.Phase == model.Waiting || r.Local.Phase == model.Critical {
		e.asked = in.asked
		if in.step.Kind == model.Request {
			e.asked = in.brought
		}
	}
	e.kept = e.asked | n.ticketsIn(r.Local.Vars, in.numbers)

	after := n.holdings[n.locals[from].holding]
	after.asked = e.asked.narrow(e.kept)
	after.token = e.token
	var store system.Renumbering
	if e.kept != in.held {
		after.owners = in.owners.at(e.kept)
		store = in.numbers.store(e.kept)
	}
	to := n.local(r.Local, after, store)
	return edge{to, n.effect(e, r.Sends)}
}

// ticketsIn returns the places of the tickets that a value has.
func (n *node) ticketsIn(v system.Value, numbers numbering) (found places) {
	n.stamps = v.AppendStamps(n.stamps[:0])
	for _, number := range n.stamps {
		found |= numbers.placeOf(number)
	}
	return found
}

// effect interns one that has all but its sends.
func (n *node) effect(e effect, sends []system.Message) id {
	n.key = appendNumbers(n.key[:0], e.input, uint32(e.kept), uint32(e.asked))
	n.key = intern.AppendFlags(n.key, e.down, e.token, e.gaveUp)
	for _, m := range sends {
		n.key = m.AppendKey(n.key)
	}
	if known, ok := n.effectOf[string(n.key)]; ok {
		return known
	}
	key := string(n.key)
	in := &n.inputs[e.input]
	for _, m := range sends {
		e.sends = append(e.sends, n.pack(m, in.owners, in.numbers))
	}
	n.effectOf[key] = id(len(n.effects))
	n.effects = append(intern.Roomy(n.effects), e)
	return id(len(n.effects) - 1)
}
