package find_test

import (
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/find"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func newSystem(t testing.TB, p system.Protocol, settings model.Settings) *system.System {
	t.Helper()
	sys, err := system.New(p, settings)
	if err != nil {
		t.Fatal(err)
	}
	return sys
}

func voting(t testing.TB, rounds int) *system.System {
	return newSystem(t, system.Of(protocols.Voting{}), model.Settings{Nodes: 3, Rounds: model.Rounds{rounds}})
}

func add(t testing.TB, sys *system.System, expression string) (*system.System, properties.Property) {
	t.Helper()
	sys, _, err := find.Ask(t.Context(), sys, system.Expressions{Find: expression})
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	chosen, err := properties.Select(sys.Protocol(), find.Property)
	if err != nil {
		t.Fatal(err)
	}
	return sys, chosen[0]
}

// checkFacts judges each fact, and its negation, after some steps.
func checkFacts(t *testing.T, sys *system.System, steps []string, facts ...string) {
	t.Helper()
	w := sys.Start()
	var before *system.World
	var last system.Step
	for _, words := range steps {
		var err error
		last, err = tracing.Match(w, words, false)
		if err != nil {
			t.Fatal(err)
		}
		before = w.Clone()
		if _, err := w.Do(last); err != nil {
			t.Fatal(err)
		}
	}
	for _, fact := range facts {
		for expression, want := range map[string]bool{fact: true, "!(" + fact + ")": false} {
			_, property := add(t, sys, expression)
			if got, err := property.Violated(before, last, w); got != want || err != nil {
				t.Errorf("%s is %v (error %v), want %v", expression, got, err, want)
			}
		}
	}
}

func TestMeaning(t *testing.T) {
	checkFacts(t, voting(t, 1), []string{"P1 requests", "P2 requests", "P3 <- P1", "P3 <- P2", "P1 <- P3"},
		`P1.phase == "critical" && P2.phase != "critical" and P3.phase in ["idle", "down"]`,
		`step.node == P1 && step.node == "P1" && step.node == 1 && p1 == P1 && step.from in ["P3"] &&
			3 in [step.from]`,
		`step.kind == "deliver" && step.timer == none && step.msg.kind == "VOTE" && step.msg.to == P1 &&
			step.msg.from == P3`,
		`before(P1.phase) == "waiting" && before(step.node.votes) == [P1] && any(nodes, before(.phase) != .phase)`,
		`P1.votes == [P3, P1] && P1.votes == ["P1", "P3"] && P1.votes != [P1] && P1.votes != [P1, P1] &&
			P2 not in P1.votes`,
		`len(P1.votes) > N/2 && N%2 == 1 && -N + 2*2 == 1 && 0 < P1.requests <= 1`,
		`P3.votedFor.node.phase == "critical" && P3.votedFor < P3.queue[0] && P3.queue[-1] == last(P3.queue)`,
		`P3.ts == 0 && P3.ts == none && P1.ts == 1 && P1.ts + 1 == 2 && P3.clock == step.msg.stamp &&
			P3.votedFor != none`,
		`P1.queue == [] && first(P1.queue) == none && P1.queue[0].node != P2 && !(P1.queue[0].ts < 9) &&
			P1.queue[0].node.phase == nil`,
		`len(messages) == 2 && all(messages, .kind == "REQUEST") && one(messages, .to == P2) &&
			map(P1.inbox, .from) == [P2]`,
		`count(nodes, .phase == "idle") == 1 && filter(nodes, # > P1) == [P2, P3] &&
			none(nodes, .rescinded) && P1.timers == []`,
		`any(nodes, let voter = #; any(nodes, # != voter && .votedFor == voter.votedFor))`,
		`(P1.rescinded ? P2 : P3) == step.from && (true || false) && (false or true)`,
	)
}

func TestRequestsOfANodeThatIsGone(t *testing.T) {
	sys := newSystem(t, system.Of(protocols.Voting{}), model.Settings{Nodes: 3, Faults: model.Faults{Crashes: 1}})
	checkFacts(t, sys, []string{"P1 requests", "P1 crashes"}, `P1.requests != 0 &&
			before(P1.requests) == 1 && P2.requests == 0`)
	_, doubts, err := find.Ask(t.Context(), sys, system.Expressions{Find: `P1.phase == "down" && P1.requests == 1`})
	if err != nil || len(doubts) != 1 || !strings.Contains(doubts[0], "down for good") {
		t.Errorf("got the doubts %q and the error %v", doubts, err)
	}
}

// fickle asks at once, and does what its timers say.
type fickle struct{}

func (fickle) About() model.About { return model.About{Shared: true, Cancellable: true} }

