// Package system is the one definition of a step: what a node does with an
// event, what the network may deliver, and which faults may strike.
//
// A [Stepper] runs one node; a [World] runs them all, one chosen step at a time.
// Explorers, traces and the command line are built on these.
package system

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/dmxcheck/dmxcheck/model"
)

// The largest values of [model.Settings].
const (
	MaxRounds = 1000
	MaxFaults = 15 // of each kind
)

// A System is a protocol under settings. It is safe for concurrent use.
type System struct {
	protocol Protocol
	about    model.About
	settings model.Settings
	warnings []string

	nodes    []model.Node // P1..PN, then the helpers
	peers    model.Set    // P1..PN
	founders model.Set
	// others has, for each node, the peers but itself. Many protocols ask in every step.
	others [model.MaxNodes + model.MaxHelpers + 1]model.Set
	rounds []int // by index; 0 for a node that never requests

	faults    []Fault // those that the settings allow
	budgets   [kindCount]budget
	allUnused Unused
	mayCrash  model.Set

	initial    []Reaction
	watchdog   watchdog
	stampReads stampReads
	// idleSteppers are those of [ForAnyEvent].
	idleSteppers sync.Pool
}

// New checks the settings, fills in their defaults, and initialises the nodes.
func New(p Protocol, settings model.Settings) (*System, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	s := &System{protocol: p, about: p.About(), settings: settings}
	s.settings.Network = cmp.Or(settings.Network, s.about.Network)
	for _, settle := range []func() error{
		s.settleNodes, s.settleAbout, s.settleRequests, s.settleFaults, s.settleCrashes, s.settleTiming,
		s.validate, s.settleConstants, s.initialise,
	} {
		if err := settle(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *System) validate() error {
	v, ok := reflect.TypeAssert[model.Validator](s.protocol.value)
	if !ok {
		return nil
	}
	var refusal error
	mistake := safely("the protocol's Validate", func() { s.warnings, refusal = v.Validate(s.settings.Nodes) })
	return cmp.Or(mistake, refusal)
}

func (s *System) initialise() (err error) {
	s.initial, err = Guard(context.Background(), s, func(context.Context) (initial []Reaction, _ error) {
		stepper := s.NewStepper()
		for _, node := range s.nodes {
			r, err := stepper.Verify(Call{Node: node})
			if err != nil {
				return nil, err
			}
			initial = append(initial, r.Clone())
		}
		return initial, nil
	})
	return err
}

// Protocol is the one that the system runs.
func (s *System) Protocol() Protocol { return s.protocol }

// About describes the protocol, with the defaults filled in.
func (s *System) About() model.About { return s.about }

// Settings has the defaults filled in.
func (s *System) Settings() model.Settings { return s.settings }

// Warnings are the protocol's doubts about its options.
func (s *System) Warnings() []string { return s.warnings }

// Nodes lists P1..PN and then the helpers. The caller must not change it.
func (s *System) Nodes() []model.Node { return s.nodes }

// Has reports whether a node is part of the system.
func (s *System) Has(n model.Node) bool {
	return s.peers.Has(n) || n.IsHelper() && n <= model.Helper(s.about.Helpers)
}

// Index is a node's place in [System.Nodes].
func (s *System) Index(n model.Node) int {
	if n.IsHelper() {
		return s.settings.Nodes + int(n-model.Helper(1))
	}
	return int(n) - 1
}

// Initial is what a node's Init did. The caller must not change it.
func (s *System) Initial(n model.Node) Reaction { return s.initial[s.Index(n)] }

// HelperName is what the protocol calls a helper, such as "server", or else "".
func (s *System) HelperName(n model.Node) string {
	names := s.about.HelperNames
	if !n.IsHelper() || len(names) == 0 {
		return ""
	}
	return names[int(n-model.Helper(1))%len(names)]
}

// WaitsFor is what a [model.Explainer] says of a waiting node, or else "". Its only
// error is a [*Mistake].
func (s *System) WaitsFor(n model.Node, l Local) (words string, err error) {
	err = safely("the protocol's WaitsFor", func() {
		words = s.protocol.waitsFor(s.protocol.value, l.Vars, n, s.settings.Nodes)
	})
	return words, err
}

// Crowded reports whether so many nodes inside, of which some hold shared requests,
// violate mutex.
func (s *System) Crowded(inside, shared int) bool { return inside > s.about.Permits && inside > shared }

// Rounds is how often a node may request: 0, a number, or [model.Unbounded].
func (s *System) Rounds(n model.Node) int { return s.rounds[s.Index(n)] }

// Unbounded reports whether some node may request any number of times.
func (s *System) Unbounded() bool { return slices.Contains(s.settings.Rounds, model.Unbounded) }

// Renumbers reports whether states are the same up to a [Renumbering] of clocks.
// A restart sets a clock back, so that any value may arise again.
// Once the protocol [System.ReadsStamps], [Guard] starts its job again with this false.
// On a network that keeps no order, [Clocks] tell messages apart by their stamps too.
func (s *System) Renumbers() bool {
	if s.BoundsDelay() && !s.KeepsOrder() {
		return false
	}
	return s.about.Clocked && s.Unbounded() && s.settings.Faults.Restarts == 0 && !s.stampReads.keepNumbers.Load()
}
