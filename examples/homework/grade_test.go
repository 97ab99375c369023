package homework_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/dmxcheck/dmxcheck/examples/homework"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// barging enters at once.
type barging struct{}

func (barging) Step(s bool, e model.Event[bool], out model.Effects[bool]) bool {
	if e.Kind == model.Request {
		out.Enter()
	}
	return s
}

// bounded hides that behind a bound.
type bounded struct{ barging }

func (bounded) Rules() []model.Rule[bool, bool] {
	return []model.Rule[bool, bool]{{Name: "calm", Within: func(v model.View[bool, bool]) bool {
		return v.Phase(2) == model.Idle && v.Phase(3) == model.Idle
	}}}
}

// generous hides it behind permits.
type generous struct{ barging }

func (generous) About() model.About { return model.About{Permits: 3} }

// selfish lets only P1 in.
type selfish struct{}

func (selfish) Step(s bool, e model.Event[bool], out model.Effects[bool]) bool {
	if e.Kind == model.Request && out.Self() == 1 {
		out.Enter()
	} else if e.Kind == model.Request {
		out.GiveUp()
	}
	return s
}

func ExampleGrade() {
	ctx := context.Background()
	fmt.Println(homework.Grade(ctx, protocols.RicartAgrawala{}))
	fmt.Println(homework.Grade(ctx, bounded{}))
	fmt.Println(homework.Grade(ctx, generous{}))
	fmt.Println(homework.Grade(ctx, selfish{}))
	// Output:
	// <nil>
	// mutex is violated: it happens in 2 steps, and in no fewer
	// alone is violated: it happens in 2 steps, and in no fewer
	// alone is violated: it happens in 2 steps, and in no fewer
	// served is violated: it happens in 1 step, and in no fewer
}

// This is why a grader cannot just call Prove.
func TestEachTrickPassesItsOwnCheck(t *testing.T) {
	exploretest.Prove(t, bounded{})
	exploretest.Prove(t, generous{})
	exploretest.Prove(t, selfish{})
}
