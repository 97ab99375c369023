package timeline

import (
	"maps"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/words"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/model"
)

// longestLabel keeps a long message that is duplicated often from blowing up a picture.
const longestLabel = 80

// Of lays out a valid trace.
func Of(t *counterexamples.Trace) *Timeline {
	b := builder{
		Timeline: &Timeline{Heading: t.Heading(), Assumptions: t.Assumptions(), Arrows: make([][]Arrow, len(t.Steps)+2)},
		lanes:    map[model.Node]int{},
	}
	for _, line := range t.Explanation {
		b.Explanation = append(b.Explanation, printable.Line(line))
	}
	if t.Cycle > 0 {
		b.CycleStart = len(t.Steps) - t.Cycle + 1
	}
	for i, node := range t.Nodes {
		b.lanes[node.Node] = i
		b.inboxes = append(b.inboxes, map[int]Arrow{})
		b.Lanes = append(b.Lanes, Lane{node.Node.String(), []Span{{Phase: named(node.Phase, model.Down), To: len(t.Steps) + 1}}})
	}
	b.send(t.Sends, 0)
	for i, note := range t.Notes() {
		b.take(t.Steps[i], note)
	}
	for lane := range b.Lanes {
		b.emptyInbox(lane, InFlight, b.End())
	}
	return b.Timeline
}

type builder struct {
	*Timeline
	lanes   map[model.Node]int
	inboxes []map[int]Arrow // what is in flight, by lane and message ID
}

func (b *builder) take(taken counterexamples.Step, note string) {
	now, lane := len(b.Steps)+1, b.lanes[taken.Node]
	step := Step{
		Number: now, Lane: lane, Kind: named(taken.Kind, model.FalseAlarm), Text: printable.Line(taken.Text), Note: note,
		Before: b.Lanes[lane].Last(), After: named(taken.After.Phase, model.Down), Failed: taken.Failed,
	}
	if taken.Message != 0 {
		b.consume(step, taken.Message)
	} else {
		step.Deed = strings.TrimPrefix(step.Text, b.Lanes[lane].Name+" ")
	}
	if step.Kind == model.Request && taken.Peer != 0 {
		b.finish(Arrow{From: b.lanes[taken.Peer], To: lane, Text: "prompt", Cargo: Prompt, Sent: now}, Delivered, now)
	}
	if step.After != step.Before {
		spans := &b.Lanes[lane].Spans
		last := &(*spans)[len(*spans)-1]
		next := Span{step.After, now, last.To}
		last.To = now
		*spans = append(*spans, next)
	}
	if step.After == model.Down {
		b.emptyInbox(lane, Vanished, now)
	}
	b.send(taken.Sends, now)
	b.Steps = append(b.Steps, step)
}

func (b *builder) consume(step Step, id int) {
	arrow, fate := b.inboxes[step.Lane][id], Delivered
	switch step.Kind {
	case model.Drop:
		fate = Lost
	case model.Duplicate:
		fate = Duplicated
	}
	if b.finish(arrow, fate, step.Number); fate != Duplicated {
		delete(b.inboxes[step.Lane], id)
	}
}

func (b *builder) send(messages []counterexamples.Message, now int) {
	for _, m := range messages {
		arrow := Arrow{From: b.lanes[m.From], To: b.lanes[m.To], Text: words.Clip(printable.Line(m.Text), longestLabel), Sent: now}
		if m.Notice {
			arrow.Cargo, arrow.Text = Notice, m.From.String()+" is down"
		}
		if b.Lanes[arrow.To].Last() == model.Down {
			b.finish(arrow, Vanished, now)
		} else {
			b.inboxes[arrow.To][m.ID] = arrow
		}
	}
}

func (b *builder) emptyInbox(lane int, fate Fate, now int) {
	for _, id := range slices.Sorted(maps.Keys(b.inboxes[lane])) {
		b.finish(b.inboxes[lane][id], fate, now)
	}
	b.inboxes[lane] = map[int]Arrow{}
}

// finish leaves out a notice that vanishes: no node sent it, and none misses it.
func (b *builder) finish(arrow Arrow, fate Fate, now int) {
	if arrow.Fate, arrow.Ended = fate, now; arrow.Cargo != Notice || fate != Vanished {
		b.Arrows[now] = append(b.Arrows[now], arrow)
	}
}

// named returns the phase or kind, up to last, that has a name.
func named[T interface {
	~uint8
	String() string
}](name string, last T) T {
	for last > 0 && last.String() != name {
		last--
	}
	return last
}
