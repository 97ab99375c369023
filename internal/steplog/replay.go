package steplog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Run is what the model makes of a [Log].
type Run struct {
	// Steps go up to the first that violates a property or is a mistake, or else to the end.
	Steps    []system.Step
	Violated *properties.Property
	Mistake  error
	// World is the state after the steps.
	World *system.World
}

// Replay has the model take the logged steps, and judges each state. Steps of different
// nodes go in the order of their times, except that no message arrives before it is sent.
// So the result is a run of the model, whatever the nodes' clocks said.
func (l *Log) Replay(ctx context.Context, p system.Protocol, judged []properties.Property) (*Run, error) {
	sys, err := system.New(p, l.settings(p, nil))
	if err != nil {
		return nil, err
	}
	for _, node := range sys.Nodes() {
		if l.lines[node] == nil {
			return nil, fmt.Errorf("the log of %v is missing; a replay needs those of %v", node, sys.Nodes())
		}
	}
	for node, lines := range l.lines {
		if !sys.Has(node) {
			return nil, lines[0].errorf("%v is not one of the nodes, which are %v", node, sys.Nodes())
		}
	}
	return system.Guard(ctx, sys, func(ctx context.Context) (*Run, error) {
		r := newReplay(l, sys, judged)
		var err error
		for err == nil && !r.over() && len(r.ahead) > 0 {
			err = cmp.Or(r.advance(), ctx.Err())
		}
		return &r.Run, err
	})
}

// System returns one with the least settings that allow some steps of the log's run.
// It fails if they have more faults than the model counts.
func (l *Log) System(p system.Protocol, steps []system.Step) (*system.System, error) {
	return system.New(p, l.settings(p, steps))
}

func (l *Log) settings(p system.Protocol, steps []system.Step) model.Settings {
	settings := model.Settings{Nodes: l.Header.Nodes, Rounds: model.Rounds{1}}
	if p.About().Timed {
		settings.Timing.Pause = model.Forever // a real timer may be late by any amount
	}
	requests := map[model.Node]int{}
	for _, step := range steps {
		if count := settings.Faults.Of(step.Kind); count != nil {
			*count++
		}
		if step.Kind == model.Request {
			requests[step.Node]++
			settings.Rounds[0] = max(settings.Rounds[0], requests[step.Node])
		}
	}
	if settings.Rounds[0] > system.MaxRounds {
		settings.Rounds[0] = model.Unbounded
	}
	return settings
}

type replay struct {
	Run
	judged  []properties.Property
	monitor *properties.Monitor
	// ahead has the lines that are still to come, for each node that has any.
	ahead map[model.Node][]line
	// gone are the nodes that have stopped, or that another node has lost.
	gone model.Set
}

func newReplay(l *Log, sys *system.System, judged []properties.Property) *replay {
	w := sys.Start()
	w.IgnoreTime()
	w.ForgetCausality()
	r := &replay{Run: Run{World: w}, judged: judged, monitor: properties.NewMonitor(w, judged...)}
	r.ahead = maps.Clone(l.lines)
	for _, lines := range l.lines {
		for _, logged := range lines {
			if logged.Event == Lost && sys.Has(logged.Peer) {
				r.gone.Add(logged.Peer)
			}
		}
	}
	return r
}

func (r *replay) over() bool { return r.Violated != nil || r.Mistake != nil }

// advance follows the earliest line that does not wait for a message.
func (r *replay) advance() error {
	var next, blocked *line
	for _, node := range r.World.System().Nodes() {
		lines := r.ahead[node]
		switch {
		case lines == nil:
		case r.waitsForMessage(&lines[0]):
			blocked = &lines[0]
		case next == nil || lines[0].Time < next.Time:
			next = &lines[0]
		}
	}
	if next == nil {
		return blocked.errorf("%v handles %s from %v, which by the model was never sent; %s",
			blocked.Node, blocked.Message, blocked.Peer, otherCode)
	}
	r.ahead[next.Node] = r.ahead[next.Node][1:]
	if len(r.ahead[next.Node]) == 0 {
		delete(r.ahead, next.Node)
	}
	return r.follow(next)
}

