package timeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/internal/words"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/model"
)

// longestLabel keeps a long message that is duplicated often from blowing up a picture.
const longestLabel = 80

// Of lays out a valid trace. A title replaces its heading. It fails if a chosen variable does not exist.
func Of(t *counterexamples.Trace, title string, variables []string) (*Timeline, error) {
	chosen, err := choose(t, variables)
	if err != nil {
		return nil, err
	}
	b := builder{
		Timeline: &Timeline{
			Heading: cmp.Or(printable.Line(title), t.Heading()), Assumptions: t.Assumptions(),
			Steps: make([]Row, 0, len(t.Steps)), Arrows: make([][]Arrow, len(t.Steps)+2),
		},
		trace: t, chosen: chosen, inFlight: map[int]Arrow{},
	}
	for _, line := range t.Explanation {
		b.Explanation = append(b.Explanation, printable.Line(line))
	}
	if t.Cycle > 0 {
		b.CycleStart = len(t.Steps) - t.Cycle + 1
	}
	for _, node := range t.Nodes {
		b.addLane(node)
	}
	b.send(t.Sends, 0)
	for i, effect := range t.Effects() {
		b.take(t.Steps[i], effect)
	}
	for lane := range b.Lanes {
		b.listRunning(lane)
	}
	for _, id := range slices.Sorted(maps.Keys(b.inFlight)) {
		b.finish(b.inFlight[id], InFlight, b.End())
	}
	return b.Timeline, nil
}

type builder struct {
	*Timeline
	trace    *counterexamples.Trace
	chosen   choice
	inFlight map[int]Arrow // by ID
	// armed has, for each lane, the latest start of each timer that has a duration.
	armed []map[string]Countdown
}

func (b *builder) addLane(node counterexamples.NodeState) {
	first := spanOf(node, 0)
	first.To = len(b.trace.Steps) + 1
	b.Lanes = append(b.Lanes, Lane{
		Name: node.Node.String(), Role: words.Clip(printable.Line(node.Role), longestLabel),
		Spans: []Span{first}, Variables: b.chosen.atStart(node),
	})
	b.armed = append(b.armed, map[string]Countdown{})
	b.arm(node, 0)
}

func spanOf(node counterexamples.NodeState, from int) Span {
	phase := model.Down
	for phase > model.Idle && !node.Is(phase) {
		phase--
	}
	return Span{Phase: phase, Shared: node.Shared, Cut: node.Cut, From: from}
}

func (b *builder) take(taken counterexamples.Step, effect counterexamples.Effect) {
	now, lane := len(b.Steps)+1, b.trace.Index(taken.Node)
	step := Row{
		Number: now, Lane: lane, Kind: taken.Event(), Text: printable.Line(taken.Text), Actions: effect.Actions,
		Before: b.Lanes[lane].Last().Phase, Failed: taken.Failed, SteppedDown: taken.SteppedDown, GaveUp: taken.GaveUp,
		Variables: b.chosen.changed(effect.Before, taken.After),
	}
	if b.trace.Timed {
		step.Time = taken.At.String()
	}
	for _, text := range taken.ToSelf {
		step.ToSelf = append(step.ToSelf, words.Clip(printable.Line(text), longestLabel))
	}
	if b.chosen == nil {
		for _, change := range effect.Changes {
			step.Changes = append(step.Changes, change.String())
		}
	}
	if taken.Message != 0 {
		b.consume(step, taken.Message)
	} else {
		step.Deed = strings.TrimPrefix(step.Text, b.Lanes[lane].Name+" ")
	}
	if taken.IsPrompted() {
		prompt := Arrow{From: b.trace.Index(taken.Peer), To: lane, Text: "prompt", Cargo: Prompt, Sent: now}
		b.finish(prompt, Delivered, now)
	}
	if countdown, ok := b.armed[lane][taken.Timer]; ok && step.Kind == model.Timer {
		step.Countdown = &countdown
	}
	b.arm(taken.After, now)
	step.After = b.extend(&b.Lanes[lane], spanOf(taken.After, now))
	b.send(taken.Sends, now)
	for _, m := range effect.Vanished {
		b.vanish(m.ID, now)
	}
	b.Steps = append(b.Steps, step)
}

func (b *builder) arm(node counterexamples.NodeState, now int) {
	armed := b.armed[b.trace.Index(node.Node)]
	maps.DeleteFunc(armed, func(name string, _ Countdown) bool { return !slices.Contains(node.Timers, name) })
	for _, timer := range node.Armed {
		delete(armed, timer.Name)
		if !timer.For.IsZero() {
			armed[timer.Name] = Countdown{Armed: now, For: timer.For.String(), Track: freeTrack(armed)}
		}
	}
}

// lastTrack is shared by all further timers, so that they stay beside their lane.
const lastTrack = 3

func freeTrack(armed map[string]Countdown) int {
	var taken [lastTrack + 1]bool
	for _, countdown := range armed {
		taken[countdown.Track] = true
	}
	taken[lastTrack] = false
	return slices.Index(taken[:], false)
}

// listRunning leaves out the timers of idle nodes and of the last step, which explain nothing.
func (b *builder) listRunning(lane int) {
	if b.Lanes[lane].Last().Phase == model.Idle {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(b.armed[lane])) {
		if countdown := b.armed[lane][name]; countdown.Armed < len(b.Steps) {
			b.Lanes[lane].Running = append(b.Lanes[lane].Running, countdown)
		}
	}
}

// extend starts the span, unless the lane already looks that way, and returns its phase.
func (b *builder) extend(lane *Lane, next Span) model.Phase {
	last := &lane.Spans[len(lane.Spans)-1]
	if last.Phase != next.Phase || last.Shared != next.Shared || last.Cut != next.Cut {
		next.To, last.To = last.To, next.From
		lane.Spans = append(lane.Spans, next)
	}
	return next.Phase
}

func (b *builder) consume(step Row, id int) {
	switch step.Kind {
	case model.Drop:
		b.finish(b.inFlight[id], Lost, step.Number)
	case model.Duplicate:
		b.finish(b.inFlight[id], Duplicated, step.Number)
	default:
		b.finish(b.inFlight[id], Delivered, step.Number)
	}
}

func (b *builder) send(messages []counterexamples.Message, now int) {
	for _, m := range messages {
		arrow := Arrow{
			ID: m.ID, From: b.trace.Index(m.From), To: b.trace.Index(m.To), Sent: now,
			Text: words.Clip(printable.Line(m.Text), longestLabel),
		}
		if m.Notice {
			arrow.Cargo, arrow.Text = Notice, m.From.String()+" is down"
		}
		b.inFlight[m.ID] = arrow
	}
}

// vanish leaves out a notice: no node sent it, and none misses it.
func (b *builder) vanish(id, now int) {
	arrow := b.inFlight[id]
	switch {
	case arrow.Cargo == Notice:
		delete(b.inFlight, id)
	case b.Lanes[arrow.To].Last().Phase == model.Down:
		b.finish(arrow, Vanished, now)
	default:
		b.finish(arrow, Cut, now)
	}
}

func (b *builder) finish(arrow Arrow, fate Fate, now int) {
	arrow.Fate, arrow.Ended = fate, now
	b.Arrows[now] = append(b.Arrows[now], arrow)
	if fate != Duplicated {
		delete(b.inFlight, arrow.ID)
	}
}
