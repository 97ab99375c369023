package pairwise

import (
	"bytes"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
)

// This file decides whether a real state of a pair is one of those that a view stands for.
// It goes from the meaning of a view alone, and uses none of the prover's transitions.

// A valuation has the real number of each ticket of a list, or 0 while that is open.
type valuation []int

// with returns the valuation in which the stored stamps, of the tickets at some places,
// are the real ones; or nil if there is none.
func (v valuation) with(stored, actual []int, at places) valuation {
	if v == nil || len(stored) != len(actual) {
		return nil
	}
	v = slices.Clone(v)
	list := slices.Collect(at.all())
	for i, number := range stored {
		if number == 0 || actual[i] == 0 {
			if number != actual[i] {
				return nil
			}
			continue
		}
		ticket := list[number/spacing-1]
		if v[ticket] != 0 && v[ticket] != actual[i] {
			return nil
		}
		v[ticket] = actual[i]
	}
	if !slices.IsSorted(slices.DeleteFunc(slices.Clone(v), func(number int) bool { return number == 0 })) {
		return nil
	}
	return v
}

func blank(int) int { return 0 }

// A match is a local that a real state is an instance of, and its tickets' real numbers.
type match struct {
	local   uint
	numbers valuation
}

// A coverage finds views for real states.
type coverage struct {
	*Prover
	// alike has each node's locals by all but their stamps.
	alike []map[string][]uint
}

func newCoverage(p *Prover) *coverage {
	c := &coverage{Prover: p}
	for _, n := range p.nodes {
		alike := map[string][]uint{}
		for i := range n.locals {
			key := string(n.locals[i].AppendKeyUnder(nil, blank))
			alike[key] = append(alike[key], uint(i))
		}
		c.alike = append(c.alike, alike)
	}
	return c
}

// matches takes the timestamp of the node's request as well.
func (c *coverage) matches(n *node, actual system.Local, asked int) (found []match) {
	for _, i := range c.alike[n.index][string(actual.AppendKeyUnder(nil, blank))] {
		l := &n.locals[i]
		h := n.holdings[l.holding]
		stored := append(l.Vars.AppendStamps(nil), h.asked.end()*spacing)
		numbers := make(valuation, len(h.owners))
		numbers = numbers.with(stored, append(actual.Vars.AppendStamps(nil), asked), firstPlaces(len(h.owners)))
		if numbers != nil {
			found = append(found, match{i, numbers})
		}
	}
	return found
}

// uncovered returns a pair whose part of a state is no view, or nil.
func (c *coverage) uncovered(w *system.World, asked []int) *pair {
	var matches [][]match
	for _, n := range c.nodes {
		matches = append(matches, c.matches(n, w.Local(n.name), asked[n.index]))
	}
	for _, p := range c.pairs {
		if !slices.ContainsFunc(p.views, func(v view) bool { return p.covers(v, w, matches) }) {
			return p
		}
	}
	return nil
}

func (p *pair) covers(v view, w *system.World, matches [][]match) bool {
	valuations := []valuation{make(valuation, v.tickets)}
	for i, s := range p.sides {
		var extended []valuation
		for _, m := range matches[s.index] {
			if !v.classes[i].locals.Test(m.local) {
				continue
			}
			var stored, actual []int
			for ticket := range s.holdings[s.locals[m.local].holding].owners.of(s.index, s.partner.index).all() {
				stored, actual = append(stored, (len(stored)+1)*spacing), append(actual, m.numbers[ticket])
			}
			for _, sofar := range valuations {
				if next := sofar.with(stored, actual, v.ends[i].held); next != nil {
					extended = append(extended, next)
				}
			}
		}
		valuations = extended
	}
	for i, s := range p.sides {
		var channel []system.Message
		for _, e := range w.Channel(s.partner.name, s.name) {
			channel = append(channel, e.Message)
		}
		var extended []valuation
		for _, sofar := range valuations {
			extended = append(extended, p.matchChannel(i, v.ends[i].inbox, channel, sofar)...)
		}
		valuations = extended
	}
	// The nodes' clocks must have got as far as the link says.
	return slices.ContainsFunc(valuations, func(numbers valuation) bool {
		for i, s := range p.sides {
			if heard := v.ends[i].heard; heard > 0 && slices.Max(numbers[:heard]) > w.Local(s.name).Clock {
				return false
			}
		}
		return true
	})
}

// matchChannel returns each valuation under which an inbox stands for a channel.
func (p *pair) matchChannel(receiver int, inbox []packet, channel []system.Message, v valuation) (all []valuation) {
	if len(channel) == 0 {
		if !slices.ContainsFunc(inbox, func(m packet) bool { return !m.isGap() }) {
			all = append(all, v)
		}
		return all
	}
	sender := p.sides[1-receiver]
	for i, m := range inbox {
		// A message may be the first of either lane, if only gaps are before it.
		blocked := slices.ContainsFunc(inbox[:i], func(o packet) bool { return o.lane == m.lane && !o.isGap() })
		if blocked && p.sys.KeepsOrder() {
			continue
		}
		rest := slices.DeleteFunc(slices.Clone(inbox[:i]), func(o packet) bool { return o.lane == m.lane && o.isGap() })
		if !m.isGap() {
			if next := v.withMessage(sender.forms.At(m.form), m.tickets, channel[0]); next != nil {
				all = append(all, p.matchChannel(receiver, append(rest, inbox[i+1:]...), channel[1:], next)...)
			}
			continue
		}
		// A gap has a message if one of its blocks has that form, whatever the ticket.
		for _, b := range p.blocks {
			fits := func(form id) bool { return valuation{0}.withMessage(sender.forms.At(form), 1, channel[0]) != nil }
			if b.receiver == receiver && b.lane == m.lane && slices.ContainsFunc(b.forms, fits) {
				all = append(all, p.matchChannel(receiver, append(rest, inbox[i:]...), channel[1:], v)...)
				break
			}
		}
	}
	return all
}

func (v valuation) withMessage(f *form, at places, actual system.Message) valuation {
	if !bytes.Equal(f.AppendKeyUnder(nil, blank), actual.AppendKeyUnder(nil, blank)) {
		return nil
	}
	if f.vague {
		actual.Stamp = 0
	}
	return v.with(append(f.Body.AppendStamps(nil), f.Stamp), append(actual.Body.AppendStamps(nil), actual.Stamp), at)
}