func (fickle) Step(s int, e model.Event[int], out model.Effects[int]) int {
	switch {
	case e.Kind == model.Request:
		out.Arm("flash")
		out.Arm("tire")
	case e.Timer == "flash" && out.Phase() == model.Waiting:
		out.Enter()
		out.StepDown()
	case e.Timer == "tire" && out.Phase() == model.Waiting:
		out.GiveUp()
	}
	return s
}

func TestWhatRealLocksDo(t *testing.T) {
	sys := newSystem(t, system.Of(fickle{}), model.Settings{Nodes: 2, Faults: model.Faults{Partitions: 1, Cancels: 1}})
	for expression, steps := range map[string]int{
		`step.entered && step.steppedDown && P1.phase == "idle"`: 2,
		`step.gaveUp && step.timer == "tire"`:                    2,
		`step.armed == ["tire", "flash"] && P1.shared`:           1,
		`step.kind == "cancel" && !step.gaveUp`:                  2,
		`step.kind == "heal" && before(P2.cut) && !P2.cut`:       2,
	} {
		if got := stepsToReach(t, sys, expression); got != steps {
			t.Errorf("%s takes %d steps, want %d", expression, got, steps)
		}
	}
}

// hoard has every sort of Go value, and names of its own that the checker also uses.
type hoard struct{}

type mood int

func (m mood) String() string { return [...]string{"calm", "eager"}[m] }

type link struct {
	Next  *link
	Value int
}

type hoardState struct {
	Phase  int
	mood   mood
	Seen   map[model.Node]int
	Chain  *link
	Count  *int
	Names  [2]string
	Last   any
	Jumble []any
}

type (
	ping struct{ Hops uint8 }
	pong struct{ From string }
)

func (hoard) Step(s hoardState, e model.Event[any], out model.Effects[any]) hoardState {
	switch e.Msg.(type) {
	case ping:
		s.Seen, s.Last = map[model.Node]int{e.From: 7}, e.Msg
		out.Send(e.From, &pong{"here"})
	case nil:
		if e.Kind == model.Request {
			s = hoardState{
				Phase: 2, mood: 1, Chain: &link{Next: &link{}}, Count: new(0),
				Names: [2]string{"a"}, Jumble: []any{1, "a"},
			}
			out.Broadcast(ping{3})
			out.Arm("nap")
		}
	}
	return s
}

func hoarding(t testing.TB) *system.System {
	return newSystem(t, system.Of(hoard{}), model.Settings{Nodes: 2})
}

func TestAnyGoValue(t *testing.T) {
	checkFacts(t, hoarding(t), []string{"P1 requests", "P2 <- P1"},
		`P1.phase == 2 && P1._phase == "waiting" && P1.mood == "eager" && P1.mood == 1 &&
			P1.mood > P2.mood && "nap" in P1.timers`,
		`P2.seen[P1] == 7 && P2.seen["P1"] == 7 && P2.seen[P2] == 0 && P1 in P2.seen &&
			keys(P2.seen) == [P1] && values(P2.seen) == [7]`,
		`P1.chain.next != nil && P1.chain.next.next == nil && P1.chain.next.value == 0 &&
			P1.chain != P2.chain && P1.names == ["a", ""]`,
		`P1.count == 0 && P1.count != nil && P2.count != 0 && P2.count == nil && P2.last.hops == 3 &&
			P1.last == none`,
		`step.msg.kind == "PING" && step.msg.hops == 3 && step.msg.from == none &&
			any(P1.inbox, .from == "here" && ._from == P2)`,
	)
}

