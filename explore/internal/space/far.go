package space

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// farSteps caches the steps that read other nodes, and so are not among a unit's moves.
type farSteps struct {
	requests map[request]move
	returns  map[comeback]move

	mayReturn bool
	// modes has the values of [system.Step.Shared] that a request may have.
	modes []bool
	// promptsCarryMore is set if a prompt passes on more than a clock and a taint.
	prompts, promptsCarryMore bool
}

func newFarSteps(sys *system.System) farSteps {
	settings := sys.Settings()
	f := farSteps{
		requests: map[request]move{}, returns: map[comeback]move{},
		mayReturn: settings.Faults.Joins+settings.Faults.Restarts > 0, modes: []bool{false},
		prompts: !settings.NoPrompts, promptsCarryMore: sys.Protocol().IsPrompter() || settings.Network == model.Causal,
	}
	if sys.About().Shared {
		f.modes = append(f.modes, true)
	}
	return f
}

// ClearCaches must follow [Space.Forget].
func (x *Expander) ClearCaches() {
	clear(x.requests)
	clear(x.returns)
}

// A request is one that is prompted, or chosen as the victim.
type request struct {
	unit, clock ID
	// prompter, an index counted from 1, and its local are set only if they matter.
	local                   ID
	prompter                uint8
	tainted, victim, shared bool
}

// trackedRequests takes the requests that only the search for fifo knows.
func (x *Expander) trackedRequests(state []ID) {
	sp := x.sp
	choose := sp.Tracking == catalog.Causes && !sp.Census(state).hasVictim()
	for node, u := range state[:len(sp.Nodes)] {
		if !sp.details.Items[u].mayRequest {
			continue
		}
		if choose {
			x.request(state, node, request{victim: true})
		}
		if x.prompts {
			x.promptedRequests(state, node, choose)
		}
	}
}

func (x *Expander) promptedRequests(state []ID, node int, choose bool) {
	details := x.sp.details.Items
	prompted := func(r request) {
		x.request(state, node, r)
		if choose {
			r.victim = true
			x.request(state, node, r)
		}
	}
	own := &details[state[node]]
	latest := own.clock
	for other, u := range state[:len(x.sp.Nodes)] {
		switch by := &details[u]; {
		case x.sp.Tracking == catalog.LooseStamps:
			if by.Phase == model.Waiting || by.Phase == model.Critical {
				latest = max(latest, by.clock)
			}
		case by.Phase != model.Waiting:
		case x.promptsCarryMore:
			prompted(request{prompter: uint8(other + 1), local: by.Local, clock: by.clock, tainted: by.tainted})
		case by.clock > own.clock || by.tainted && !own.tainted:
			prompted(request{clock: max(by.clock, own.clock), tainted: by.tainted})
		}
	}
	for clock := own.clock + 1; clock <= latest; clock++ {
		prompted(request{clock: clock})
	}
}

func (x *Expander) request(state []ID, node int, r request) {
	r.unit = state[node]
	for _, r.shared = range x.modes {
		m, known := x.requests[r]
		if !known {
			m = x.sp.moveBy(node, r.unit, x.sp.inputOf(node, r))
			x.requests[r] = m
		}
		x.take(state, m)
	}
}

func (sp *Space) inputOf(node int, r request) catalog.Input {
	prompted := r.clock != 0 || r.tainted || r.prompter != 0
	in := catalog.Input{
		Step:   system.Step{Kind: model.Request, Node: sp.Nodes[node].Node, Shared: r.shared},
		Prompt: catalog.Prompt{Given: prompted, Clock: int(r.clock), Tainted: r.tainted},
		Victim: r.victim,
	}
	if r.prompter != 0 {
		by := sp.Nodes[r.prompter-1]
		in.Step.Peer = by.Node
		if sp.Sys.Protocol().IsPrompter() {
			in.Prompt.Vars = by.Local(r.local).Vars
		}
	}
	return in
}

// A comeback is a join or restart, which tells the node who is down.
type comeback struct {
	unit              ID
	down, taintedDown model.Set
}

func (x *Expander) bringBack(state []ID) {
	sp, details := x.sp, x.sp.details.Items
	for node, u := range state[:len(sp.Nodes)] {
		kind := details[u].returns
		if kind == 0 || x.SameClass || !sp.affords(sp.Unused(state), kind) {
			continue
		}
		c := comeback{unit: u, down: sp.down(state)}
		for n := range c.down.All() {
			if details[state[sp.Sys.Index(n)]].tainted {
				c.taintedDown.Add(n)
			}
		}
		m, known := x.returns[c]
		if !known {
			step := system.Step{Kind: kind, Node: sp.Nodes[node].Node}
			m = sp.moveBy(node, u, catalog.Input{Step: step, Down: c.down, TaintedDown: c.taintedDown})
			x.returns[c] = m
		}
		x.take(state, m)
	}
}

func (sp *Space) down(state []ID) (down model.Set) {
	for index, t := range sp.Nodes {
		if sp.details.Items[state[index]].Phase == model.Down {
			down.Add(t.Node)
		}
	}
	return down
}

func (sp *Space) moveBy(node int, u ID, in catalog.Input) move {
	t, d := sp.Nodes[node], &sp.details.Items[u]
	t.Lock()
	defer t.Unlock()
	return sp.moveOf(t, u, t.StepBy(d.Local, sp.InternInput(in)), d.Inbox)
}
