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
	// original is the ID of the message that this one stands for in the indexedRun that is
	// followed, or 0 if it is new.
	original int
}

// An attempt is one attempt to play a run. It stops at the first violation or mistake.
type attempt struct {
	*sandbox
	indexedRun
	cycleStart *system.World
	limit      int
	ending     ending
}

// play begins an attempt of at most so many steps, and ends the one before.
func (s *sandbox) play(limit int) *attempt {
	t := &s.current
	empty := indexedRun{Run{Steps: t.Steps[:0]}, t.traffic[:0], append(t.messages[:0], s.firstMessages...)}
	*t = attempt{sandbox: s, limit: limit, indexedRun: empty}
	s.monitor.Reset()
	t.judge()
	return t
}

// keep returns the attempt as an indexedRun that outlasts it.
func (t *attempt) keep() *indexedRun {
	kept := t.indexedRun
	t.indexedRun = indexedRun{}
	return &kept
}

// literally plays the steps as they are written.
func (t *attempt) literally(run Run) {
	for i, step := range run.Steps {
		if i == len(run.Steps)-run.Cycle {
			t.cycleStart = t.world.Clone()
		}
		if !t.do(step) {
			return
		}
	}
	t.closeCycle()
}

// follow plays an indexedRun without some of its steps, as closely as it still can,
// and then lets what is under way run out.
func (t *attempt) follow(s *indexedRun, omitted []bool) {
	for i, step := range s.Steps {
		if i == len(s.Steps)-s.Cycle {
			t.cycleStart = t.world.Clone()
		}
		if t.ending != unfinished {
			return
		}
		if omitted[i] {
			continue
		}
		if system.Consumes(step.Kind) {
			step = t.redirect(step, s, i)
		} else if isPrompted(step) && !t.world.In(model.Waiting).Has(step.Peer) {
			step.Peer = 0
		}
		first := len(t.messages)
		if t.do(step) {
			pairUp(t.messages[min(first, len(t.messages)):], s, s.traffic[i])
		}
	}
	if s.Cycle > 0 {
		t.closeCycle()
	} else {
		t.drain()
	}
}

// pairUp matches the messages that a step has sent with those it sent in the indexedRun.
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

// redirect points the step at a place in an indexedRun to the message that it had there. If
// that was never sent, one for which the indexedRun has no further use stands in.
func (t *attempt) redirect(step system.Step, s *indexedRun, place int) system.Step {
	for {
		channel := t.world.Channel(step.Peer, step.Node)
		step.Index = slices.IndexFunc(channel, func(e system.Envelope) bool {
			return t.messages[e.ID].original == s.traffic[place].consumed
		})
		if step.Index < 0 {
			step.Index = slices.IndexFunc(channel, func(e system.Envelope) bool {
				return s.messages[t.messages[e.ID].original].lastUse < place
			})
		}
		// New messages that stand in its way go first.
		inTheWay := step.Index > 0 && t.world.System().KeepsOrder() && t.messages[channel[0].ID].original == 0
		if !inTheWay || !t.deliverOldest(step.Peer, step.Node) {
			return step
		}
	}
}

func (t *attempt) deliverOldest(from, to model.Node) bool {
	return t.do(system.Step{Kind: t.world.Channel(from, to)[0].Arrival(), Node: to, Peer: from})
}

// drain takes the steps that must happen: the oldest message first, which every
// network allows, and exits and timers only when no message is left.
func (t *attempt) drain() {
	for before := -1; t.ending == unfinished && len(t.Steps) > before; {
		before = len(t.Steps)
		messages, own := splitDuties(t.world)
		for step := range t.world.Serve(messages) {
			t.do(step)
		}
		if len(messages) > 0 {
			continue
		}
		for step := range t.world.Serve(own) {
			t.do(step)
			break
		}
	}
}

// do takes a step if it is enabled, and reports whether the attempt can go on from it.
func (t *attempt) do(step system.Step) bool {
	if t.ending != unfinished || !t.world.Enabled(step, t.property.KnowsPrompts()) {
		return false
	}
	if len(t.Steps) == t.limit || !t.mayCall(step) {
		t.ending = invalid
		return false
	}
	outcome, err := t.monitor.Do(step)
	t.Steps = append(t.Steps, step)
	t.traffic = append(t.traffic, traffic{outcome.Consumed.ID, outcome.FirstID, outcome.FirstID + len(outcome.Sends)})
	if err != nil {
		t.ending, t.Cycle = mistaken, 0
		return false
	}
	if id := outcome.Consumed.ID; id != 0 {
		t.messages[id].lastUse = len(t.Steps) - 1
	}
	// Init may have sent messages to nodes that had yet to join.
	t.messages = append(t.messages, make([]sentMessage, outcome.FirstID-len(t.messages))...)
	for _, m := range outcome.Sends {
		t.messages = append(t.messages, sentMessage{to: m.To, lastUse: math.MaxInt})
	}
	t.judge()
	if t.cycleStart != nil && t.ending == unfinished {
		t.Cycle++
	} else {
		t.Cycle = 0
	}
	return t.ending == unfinished
}

func (t *attempt) mayCall(step system.Step) bool {
	if t.familiar == nil {
		return true
	}
	key := string(t.world.System().AppendCallKey(nil, t.world.Call(step)))
	if !t.onlyFamiliar {
		t.familiar[key] = true
	}
	return t.familiar[key]
}

func (t *attempt) judge() {
	out, err := t.monitor.OutOfBounds()
	broken := false
	if !out && err == nil {
		broken, err = t.monitor.ComesToViolate(t.property)
	}
	switch {
	case err != nil:
		t.ending = mistaken
	case out:
		t.ending = invalid
	case broken && t.wanted != mistaken:
		t.ending = violated
	}
}

func (t *attempt) closeCycle() {
	// Comparing the ends first is cheap, and most attempts fail at that.
	if t.ending != unfinished || t.Cycle == 0 || t.world.Fingerprint() != t.cycleStart.Fingerprint() {
		return
	}
	broken, err := t.monitor.CycleViolates(t.property, t.cycleStart, t.Steps[len(t.Steps)-t.Cycle:])
	if err == nil && broken {
		t.ending = violated
	}
}
