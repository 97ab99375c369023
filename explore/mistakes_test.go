package explore

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// scratch has room for every mistake.
type scratch struct {
	Lock  protocols.RicartAgrawalaState
	Count int
	List  []int
	Any   any
	Next  *scratch
}

type (
	hostMessage struct {
		Kind protocols.Kind
		Load any
	}
	hostEvent   = model.Event[hostMessage]
	hostEffects = model.Effects[hostMessage]
	hostView    = model.View[scratch, hostMessage]
	hostRule    = model.Rule[scratch, hostMessage]
)

// A host is a correct lock, that also runs some code of the test's in each step.
type host func(s *scratch, e hostEvent, out hostEffects)

func (h host) Step(s scratch, e hostEvent, out hostEffects) scratch {
	inner := model.Event[protocols.Message]{
		Kind: e.Kind, From: e.From, Stamp: e.Stamp, Msg: protocols.Message{Kind: e.Msg.Kind},
	}
	s.Lock = protocols.RicartAgrawala{}.Step(s.Lock, inner, wrapping{out})
	h(&s, e, out)
	return s
}

type wrapping struct{ hostEffects }

func (w wrapping) Send(to model.Node, m protocols.Message) { w.Multicast(model.SetOf(to), m) }
func (w wrapping) Broadcast(m protocols.Message)           { w.Multicast(w.Others(), m) }

func (w wrapping) Multicast(to model.Set, m protocols.Message) {
	w.hostEffects.Multicast(to, hostMessage{Kind: m.Kind})
}

// onExit runs code in P2's exit, which takes at least four steps to reach.
func onExit(code func(s *scratch, out hostEffects)) host {
	return func(s *scratch, e hostEvent, out hostEffects) {
		if e.Kind == model.Exit && out.Self() == 2 {
			code(s, out)
		}
	}
}

// searches reach each of the explorer's ways to search, at N=2.
var searches = map[string][]Option{
	"default":   {},
	"reduced":   {noGlance, Properties("mutex")},
	"sweep":     {noGlance, Properties("mutex"), Unreduced()},
	"fifo":      {noGlance, Properties("fifo")},
	"unbounded": {noGlance, Properties("starvation"), Rounds(model.Unbounded)},
	"faults":    {noGlance, Properties("mutex"), Faults(model.Faults{Crashes: 1}), Network(model.Causal)},
	"pairs":     {shortcutsFirst, Properties("mutex")},
	"random":    {Random(), Seed(1), Runs(200), Workers(1)},
}

// expectMistake wants a diagnosis, and a trace whose last step matches too.
func expectMistake(t *testing.T, p host, diagnosis, lastStep string, options ...Option) {
	t.Helper()
	report, err := Check(t.Context(), p, append([]Option{Nodes(2)}, options...)...)
	mistake, ok := errors.AsType[*MistakeError](err)
	if !ok {
		t.Fatalf("no trace of a mistake: error %v, report %+v", err, report)
	}
	if !regexp.MustCompile(diagnosis).MatchString(err.Error()) {
		t.Errorf("the diagnosis is %q, want %q", err, diagnosis)
	}
	steps := mistake.Trace.Steps
	if len(steps) == 0 || !regexp.MustCompile(lastStep).MatchString(steps[len(steps)-1].Text) {
		t.Errorf("the trace does not end in %q:\n%s", lastStep, strings.Join(mistake.Trace.StepLines(), "\n"))
	}
}

