package explore

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"
	"unique"

	"github.com/dmxcheck/dmxcheck/model"
)

// The checker runs steps on copies. These tests want what a real program would do, or a refusal.

// twoSteps runs first on a request, and then second on a timer. The node enters if that says so.
func twoSteps[S any](first func(*S), second func(*S) bool) stepFunc[S] {
	return func(s S, e model.Event[string], out model.Effects[string]) S {
		switch {
		case e.Kind == model.Request:
			first(&s)
			out.Arm("later")
		case e.Kind == model.Timer && second(&s):
			out.Enter()
		}
		return s
	}
}

func wantMistake[S, M any](t *testing.T, p model.Protocol[S, M], diagnosis string, options ...Option) {
	t.Helper()
	_, err := Check(t.Context(), p, append([]Option{Nodes(2), Rounds(1), Properties("mutex")}, options...)...)
	if !errors.As(err, new(*MistakeError)) || !regexp.MustCompile(diagnosis).MatchString(err.Error()) {
		t.Errorf("got the error %v, want a trace to %q", err, diagnosis)
	}
}

type ring struct {
	next   *ring
	notify func()
}

func TestACopyComparesAsTheOriginalDoes(t *testing.T) {
	errBusy := errors.New("busy")
	wrapped := fmt.Errorf("try later: %w", errBusy)
	zone := time.FixedZone("here", 3600)
	counter, loop := new(int), &ring{notify: func() {}}
	loop.next = loop
	for name, value := range map[string]func() any{
		"netip.Addr":            func() any { return netip.MustParseAddr("fe80::1%eth0") },
		"time.Time":             func() any { return time.Unix(5, 0) },
		"time.Time in a zone":   func() any { return time.Unix(5, 0).In(zone) },
		"unique.Handle":         func() any { return unique.Make("host") },
		"wrapped sentinel":      func() any { return wrapped },
		"pointer to a global":   func() any { return counter },
		"global that is a ring": func() any { return loop },
		"reflect.Type":          func() any { return reflect.TypeFor[ring]() },
	} {
		t.Run(name, func(t *testing.T) {
			type state struct {
				Value any
				Known map[any]bool
			}
			p := twoSteps(
				func(s *state) { s.Value, s.Known = value(), map[any]bool{value(): true} },
				func(s *state) bool { return s.Value == value() && s.Known[value()] })
			everyWay(t, p, "mutex", Violated, Nodes(2))
			everyWay(t, p, "deadlock", Holds, Nodes(2))
		})
	}
	fresh := twoSteps(
		func(s *error) { *s = fmt.Errorf("again: %w", wrapped) },
		func(s *error) bool { return errors.Is(*s, wrapped) && errors.Is(*s, errBusy) })
	everyWay(t, fresh, "mutex", Violated, Nodes(2))
}

// answering refuses each request twice in the same words, but only once with the sentinel.
type answering struct{ busy error }

func (a answering) Step(s int, e model.Event[error], out model.Effects[error]) int {
	switch {
	case e.Kind == model.Request:
		out.Broadcast(a.busy)
		out.Broadcast(errors.New(a.busy.Error()))
	case e.Kind == model.Deliver && !errors.Is(e.Msg, a.busy) && out.Phase() == model.Waiting:
		out.Enter()
	}
	return s
}

func TestTwoErrorsWithOneTextAreTwo(t *testing.T) {
	everyWay(t, answering{errors.New("busy")}, "mutex", Violated, Nodes(2))
}

