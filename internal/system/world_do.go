package system

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// Call is what an enabled step hands to its node.
func (w *World) Call(step Step) (c Call) {
	w.describe(&c, &step)
	return c
}

func (w *World) describe(c *Call, step *Step) {
	// Assigning a whole Call would build it aside and then copy it, which is slow.
	c.Kind, c.Shared = step.Kind, step.Shared
	c.Node, c.Timer = step.Node, step.Timer
	c.Message = Message{}
	c.Prompter, c.Down = nil, model.Set{}
	c.Local = w.locals[w.sys.Index(step.Node)]
	switch {
	case Consumes(step.Kind):
		c.Message = w.Channel(step.Peer, step.Node)[step.Index].Message
	case step.Kind == model.FalseAlarm:
		c.Message.From = step.Peer
	case step.Kind == model.Request && step.Peer != 0:
		prompter := w.Local(step.Peer)
		c.Prompter = &prompter
	case step.Kind == model.Join || step.Kind == model.Restart:
		c.Down = w.links.Down
	}
}

// Do takes an enabled step. Its only error is a [*Mistake], which leaves w as it was.
func (w *World) Do(step Step) (outcome Outcome, err error) {
	err = w.DoInto(&outcome, &step)
	return outcome, err
}

// DoInto is [World.Do] for a tight loop, in which an Outcome is too large to pass around.
func (w *World) DoInto(outcome *Outcome, step *Step) (err error) {
	st := w.stepper
	w.describe(&st.call, step)
	if w.verify {
		_, err = st.Verify(st.call)
	} else if mistake := st.react(); mistake != nil {
		err = mistake
	}
	if err != nil {
		return err
	}
	outcome.Before, outcome.Consumed = st.call.Local, Envelope{}
	outcome.Sends, outcome.FirstID = st.sends, w.lastID+1
	outcome.Actions = st.actions
	if w.clocks != nil {
		w.advanceClocks(step)
	}
	w.unused, _ = w.sys.Spend(w.unused, step.Kind)
	if Consumes(step.Kind) {
		channel := &w.channels[w.sys.channel(step.Peer, step.Node)]
		outcome.Consumed = (*channel)[step.Index]
		if step.Kind != model.Duplicate {
			*channel = without(*channel, step.Index)
			w.count(step.Node, -1)
		}
	}
	if step.Kind == model.Request && w.sys.about.Shared {
		w.shared.Remove(step.Node)
		if step.Shared {
			w.shared.Add(step.Node)
		}
	}
	w.noteTurns(step.Node, outcome.Before.Phase, st.local.Phase, &st.actions)
	w.setLocal(step.Node, &st.local)
	if ChangesLinks(step.Kind) {
		w.changeLinks(step.Node, step.Kind)
	}
	w.post(step, st.sends)
	if step.Kind == model.Request && w.causality != nil {
		self := w.sys.Index(step.Node)
		w.requested[self] = w.causality.nodes[self]
	}
	return nil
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
	w.uneventful = len(did.Armed)+len(did.ToSelf) == 0 && !did.Entered && !did.SteppedDown && !did.GaveUp
	passed := from
	switch {
	case did.Entered:
		w.entered, passed = node, model.Critical
	case did.GaveUp:
		passed = model.Waiting
	}
	if from != passed {
		w.turns = append(w.turns, Turn{node, from, passed, w.shared.Has(node)})
	}
	if passed != to {
		w.turns = append(w.turns, Turn{node, passed, to, w.shared.Has(node)})
	}
}

func (w *World) changeLinks(node model.Node, kind model.Kind) {
	var loses bool
	w.links, loses = w.links.After(node, kind)
	if !loses {
		return
	}
	for _, peer := range w.sys.nodes {
		w.lose(peer, node)
		w.lose(node, peer)
	}
}

func (w *World) lose(from, to model.Node) {
	channel := &w.channels[w.sys.channel(from, to)]
	before := len(*channel)
	*channel = slices.DeleteFunc(*channel, func(e Envelope) bool { return !w.links.holds(&e.Message) })
	w.count(to, len(*channel)-before)
}

// count accounts for more messages in flight to a node, or fewer.
func (w *World) count(to model.Node, more int) {
	w.inFlight += more
	w.inbound[w.sys.Index(to)] += more
}

func (w *World) post(step *Step, sends []Message) {
	for i := range sends {
		m := &sends[i]
		w.lastID++
		if w.links.holds(m) {
			channel := &w.channels[w.sys.channel(m.From, m.To)]
			*channel = append(*channel, Envelope{*m, w.lastID})
			w.count(m.To, 1)
		}
	}
	if w.causality != nil {
		w.causality.Advance(*step, sends, w.links.Down)
	}
}
