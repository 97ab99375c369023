package explore

import (
	"strings"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/find"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

func TestALeaseThatReadsTheTimeInSecondsIsNotProved(t *testing.T) {
	type lease struct{ until int64 }
	p := stepFunc[lease](func(s lease, e model.Event[string], out model.Effects[string]) lease {
		switch now := time.Now().Unix(); {
		case e.Kind == model.Request:
			out.Send(3, "ASK")
		case e.Msg == "ASK" && now > s.until:
			s.until = now + 10
			out.Send(e.From, "GO")
		case e.Msg == "GO":
			out.Enter()
		}
		return s
	})
	report, err := Check(t.Context(), p, Requesters(1, 2), Rounds(1), Properties("mutex"))
	if err == nil || !strings.Contains(err.Error(), "is not deterministic") {
		t.Errorf("got %+v and error %v", report, err)
	}
}

// A latch sets a flag of its own in the first request.
type latch struct{ set bool }

func (l *latch) Step(s int, e model.Event[string], _ model.Effects[string]) int {
	l.set = l.set || e.Kind == model.Request
	return s
}

// The flag is set before any step is verified, so no verified step changes it.
func TestAFieldThatUnverifiedCodeSetsIsReported(t *testing.T) {
	const want = "a step or rule changes the protocol's field set"
	p := &latch{}
	rule := model.Rule[int, string]{Name: "sets", Always: func(model.View[int, string]) bool {
		p.set = true
		return true
	}}
	_, err := Check(t.Context(), p, Rounds(1), Rules(rule), Properties("sets"))
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("a rule: got error %v", err)
	}

	sys, err := system.New(system.Of(&latch{}), model.Settings{Nodes: 2, Rounds: model.Rounds{1}})
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = find.Ask(t.Context(), sys, system.Expressions{Find: "P1.value == 1"})
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the sample of runs for an expression: got error %v", err)
	}
}

// A prepared protocol fills in a field each time that it is validated.
type prepared struct{ quorum []model.Node }

func (p *prepared) Validate(nodes int) ([]string, error) {
	p.quorum = make([]model.Node, nodes)
	return nil, nil
}

func (*prepared) Step(s int, _ model.Event[string], _ model.Effects[string]) int { return s }

func TestValidateMayFillInAField(t *testing.T) {
	everyWay(t, &prepared{}, "mutex", Holds)
}

// One step in all depends on the order, and neither a state nor a message has a map.
func TestTheOrderOfAMapThatAStepMakesIsReported(t *testing.T) {
	p := stepFunc[int](func(s int, _ model.Event[string], _ model.Effects[string]) int {
		for key := range map[int]bool{1: true, 2: true} {
			s = key
		}
		return s
	})
	const checks, mostMissed = 30, 4 // by chance, about one check in 400 misses it
	missed := 0
	for range checks {
		if _, err := Check(t.Context(), p, Nodes(1), Rounds(1), Properties("mutex")); err == nil {
			missed++
		}
	}
	if missed > mostMissed {
		t.Errorf("%d of %d checks missed it", missed, checks)
	}
}