func TestMistakesInAStep(t *testing.T) {
	const here, erratic = ` \(mistakes_test.go:\d+\)`, "is not deterministic: "
	calls := 0
	for name, c := range map[string]struct {
		code func(s *scratch, out hostEffects)
		want string
	}{
		"a panic": {
			func(s *scratch, _ hostEffects) { s.Count = s.List[3] },
			"panics: runtime error: index out of range.*" + here,
		},
		"a panic in a library": {
			func(s *scratch, _ hostEffects) { s.Count = slices.Min(s.List) }, "panics: slices.Min: empty list" + here,
		},
		"a nil pointer": {
			func(s *scratch, _ hostEffects) { s.Next.Count++ }, "nil pointer dereference" + here,
		},
		"no such node": {
			func(_ *scratch, out hostEffects) { out.Send(3, hostMessage{Kind: "HI"}) },
			"sends HI to P3, but there is no such node" + here,
		},
		"a helper that is not declared": {
			func(_ *scratch, out hostEffects) { out.Send(model.Helper(1), hostMessage{Kind: "HI"}) },
			"sends HI to S1, but there is no such node: About.Helpers is 0" + here,
		},
		"node zero": {
			func(_ *scratch, out hostEffects) { out.Send(0, hostMessage{Kind: "HI"}) },
			"sends HI to none, but there is no such node",
		},
		"no request": {
			func(_ *scratch, out hostEffects) { out.Enter() }, "enters the critical section without a request" + here,
		},
		"overlapping slices": {
			func(s *scratch, _ hostEffects) { s.List = []int{1, 2}; s.Any = s.List[1:] },
			"its fields Any and List share memory",
		},
		"a pointer into a slice": {
			func(s *scratch, _ hostEffects) { s.List = []int{1, 2}; s.Any = &s.List[1] },
			"its fields Any and List share memory",
		},
		"a func in the state": {
			func(s *scratch, _ hostEffects) { s.Any = func() {} },
			`state that cannot be copied: its field Any is a func\.$`,
		},
		"a channel in the state": {
			func(s *scratch, _ hostEffects) { s.Next = &scratch{Any: make(chan int)} },
			"its field Next.Any is a channel",
		},
		"a cycle in the state": {
			func(s *scratch, _ hostEffects) { s.Next = s }, "its field Next.* is part of a pointer cycle",
		},
		"a func in a message": {
			func(_ *scratch, out hostEffects) { out.Broadcast(hostMessage{Load: t.Log}) },
			"message that cannot be copied: its field Load is a func" + here,
		},
		"a channel in a message": {
			func(_ *scratch, out hostEffects) { out.Send(1, hostMessage{Load: make(chan int)}) },
			"its field Load is a channel",
		},
		"a cycle in a message": {
			func(_ *scratch, out hostEffects) {
				loop := &scratch{}
				loop.Next = loop
				out.Send(1, hostMessage{Load: loop})
			}, "message that cannot be copied: .* pointer cycle",
		},
		"sends without end": {
			func(_ *scratch, out hostEffects) {
				for {
					out.Send(1, hostMessage{Kind: "HI"})
				}
			}, "sends messages without end, such as HI to P1",
		},
		"map order": {
			func(s *scratch, _ hostEffects) {
				for s.Count = range map[int]bool{1: true, 2: true} {
					break
				}
			}, erratic + `.*count.* once and .* another time`,
		},
		"map order in sends": {
			func(_ *scratch, out hostEffects) {
				for kind := range map[protocols.Kind]bool{"A": true, "B": true} {
					out.Send(1, hostMessage{Kind: kind})
				}
			}, erratic + `it sent \[.*(A to P1, B|B to P1, A)`,
		},
		"the time": {
			func(s *scratch, _ hostEffects) {
				time.Sleep(time.Microsecond) // some clocks are coarse
				s.Count = int(time.Now().UnixNano())
			}, erratic,
		},
		"a global counter": {func(s *scratch, _ hostEffects) { calls++; s.Count = calls }, erratic},
	} {
		for search, options := range searches {
			t.Run(name+"/"+search, func(t *testing.T) {
				expectMistake(t, onExit(c.code), "^P2, handling its exit, .*"+c.want, "P2 exits", options...)
			})
		}
	}
}

// Repeating the step at once does not show this one.
func TestAGlobalFlagThatAnotherStepSets(t *testing.T) {
	for search, options := range searches {
		t.Run(search, func(t *testing.T) {
			exited := false
			p := host(func(s *scratch, e hostEvent, _ hostEffects) {
				exited = exited || e.Kind == model.Exit
				if e.Kind == model.Request && exited {
					s.Count = 1
				}
			})
			expectMistake(t, p, "handling its request, is not deterministic", "requests", options...)
		})
	}
}

func TestAStepThatNeverReturns(t *testing.T) {
	t.Parallel()
	// Each waits for the watchdog, so they wait side by side, whatever -parallel is.
	var group sync.WaitGroup
	for name, code := range map[string]func(){"blocks": func() { select {} }, "ends its goroutine": runtime.Goexit} {
		for search, options := range searches {
			group.Go(func() {
				t.Run(name+"/"+search, func(t *testing.T) {
					expectMistake(
						t, onExit(func(*scratch, hostEffects) { code() }), "^P2, handling its exit, never returns",
						"P2 exits", options...,
					)
				})
			})
		}
	}
	group.Wait()
}

