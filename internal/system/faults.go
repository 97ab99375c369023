package system

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Fault is a kind of step that is optional, and draws on [model.Faults].
type Fault struct {
	Kind model.Kind
	// Flag and Help are for the command line.
	Flag, Help string

	// open reports whether the fault can strike a node. It is nil for one that
	// strikes a message.
	open func(s *System, node model.Node, l Local) bool
	// strike is what the fault does, if the protocol is not told of it. Otherwise the
	// protocol gets an event of the fault's kind.
	strike func(st *Stepper)
	// refuse, if set, says why the protocol or the settings rule the fault out.
	refuse func(s *System) error
}

// AllFaults has a row for each kind of fault. One that takes down a node or a link must
// also say so in [Links].
var AllFaults = []Fault{{
	Kind: model.Crash, Flag: "crashes", Help: "up to `K` nodes crash",
	open: func(s *System, node model.Node, l Local) bool {
		return l.Phase != model.Down && s.mayCrash.Has(node) && (!s.settings.CrashIdleOnly || l.Requests == 0)
	},
	strike: (*Stepper).goDown,
}, {
	Kind: model.Restart, Flag: "restarts", Help: "up to `K` crashed nodes come back",
	open: func(_ *System, _ model.Node, l Local) bool { return l.Returns == model.Restart },
	refuse: func(s *System) error {
		f := s.settings.Faults
		return errorIf(f.Restarts > f.Crashes,
			"only a crashed node restarts: allow at least as many crashes as restarts (%d)", f.Restarts)
	},
}, {
	Kind: model.Drop, Flag: "drops", Help: "up to `K` messages are lost",
	strike: func(*Stepper) {},
}, {
	Kind: model.Duplicate, Flag: "dups", Help: "up to `K` messages are duplicated",
}, {
	Kind: model.Leave, Flag: "leaves", Help: "up to `K` idle nodes leave",
	open: func(_ *System, node model.Node, l Local) bool { return l.Phase == model.Idle && !node.IsHelper() },
}, {
	Kind: model.Join, Flag: "joins", Help: "the last `K` nodes start outside, and may join",
	open: func(_ *System, _ model.Node, l Local) bool { return l.Returns == model.Join },
	refuse: func(s *System) error {
		return errorIf(s.settings.Faults.Joins >= s.settings.Nodes,
			"the nodes that join are among the N=%d, and at least one must be there from the start", s.settings.Nodes)
	},
}, {
	Kind: model.FalseAlarm, Flag: "suspicions", Help: "the failure detector raises up to `K` false alarms",
	open: func(_ *System, _ model.Node, l Local) bool { return l.Phase != model.Down },
	refuse: func(s *System) error {
		return errorIf(!s.about.Detector, "%s has no failure detector, so it cannot suspect anyone", s.about.Name)
	},
}, {
	Kind: model.Partition, Flag: "partitions", Help: "up to `K` times, a node is cut off from all others for a while",
	open:   func(_ *System, _ model.Node, l Local) bool { return l.Phase != model.Down && !l.Cut },
	strike: func(st *Stepper) { st.local.Cut = true },
}, {
	Kind: model.Cancel, Flag: "cancels", Help: "up to `K` waiting requests are withdrawn",
	open: func(_ *System, _ model.Node, l Local) bool { return l.Phase == model.Waiting },
	refuse: func(s *System) error {
		return errorIf(!s.about.Cancellable,
			"%s does not handle a cancelled request: its About does not say Cancellable", s.about.Name)
	},
}}

func errorIf(wrong bool, format string, args ...any) error {
	if wrong {
		return fmt.Errorf(format, args...)
	}
	return nil
}

// kindCount is the size of a table with an entry for each [model.Kind].
const kindCount = math.MaxUint8 + 1

// faultOf has the rows of [AllFaults] by kind.
var faultOf = func() (rows [kindCount]*Fault) {
	for i, fault := range AllFaults {
		rows[fault.Kind] = &AllFaults[i]
	}
	return rows
}()

// Kinds lists every kind of step.
func Kinds() (all []model.Kind) {
	for kind := model.Request; kind == model.Request || Obligatory(kind) || IsFault(kind); kind++ {
		all = append(all, kind)
	}
	return all
}

// Consumes reports whether a step of this kind acts on a message or notice.
func Consumes(k model.Kind) bool {
	return k == model.Deliver || k == model.Suspect || k == model.Drop || k == model.Duplicate
}

// Obligatory reports whether a fair run cannot put a step of this kind off for
// ever. Requests and faults are optional.
func Obligatory(k model.Kind) bool {
	return k == model.Deliver || k == model.Suspect || k == model.Exit || k == model.Timer || k == model.Heal
}

// IsFault reports whether a step of this kind draws on [model.Faults].
func IsFault(k model.Kind) bool { return faultOf[k] != nil }

// Unused counts down the faults, in a bit field for each kind that the system allows.
type Unused uint32

// A budget is the bit field of one kind of fault in an [Unused].
type budget struct{ one, mask Unused }

func (s *System) settleFaults() error {
	width := 0
	for _, fault := range AllFaults {
		count := *s.settings.Faults.Of(fault.Kind)
		if count < 0 || count > MaxFaults {
			return fmt.Errorf("the number of %v steps must be from 0 to %d, not %d", fault.Kind, MaxFaults, count)
		}
		if count == 0 {
			continue
		}
		if fault.refuse != nil {
			if err := fault.refuse(s); err != nil {
				return err
			}
		}
		size := bits.Len(uint(count))
		s.budgets[fault.Kind] = budget{one: 1 << width, mask: (1<<size - 1) << width}
		s.allUnused |= Unused(count) << width
		s.faults = append(s.faults, fault)
		width += size
	}
	if width > 31 {
		return errors.New("too many faults of too many kinds at once: keep each count below 8")
	}
	s.founders = model.SetOf(s.nodes[:s.settings.Nodes-s.settings.Faults.Joins]...)
	return nil
}

// Faults is what a run starts with.
func (s *System) Faults() Unused { return s.allUnused }

// FaultSteps has the kind of each fault that a run may suffer, as often as it may.
func (s *System) FaultSteps() (all []model.Kind) {
	if s.allUnused == 0 {
		return nil
	}
	for kind, b := range &s.budgets {
		for left := s.allUnused & b.mask; left > 0; left -= b.one {
			all = append(all, model.Kind(kind))
		}
	}
	return all
}

// Spend accounts for a step, and reports whether it is within the budget.
func (s *System) Spend(u Unused, k model.Kind) (Unused, bool) {
	if !IsFault(k) {
		return u, true
	}
	return u - s.budgets[k].one, u&s.budgets[k].mask != 0
}

func (s *System) allows(fault model.Kind) bool { return s.budgets[fault].one != 0 }
