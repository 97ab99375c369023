package system

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/zone"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Timeline gives the steps of one run concrete times, and checks those that it is
// given. Steps count from 1; the start of the run is step 0, at time 0.
type Timeline struct {
	// Spans are in the order in which they began.
	Spans []Span

	sys     *System
	steps   int
	running []int // places in Spans
}

// A Span is the life of a timer that has a duration, or of a message under a bounded delay.
type Span struct {
	// Node has the Timer, or is where the Message goes.
	Node    model.Node
	Timer   Timer
	Message Envelope
	Window  zone.Window
	// Start is the step that began it. End is the step that ended it, or if it is
	// still Running, the last one.
	Start, End     int
	Fired, Running bool
}

// isTimer reports whether the span is that of a timer.
func (s Span) isTimer() bool { return s.Timer.For != 0 }

func (s Span) String() string {
	if s.isTimer() {
		return fmt.Sprintf("%v's timer %s (%v)", s.Node, s.Timer.Name, s.Timer.For)
	}
	return fmt.Sprintf("%s from %v to %v", s.Message.Text(), s.Message.From, s.Node)
}

// NewTimeline returns the timeline of a run that has taken no step.
func (s *System) NewTimeline() *Timeline {
	t := &Timeline{sys: s}
	links, firstID := s.firstLinks(), 1
	for i, node := range s.nodes {
		if !links.Down.Has(node) {
			t.begin(node, s.initial[i].Armed, s.initial[i].Sends, firstID, links)
			firstID += len(s.initial[i].Sends)
		}
	}
	return t
}

// Add notes the step that w has just taken. One that failed has the zero Outcome.
func (t *Timeline) Add(w *World, step Step, outcome Outcome) {
	t.steps++
	t.running = slices.DeleteFunc(t.running, func(i int) bool {
		span := &t.Spans[i]
		span.End = t.steps
		if !span.isTimer() {
			consumed := outcome.Consumed.ID == span.Message.ID && step.Kind != model.Duplicate
			span.Running = !consumed && w.links.holds(&span.Message.Message)
		} else if span.Node == step.Node {
			_, armed := findTimer(w.Local(step.Node).Timers, span.Timer.Name)
			span.Fired = step.Kind == model.Timer && step.Timer == span.Timer.Name
			span.Running = armed && !outcome.Rearms(span.Timer.Name)
		}
		return !span.Running
	})
	t.begin(step.Node, outcome.Armed, outcome.Sends, outcome.FirstID, w.links)
}

func (t *Timeline) begin(node model.Node, armed []Timer, sends []Message, firstID int, links Links) {
	add := func(span Span) {
		span.Start, span.End = t.steps, t.steps
		span.Running = true
		t.running = append(t.running, len(t.Spans))
		t.Spans = append(t.Spans, span)
	}
	for _, timer := range armed {
		if timer.For != 0 {
			add(Span{Node: node, Timer: timer, Window: t.sys.Window(timer.For)})
		}
	}
	for i, m := range sends {
		if t.sys.hasDeadline(m) && links.holds(&m) {
			add(Span{Node: m.To, Message: Envelope{m, firstID + i}, Window: t.sys.windowOf(t.sys.clockOf(m))})
		}
	}
}

// Times returns the time of each step from 0 on: the earliest that is possible, or
// the one given for it. The error is a [*TimeError] if a given time is at fault.
func (t *Timeline) Times(given map[int]zone.Time) ([]zone.Time, error) {
	if err := t.checkGiven(given); err != nil {
		return nil, err
	}
	times := make([]zone.Time, t.steps+1)
	for step := 1; step <= t.steps; step++ {
		times[step] = given[step]
	}
	if !t.postpone(times) {
		return nil, errors.New("the steps cannot happen in this order, whatever their times")
	}
	for step, at := range times {
		if want, ok := given[step]; ok && want != at {
			reason := fmt.Sprintf("it is at %v, but the other steps put it at %v or later", want, at)
			return nil, &TimeError{step, reason}
		}
	}
	if times[0] != (zone.Time{}) {
		return nil, errors.New("the times that are given leave a timer or message from the start of the run overdue")
	}
	return times, nil
}

// postpone raises times as little as the spans need, and reports whether that comes
// to an end. It is the method of Bellman and Ford, by turns forwards and backwards.
func (t *Timeline) postpone(times []zone.Time) bool {
	fired := make([]*Span, len(times))
	for i, span := range t.Spans {
		if span.Fired {
			fired[span.End] = &t.Spans[i]
		}
	}
	for range len(t.Spans) + 2 {
		for step := 1; step < len(times); step++ {
			raise(&times[step], times[step-1])
			if span := fired[step]; span != nil {
				raise(&times[step], times[span.Start].Add(span.Window.Earliest))
			}
		}
		settled := true
		for _, span := range slices.Backward(t.Spans) {
			if span.Window.Latest != zone.Never && raise(&times[span.Start], times[span.End].Sub(span.Window.Latest)) {
				settled = false
			}
		}
		if settled {
			return true
		}
	}
	return false
}

func raise(t *zone.Time, least zone.Time) (raised bool) {
	raised = t.Before(least)
	if raised {
		*t = least
	}
	return raised
}

// A TimeError says why a step cannot happen at the time that it was given.
type TimeError struct {
	Step   int
	Reason string
}

func (e *TimeError) Error() string { return fmt.Sprintf("step %d: %s", e.Step, e.Reason) }

// checkGiven finds the first step whose time is ruled out by one other given time.
func (t *Timeline) checkGiven(given map[int]zone.Time) error {
	var running []Span
	var previous zone.Time
	spans := t.Spans
	for step := 1; step <= t.steps; step++ {
		for len(spans) > 0 && spans[0].Start < step {
			running, spans = append(running, spans[0]), spans[1:]
		}
		running = slices.DeleteFunc(running, func(span Span) bool { return span.End < step })
		now, ok := given[step]
		if !ok {
			continue
		}
		if now.Before(previous) {
			return &TimeError{step, fmt.Sprintf("it is at %v, but an earlier step was at %v", now, previous)}
		}
		previous = now
		for _, span := range running {
			if began, ok := given[span.Start]; ok || span.Start == 0 {
				if err := span.check(step, began, now); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s Span) check(step int, began, now zone.Time) error {
	earliest, latest := began.Add(s.Window.Earliest), began.Add(s.Window.Latest)
	var reason string
	switch {
	case s.Fired && s.End == step && now.Before(earliest):
		reason = fmt.Sprintf("armed at %v, cannot fire before %v", began, earliest)
	case !latest.Before(now):
		return nil
	case s.isTimer():
		reason = fmt.Sprintf("armed at %v, must fire by %v", began, latest)
	default:
		reason = fmt.Sprintf("sent at %v, must arrive by %v", began, latest)
	}
	return &TimeError{step, fmt.Sprintf("it is at %v, but %v, %s", now, s, reason)}
}