const otherCode = "the logs are cut short or from different runs, or the protocol has changed or is not deterministic"

func (r *replay) waitsForMessage(l *line) bool {
	w := r.World
	return l.Event == model.Deliver.String() && (!w.System().Has(l.Peer) || w.Deliverable(l.Peer, l.Node) == 0)
}

// follow takes the step of a line, and before it any crash that the line needs. A node
// that merely stops at the end of the run does not crash, since that would explain nothing.
func (r *replay) follow(l *line) error {
	switch l.Event {
	case Start:
		return nil
	case Stop:
		r.gone.Add(l.Node)
		return nil
	case Lost:
		r.crashIfSilent(l.Peer)
		return nil
	case model.Suspect.String():
		r.crashIfSilent(l.Peer)
	}
	if l.After == model.Critical.String() {
		for holder := range r.World.In(model.Critical).Intersect(r.gone).All() {
			if holder != l.Node {
				r.crashIfSilent(holder)
			}
		}
	}
	step, err := r.stepOf(l)
	if err != nil || r.over() {
		return err
	}
	r.take(step)
	if phase := r.World.Local(l.Node).Phase; r.Mistake == nil && phase.String() != l.After {
		return l.errorf("%v is %s after this step, but by the model it is %v; %s", l.Node, l.After, phase, otherCode)
	}
	return nil
}

// crashIfSilent crashes a node that takes no further step.
func (r *replay) crashIfSilent(node model.Node) {
	isStep := func(l line) bool { return l.After != "" }
	up := r.World.System().Has(node) && r.World.Local(node).Phase != model.Down
	if up && !r.over() && !slices.ContainsFunc(r.ahead[node], isStep) {
		r.take(system.Step{Kind: model.Crash, Node: node})
	}
}

// stepOf returns the step of a line, if the model's node can take it.
func (r *replay) stepOf(l *line) (system.Step, error) {
	w, sys := r.World, r.World.System()
	local := w.Local(l.Node)
	step := system.Step{Node: l.Node}
	possible := false
	switch l.Event {
	case model.Request.String():
		step.Kind, step.Shared = model.Request, l.Shared
		possible = local.Phase == model.Idle && !l.Node.IsHelper() && (sys.About().Shared || !l.Shared)
	case model.Exit.String():
		step.Kind, possible = model.Exit, local.Phase == model.Critical
	case model.Cancel.String():
		step.Kind, possible = model.Cancel, local.Phase == model.Waiting && sys.About().Cancellable
	case model.Timer.String():
		step.Kind, step.Timer = model.Timer, l.Timer
		possible = slices.ContainsFunc(local.Timers, func(t system.Timer) bool { return t.Name == l.Timer })
	case model.Deliver.String():
		step.Kind, step.Peer = model.Deliver, l.Peer
		possible = true
		if m := w.Channel(l.Peer, l.Node)[0]; m.IsNotice() || textOf(m.Message) != l.Message {
			return step, l.errorf("%v handles %s from %v, but by the model that message is %s; %s",
				l.Node, l.Message, l.Peer, textOf(m.Message), otherCode)
		}
	case model.Suspect.String():
		step.Kind, step.Peer = model.FalseAlarm, l.Peer
		possible = sys.About().Detector && sys.Has(l.Peer) && l.Peer != l.Node
		if possible && w.Deliverable(l.Peer, l.Node) > 0 && w.Channel(l.Peer, l.Node)[0].IsNotice() {
			step.Kind = model.Suspect
		}
	}
	if !possible {
		return step, l.errorf("by the model, %v cannot take this %s step; %s", l.Node, l.Event, otherCode)
	}
	return step, nil
}

func (r *replay) take(step system.Step) {
	r.Steps = append(r.Steps, step)
	_, r.Mistake = r.monitor.Do(step)
	for i := 0; i < len(r.judged) && !r.over(); i++ {
		var violated bool
		violated, r.Mistake = r.monitor.Violates(r.judged[i])
		if violated {
			r.Violated = &r.judged[i]
		}
	}
}