func TestDependenceOnCapacityIsRefused(t *testing.T) {
	type state struct{ Batch, Queue []int }
	const shares = "fields Batch and Queue share memory"
	const depends = "depends on the spare capacity of the field Queue"
	for name, c := range map[string]struct {
		code func(s *state)
		want string
	}{
		"reuse":   {func(s *state) { s.Batch, s.Queue = s.Queue, s.Queue[:0] }, shares},
		"a split": {func(s *state) { s.Batch, s.Queue = s.Queue[:1], s.Queue[1:] }, shares},
		//nolint:gocritic // the sharing is the point
		"a snapshot":  {func(s *state) { s.Batch = append(s.Queue, 3) }, depends + ".*share memory"},
		"cap":         {func(s *state) { s.Batch = []int{min(cap(s.Queue), 3)} }, depends},
		"a large cap": {func(s *state) { s.Batch = []int{cap(s.Queue) / 100} }, depends},
		"reslicing":   {func(s *state) { s.Queue = s.Queue[:3] }, depends},
		"two appends": {func(s *state) {
			//nolint:gocritic // the sharing is the point
			one, other := append(s.Queue, 3), append(s.Queue, 4)
			s.Batch = []int{one[2], other[2]}
		}, depends},
		"old elements": {func(s *state) { s.Queue = slices.Grow(s.Queue, 1)[:3] }, depends},
	} {
		t.Run(name, func(t *testing.T) {
			first := func(s *state) { s.Queue = append(make([]int, 0, 200), 1, 2) }
			wantMistake(t, twoSteps(first, func(s *state) bool { c.code(s); return false }), c.want)
		})
	}
}

func TestOrdinarySlicesDrawNoComplaint(t *testing.T) {
	type state struct {
		Queue, Old []string
		Rows       [][]int
	}
	for _, code := range []func(s *state){
		func(s *state) { s.Queue = append(s.Queue[1:], "d") },
		func(s *state) { s.Queue = s.Queue[len(s.Queue):] },
		func(s *state) { s.Queue = append(s.Queue[:1], s.Queue[2:]...) },
		func(s *state) { s.Queue = slices.Insert(slices.Delete(s.Queue, 0, 1), 1, "x", "y") },
		//nolint:gocritic // the sharing is the point
		func(s *state) { s.Old, s.Queue = s.Queue, append(s.Old[:0], "z") },
		func(s *state) { s.Old, s.Queue = slices.Clone(s.Queue), s.Queue[:0] },
		func(s *state) { s.Old, s.Queue = slices.Clip(s.Queue[:1]), s.Queue[1:] },
		func(s *state) { s.Rows = append(s.Rows[1:], append(s.Rows[0], 5)) },
	} {
		first := func(s *state) { s.Queue, s.Rows = []string{"a", "b", "c"}, [][]int{{1}, {}} }
		everyWay(t, twoSteps(first, func(s *state) bool { code(s); return true }), "deadlock", Holds, Nodes(1))
	}
}

// A scribbler runs code on itself when it is asked for the lock.
type scribbler struct {
	asked  [3]bool
	nested struct{ seen map[model.Node]bool }
	logger *log.Logger
	code   func(*scribbler)
}

func (p *scribbler) Step(s int, e model.Event[string], _ model.Effects[string]) int {
	if e.Kind == model.Request {
		p.code(p)
	}
	return s
}

func TestAStepMayNotChangeWhatAllShare(t *testing.T) {
	with := func(code func(*scribbler)) *scribbler {
		p := &scribbler{code: code, logger: log.New(struct{ io.Writer }{io.Discard}, "", 0)}
		p.nested.seen = map[model.Node]bool{1: false, 2: false}
		return p
	}
	wantMistake(t, with(func(p *scribbler) { p.asked[1] = true }), "changes the protocol's field asked")
	wantMistake(t, with(func(p *scribbler) { p.nested.seen[2] = true }), "changes the protocol's field nested")
	everyWay(t, with(func(p *scribbler) { p.logger.Print("asked") }), "mutex", Holds)

	global := new(bool)
	through := twoSteps(func(s **bool) { *s = global }, func(s **bool) bool { **s = true; return false })
	wantMistake(t, through, "changes a global variable through a pointer")
}

func TestARuleSeesWhatANodeSendsToItself(t *testing.T) {
	p := stepFunc[int](func(count int, e model.Event[string], out model.Effects[string]) int {
		if e.Kind == model.Request {
			out.Send(out.Self(), "FIRST")
			out.Send(out.Self(), "SECOND")
		}
		return count + 1
	})
	second := model.Rule[int, string]{Name: "second", Never: func(step model.Transition[int, string]) bool {
		return step.Event.Msg == "SECOND" && step.Before.Vars(step.Node) == 2 && step.After.Vars(step.Node) == 3
	}}
	everyWay(t, p, "second", Violated, Rules(second))
}
