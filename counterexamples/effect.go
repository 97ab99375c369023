package counterexamples

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples/internal/words"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/model"
)

// An Effect is what one step did.
type Effect struct {
	// Before is the step's node as it was.
	Before NodeState
	// Taken is the message that the step delivers, loses or duplicates, if any.
	Taken Message
	// Vanished are the messages, in flight or just sent, that can now never arrive.
	Vanished []Message
	// Actions, such as "enters" and "sends VOTE to P1 P2", are all that it did but set variables.
	Actions []string
	// Changes leaves out the variables that a node loses by going down.
	Changes []Change
}

// A Change is a variable's new value, and its old one.
type Change struct {
	Variable
	Was string
}

// Effects has one for each step.
func (t *Trace) Effects() []Effect {
	effects, n := make([]Effect, len(t.Steps)), newNetwork(t)
	n.send(t.Sends)
	for i, step := range t.Steps {
		e := &effects[i]
		e.Before = n.nodes[t.Index(step.Node)]
		e.Taken = n.inFlight[link{step.Peer, step.Node}][step.Message]
		e.Vanished = n.take(step)
		e.Actions = n.actions(step, e)
		if !step.After.Is(model.Down) {
			e.Changes = changes(e.Before, step.After)
		}
	}
	return effects
}

// Notes are the actions and then the changes, as a report shows them.
func (e Effect) Notes() []string {
	notes := slices.Clone(e.Actions)
	for _, c := range e.Changes {
		notes = append(notes, c.String())
	}
	return notes
}

// String is as in "votes={P1,P2}". Of a long value, it keeps the part that changed.
func (c Change) String() string {
	const widestValue = 60
	value := c.Value
	if len(value) > widestValue {
		value = words.Difference(c.Was, value)
	}
	return printable.Line(c.Name) + "=" + words.Clip(printable.Line(value), widestValue)
}

func changes(before, after NodeState) (all []Change) {
	was := make(map[string]string, len(before.Vars))
	for _, v := range before.Vars {
		was[v.Name] = v.Value
	}
	for _, v := range after.Vars {
		if was[v.Name] != v.Value {
			all = append(all, Change{v, cmp.Or(was[v.Name], "nothing")})
		}
	}
	return all
}

// actions words a step that the network has just taken.
func (n *network) actions(step Step, e *Effect) (actions []string) {
	add := func(done bool, action string) {
		if done {
			actions = append(actions, printable.Line(action))
		}
	}
	add(step.Failed, "fails")
	add(!e.Before.Is(model.Critical) && (step.After.Is(model.Critical) || step.SteppedDown), "enters")
	add(step.SteppedDown, "steps down")
	add(step.GaveUp, "gives up")
	for _, sent := range batches(step.Sends) {
		add(true, n.sending(sent))
	}
	add(len(step.ToSelf) > 0, "sends itself "+english.WordSeries(step.ToSelf, "and"))
	for _, action := range timerActions(e.Before, step) {
		add(true, action)
	}

	var lost []string
	for _, m := range e.Vanished {
		if !m.Notice && (len(step.Sends) == 0 || m.ID < step.Sends[0].ID) {
			lost = append(lost, fmt.Sprintf("%v's %s to %v", m.From, m.Text, m.To))
		}
	}
	add(lost != nil, "loses "+prose.FirstFew(lost, "other message", "and"))
	return actions
}

func timerActions(before NodeState, step Step) (actions []string) {
	if step.After.Is(model.Down) || step.Failed {
		return nil
	}
	// A file of format 1 says neither which timer fired nor which were armed, so both are worked out.
	running, armed := map[string]bool{}, map[string]Timer{}
	for _, name := range before.Timers {
		running[name] = step.Text != fmt.Sprintf("%v timer %s", step.Node, printable.Line(name))
	}
	for _, timer := range step.After.Armed {
		armed[timer.Name] = timer
	}
	var started []string
	for _, name := range step.After.Timers {
		if timer, ok := armed[name]; ok || !running[name] {
			started = append(started, arming(Timer{name, timer.For}))
		}
		delete(running, name)
	}
	for _, name := range before.Timers {
		if running[name] {
			actions = append(actions, "cancels timer "+name)
		}
	}
	return append(actions, started...)
}

func arming(timer Timer) string {
	if timer.For.IsZero() {
		return "arms timer " + timer.Name
	}
	return fmt.Sprintf("arms timer %s for %v", timer.Name, timer.For)
}

// A batch is messages that read the same and were sent one after another.
type batch struct {
	Message
	to []model.Node
}

// batches leaves out notices, which no node chooses to send.
func batches(sends []Message) (all []batch) {
	for _, m := range sends {
		if m.Notice {
			continue
		}
		if len(all) == 0 || all[len(all)-1].Text != m.Text || all[len(all)-1].From != m.From {
			all = append(all, batch{Message: m})
		}
		last := &all[len(all)-1]
		last.to = append(last.to, m.To)
	}
	return all
}

func (n *network) sending(sent batch) string {
	const mostListed = 6
	senderCut := n.links.Cut.Has(sent.From)
	reached := model.SetOf(sent.From)
	var names []string
	for _, to := range sent.to {
		names = append(names, to.String())
		switch {
		case n.links.Down.Has(to):
			names = append(names, "(down)")
		case n.links.Cut.Has(to) && !senderCut:
			names = append(names, "(cut off)")
		default:
			reached.Add(to)
		}
	}
	if len(sent.to) > mostListed && len(sent.to) == len(n.nodes)-1 && reached.Len() == len(n.nodes) {
		names = []string{"all others"}
	}
	if senderCut {
		names = append(names, "(lost in the partition)")
	}
	return "sends " + sent.Text + " to " + strings.Join(names, " ")
}
