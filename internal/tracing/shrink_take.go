package tracing

import (
	"math"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An ending is how a take came to stop.
type ending uint8

const (
	unfinished ending = iota
	spoiled           // it left the bounds, or took too long, or a step that it may not
	violated
	mistaken
)

// A stage is what all takes of one run share.
type stage struct {
	world   *system.World
	monitor *properties.Monitor
	// firstLetters are in flight at the start.
	firstLetters []letter
	current      take

	property properties.Property
	wanted   ending
	// Once a step has been found endless or nondeterministic, any call that the
	// run did not make may be so too. Such a run is only cut down to its own calls.
	familiar     map[string]bool
	onlyFamiliar bool
}

func newStage(sys *system.System, p properties.Property) *stage {
	s := &stage{world: sys.Start(), firstLetters: make([]letter, 1), property: p}
	if p.Name != properties.FIFO {
		s.world.ForgetCausality()
	}
	s.monitor = properties.NewMonitor(s.world, p)
	for _, to := range sys.Nodes() {
		for _, from := range sys.Nodes() {
			for _, e := range s.world.Channel(from, to) {
				s.firstLetters = append(s.firstLetters, make([]letter, max(e.ID+1-len(s.firstLetters), 0))...)
				s.firstLetters[e.ID] = letter{from, to, math.MaxInt, e.ID}
			}
		}
	}
	if sys.Erratic() {
		s.familiar = map[string]bool{}
	}
	return s
}

// A script is a run, with the messages that each of its steps consumed and sent.
type script struct {
	Run
	cues []cue
	// letters is indexed by the messages' IDs.
	letters []letter
}

// A cue holds IDs: the message consumed, and the range of those sent.
type cue struct{ consumed, firstSent, endSent int }

type letter struct {
	from, to model.Node
	// lastUse is the place of the last step that consumed the message.
	lastUse int
	// role is the ID of the message that this one stands for in the script that is
	// followed, or 0 if it is new.
	role int
}

// A take is one attempt to play a run. It stops at the first violation or mistake.
type take struct {
	*stage
	script
	cycleStart *system.World
	limit      int
	ending     ending
}

// play begins a take of at most so many steps, and ends the one before.
func (s *stage) play(limit int) *take {
	t := &s.current
	*t = take{stage: s, limit: limit, script: script{Run{Steps: t.Steps[:0]}, t.cues[:0], append(t.letters[:0], s.firstLetters...)}}
	s.monitor.Reset()
	t.judge()
	return t
}

// keep returns the take as a script that outlasts it.
func (t *take) keep() *script {
	kept := t.script
	t.script = script{}
	return &kept
}

// literally plays the steps as they are written.
func (t *take) literally(run Run) {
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

// follow plays a script without some of its steps, as closely as it still can,
// and then lets what is under way run out.
func (t *take) follow(s *script, omitted []bool) {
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
			step = t.aim(step, s, i)
		} else if isPrompted(step) && !t.world.In(model.Waiting).Has(step.Peer) {
			step.Peer = 0
		}
		if first := len(t.letters); t.do(step) {
			cast(t.letters[min(first, len(t.letters)):], s, s.cues[i])
		}
	}
	if s.Cycle > 0 {
		t.closeCycle()
	} else {
		t.drain()
	}
}

// cast matches the messages that a step has sent with those it sent in the script.
func cast(sent []letter, s *script, c cue) {
	next := c.firstSent
	for i, l := range sent {
		if at := slices.IndexFunc(s.letters[next:c.endSent], func(old letter) bool { return old.to == l.to }); at >= 0 {
			sent[i].role = next + at
			next += at + 1
		}
	}
}

