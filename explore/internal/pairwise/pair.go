package pairwise

import "slices"

// A pair is two nodes, and their views.
type pair struct {
	*Prover
	sides [2]*side
	links map[string]*junction
	// blocks are what the gaps in its channels stand for.
	blocks []block

	views []view
	// stepsSeen is how many steps the two nodes had when the views were found, or -1.
	stepsSeen int64
	key       []byte
}

// A view stands for all the states of a pair that have a link, one local from the first
// class and one from the second. Third nodes move the two independently, which is why
// the states with one link come in a few such products.
type view struct {
	*junction
	classes [2]*class
}

func newPair(a, b *node) *pair {
	return &pair{
		Prover: a.Prover, sides: [2]*side{newSide(a, b), newSide(b, a)},
		links: map[string]*junction{}, stepsSeen: -1,
	}
}

func (p *pair) steps() int64   { return p.sides[0].steps + p.sides[1].steps }
func (p *pair) outdated() bool { return p.stepsSeen != p.steps() }

// update finds the views afresh, if the nodes have steps that they do not reflect.
func (p *pair) update() {
	p.meter.check()
	if !p.outdated() {
		return
	}
	start := view{junction: p.intern(p.startLink())}
	for i, s := range p.sides {
		s.expand()
		s.labelEffects()
		s.classes, s.classCount = map[string]*class{}, 0
		start.classes[i] = s.closure([]id{0})
	}
	for blocks := -1; blocks != len(p.blocks); {
		blocks = len(p.blocks)
		p.findViews(start)
	}
	p.stepsSeen = p.steps()
	for _, s := range p.sides {
		s.forgetMoves()
	}
}

func (p *pair) startLink() *link {
	k := &link{unused: p.sys.Faults()}
	for i, s := range p.sides {
		k.ends[i].token = s.holdings[0].token
		for _, m := range p.sys.Initial(s.name).Sends {
			if m.To == s.partner.name {
				k.ends[1-i].inbox = append(k.ends[1-i].inbox, s.pack(m, "", nil))
			}
		}
	}
	return k
}

// findViews goes depth first, so that a channel that grows without end soon reaches its limit.
func (p *pair) findViews(start view) {
	for _, j := range p.links {
		j.reached = j.reached[:0]
	}
	var reached []*junction
	var todo []view
	visit := func(v view) {
		if len(v.reached) == 0 {
			reached = append(reached, v.junction)
		}
		if p.add(v.junction, v.classes) {
			todo = append(todo, v)
		}
	}
	for visit(start); len(todo) > 0; {
		from := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if slices.Contains(from.reached, from.classes) {
			p.successors(from, visit)
		}
	}

	p.views = p.views[:0]
	for _, j := range reached {
		for _, classes := range j.reached {
			p.views = append(p.views, view{j, classes})
		}
	}
}

// add notes a view with a junction's link, unless a known one covers it, and drops
// those that it covers.
func (p *pair) add(j *junction, classes [2]*class) (added bool) {
	covers := func(a, b [2]*class) bool {
		return p.sides[0].includes(a[0], b[0]) && p.sides[1].includes(a[1], b[1])
	}
	if slices.Contains(j.reached, classes) {
		return false
	}
	for _, known := range j.reached {
		if covers(known, classes) {
			return false
		}
	}
	j.reached = slices.DeleteFunc(j.reached, func(known [2]*class) bool { return covers(classes, known) })
	j.reached = append(j.reached, classes)
	return true
}

func (p *pair) successors(from view, visit func(view)) {
	choices := p.choices(from.junction)
	for i := range choices {
		c := &choices[i]
		s := p.sides[c.node]
		moves := from.classes[c.node].own
		if c.message != noMessage {
			moves = s.hear(from.classes[c.node], c.arrival)
		}
		for m := range moves {
			for _, next := range p.after(c, moves[m].label) {
				s.spend(moveCost + 4*len(next.reached))
				to := view{next, from.classes}
				to.classes[c.node] = s.follow(&moves[m])
				visit(to)
			}
		}
	}
}
