package system

import (
	"encoding/binary"
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// A past is a vector clock: how many steps of each node are known. Once stored
// it never changes.
type past []int32

// A sending is the past of a message in flight.
type sending struct {
	past   past
	notice bool
}

// Causality tracks Lamport's happened-before relation between nodes and messages
// in flight, without trusting any clock of the protocol.
type Causality struct {
	sys      *System
	nodes    []past
	channels [][]sending
	cut      model.Set
	// batch is how many pasts are allocated at once.
	batch  int
	counts stock[int32]
}

func (s *System) newCausality() *Causality {
	size := len(s.nodes)
	return &Causality{sys: s, nodes: make([]past, size), channels: make([][]sending, size*size), batch: runBatch}
}

func (c *Causality) reset(inbound []int) {
	nothing := c.counts.take(len(c.nodes), c.batch)
	clear(nothing)
	for i := range c.nodes {
		c.nodes[i] = nothing
	}
	c.cut = model.Set{}
	emptyAll(c.channels, inbound)
}

// channel is the index of the link between two nodes.
func (s *System) channel(from, to model.Node) int { return s.Index(to)*len(s.nodes) + s.Index(from) }

// Clone returns an independent copy.
func (c *Causality) Clone() *Causality {
	return &Causality{sys: c.sys, nodes: slices.Clone(c.nodes), channels: cloneChannels(c.channels), cut: c.cut}
}

// Advance accounts for a step that sent the given messages. It is told who is down
// afterwards, and forgets the messages that the [Links] lose.
func (c *Causality) Advance(step Step, sends []Message, down model.Set) {
	self := c.sys.Index(step.Node)
	var learned past
	if Consumes(step.Kind) {
		channel := &c.channels[c.sys.channel(step.Peer, step.Node)]
		if step.Kind != model.Drop {
			learned = (*channel)[step.Index].past
		}
		if step.Kind != model.Duplicate {
			*channel = without(*channel, step.Index)
		}
	} else if step.Kind == model.Request && step.Peer != 0 {
		learned = c.nodes[c.sys.Index(step.Peer)]
	}
	c.learn(self, learned)
	links, loses := Links{Down: down, Cut: c.cut}.After(step.Node, step.Kind)
	c.cut = links.Cut
	for _, m := range sends {
		sender := c.sys.Index(m.From)
		if sender != self { // a notice for a node that has just come up
			c.learn(sender, nil)
		}
		if links.holds(&m) {
			channel := &c.channels[c.sys.channel(m.From, m.To)]
			*channel = append(*channel, sending{c.nodes[sender], m.IsNotice()})
		}
	}
	if loses {
		for _, peer := range c.sys.nodes {
			c.lose(links, peer, step.Node)
			c.lose(links, step.Node, peer)
		}
	}
}

func (c *Causality) lose(links Links, from, to model.Node) {
	channel := &c.channels[c.sys.channel(from, to)]
	*channel = slices.DeleteFunc(*channel, func(s sending) bool { return !links.Holds(from, to, s.notice) })
}

// learn counts a step of a node, in which it takes in another past.
func (c *Causality) learn(node int, learned past) {
	now := c.counts.take(len(c.nodes), c.batch)
	if known := c.nodes[node][:len(now)]; learned == nil {
		copy(now, known)
	} else {
		for i, count := range learned[:len(now)] {
			now[i] = max(known[i], count)
		}
	}
	now[node]++
	c.nodes[node] = now
}

// Blocked reports whether the oldest message between two nodes must wait, on a
// causal network, for another to the same node that happened before it.
func (c *Causality) Blocked(from, to model.Node) bool {
	inbox := c.channels[c.sys.Index(to)*len(c.nodes):][:len(c.nodes)]
	sender := c.sys.Index(from)
	for other, channel := range inbox {
		if other != sender && len(channel) > 0 && inbox[sender][0].past[other] >= channel[0].past[other] {
			return true
		}
	}
	return false
}

// Compact forgets all that [Causality.Blocked] will never need: each count
// becomes that of the sending steps whose messages are still in flight.
func (c *Causality) Compact() {
	size := len(c.nodes)
	sendings := make([][]int32, size)
	for i, channel := range c.channels {
		for _, s := range channel {
			sendings[i%size] = append(sendings[i%size], s.past[i%size])
		}
	}
	for i := range sendings {
		slices.Sort(sendings[i])
		sendings[i] = slices.Compact(sendings[i])
	}
	compact := func(p past) past {
		compacted := make(past, size)
		for node, count := range p {
			known, _ := slices.BinarySearch(sendings[node], count+1)
			compacted[node] = int32(known)
		}
		return compacted
	}
	for i, p := range c.nodes {
		c.nodes[i] = compact(p)
	}
	for _, channel := range c.channels {
		for i, s := range channel {
			channel[i].past = compact(s.past)
		}
	}
}

// AppendKey appends bytes that are equal only for equal relations.
func (c *Causality) AppendKey(dst []byte) []byte {
	for i, p := range c.nodes {
		dst = p.appendKey(append(dst, bit(c.cut.Has(c.sys.nodes[i]))))
	}
	for _, channel := range c.channels {
		dst = binary.AppendUvarint(dst, uint64(len(channel)))
		for _, s := range channel {
			dst = s.past.appendKey(append(dst, bit(s.notice)))
		}
	}
	return dst
}

func (p past) appendKey(dst []byte) []byte {
	for _, count := range p {
		dst = binary.AppendUvarint(dst, uint64(count))
	}
	return dst
}
