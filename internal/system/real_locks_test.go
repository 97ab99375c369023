package system_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/zone"
	"github.com/dmxcheck/dmxcheck/model"
)

var timed = model.About{Timed: true}

func armFor(name string, d time.Duration) func(effects) {
	return func(out effects) { out.ArmFor(name, d) }
}

func enter(out effects) { out.Enter() }

func TestTimersFireInTheOrderThatTimeAllows(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for _, c := range []struct {
		short, long time.Duration
		timing      model.Timing
		overtakes   bool
	}{
		{10 * time.Second, 15 * time.Second, model.Timing{}, false},
		{15 * time.Second, 15 * time.Second, model.Timing{}, true},
		{10 * time.Second, 15 * time.Second, model.Timing{Pause: 5*time.Second - 1}, false},
		{10 * time.Second, 15 * time.Second, model.Timing{Pause: 5 * time.Second}, true},
		{10 * time.Second, 15 * time.Second, model.Timing{Pause: model.Forever}, true},
		{10 * time.Second, 15 * time.Second, model.Timing{Drift: 20*model.Percent - 1}, false},
		{10 * time.Second, 15 * time.Second, model.Timing{Drift: 20 * model.Percent}, true},
		{2, 3, model.Timing{Drift: 20*model.Percent - 1}, false},
		{190 * year, 285 * year, model.Timing{Drift: 20*model.Percent - 1}, false},
		{190 * year, 285 * year, model.Timing{Drift: 20 * model.Percent}, true},
		{model.Forever - 1, model.Forever, model.Timing{}, false},
	} {
		p := puppet{timed, script{"P1 request": armFor("short", c.short), "P2 request": armFor("long", c.long)}}
		s := start(t, p, model.Settings{Nodes: 2, Timing: c.timing})
		s.do("P1 request", "P2 request")
		if got := s.Due(2, "long"); got != c.overtakes || !s.Due(1, "short") {
			t.Errorf("%v can fire before %v under %v: %v", c.long, c.short, c.timing, got)
		}
	}
}

func TestADelayHoldsTimersBack(t *testing.T) {
	p := puppet{timed, script{"P1 request": func(out effects) { out.Send(2, "a"); out.ArmFor("t", 3) }}}
	s := start(t, p, model.Settings{Nodes: 2, Timing: model.Timing{Delay: 2}})
	s.do("P1 request")
	s.offers(model.Timer)
	if why := s.WhyNotDue(1, "t"); !strings.Contains(why, "from P1 to P2 must arrive first") {
		t.Error(why)
	}
	s.do("P2 deliver a")
	s.offers(model.Timer, "P1 timer t")
}

func TestATimelineChecksTimes(t *testing.T) {
	p := puppet{timed, script{
		"P1 request":   func(out effects) { out.Send(2, "a"); out.ArmFor("t", 10*time.Second) },
		"P2 deliver a": armFor("u", 9*time.Second),
	}}
	s := start(t, p, model.Settings{Nodes: 2, Timing: model.Timing{Delay: 2 * time.Second}})
	timeline := s.System().NewTimeline()
	for _, step := range []system.Step{
		{Kind: model.Request, Node: 1}, {Kind: model.Deliver, Node: 2, Peer: 1},
		{Kind: model.Timer, Node: 1, Timer: "t"},
	} {
		outcome, _ := s.Do(step)
		timeline.Add(s.World, step, outcome)
	}
	for times, want := range map[string]string{
		"":           "[0s 0s 1s 10s]",
		"5s":         "[0s 5s 6s 15s]",
		"0s 2s 10s":  "[0s 0s 2s 10s]",
		"1s 0s 10s":  "step 2: it is at 0s, but an earlier step was at 1s",
		"0s 3s 10s":  "sent at 0s, must arrive by 2s",
		"0s 2s 9s":   "armed at 0s, cannot fire before 10s",
		"0s 0s 10s":  "P2's timer u (9s), armed at 0s, must fire by 9s",
		"0s 500ms":   "step 2: it is at 0.5s, but the other steps put it at 1s or later",
		"0s 2s 1.1m": "must fire by 10s",
	} {
		given := map[int]zone.Time{}
		for i, text := range strings.Fields(times) {
			given[i+1], _ = zone.Parse(text)
		}
		if got := fmt.Sprint(timeline.Times(given)); !strings.Contains(got, want) {
			t.Errorf("given %q: got %s, want %s", times, got, want)
		}
	}
}

func TestAStepReportsWhatItDid(t *testing.T) {
	s := start(t, puppet{timed, script{
		"P1 request": func(out effects) {
			out.Arm("gone")
			out.ArmFor("t", 1)
			out.ArmFor("t", 2)
			out.Send(1, "a")
		},
		"P1 deliver a": func(out effects) { out.Cancel("gone"); out.GiveUp() },
	}}, model.Settings{Nodes: 1})
	did, _ := s.Do(system.Step{Kind: model.Request, Node: 1})
	if !slices.Equal(did.Armed, []system.Timer{{Name: "t", For: 2}}) || len(did.ToSelf) != 1 || !did.GaveUp {
		t.Errorf("got %+v", did.Actions)
	}
}