func TestSlipsAreErrors(t *testing.T) {
	once, forever := voting(t, 1), voting(t, model.Unbounded)
	hoard, large := hoarding(t), newSystem(t, system.Of(protocols.Ring{}), model.Settings{Nodes: 50})
	for _, c := range []struct {
		sys              *system.System
		expression, want string
	}{
		{once, `P1.queu == []`, `(did you mean "queue"?); it has clock, inbox, phase, queue,`},
		{once, `any(P1.queue, .nod == P1)`, `it has node, ts`},
		{once, `false && step.msg.sender == P1`, `it has from, kind, stamp, to, ts`},
		{once, `P1.phase == "Critical"`, `one of idle, waiting, critical, down`},
		{once, `"inside" in map(nodes, .phase)`, `is never "inside"`},
		{once, `let bad = ["exit", "arrive"]; step.kind in bad`, `is never "arrive"`},
		{once, `any(["busy"], # == P1.phase)`, `is never "busy"`},
		{once, `P1.phase == (true ? "idle" : "busy")`, `is never "busy"`},
		{once, `step.msg.kind != "vote"`, `spelt "VOTE"`},
		{once, `P1.phase == step.kind`, `never equal`},
		{once, `P1.phase == idle`, `in double quotes`},
		{once, `queue == []`, `as in P1.queue`},
		{once, `mesages == []`, `did you mean "messages"`},
		{once, `P4.phase == "idle"`, `no node P4 when N=3`},
		{once, `step.node == "S1"`, `no node S1`},
		{once, `step.node == 0`, `no node 0`},
		{once, `P1 in P3.queue`, `a request, with fields node and ts`},
		{once, `P1.votes == 2`, `cannot be compared`},
		{once, `P1.rescinded == "true"`, `cannot be compared`},
		{once, `P1.phase < "waiting"`, `cannot be put in order`},
		{once, `P1.phase`, `not a condition`},
		{once, `not P1.phase == "idle"`, `in brackets`},
		{once, `P1.phase = "idle"`, `compare with ==`},
		{once, `P1.critical`, `write P1.phase == "critical"`},
		{once, `P1.phase == “idle”`, `type a straight one`},
		{once, `P1 enters`, `an expression is a condition`},
		{once, `N9.phase == "idle"`, `there is no node P9`},
		{once, `P1.ts ==`, `ends too soon`},
		{once, `N / P1.requests == 1`, `a number above 0`},
		{once, `first(messages).to == P1`, `no particular order`},
		{once, `let q = P1.queue; before(q) != q`, `changes nothing`},
		{once, `before(before(P1.phase)) == "idle"`, `only one step`},
		{once, `before(any(nodes, before(.phase) == "idle"))`, `only one step`},
		{once, `P1.cut`, `no field "cut"`},
		{large, strings.Repeat("any(nodes, ", 4) + "true))))", `over 50 nodes would take more than the limit`},
		{once, `size(nodes) == 3`, `unknown function`},
		{once, `len() == 3`, `takes 1 argument`},
		{once, `P1.phase matches "i"`, `not supported`},
		{once, strings.Repeat("any(nodes, ", 5) + "true)))))", `nested only 4 deep`},
		{once, strings.Repeat("(", 15) + "true" + strings.Repeat(" ?: true)", 15), `more than 4000 parts`},
		{once, strings.Repeat(" ", 4000) + "true", `longer than the limit`},
		{forever, `P1.clock == 3`, `renumbered`},
		{forever, `P1.clock - P2.clock > 0`, `renumbered`},
		{forever, `P1.ts > len(P1.queue)`, `renumbered`},
		{forever, `step.msg.stamp in [0, 1]`, `renumbered`},
		{forever, `map(P1.queue, .ts) == [1]`, `renumbered`},
		{forever, `P1.requests == 2`, `not counted`},
		{hoard, `0 in P1.jumble`, `different sorts`},
		{hoard, `P1.mood == "Eager"`, `spelt "eager"`},
		{hoard, `P1.names[P1] == "a"`, `not a position`},
		{hoard, `P1.clock > 0`, `no field "clock"`},
		{hoard, `step.msg.hop == 1`, `did you mean "hops"`},
	} {
		_, _, err := find.Ask(t.Context(), c.sys, system.Expressions{Find: c.expression})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: error %v, want one with %q", c.expression, err, c.want)
		}
	}
}

func TestDoubts(t *testing.T) {
	const sample = "in a sample of runs, "
	for expression, want := range map[string]string{
		`step.msg.kind == "VOTE" && P1.phase == "critical"`: "",
		`false && step.msg.kind == "VOET"`: sample + `"VOET" never occurred as step.msg.kind; ` +
			`did you mean "VOTE"?`,
		`step.kind == "crash"`: sample + `"crash" never occurred as step.kind; ` +
			`only deliver, exit and request did`,
		`step.timer == "lease"`: sample + `"lease" never occurred as step.timer`,
	} {
		_, doubts, err := find.Ask(t.Context(), voting(t, 1), system.Expressions{Find: expression})
		if got := strings.Join(doubts, "\n"); got != want || err != nil {
			t.Errorf("%s: doubts %q (error %v), want %q", expression, got, err, want)
		}
	}
}