func TestAMessageMayShareASliceWithItsSender(t *testing.T) {
	p := host(func(s *scratch, e hostEvent, out hostEffects) {
		if e.Kind == model.Request {
			s.List = []int{1}
			out.Broadcast(hostMessage{"LIST", s.List})
			s.List[0] = 2
		} else if list, ok := e.Msg.Load.([]int); ok {
			if list[0] != 1 {
				panic("the message changed after it was sent")
			}
			list[0] = 3
		}
	})
	unchanged := Rules(hostRule{Name: "unchanged", Always: func(v hostView) bool {
		list := v.Vars(1).List
		defer clear(list) // a rule too has its own copy
		return list == nil || list[0] == 2
	}})
	for _, mode := range [][]Option{{}, {noGlance}, {Random(), Runs(100)}} {
		report, err := Check(
			t.Context(), p,
			append(
				mode, Nodes(2), Rounds(1), Faults(model.Faults{Duplicates: 1}), unchanged, Properties("unchanged"),
			)...,
		)
		if err != nil || report.Has(Violated) || report.Has(Incomplete) {
			t.Errorf("error %v, report %+v", err, report)
		}
	}
}

func TestARuleThatPanics(t *testing.T) {
	look := func(v hostView) bool { return v.Phase(2) != model.Critical || v.Vars(2).List[0] == 0 }
	for name, rule := range map[string]hostRule{
		"an invariant": {Name: "odd", Always: look},
		"a scenario": {
			Name: "odd", Never: func(step model.Transition[scratch, hostMessage]) bool { return !look(step.After) },
		},
		"a bound": {Name: "odd", Within: look},
	} {
		for search, options := range searches {
			t.Run(name+"/"+search, func(t *testing.T) {
				options := append(slices.Clone(options), Rules(rule))
				if rule.Within == nil {
					options = append(options, Properties("mutex", "odd"))
				}
				expectMistake(
					t, onExit(func(*scratch, hostEffects) {}),
					`^rule "odd" panics: .*index out of range.* \(mistakes_test.go:`, "P2 <- P1", options...,
				)
			})
		}
	}
}

func TestWhatGrowsWithoutEndIsNamed(t *testing.T) {
	ticking := func(tick func(*scratch, hostEffects)) host {
		return func(s *scratch, e hostEvent, out hostEffects) {
			if out.Self() == 2 && (e.Kind == model.Request || e.Kind == model.Timer) {
				out.Arm("tick")
				tick(s, out)
			}
		}
	}
	for name, c := range map[string]struct {
		protocol host
		rounds   int
		want     string
	}{
		"a counter": {
			ticking(func(s *scratch, _ hostEffects) { s.Count++ }), 1, "the field count of P2 keeps growing",
		},
		"a falling counter": {
			ticking(func(s *scratch, _ hostEffects) { s.Count-- }), 1, "the field count of P2 keeps growing",
		},
		"a large counter": {
			ticking(func(s *scratch, _ hostEffects) { s.Count += 1_000_000 }), 1, "the field count of P2 keeps growing",
		},
		"a list": {
			ticking(func(s *scratch, _ hostEffects) { s.List = append(s.List, 0) }), 1,
			"the field list of P2 keeps growing",
		},
		"a count of entries": {
			onExit(func(s *scratch, _ hostEffects) { s.Count++ }), model.Unbounded,
			"the field count of P2 keeps growing",
		},
		"messages": {
			ticking(func(_ *scratch, out hostEffects) { out.Send(1, hostMessage{Kind: "HI"}) }), 1,
			"the number of messages in flight to P1 keeps growing",
		},
		"a number in a message": {
			func(_ *scratch, e hostEvent, out hostEffects) {
				if hops, ok := e.Msg.Load.(int); ok || e.Kind == model.Request && out.Self() == 2 {
					out.Broadcast(hostMessage{"PING", hops + 1})
				}
			}, 1, "the field load of the messages to P",
		},
	} {
		for search, options := range searches {
			// Every search shares the code that measures, so only a long run tries them all.
			usual := search == "reduced" && name != "a counter" || search == "default" && name == "a counter"
			if search == "random" || search == "pairs" || !usual && os.Getenv("DMXCHECK_LONG") != "1" {
				continue
			}
			t.Run(name+"/"+search, func(t *testing.T) {
				report, err := Check(
					t.Context(), c.protocol,
					append(slices.Clone(options), searchOnly, Nodes(2), Rounds(c.rounds), MaxMemory(1<<30))...,
				)
				if err != nil {
					t.Fatal(err)
				}
				if r := report.Results[0]; r.Verdict != Incomplete || !strings.HasPrefix(r.Stopped, c.want) {
					t.Errorf("%s (%s), want incomplete (%s)", r.Verdict, r.Stopped, c.want)
				}
			})
		}
	}
}