func TestWhoMayBeInsideTogether(t *testing.T) {
	inAndOut := func(out effects) { out.Enter(); out.StepDown() }
	for _, c := range []struct {
		about   model.About
		shared  []bool
		last    func(effects)
		crowded bool
	}{
		{model.About{}, []bool{false, false}, inAndOut, true},
		{model.About{Permits: 2}, []bool{false, false}, enter, false},
		{model.About{Permits: 2}, []bool{false, false, false}, enter, true},
		{model.About{Shared: true}, []bool{true, true, true}, inAndOut, false},
		{model.About{Shared: true}, []bool{true, false}, inAndOut, true},
		{model.About{Shared: true}, []bool{false, true}, enter, true},
	} {
		acts := script{"P1 request": enter, "P2 request": enter, fmt.Sprintf("P%d request", len(c.shared)): c.last}
		s := start(t, puppet{c.about, acts}, model.Settings{Nodes: len(c.shared)})
		for i, shared := range c.shared {
			_, _ = s.Do(system.Step{Kind: model.Request, Node: model.Node(i + 1), Shared: shared})
		}
		if s.Crowded() != c.crowded {
			t.Errorf("%+v with shared requests %v is crowded: %v", c.about, c.shared, s.Crowded())
		}
	}
}

func TestAPartitionLosesMessagesButNoNotices(t *testing.T) {
	for _, network := range []model.Network{model.FIFO, model.Causal} {
		s := start(t, puppet{model.About{Detector: true}, script{
			"P1 request": send(2, "before"), "P2 request": send(1, "during"), "P1 suspect": send(2, "after"),
		}}, model.Settings{Nodes: 3, Network: network, Faults: model.Faults{Partitions: 1, Crashes: 1}})
		s.do("P1 request", "P3 crash", "P1 partition", "P2 request")
		s.offers(model.Deliver)
		s.do("P2 suspect P3", "P1 heal", "P1 suspect P3")
		s.offers(model.Deliver, "P2 deliver after")
		s.offers(model.Partition)
	}
}

func TestOnlyAWaitingRequestIsCancelled(t *testing.T) {
	s := start(t, puppet{model.About{Cancellable: true}, script{"P2 request": enter}},
		model.Settings{Nodes: 3, Faults: model.Faults{Cancels: 1}})
	s.do("P1 request", "P2 request")
	s.offers(model.Cancel, "P1 cancel")
	s.do("P1 cancel")
	s.hasSeen(1, "request", "cancel")
	if s.Phase(1) != model.Idle {
		t.Errorf("P1 is %v", s.Phase(1))
	}
}

func TestCrashWho(t *testing.T) {
	for who, want := range map[model.Group][]string{
		model.OnlyNodes: {"P1 crash", "P2 crash"}, model.OnlyHelpers: {"S1 crash"}, "s1, 2": {"P2 crash", "S1 crash"},
	} {
		settings := model.Settings{Nodes: 2, Faults: model.Faults{Crashes: 1}, CrashWho: who}
		start(t, puppet{about: model.About{Helpers: 1}}, settings).offers(model.Crash, want...)
	}
}

func TestWhatMakesNoSenseIsRefused(t *testing.T) {
	crash := model.Faults{Crashes: 1}
	for want, c := range map[string]struct {
		about    model.About
		settings model.Settings
	}{
		"no durations":              {settings: model.Settings{Timing: model.Timing{Pause: 1}}},
		"cannot be negative":        {timed, model.Settings{Timing: model.Timing{Delay: -1}}},
		"below 100%":                {timed, model.Settings{Timing: model.Timing{Drift: 100 * model.Percent}}},
		"does not say Cancellable":  {settings: model.Settings{Faults: model.Faults{Cancels: 1}}},
		"who crashes has no effect": {settings: model.Settings{CrashWho: model.OnlyNodes}},
		"has none":                  {settings: model.Settings{Faults: crash, CrashWho: model.OnlyHelpers}},
		"P3 cannot crash":           {settings: model.Settings{Faults: crash, CrashWho: model.Only(1, 3)}},
		"not both":                  {about: model.About{Permits: 2, Shared: true}},
		"starvation":                {about: model.About{Promises: []string{"starvaton"}}},
	} {
		c.settings.Nodes = 2
		_, err := system.New(system.Of(puppet{about: c.about}), c.settings)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for want, p := range map[string]puppet{
		"does not say Timed": {script: script{"P1 request": armFor("t", 1)}},
		"must be positive":   {timed, script{"P1 request": armFor("t", 0)}},
		"not inside":         {script: script{"P1 request": effects.StepDown}},
		"not waiting":        {script: script{"P1 request": func(out effects) { out.Enter(); out.GiveUp() }}},
	} {
		_, err := start(t, p, model.Settings{Nodes: 1}).Do(system.Step{Kind: model.Request, Node: 1})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type leased struct {
	puppet
	TTL time.Duration `opt:"ttl" default:"90s"`
}

func TestDurationsAsOptions(t *testing.T) {
	p := system.Of(leased{})
	for text, want := range map[string]string{"1m30s": "", "1h": "1h0m0s"} {
		changed, err := p.WithOption("ttl", text)
		if err != nil || changed.ChangedOptions()["ttl"] != want {
			t.Errorf("%s gives %v, %v", text, changed.ChangedOptions(), err)
		}
		if got := changed.WithoutOptions().Value().Interface().(leased).TTL; got != 90*time.Second {
			t.Errorf("the default is %v", got)
		}
	}
	for _, text := range []string{"0s", "-1s", "15", ""} {
		if _, err := p.WithOption("ttl", text); !strings.Contains(fmt.Sprint(err), "not a positive duration") {
			t.Errorf("%q gives %v", text, err)
		}
	}
	if _, err := system.New(system.Of(leased{TTL: -1}), model.Settings{Nodes: 1}); err == nil {
		t.Error("a negative field is accepted")
	}
}
