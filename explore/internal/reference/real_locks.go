package reference

import (
	"fmt"
	"math/rand/v2"
	"time"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// unit is odd, so that nothing works only for round numbers.
const unit = 700*time.Millisecond + 2

// A realTable is a [table] that also does what real locks do: it steps down, gives up,
// starts timers afresh and sends to itself.
type realTable struct {
	Table table
	// Of 100 steps, this many end a wait or a hold, and this many arm a timer.
	Ending, Arming int
	Timed, Shared  bool
	Permits        int
}

func (r realTable) GoString() string {
	type fields realTable
	return fmt.Sprintf("%+v", fields(r))
}

func (r realTable) About() model.About {
	about := r.Table.About()
	about.Timed, about.Cancellable = r.Timed, true
	about.Shared, about.Permits = r.Shared, r.Permits
	return about
}

func (r realTable) Init(out model.Effects[uint8]) TableState {
	if dice := r.Table.dice(-1, int(out.Self())); dice.IntN(4) == 0 {
		r.arm(out, dice)
	}
	return r.Table.Init(out)
}

func (r realTable) Step(s TableState, e model.Event[uint8], out model.Effects[uint8]) TableState {
	mode := 0
	if out.Shared() {
		mode = 1
	}
	situation := []int{-2, int(out.Self()), int(e.Kind), int(e.From), int(e.Msg), len(e.Timer), int(out.Phase()), mode}
	dice := r.Table.dice(situation...)
	if e.Kind == model.Timer {
		// The order in which timers fire must matter, and their messages must not pile up.
		s.Bits = (s.Bits + uint8(len(e.Timer))) % 4
		if dice.IntN(100) < r.Arming {
			r.arm(out, dice)
			return r.end(s, out, dice)
		}
	}
	s = r.Table.Step(s, e, out)
	if e.Kind != model.Timer && dice.IntN(100) < r.Arming {
		r.arm(out, dice)
	} else if dice.IntN(8) == 0 {
		out.Cancel(timerNames[dice.IntN(2)])
	}
	if e.Kind == model.Request && dice.IntN(8) == 0 {
		out.Send(out.Self(), tableKinds-1)
	}
	return r.end(s, out, dice)
}

var timerNames = [...]string{"a", "bb"}

func (r realTable) arm(out model.Effects[uint8], dice *rand.Rand) {
	name := timerNames[dice.IntN(2)]
	if r.Timed && dice.IntN(8) > 0 {
		out.ArmFor(name, time.Duration(1+dice.IntN(3))*unit)
	} else {
		out.Arm(name)
	}
}

func (r realTable) end(s TableState, out model.Effects[uint8], dice *rand.Rand) TableState {
	switch {
	case dice.IntN(100) >= r.Ending:
	case out.Phase() == model.Waiting:
		s.Mine = nil
		out.GiveUp()
	case out.Phase() == model.Critical:
		s.Mine = nil
		out.StepDown()
	}
	return s
}

// RealLock draws a generated protocol that steps down, gives up, starts timers afresh,
// and may have permits or shared requests; under partitions, cancels and other faults.
func RealLock(timed bool) *rapid.Generator[Case] {
	return rapid.Custom(func(t *rapid.T) Case {
		dice := diceFrom(t)
		p := realTable{Table: drawTable(dice), Ending: dice.IntN(40), Arming: dice.IntN(50), Timed: timed}
		s := settings(dice, p.Table.Detector)
		if timed {
			p.Arming += 20
			s.Timing = drawTiming(dice)
		}
		// Timers and ticks multiply the states, so most systems are made smaller in other ways.
		p.Table.Timers = false
		if dice.IntN(6) > 0 {
			p.Table.Clocked, p.Table.Helper = false, false
			p.Table.Sending /= 2
		}
		if s.Nodes == 3 && dice.IntN(4) > 0 {
			s.Nodes, s.Requesters = 2, nil
		}
		if timed && dice.IntN(2) == 0 {
			s.Requesters = []model.Node{1}
		}
		if dice.IntN(3) > 0 {
			s.Faults, s.CrashIdleOnly = model.Faults{}, false
		}
		switch {
		case dice.IntN(4) == 0:
			p.Shared = true
		case s.Nodes == 3 && dice.IntN(2) == 0:
			p.Permits, s.Requesters = 2, nil
		}
		drawRealFaults(dice, &s)
		return Case{system.Of(p), s, p}
	})
}

func drawTiming(dice *rand.Rand) model.Timing {
	return model.Timing{
		Delay: []time.Duration{model.Forever, unit, unit, 2 * unit}[dice.IntN(4)],
		Drift: []model.Drift{0, 0, 0, 50 * model.Percent}[dice.IntN(4)],
		Pause: []time.Duration{0, 0, 0, unit, model.Forever}[dice.IntN(5)],
	}
}

func drawRealFaults(dice *rand.Rand, s *model.Settings) {
	switch dice.IntN(8) {
	case 0, 1:
		s.Faults.Partitions = 1
	case 2:
		s.Faults.Cancels = 1
	}
	if s.Faults.Crashes > 0 && dice.IntN(2) == 0 {
		s.CrashWho = []model.Group{model.OnlyNodes, model.Only(2)}[dice.IntN(2)]
	}
}

// Lease draws the timed lease, with durations on both sides of what is safe.
func Lease() *rapid.Generator[Case] {
	return rapid.Custom(func(t *rapid.T) Case {
		dice := diceFrom(t)
		p := protocols.TimedLease{
			TTL: time.Duration(2+dice.IntN(3)) * unit, Hold: time.Duration(1+dice.IntN(2)) * unit,
			From: []string{"", "receipt"}[dice.IntN(2)], Check: []string{"", "false"}[dice.IntN(2)],
		}
		s := model.Settings{Nodes: 2, Timing: drawTiming(dice), Network: model.Network(1 + dice.IntN(3))}
		s.Faults = []model.Faults{{}, {}, {Partitions: 1}, {Duplicates: 1}, {Crashes: 1, Restarts: 1}}[dice.IntN(5)]
		return Case{system.Of(p), s, goValue{p}}
	})
}

type goValue struct{ value any }

func (v goValue) GoString() string { return fmt.Sprintf("%#v", v.value) }
