package engine

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A site interns one node's states and inboxes, and remembers its steps, so that
// the protocol's code runs once for each situation. Its methods need its lock.
type site struct {
	intern.SpinLock
	*catalog
	slot int
	node model.Node

	locals  []*local
	localOf map[string]id
	steps   []step
	stepOf  intern.Pairs // local and input
	// work counts the steps, and one of a large state as several.
	work int
	// renumbered maps a local and gaps to a local.
	renumbered intern.Pairs

	mail

	// reached are the locals that some state has, as opposed to those that a proof
	// invented, and checked is how many of them, or of messages, there were at the last
	// look for endless growth.
	reached []*local
	checked int

	key    []byte
	buffer []id
}

// A local is a node's state, with what the search for fifo adds to it.
type local struct {
	system.Local
	note
	stamps   stampSet
	progress int
	// own are the steps that need neither a message nor a look at other nodes.
	own     []id
	haveOwn bool
	inState bool
	// taken are the steps known to be possible from here: the set L of the reduction.
	taken []id
}

// A step is what an input does to a local.
type step struct {
	from, input, to, effect id
	// silent marks a delivery that sends nothing.
	silent bool
	taken  bool
}

func newSite(c *catalog, slot int, node model.Node) *site {
	s := &site{
		catalog: c, slot: slot, node: node,
		locals: []*local{nil}, localOf: map[string]id{}, steps: make([]step, 1),
		mail: mail{inboxes: make([]inbox, 1)},
	}
	s.inbox(nil, 0)
	return s
}

func (s *site) local(l system.Local, n note) id {
	s.key = n.appendKey(l.AppendKey(s.key[:0]))
	if known, ok := s.localOf[string(s.key)]; ok {
		return known
	}
	record := &local{Local: l, note: n, progress: s.sys.Progress(s.node, l) + n.progress()}
	if s.sys.Renumbers() {
		l.Renumbered(record.stamps.collect)
		record.stamps.collect(n.asked)
	}
	s.locals = append(s.locals, record)
	s.localOf[string(s.key)] = id(len(s.locals) - 1)
	return id(len(s.locals) - 1)
}

// lookAt returns a local of a site whose lock is not held.
func (s *site) lookAt(l id) *local {
	s.Lock()
	defer s.Unlock()
	return s.locals[l]
}

func (s *site) ownSteps(from id) []id {
	l := s.locals[from]
	if !l.haveOwn {
		for _, own := range s.sys.OwnSteps(nil, s.node, l.Local) {
			if l.Phase != model.Down {
				l.own = append(l.own, s.step(from, s.input(input{step: own})))
			}
		}
		l.haveOwn = true
	}
	return l.own
}

func (s *site) step(from, in id) id {
	known := s.stepOf.Get(from, in)
	if known == 0 {
		s.steps = append(intern.Roomy(s.steps), s.run(from, in))
		known = id(len(s.steps) - 1)
		s.stepOf.Put(from, in, known)
	}
	return known
}

// take records that a step is possible.
func (s *site) take(i id) {
	if st := &s.steps[i]; !st.taken {
		st.taken = true
		s.locals[st.from].taken = append(s.locals[st.from].taken, i)
	}
}

func (s *site) call(from *local, in *input) system.Call {
	c := system.Call{Kind: in.step.Kind, Node: s.node, Local: from.Local, Timer: in.step.Timer, Down: in.fallen}
	switch {
	case in.message != 0:
		c.Message = s.messages.At(in.message).Message
	case c.Kind == model.FalseAlarm:
		c.Message.From = in.step.Peer
	case in.prompt != prompt{}:
		c.Prompter = &system.Local{Clock: in.prompt.clock, Vars: in.prompt.vars}
	}
	return c
}

// run asks the protocol.
func (s *site) run(from, inputID id) step {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, in := s.locals[from], s.inputs.At(inputID)
	e := effect{input: inputID, kind: in.step.Kind, slot: uint8(s.slot), sender: nobody}
	if in.message != 0 {
		e.sender = uint8(s.sys.Index(in.step.Peer))
	}
	call := s.call(before, in)
	r, err := s.stepper.Verify(call)
	if err != nil {
		e.fails, e.special = true, true
		return step{from: from, input: inputID, to: from, effect: s.effectLocked(e)}
	}

	n := s.noteAfter(before, in, r.Local)
	to := s.local(r.Local, n)
	s.work += 1 + len(s.key)/48
	s.buffer = s.buffer[:0]
	for _, m := range r.Sends {
		tainted := m.From == s.node && n.tainted || in.taintedFallen.Has(m.From)
		s.buffer = append(s.buffer, s.messageLocked(m, tainted))
	}
	e.posts = s.postsLocked(s.buffer)
	e.sleep = s.sleepAfter(in)
	e.gain, e.shift = classMove(s.slot, e.kind, before.progress, s.locals[to].progress)
	e.spoils = n.victim && r.Local.Phase != model.Waiting
	e.special = e.spoils || system.IsFault(e.kind)
	delivery := e.kind == model.Deliver || e.kind == model.Suspect
	return step{from: from, input: inputID, to: to, effect: s.effectLocked(e), silent: delivery && len(r.Sends) == 0}
}