// aim points the step at a place in a script to the message that it had there. If
// that was never sent, one for which the script has no further use stands in.
func (t *take) aim(step system.Step, s *script, place int) system.Step {
	for {
		channel := t.world.Channel(step.Peer, step.Node)
		step.Index = slices.IndexFunc(channel, func(e system.Envelope) bool { return t.letters[e.ID].role == s.cues[place].consumed })
		if step.Index < 0 {
			step.Index = slices.IndexFunc(channel, func(e system.Envelope) bool { return s.letters[t.letters[e.ID].role].lastUse < place })
		}
		// New messages that stand in its way go first.
		inTheWay := step.Index > 0 && t.world.System().KeepsOrder() && t.letters[channel[0].ID].role == 0
		if !inTheWay || !t.deliverOldest(step.Peer, step.Node) {
			return step
		}
	}
}

func (t *take) deliverOldest(from, to model.Node) bool {
	return t.do(system.Step{Kind: t.world.Channel(from, to)[0].Arrival(), Node: to, Peer: from})
}

// drain takes the steps that must happen: the oldest message first, which every
// network allows, and exits and timers only when no message is left.
func (t *take) drain() {
	for id := 1; t.ending == unfinished; id++ {
		for id == len(t.letters) {
			if !t.doOwnDuty() {
				return
			}
		}
		if l := t.letters[id]; l.to != 0 {
			if channel := t.world.Channel(l.from, l.to); len(channel) > 0 && channel[0].ID == id {
				t.deliverOldest(l.from, l.to)
			}
		}
	}
}

func (t *take) doOwnDuty() bool {
	for node := range t.world.In(model.Critical).All() {
		return t.do(system.Step{Kind: model.Exit, Node: node})
	}
	for _, node := range t.world.System().Nodes() {
		if timers := t.world.Local(node).Timers; len(timers) > 0 {
			return t.do(system.Step{Kind: model.Timer, Node: node, Timer: timers[0].Name})
		}
	}
	return false
}

// do takes a step if it is enabled, and reports whether the take can go on from it.
func (t *take) do(step system.Step) bool {
	if t.ending != unfinished || !t.world.Enabled(step, t.property.KnowsPrompts()) {
		return false
	}
	if len(t.Steps) == t.limit || !t.mayCall(step) {
		t.ending = spoiled
		return false
	}
	outcome, err := t.monitor.Do(step)
	t.Steps = append(t.Steps, step)
	t.cues = append(t.cues, cue{outcome.Consumed.ID, outcome.FirstID, outcome.FirstID + len(outcome.Sends)})
	if err != nil {
		t.ending, t.Cycle = mistaken, 0
		return false
	}
	if id := outcome.Consumed.ID; id != 0 {
		t.letters[id].lastUse = len(t.Steps) - 1
	}
	// Init may have sent messages to nodes that had yet to join.
	t.letters = append(t.letters, make([]letter, outcome.FirstID-len(t.letters))...)
	for _, m := range outcome.Sends {
		t.letters = append(t.letters, letter{from: m.From, to: m.To, lastUse: math.MaxInt})
	}
	if t.judge(); t.cycleStart != nil && t.ending == unfinished {
		t.Cycle++
	} else {
		t.Cycle = 0
	}
	return t.ending == unfinished
}

func (t *take) mayCall(step system.Step) bool {
	if t.familiar == nil {
		return true
	}
	key := string(t.world.System().AppendCallKey(nil, t.world.Call(step)))
	if !t.onlyFamiliar {
		t.familiar[key] = true
	}
	return t.familiar[key]
}

func (t *take) judge() {
	out, err := t.monitor.OutOfBounds()
	broken := false
	if !out && err == nil {
		broken, err = t.monitor.ComesToViolate(t.property)
	}
	switch {
	case err != nil:
		t.ending = mistaken
	case out:
		t.ending = spoiled
	case broken && t.wanted != mistaken:
		t.ending = violated
	}
}

func (t *take) closeCycle() {
	// Comparing the ends first is cheap, and most takes fail at that.
	if t.ending != unfinished || t.Cycle == 0 || t.world.Fingerprint() != t.cycleStart.Fingerprint() {
		return
	}
	if starved, err := properties.Starved(t.cycleStart, t.Steps[len(t.Steps)-t.Cycle:]); err == nil && starved.Len() > 0 {
		t.ending = violated
	}
}