func TestSearch(t *testing.T) {
	const lamportQuiz = `step.node == P3 && step.from == P2 && step.msg.kind == "RELEASE" &&
		count(P3.queue, .node == P1) < count(before(P3.queue), .node == P1)`
	two := model.Settings{Nodes: 3, Requesters: []model.Node{1, 2}}
	rescinding := newSystem(t, system.Of(protocols.Maekawa{Rescind: true}), model.Settings{Nodes: 3})
	forever := newSystem(t, system.Of(protocols.Lamport{}),
		model.Settings{Nodes: 2, Rounds: model.Rounds{model.Unbounded}})
	for _, c := range []struct {
		sys        *system.System
		expression string
		steps      int
	}{
		{newSystem(t, system.Of(protocols.Lamport{}), two), lamportQuiz, unreachable},
		{newSystem(t, system.Of(protocols.Lamport{Release: "head"}), two), lamportQuiz, 14},
		{voting(t, 1), `step.msg.to == P1 && step.msg.kind == "VOTE" && P1.phase == "idle"`, 6},
		{voting(t, 1), `count(nodes, .phase == "critical") > 1`, unreachable},
		{voting(t, 1), `len(messages) == 0`, 0},
		{newSystem(t, system.Of(protocols.Central{}), two), `S1.holder == P2 && S1.queue == [P1] &&
			step.msg.value == "REQUEST"`, 4},
		// What a node sends to itself is seen, and before() then starts at that message.
		{rescinding, `step.msg.kind == "RESCIND"`, 3},
		{voting(t, 1), `step.kind == "deliver" && step.from == step.node && step.msg.kind == "VOTE"`, 1},
		{voting(t, 1), `step.kind != "request" && P1.requests > before(P1.requests)`, unreachable},
		{voting(t, 1), `step.msg.kind == "VOTE" && step.from == step.node &&
			before(step.from.votedFor) == none`, unreachable},
		// Renumbering must not make a clock seem to run backwards, or stand still.
		{forever, `any(nodes, .clock < before(.clock) || # == step.node && step.kind == "request" &&
			.clock == before(.clock))`, unreachable},
		{forever, `P1.mine.ts > P2.mine.ts && P2.mine.ts != 0`, 3},
	} {
		if steps := stepsToReach(t, c.sys, c.expression); steps != c.steps {
			t.Errorf("%s takes %d steps, want %d", c.expression, steps, c.steps)
		}
	}
}

const unreachable = -1

func search(t *testing.T, sys *system.System) explore.Result {
	t.Helper()
	report, err := explore.Run(t.Context(), sys.Protocol(),
		explore.Settings(sys.Settings()), explore.Properties(find.Property), explore.Workers(1))
	if err != nil {
		t.Fatal(err)
	}
	return report.Results[0]
}

func stepsToReach(t *testing.T, sys *system.System, expression string) int {
	t.Helper()
	sys, _ = add(t, sys, expression)
	r := search(t, sys)
	if r.Verdict == explore.Holds {
		return unreachable
	}
	if r.Trace == nil || r.Trace.Find != expression {
		t.Fatalf("%s is %s, with the trace %v", expression, r.Verdict, r.Trace)
	}
	return len(r.Trace.Steps)
}

// A spy is a state that notes what is read of it.
type spy struct {
	*system.World
	read []string
}

func (s *spy) Local(n model.Node) system.Local {
	s.read = append(s.read, n.String())
	return s.World.Local(n)
}

func (s *spy) Phase(n model.Node) model.Phase {
	s.read = append(s.read, "phase"+n.String())
	return s.World.Phase(n)
}

func (s *spy) Inbox(n model.Node) []system.Message {
	s.read = append(s.read, "inbox"+n.String())
	return s.World.Inbox(n)
}

// An explorer remembers a rule's answers by what it read.
func TestReadsOnlyWhatItNeeds(t *testing.T) {
	sys, property := add(t, voting(t, 1), `P2.phase == "critical" && len(messages) > 0 || len(P3.inbox) > 0`)
	state := &spy{World: sys.Start()}
	property.Rule.Broken(system.Observation{System: sys, After: state})
	if got := strings.Join(state.read, " "); got != "phaseP2 inboxP3" || property.IsScenario() {
		t.Errorf("it read %s, as a scenario: %v", got, property.IsScenario())
	}
}

// Whatever is accepted must run without a panic.
func FuzzAdd(f *testing.F) {
	for _, seed := range []string{
		`P1.seen[P2] > 0 && P1.chain.next?.value == 1`, `any(messages, .hops in [1, 2]) ? true : P1.last == nil`,
		`let a = [P1, "P2"]; before(first(a).names[-1]) == step.msg.from`, `count(keys(P1.seen), # != none) % 2 == -N`,
	} {
		f.Add(seed)
	}
	base := hoarding(f)
	f.Fuzz(func(t *testing.T, expression string) {
		sys, _, err := find.Ask(t.Context(), base, system.Expressions{Find: expression})
		if err != nil {
			return
		}
		search(t, sys)
	})
}

// A search looks at the clock between tests, so one test of the deepest loops must be short.
func BenchmarkFourLoopsOverFortyNodes(b *testing.B) {
	sys, property := add(b, newSystem(b, system.Of(protocols.Ring{}), model.Settings{Nodes: 40}),
		`any(nodes, let a = #; any(nodes, any(nodes, any(nodes, .phase != a.phase))))`)
	start := sys.Start()
	for b.Loop() {
		if found, err := property.Violated(nil, system.Step{}, start); found || err != nil {
			b.Fatal(found, err)
		}
	}
}
