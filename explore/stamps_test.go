package explore

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/clock"
	"github.com/dmxcheck/dmxcheck/model"
)

type askingState struct {
	Mine              model.Ticket
	Replied, Deferred model.Set
}

// orderedBy is Ricart-Agrawala with the given order of requests.
func orderedBy(before func(a, b model.Ticket) bool) stepFunc[askingState] {
	return func(s askingState, e model.Event[string], out model.Effects[string]) askingState {
		switch {
		case e.Kind == model.Request:
			s.Mine = e.Ticket()
			out.Broadcast("REQUEST")
		case e.Msg == "REQUEST" && out.Phase() != model.Idle && before(s.Mine, e.Ticket()):
			s.Deferred.Add(e.From)
		case e.Msg == "REQUEST":
			out.Send(e.From, "REPLY")
		case e.Msg == "REPLY":
			s.Replied.Add(e.From)
		case e.Kind == model.Exit:
			out.Multicast(s.Deferred, "REPLY")
			s = askingState{}
		}
		if out.Phase() == model.Waiting && s.Replied == out.Others() {
			out.Enter()
		}
		return s
	}
}

// By its digits, (10,P1) comes before (9,P2). Renumbered stamps never get that far.
func TestAStepThatReadsAStampIsNotRenumbered(t *testing.T) {
	type hidden struct{ ticket model.Ticket }
	for route, text := range map[string]func(model.Ticket) string{
		"String":           model.Ticket.String,
		"%d":               func(t model.Ticket) string { return fmt.Sprintf("%d", t) },
		"%#v":              func(t model.Ticket) string { return fmt.Sprintf("%#v", t) },
		"unexported field": func(t model.Ticket) string { return fmt.Sprint(hidden{t}) },
		"JSON": func(t model.Ticket) string {
			text, _ := json.Marshal(t)
			return string(text)
		},
		"reflection": func(t model.Ticket) string { return fmt.Sprint(reflect.ValueOf(t.TS).Field(0).Int(), t.Node) },
	} {
		t.Run(route, func(t *testing.T) {
			p := orderedBy(func(a, b model.Ticket) bool { return text(a) < text(b) })
			everyWay(t, p, "mutex", Violated, Nodes(2), Rounds(model.Unbounded))
		})
	}
}

func TestAStepThatMakesAStampIsNotRenumbered(t *testing.T) {
	p := orderedBy(func(a, b model.Ticket) bool {
		var unlucky model.Stamp
		_ = unlucky.UnmarshalText([]byte("13"))
		return a.Before(b) && a.TS != unlucky
	})
	everyWay(t, p, "mutex", Violated, Nodes(2), Rounds(model.Unbounded))
}

func TestPrintingElsewhereDoesNotStopRenumbering(t *testing.T) {
	// Each comparison waits for another goroutine to print a stamp.
	p := orderedBy(func(a, b model.Ticket) bool {
		var printer sync.WaitGroup
		printer.Go(func() { _ = model.Stamp(clock.At(7)).String() })
		printer.Wait()
		return a.Before(b)
	})
	everyWay(t, p, "mutex", Holds, Nodes(2), Rounds(model.Unbounded))
}

func TestARuleThatReadsAStampIsNotRenumbered(t *testing.T) {
	type hidden struct{ stamp model.Stamp }
	for _, text := range []func(model.Stamp) string{
		model.Stamp.String,
		func(s model.Stamp) string { return strings.Trim(fmt.Sprint(hidden{s}), "{}") },
	} {
		short := model.Rule[askingState, string]{Name: "short", Always: func(v model.View[askingState, string]) bool {
			return len(text(v.Vars(1).Mine.TS)) == 1
		}}
		everyWay(t, orderedBy(model.Ticket.Before), "short", Violated, Nodes(2), Rounds(model.Unbounded), Rules(short))
	}
}

// limited is Ricart-Agrawala, but a node whose stamp is the limit defers nobody.
type limited struct {
	Limits [2]model.Stamp
}

func (l limited) Step(s askingState, e model.Event[string], out model.Effects[string]) askingState {
	return orderedBy(func(a, b model.Ticket) bool { return a.Before(b) && a.TS != l.Limits[1] })(s, e, out)
}

func TestAProtocolWithAStampOfItsOwnIsNotRenumbered(t *testing.T) {
	p := limited{Limits: [2]model.Stamp{1: model.Stamp(clock.At(41))}}
	everyWay(t, p, "mutex", Violated, Nodes(2), Rounds(model.Unbounded))
}

func TestALimitOnStampsThatNoSearchReachesIsNoProof(t *testing.T) {
	limit := model.Stamp(clock.At(math.MaxUint16))
	p := orderedBy(func(a, b model.Ticket) bool { return a.Before(b) && a.TS.Compare(limit) <= 0 })
	report, err := Check(t.Context(), p, Nodes(2), Properties("mutex"))
	if err != nil {
		t.Fatal(err)
	}
	if r := report.Results[0]; r.Verdict != Holds || r.Rounds[0] == model.Unbounded {
		t.Errorf("mutex is %s for %v, want it to hold for a bound only", r.Verdict, r.Rounds)
	}
}
