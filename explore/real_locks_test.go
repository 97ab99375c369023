package explore

import (
	"slices"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Each protocol here goes wrong only in a way that some shortcut of the search could
// overlook. Each comes with a twin that is right, so that neither verdict is an accident.

type (
	trapEvent   = model.Event[string]
	trapEffects = model.Effects[string]
)

// A trap is a protocol whose nodes keep one set.
type trap struct {
	about model.About
	step  func(s *model.Set, e trapEvent, out trapEffects)
}

func (p trap) About() model.About { return p.about }

func (p trap) Step(s model.Set, e trapEvent, out trapEffects) model.Set {
	p.step(&s, e, out)
	return s
}

var trapServer = model.Helper(1)

// claimAndWait announces a claim, and enters if it has heard of no other in time.
var claimAndWait = trap{model.About{Timed: true}, func(heard *model.Set, e trapEvent, out trapEffects) {
	switch {
	case e.Kind == model.Request:
		out.Broadcast("CLAIM")
		out.ArmFor("wait", 3*time.Second)
	case e.Kind == model.Deliver:
		heard.Add(e.From)
	case e.Kind == model.Timer && heard.Len() == 0:
		out.Enter()
	case e.Kind == model.Timer:
		out.GiveUp()
	}
}}

// extended is a lease of 10 s that the server takes back after 15 s. The server also
// says MORE, which starts the holder's timer afresh, and so changes nothing but the time.
var extended = trap{model.About{Timed: true, Helpers: 1}, func(owner *model.Set, e trapEvent, out trapEffects) {
	switch {
	case e.Kind == model.Request:
		out.Send(trapServer, "ASK")
	case e.Msg == "ASK" && owner.Len() == 0:
		owner.Add(e.From)
		out.ArmFor("ttl", 15*time.Second)
		out.ArmFor("more", time.Second)
		out.Send(e.From, "OK")
	case e.Timer == "more":
		out.Multicast(*owner, "MORE")
	case e.Timer == "ttl":
		*owner = model.Set{}
	case e.Msg == "OK" && out.Phase() == model.Waiting:
		out.Enter()
		fallthrough
	case e.Msg == "MORE" && out.Phase() == model.Critical:
		out.ArmFor("hold", 10*time.Second)
	case e.Timer == "hold" && out.Phase() == model.Critical:
		out.StepDown()
	}
}}

// handedOver has P1 hold the lock for 10 s, and tells P2, which takes it after the given
// time. Until P2's answer arrives, which sends nothing and touches no timer, P1 prolongs
// its hold once. Either order of the two leaves P1 with the same variables and timers.
func handedOver(after time.Duration) trap {
	return trap{model.About{Timed: true}, func(heard *model.Set, e trapEvent, out trapEffects) {
		switch {
		case e.Kind == model.Request && out.Self() == 1:
			out.Enter()
			out.ArmFor("hold", 10*time.Second)
			out.ArmFor("prolong", time.Second)
			out.Send(2, "NEXT")
		case e.Msg == "NEXT":
			out.ArmFor("turn", after)
			out.Send(1, "NOTED")
		case e.Msg == "NOTED":
			heard.Add(e.From)
		case e.Timer == "prolong" && heard.Len() == 0:
			out.ArmFor("hold", 10*time.Second)
		case e.Timer == "hold" && out.Phase() == model.Critical:
			out.StepDown()
		case e.Timer == "turn" && out.Phase() == model.Waiting:
			out.Enter()
		}
	}}
}

// counting has a server that lets in so many nodes, and turns the others away. The
// flaw, if any, runs first and may take the event over.
func counting(about model.About, most int, flaw func(e trapEvent, out trapEffects) bool) trap {
	about.Helpers, about.Network = 1, model.FIFO
	return trap{about, func(holders *model.Set, e trapEvent, out trapEffects) {
		switch {
		case flaw != nil && flaw(e, out):
		case e.Kind == model.Request:
			out.Send(trapServer, "ASK")
		case e.Kind == model.Exit, e.Kind == model.Cancel:
			out.Send(trapServer, "DONE")
		case e.Msg == "ASK" && holders.Len() < most:
			holders.Add(e.From)
			out.Send(e.From, "OK")
		case e.Msg == "ASK":
			out.Send(e.From, "NO")
		case e.Msg == "DONE":
			holders.Remove(e.From)
		case e.Msg == "OK" && out.Phase() == model.Waiting:
			out.Enter()
		case e.Msg == "NO" && out.Phase() == model.Waiting:
			out.GiveUp()
		}
	}}
}

func looksInWhenRefused(e trapEvent, out trapEffects) bool {
	if e.Msg == "NO" {
		out.Enter()
		out.StepDown()
	}
	return e.Msg == "NO"
}

func readersDoNotAsk(e trapEvent, out trapEffects) bool {
	if e.Kind == model.Request && out.Shared() {
		out.Enter()
	}
	return out.Shared()
}

// pinged lets P1 in once its watchdog runs out. It starts the watchdog afresh
// whenever the given time has passed.
func pinged(every time.Duration) trap {
	return trap{model.About{Timed: true}, func(_ *model.Set, e trapEvent, out trapEffects) {
		switch {
		case e.Timer == "watchdog":
			out.Cancel("ping")
			out.Enter()
		case out.Phase() == model.Waiting:
			out.ArmFor("watchdog", 3*time.Second)
			out.ArmFor("ping", every)
		}
	}}
}

// pingPong lets a node in after a while, and meanwhile has messages go round in no time.
func pingPong(resets bool) trap {
	return trap{model.About{Timed: true, Helpers: 1}, func(_ *model.Set, e trapEvent, out trapEffects) {
		switch {
		case out.Self() == trapServer:
			out.Send(e.From, "PONG")
		case e.Kind == model.Timer:
			out.Enter()
		case out.Phase() == model.Waiting:
			out.Send(trapServer, "PING")
			if resets || e.Kind == model.Request {
				out.ArmFor("wait", time.Hour)
			}
		}
	}}
}

// nudged lets P1 in when its timer fires. P2 gives up within the step that asks, but
// each time P1 starts that timer afresh.
var nudged = trap{model.About{Network: model.FIFO}, func(busy *model.Set, e trapEvent, out trapEffects) {
	switch {
	case e.Kind == model.Request && out.Self() == 2:
		if busy.Len() == 0 {
			busy.Add(2)
			out.Send(1, "NUDGE")
		}
		out.GiveUp()
	case e.Msg == "ACK":
		busy.Remove(2)
	case e.Kind == model.Timer:
		out.Enter()
	case out.Phase() == model.Waiting:
		out.Arm("wait")
	}
	if e.Msg == "NUDGE" {
		out.Send(2, "ACK")
	}
}}

// asksAgain asks a server that always agrees, once or until it gets an answer.
func asksAgain(repeats bool) trap {
	return trap{model.About{Timed: true, Helpers: 1}, func(_ *model.Set, e trapEvent, out trapEffects) {
		switch {
		case out.Self() == trapServer:
			out.Send(e.From, "OK")
		case out.Phase() != model.Waiting:
		case e.Kind == model.Deliver:
			out.Cancel("retry")
			out.Enter()
		default:
			out.Send(trapServer, "ASK")
			if repeats {
				out.ArmFor("retry", 3*time.Second)
			}
		}
	}}
}

func TestWhatAShortcutCouldOverlook(t *testing.T) {
	type check struct {
		protocol trap
		options  []Option
	}
	with := func(p trap, options ...Option) check { return check{p, options} }
	delay := func(d time.Duration) Option { return Timing(model.Timing{Delay: d}) }
	partition, duplicate := Faults(model.Faults{Partitions: 1}), Faults(model.Faults{Duplicates: 1})
	cancel, forEver := Faults(model.Faults{Cancels: 1}), Rounds(model.Unbounded)
	plain := counting(model.About{Cancellable: true}, 1, nil)
	for name, c := range map[string]struct {
		property     string
		wrong, right check
	}{
		"a claim that is just too late": {"mutex",
			with(claimAndWait, delay(3*time.Second)), with(claimAndWait, delay(3*time.Second-1))},
		"a claim that is lost in flight": {"mutex",
			with(claimAndWait, delay(time.Second), partition), with(claimAndWait, delay(time.Second), duplicate)},
		"a step that changes only the time": {"mutex",
			with(extended, delay(4*time.Second)), with(extended, delay(4*time.Second-1))},
		"a quiet message that changes when a timer fires": {"mutex",
			with(handedOver(11*time.Second), Nodes(2)), with(handedOver(11*time.Second+1), Nodes(2))},
		"a quiet message that starts a timer late": {"mutex",
			with(extended, Nodes(2)), with(extended, Nodes(2), delay(time.Second))},
		"one holder too many": {"mutex",
			with(counting(model.About{Permits: 3}, 4, nil), Nodes(4)),
			with(counting(model.About{Permits: 3}, 3, nil), Nodes(4))},
		"inside for an instant": {"mutex", with(counting(model.About{}, 1, looksInWhenRefused)), with(plain)},
		"ahead for an instant": {"fifo",
			with(counting(model.About{}, 0, looksInWhenRefused), Nodes(2)), with(counting(model.About{}, 0, nil))},
		"a reader beside a writer": {"mutex",
			with(counting(model.About{Shared: true}, 1, readersDoNotAsk)),
			with(counting(model.About{Shared: true}, 0, readersDoNotAsk))},
		"the grant of a cancelled request": {"mutex", with(plain, cancel, Rounds(2)), with(plain, cancel)},
		"a watchdog that ties with its reset": {"starvation",
			with(pinged(3*time.Second), Nodes(1)), with(pinged(3*time.Second+1), Nodes(1))},
		"a cycle that would stop time": {"starvation",
			with(pingPong(true), Nodes(1), delay(time.Minute)), with(pingPong(false), Nodes(1), delay(time.Minute))},
		"a stream of requests that give up": {"starvation",
			with(nudged, Nodes(2), forEver), with(nudged, Nodes(2), Rounds(3))},
		"a cut that has to heal": {"starvation",
			with(asksAgain(false), Nodes(1), delay(time.Second), partition),
			with(asksAgain(true), Nodes(1), delay(time.Second), partition)},
	} {
		t.Run(name, func(t *testing.T) {
			for want, check := range map[Verdict]check{Violated: c.wrong, Holds: c.right} {
				for i, way := range [][]Option{nil, {shortcutsFirst}, {noGlance}, {noGlance, Unreduced()}} {
					options := slices.Concat([]Option{Rounds(1), Properties(c.property)}, check.options, way)
					report, err := Run(t.Context(), system.Of(check.protocol), options...)
					if err != nil {
						t.Fatal(err)
					}
					if got := report.Results[0]; got.Verdict != want {
						t.Errorf("search %d: got %s %s, want %s", i, got.Verdict, got.Stopped, want)
					}
				}
			}
		})
	}
}

// A search that ignores durations sees a node enter here, although none ever can.
func TestAProofThatTimeLeavesEmptyIsCalledSo(t *testing.T) {
	tooSlow := trap{model.About{Timed: true}, func(_ *model.Set, e trapEvent, out trapEffects) {
		switch {
		case e.Kind == model.Request:
			out.ArmFor("timeout", time.Second)
			out.ArmFor("grant", 2*time.Second)
		case e.Timer == "timeout" && out.Phase() == model.Waiting:
			out.Cancel("grant")
			out.GiveUp()
		case e.Timer == "grant" && out.Self() == 1:
			out.Enter()
		}
	}}
	for i, way := range [][]Option{nil, {shortcutsFirst}, {noGlance}} {
		report, err := Run(t.Context(), system.Of(tooSlow), append(way, Rounds(1), Properties("mutex"))...)
		if err != nil || !report.Empty() {
			t.Errorf("search %d: got %+v, %v", i, report, err)
		}
	}
}
