package linearize

import (
	"context"
	"fmt"
	"html"
	"io"
	"maps"
	"strings"

	"github.com/anishathalye/porcupine"
)

// pageCalls is about as many calls as porcupine's page can show.
const pageCalls = 200

// Labels put the page's contents into plain text.
type Labels struct {
	Call  func(*Call) (short, detail string)
	World func(World) string
}

// WritePage draws the calls that lead up to the offender, or to the end.
// At least one call must have returned.
func (o Outcome) WritePage(ctx context.Context, w io.Writer, labels Labels) error {
	l := newLock(o.rules, o.calls, o.stride, o.effort)
	// Cutting where the search did makes a hasty one keep the same worlds.
	if err := l.advance(ctx, (o.legal-pageCalls)/o.stride*o.stride); err != nil {
		return err
	}
	from, err := l.wayTo(ctx, o.legal)
	if err != nil {
		return err
	}
	s := l.segment(l.at, min(o.legal+1, len(l.byReturn)))
	start, operations := s.enter(from)
	lanes := map[int]int{}
	for i := range operations {
		op := &operations[i]
		c := s.calls[op.Input.(int)]
		if _, ok := lanes[c.Process]; !ok {
			lanes[c.Process] = len(lanes)
		}
		// Whole calls are drawn; the step below keeps them from starting early.
		op.ClientId, op.Call, op.Return, op.Metadata = lanes[c.Process], int64(c.Invoke), int64(c.Return), c.Call
	}
	step := func(p progress, i int) (progress, bool) {
		if first := s.first(p); first == s.due || s.calls[i].start > s.calls[first].Return {
			return p, false
		}
		return s.step(p, i)
	}
	limit := &allowance{ctx: ctx}
	_, info := porcupine.CheckOperationsVerbose(s.model(start, limit.guard(step)), operations, 0)
	if err := limit.err(); err != nil {
		return err
	}
	info.AddAnnotations(o.straysDuring(operations, labels))

	model := s.model(start, step)
	// The page sets descriptions of calls as text, but the other two as HTML.
	model.DescribeOperation = func(input, _ any) string {
		short, _ := labels.Call(s.calls[input.(int)].Call)
		return short
	}
	model.DescribeOperationMetadata = func(call any) string {
		_, detail := labels.Call(call.(*Call))
		return html.EscapeString(detail)
	}
	model.DescribeState = func(state any) string {
		var worlds []string
		for _, world := range state.(progress).worlds {
			worlds = append(worlds, labels.World(world))
		}
		return html.EscapeString(strings.Join(worlds, ", or "))
	}
	return porcupine.Visualize(model, info, w)
}

// wayTo picks a way at the frontier from which end returns can be explained.
func (l *lock) wayTo(ctx context.Context, end int) (way, error) {
	for _, w := range l.at.ways {
		trial := *l
		trial.keepAll = true
		trial.strays, trial.at.ways = maps.Clone(l.strays), []way{w}
		if err := trial.advance(ctx, end); err != nil || trial.at.done == end {
			return w, err
		}
	}
	return way{}, fmt.Errorf("lost the order that explains the first %d calls", end)
}

// straysDuring marks the strays invoked while the drawn calls went on.
func (o Outcome) straysDuring(drawn []porcupine.Operation, labels Labels) (marks []porcupine.Annotation) {
	var from, to int64
	for i, op := range drawn {
		if o.legal > pageCalls && (i == 0 || op.Call < from) {
			from = op.Call
		}
		to = max(to, op.Return)
	}
	for i, c := range o.calls {
		if at := int64(c.Invoke); c.Return == Never && from <= at && at <= to && len(marks) < pageCalls {
			short, detail := labels.Call(&o.calls[i])
			marks = append(marks, porcupine.Annotation{Tag: "outcome unknown", Start: at, Description: short, Details: detail})
		}
	}
	return marks
}
