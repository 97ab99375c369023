package engine

import (
	"encoding/binary"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Watch is what a search adds to the state in order to judge fifo.
type Watch uint8

const (
	// Plain adds nothing, and has no prompts.
	Plain Watch = iota
	// Causes judges fifo exactly. Any one request of a run may be chosen as the
	// victim, and all that it happens before is tainted. Once the victim is served
	// the run is dropped: its twin with no victim goes on.
	Causes
	// Stamps can only prove fifo. A request that happens before another has the
	// smaller timestamp, since the checker keeps the clocks. So fifo holds if no
	// node is ever inside while one with a smaller timestamp waits or is inside.
	Stamps
	// LooseStamps is Stamps with more prompts: a request may take any clock value
	// up to that of a node that is not idle. No delivery disables such a prompt or
	// ends such a disorder, so the reduction applies.
	LooseStamps
)

// A note is what a [Watch] knows of a node.
type note struct {
	victim, tainted bool
	// later is whether the victim's request happened before the node's own.
	later bool
	// asked is the timestamp of the node's request.
	asked int
}

func (n note) appendKey(key []byte) []byte {
	return binary.AppendUvarint(appendBools(key, n.victim, n.tainted, n.later), uint64(n.asked))
}

// progress never falls, as no run goes on once its victim is served.
func (n note) progress() int { return int(count(n.victim) + count(n.tainted)) }

// A prompt is what a waiting node passes on to one that then requests.
type prompt struct {
	given   bool
	tainted bool
	clock   int
	vars    system.Value
}

func (s *site) noteAfter(before *local, in *input, after system.Local) note {
	n := before.note
	if in.message != 0 && in.step.Kind != model.Drop {
		n.tainted = n.tainted || s.messages.At(in.message).tainted
	}
	switch {
	case after.Phase != model.Waiting && after.Phase != model.Critical:
		n.later, n.asked = false, 0
	case in.step.Kind != model.Request:
	case s.watch == Causes:
		n.later = n.tainted || in.prompt.tainted
		n.victim, n.tainted = in.victim, n.later || in.victim
	case s.watch != Plain:
		n.asked = after.Clock
	}
	return n
}

// watchedRequests takes the requests that are prompted or chosen as the victim.
func (w *worker) watchedRequests(state []id) {
	details := w.details.Items
	choose := w.watch == Causes && w.censusOf(state)&victims == 0
	for slot, u := range state[:len(w.sites)] {
		if !details[u].mayRequest {
			continue
		}
		request := func(by detour) {
			by.unit = u
			w.takeDetour(state, slot, by)
			if by.victim = choose; choose {
				w.takeDetour(state, slot, by)
			}
		}
		if choose {
			w.takeDetour(state, slot, detour{unit: u, victim: true})
		}
		if w.noPrompts {
			continue
		}
		own, latest := &details[u], details[u].clock
		for other, v := range state[:len(w.sites)] {
			switch by := &details[v]; {
			case w.watch == LooseStamps:
				if by.phase == model.Waiting || by.phase == model.Critical {
					latest = max(latest, by.clock)
				}
			case by.phase != model.Waiting:
			case w.promptsCarryMore:
				request(detour{prompter: uint8(other + 1), local: by.local, clock: by.clock, tainted: by.tainted})
			case by.clock > own.clock || by.tainted && !own.tainted:
				request(detour{clock: max(by.clock, own.clock), tainted: by.tainted})
			}
		}
		for clock := own.clock + 1; clock <= latest; clock++ {
			request(detour{clock: clock})
		}
	}
}

// disordered reports whether a node is inside although another that is not idle
// has a smaller timestamp.
func (sp *space) disordered(state []id) bool {
	earliest, latestInside := ^uint32(0), uint32(0)
	for _, u := range state[:len(sp.sites)] {
		d := &sp.details.Items[u]
		if d.phase == model.Critical {
			latestInside = max(latestInside, d.asked)
		}
		if d.phase == model.Critical || d.phase == model.Waiting {
			earliest = min(earliest, d.asked)
		}
	}
	return earliest < latestInside
}