// A hash takes large values in no order, but only so many.
func TestALargeNumberIsNotGrowth(t *testing.T) {
	hashing := host(func(s *scratch, e hostEvent, out hostEffects) {
		if out.Self() == 2 && (e.Kind == model.Request || e.Kind == model.Timer) {
			out.Arm("tick")
			s.Count = (s.Count*4093 + 12345) % (1 << 14)
		}
	})
	report, err := Check(t.Context(), hashing, Nodes(2), Requesters(2), Rounds(1), Properties("mutex"))
	if err != nil || report.Results[0].Verdict != Holds {
		t.Errorf("error %v, report %+v", err, report)
	}
}

type idle struct{}

func (idle) Step(s int, _ model.Event[int], _ model.Effects[int]) int { return s }

type (
	wrongInit       struct{ idle }
	pointerAbout    struct{ idle }
	panickingInit   struct{ idle }
	endlessInit     struct{ idle }
	erraticInit     struct{ idle }
	panickingAbout  struct{ idle }
	panickingRules  struct{ idle }
	panickingChecks struct{ idle }
)

func (wrongInit) Init() int                            { return 1 }
func (*pointerAbout) About() model.About               { return model.About{} }
func (panickingInit) Init(out model.Effects[int]) int  { return 1 / (2 - int(out.Self())) }
func (endlessInit) Init(model.Effects[int]) int        { select {} }
func (panickingAbout) About() model.About              { panic("no idea") }
func (panickingRules) Rules() []model.Rule[int, int]   { panic("no rules") }
func (panickingChecks) Validate(int) ([]string, error) { panic("no checks") }

func (erraticInit) Init(model.Effects[int]) (first int) {
	for first = range map[int]bool{1: true, 2: true} {
		break
	}
	return first
}

func TestMistakesBeforeTheFirstStep(t *testing.T) {
	t.Parallel()
	for want, p := range map[string]func() system.Protocol{
		"method Init of explore.wrongInit must have the type": func() system.Protocol { return system.Of(wrongInit{}) },
		"method About .* the same receiver as Step": func() system.Protocol {
			return system.Of(pointerAbout{})
		},
		"the protocol is nil": func() system.Protocol { return system.Of[int, int](nil) },
		"protocol is nil":     func() system.Protocol { return system.Of((*idle)(nil)) },
		"is nil":              func() system.Protocol { return system.Protocol{} },
		`P2, handling Init, panics: .*divide by zero \(mist`: func() system.Protocol {
			return system.Of(panickingInit{})
		},
		"P1, handling Init, never returns":    func() system.Protocol { return system.Of(endlessInit{}) },
		"handling Init, is not deterministic": func() system.Protocol { return system.Of(erraticInit{}) },
		`About panics: no idea \(mist`:        func() system.Protocol { return system.Of(panickingAbout{}) },
		"Rules panics: no rules":              func() system.Protocol { return system.Of(panickingRules{}) },
		"Validate panics: no checks":          func() system.Protocol { return system.Of(panickingChecks{}) },
	} {
		if _, err := Run(t.Context(), p()); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// An asserting protocol shows each situation to a function before it takes the step.
type asserting struct {
	protocols.Voting
	assert func(situation string)
}

func (a asserting) Step(
	s protocols.VotingState, e model.Event[protocols.Message], out model.Effects[protocols.Message],
) protocols.VotingState {
	a.assert(fmt.Sprint(s, e, out.Self(), out.Phase()))
	return a.Voting.Step(s, e, out)
}

// The reduction tries steps that no run takes.
func TestAnAssertionThatNoRunBreaksIsNoMistake(t *testing.T) {
	possible := map[string]bool{}
	learning, panics := true, 0
	p := asserting{protocols.Voting{Rescind: true}, func(situation string) {
		if learning {
			possible[situation] = true
		} else if !possible[situation] {
			panics++
			panic("impossible")
		}
	}}
	for _, search := range []Option{Unreduced(), noGlance} {
		report, err := Check(t.Context(), p, Rounds(1), Properties("mutex"), Workers(1), search)
		if err != nil || report.Results[0].Verdict != Holds {
			t.Fatalf("error %v, report %+v", err, report)
		}
		learning = false
	}
	if panics == 0 {
		t.Error("no impossible step was tried, so this test shows nothing")
	}
}
