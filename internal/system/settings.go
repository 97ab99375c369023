package system

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/model"
)

// Each function here checks one part of the settings, and fills in its defaults.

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
	for node := range s.others {
		s.others[node] = s.peers
		s.others[node].Remove(model.Node(node))
	}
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
		return fmt.Errorf("%d numbers of rounds for %d requesters: give one, or one for each",
			len(rounds), len(requesters))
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
		return fmt.Errorf("%s has %d names for %d helpers: give one, or one for each",
			a.Name, len(a.HelperNames), a.Helpers)
	}
	for _, promise := range a.Promises {
		if !slices.Contains(everyPromise, promise) {
			return fmt.Errorf("in the Promises of %s: %w", a.Name, suggest.Unknown("property", promise, everyPromise))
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
			return fmt.Errorf("%v cannot crash: there is no such node in %s at N=%d",
				node, s.about.Name, s.settings.Nodes)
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
