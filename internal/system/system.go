// Package system is the one definition of a step: what a node does with an
// event, what the network may deliver, and which faults may strike.
//
// A [Stepper] runs one node; a [World] runs them all, one chosen step at a time.
// Explorers, traces and the command line are built on these.
package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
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
	rounds   []int // by index; 0 for a node that never requests

	faults    []Fault // those that the settings allow
	budgets   [lastKind + 1]budget
	allUnused Unused
	mayCrash  model.Set

	initial []Reaction
	watch   watch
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
		s.validate, s.initialise,
	} {
		if err := settle(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *System) settleNodes() error {
	n := s.settings.Nodes
	switch {
	case n < 1 || n > model.MaxNodes:
		return fmt.Errorf("N must be from 1 to %d, not %d", model.MaxNodes, n)
	case s.about.Helpers < 0 || s.about.Helpers > model.MaxHelpers:
		return fmt.Errorf("%s has %d helpers; the limit is %d", s.about.Name, s.about.Helpers, model.MaxHelpers)
	case s.settings.Network > model.Causal:
		return fmt.Errorf("there is no network %v", s.settings.Network)
	}
	for i := range n {
		s.nodes = append(s.nodes, model.Node(i+1))
	}
	s.peers = model.SetOf(s.nodes...)
	for i := range s.about.Helpers {
		s.nodes = append(s.nodes, model.Helper(i+1))
	}
	return nil
}

func (s *System) settleRequests() error {
	requesters, rounds := slices.Clone(s.settings.Requesters), slices.Clone(s.settings.Rounds)
	if len(requesters) == 0 {
		requesters = slices.Collect(s.peers.All())
	}
	if len(rounds) == 0 {
		rounds = model.Rounds{1}
	}
	if len(rounds) != 1 && len(rounds) != len(requesters) {
		return fmt.Errorf("%d numbers of rounds for %d requesters: give one, or one for each", len(rounds), len(requesters))
	}
	s.rounds = make([]int, len(s.nodes))
	for i, node := range requesters {
		count := rounds[i%len(rounds)]
		switch {
		case !s.peers.Has(node):
			return fmt.Errorf("requester %v is not one of P1..P%d", node, s.settings.Nodes)
		case s.rounds[s.Index(node)] != 0:
			return fmt.Errorf("requester %v is listed twice", node)
		case count != model.Unbounded && (count < 1 || count > MaxRounds):
			return fmt.Errorf("rounds must be from 1 to %d, or inf, not %d", MaxRounds, count)
		}
		s.rounds[s.Index(node)] = count
	}
	s.settings.Requesters, s.settings.Rounds = requesters, rounds
	return nil
}

func (s *System) settleAbout() error {
	a := s.about
	switch {
	case a.Permits < 1:
		return fmt.Errorf("%s has %d permits, but needs at least one", a.Name, a.Permits)
	case a.Permits > 1 && a.Shared:
		return fmt.Errorf("%s may have either Permits or Shared requests, but not both", a.Name)
	case len(a.HelperNames) > 1 && len(a.HelperNames) != a.Helpers:
		return fmt.Errorf("%s has %d names for %d helpers: give one, or one for each", a.Name, len(a.HelperNames), a.Helpers)
	}
	for _, promise := range a.Promises {
		if !slices.Contains(everyPromise, promise) {
			return fmt.Errorf("%s promises too much: %w", a.Name, suggest.Unknown("property", promise, everyPromise))
		}
	}
	return nil
}

func (s *System) settleCrashes() error {
	who := s.settings.CrashWho
	switch {
	case s.settings.CrashIdleOnly && !s.allows(model.Crash):
		return errors.New("saying when nodes crash has no effect without crashes")
	case who != "" && !s.allows(model.Crash):
		return errors.New("saying who crashes has no effect without crashes")
	case who == "":
		s.mayCrash = model.SetOf(s.nodes...)
	case who == model.OnlyNodes:
		s.mayCrash = s.peers
	case who == model.OnlyHelpers:
		s.mayCrash = model.SetOf(s.nodes...).Minus(s.peers)
		return errorIf(s.about.Helpers == 0, "only helpers may crash, but %s has none", s.about.Name)
	default:
		return s.settleCrashList(string(who))
	}
	return nil
}

func (s *System) settleCrashList(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		var node model.Node
		if node.UnmarshalText([]byte(name)) != nil {
			return fmt.Errorf("%q does not say who crashes: want nodes, helpers, or a list such as P1,S2", list)
		}
		if !s.Has(node) {
			return fmt.Errorf("%v cannot crash: there is no such node in %s at N=%d", node, s.about.Name, s.settings.Nodes)
		}
		s.mayCrash.Add(node)
	}
	s.settings.CrashWho = model.Group(strings.Trim(s.mayCrash.String(), "{}"))
	return nil
}

func (s *System) settleTiming() error {
	t := &s.settings.Timing
	switch {
	case !s.about.Timed:
		return errorIf(*t != model.Timing{},
			"delay, drift and pause mean nothing to %s, whose timers have no durations", s.about.Name)
	case t.Delay < 0 || t.Pause < 0:
		return fmt.Errorf("a delay or pause cannot be negative, as %v is", min(t.Delay, t.Pause))
	case t.Drift < 0 || t.Drift >= 100*model.Percent:
		return fmt.Errorf("the drift must be from 0%% to below 100%%, not %v", t.Drift)
	}
	t.Delay = cmp.Or(t.Delay, model.Forever)
	return nil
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

// Unbounded reports whether some node may request any number of times.
func (s *System) Unbounded() bool { return slices.Contains(s.settings.Rounds, model.Unbounded) }

// Renumbers reports whether states are the same up to a [Renumbering] of clocks.
// A restart sets a clock back, so that any value may arise again.
// Once the protocol [System.ReadsStamps], [Guard] starts its job again with this false.
// On a network that keeps no order, [Clocks] tell messages apart by their stamps too.
func (s *System) Renumbers() bool {
	if s.boundsDelay() && !s.KeepsOrder() {
		return false
	}
	return s.about.Clocked && s.Unbounded() && s.settings.Faults.Restarts == 0 && !s.watch.keepNumbers.Load()
}
