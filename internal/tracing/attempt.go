package tracing

import (
	"math"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An ending is how an attempt came to stop.
type ending uint8

const (
	unfinished ending = iota
	invalid           // it left the bounds, or took too long, or a step that it may not
	violated
	mistaken
)

// A sandbox is what all attempts of one run share.
type sandbox struct {
	world   *system.World
	monitor *properties.Monitor
	// firstMessages are in flight at the start.
	firstMessages []sentMessage
	current       attempt

	property properties.Property
	wanted   ending
	// Once a step has been found endless or nondeterministic, any call that the
	// run did not make may be so too. Such a run is only cut down to its own calls.
	familiar     map[string]bool
	onlyFamiliar bool
}

func newSandbox(sys *system.System, p properties.Property) *sandbox {
	s := &sandbox{world: sys.Start(), firstMessages: make([]sentMessage, 1), property: p}
	if !p.Observes.Has(properties.Causality) {
		s.world.ForgetCausality()
	}
	s.monitor = properties.NewMonitor(s.world, p)
	for _, to := range sys.Nodes() {
		for _, from := range sys.Nodes() {
			for _, e := range s.world.Channel(from, to) {
				missing := max(e.ID+1-len(s.firstMessages), 0)
				s.firstMessages = append(s.firstMessages, make([]sentMessage, missing)...)
				s.firstMessages[e.ID] = sentMessage{to, math.MaxInt, e.ID}
			}
		}
	}
	if sys.Erratic() {
		s.familiar = map[string]bool{}
	}
	return s
}

// An indexedRun is a run, with the messages that each of its steps consumed and sent.
type indexedRun struct {
	Run
	traffic []traffic
	// messages is indexed by the messages' IDs.
	messages []sentMessage
}

// A step's traffic is IDs: the message consumed, and the range of those sent.
type traffic struct{ consumed, firstSent, endSent int }

type sentMessage struct {
	to model.Node
	// lastUse is the place of the last step that consumed the message.
	lastUse int
	// original is the ID of the message that this one stands for in the run that is
	// followed, or 0 if it is new.
	original int
}

// An attempt plays one run in a sandbox. It stops at the first violation or mistake.
type attempt struct {
	*sandbox
	indexedRun
	cycleStart *system.World
	limit      int
	ending     ending
}

// play begins an attempt of at most so many steps, and ends the one before.
func (s *sandbox) play(limit int) *attempt {
	a := &s.current
	empty := indexedRun{Run{Steps: a.Steps[:0]}, a.traffic[:0], append(a.messages[:0], s.firstMessages...)}
	*a = attempt{sandbox: s, limit: limit, indexedRun: empty}
	s.monitor.Reset()
	a.judge()
	return a
}

// keep returns the attempt as an indexedRun that outlasts it.
func (a *attempt) keep() *indexedRun {
	kept := a.indexedRun
	a.indexedRun = indexedRun{}
	return &kept
}

// literally plays the steps as they are written.
func (a *attempt) literally(run Run) {
	for i, step := range run.Steps {
		if i == len(run.Steps)-run.Cycle {
			a.cycleStart = a.world.Clone()
		}
		if !a.do(step) {
			return
		}
	}
	a.closeCycle()
}

// follow plays a run without some of its steps, as closely as it still can,
// and then lets what is under way run out.
func (a *attempt) follow(s *indexedRun, omitted []bool) {
	for i, step := range s.Steps {
		if i == len(s.Steps)-s.Cycle {
			a.cycleStart = a.world.Clone()
		}
		if a.ending != unfinished {
			return
		}
		if omitted[i] {
			continue
		}
		if system.Consumes(step.Kind) {
			step = a.redirect(step, s, i)
		} else if step.IsPrompted() && !a.world.In(model.Waiting).Has(step.Peer) {
			step.Peer = 0
		}
		first := len(a.messages)
		if a.do(step) {
			pairUp(a.messages[min(first, len(a.messages)):], s, s.traffic[i])
		}
	}
	if s.Cycle > 0 {
		a.closeCycle()
	} else {
		a.drain()
	}
}

// pairUp matches the messages that a step has sent with those it sent in the run.
func pairUp(sent []sentMessage, s *indexedRun, c traffic) {
	next := c.firstSent
	for i, l := range sent {
		at := slices.IndexFunc(s.messages[next:c.endSent], func(old sentMessage) bool { return old.to == l.to })
		if at >= 0 {
			sent[i].original = next + at
			next += at + 1
		}
	}
}

// redirect points the step at a place in a run to the message that it had there. If
// that was never sent, one for which the run has no further use stands in.
func (a *attempt) redirect(step system.Step, s *indexedRun, place int) system.Step {
	for {
		channel := a.world.Channel(step.Peer, step.Node)
		step.Index = slices.IndexFunc(channel, func(e system.Envelope) bool {
			return a.messages[e.ID].original == s.traffic[place].consumed
		})
		if step.Index < 0 {
			step.Index = slices.IndexFunc(channel, func(e system.Envelope) bool {
				return s.messages[a.messages[e.ID].original].lastUse < place
			})
		}
		// New messages that stand in its way go first.
		inTheWay := step.Index > 0 && a.world.System().KeepsOrder() && a.messages[channel[0].ID].original == 0
		if !inTheWay || !a.deliverOldest(step.Peer, step.Node) {
			return step
		}
	}
}

func (a *attempt) deliverOldest(from, to model.Node) bool {
	return a.do(system.Step{Kind: a.world.Channel(from, to)[0].Arrival(), Node: to, Peer: from})
}

// drain takes the steps that must happen: the oldest message first, which every
// network allows, and exits and timers only when no message is left.
func (a *attempt) drain() {
	for before := -1; a.ending == unfinished && len(a.Steps) > before; {
		before = len(a.Steps)
		messages, own := splitDuties(a.world)
		for step := range a.world.Serve(messages) {
			a.do(step)
		}
		if len(messages) > 0 {
			continue
		}
		for step := range a.world.Serve(own) {
			a.do(step)
			break
		}
	}
}

// do takes a step if it is enabled, and reports whether the attempt can go on from it.
func (a *attempt) do(step system.Step) bool {
	if a.ending != unfinished || !a.world.Enabled(step, a.property.KnowsPrompts()) {
		return false
	}
	if len(a.Steps) == a.limit || !a.mayCall(step) {
		a.ending = invalid
		return false
	}
	outcome, err := a.monitor.Do(step)
	a.Steps = append(a.Steps, step)
	a.traffic = append(a.traffic, traffic{outcome.Consumed.ID, outcome.FirstID, outcome.FirstID + len(outcome.Sends)})
	if err != nil {
		a.ending, a.Cycle = mistaken, 0
		return false
	}
	if id := outcome.Consumed.ID; id != 0 {
		a.messages[id].lastUse = len(a.Steps) - 1
	}
	// Init may have sent messages to nodes that had yet to join.
	a.messages = append(a.messages, make([]sentMessage, outcome.FirstID-len(a.messages))...)
	for _, m := range outcome.Sends {
		a.messages = append(a.messages, sentMessage{to: m.To, lastUse: math.MaxInt})
	}
	a.judge()
	if a.cycleStart != nil && a.ending == unfinished {
		a.Cycle++
	} else {
		a.Cycle = 0
	}
	return a.ending == unfinished
}

func (a *attempt) mayCall(step system.Step) bool {
	if a.familiar == nil {
		return true
	}
	key := string(a.world.System().AppendCallKey(nil, a.world.Call(step)))
	if !a.onlyFamiliar {
		a.familiar[key] = true
	}
	return a.familiar[key]
}

func (a *attempt) judge() {
	out, err := a.monitor.OutOfBounds()
	broken := false
	if !out && err == nil {
		broken, err = a.monitor.ComesToViolate(a.property)
	}
	switch {
	case err != nil:
		a.ending = mistaken
	case out:
		a.ending = invalid
	case broken && a.wanted != mistaken:
		a.ending = violated
	}
}

func (a *attempt) closeCycle() {
	// Comparing the ends first is cheap, and most attempts fail at that.
	if a.ending != unfinished || a.Cycle == 0 || a.world.Fingerprint() != a.cycleStart.Fingerprint() {
		return
	}
	broken, err := a.monitor.CycleViolates(a.property, a.cycleStart, a.Steps[len(a.Steps)-a.Cycle:])
	if err == nil && broken {
		a.ending = violated
	}
}
