package live

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A causalOrder makes a causal network of channels that keep order, as Raynal,
// Schiper and Toueg do. Each packet counts the messages that came before it, and is
// held back until its receiver has had those that were addressed to it.
type causalOrder struct {
	sys  *system.System
	self int
	// sent[from*size+to] is the number of messages between two nodes that this one knows of.
	sent []uint64
	// By the index of the sender: the number of messages released, and the packets held back.
	released []uint64
	held     [][]Packet
	lost     model.Set
}

func newCausalOrder(sys *system.System, self model.Node) *causalOrder {
	size := len(sys.Nodes())
	return &causalOrder{
		sys: sys, self: sys.Index(self),
		sent: make([]uint64, size*size), released: make([]uint64, size), held: make([][]Packet, size),
	}
}

// count adds the messages of one step, and returns their note. A nil order has none.
func (c *causalOrder) count(sends []system.Message) *Note {
	if c == nil {
		return nil
	}
	for _, m := range sends {
		c.sent[c.self*len(c.held)+c.sys.Index(m.To)]++
	}
	return &Note{Past: slices.Clone(c.sent)}
}

func (c *causalOrder) hold(p Packet) {
	from := c.sys.Index(p.From)
	c.held[from] = append(c.held[from], p)
}

// release returns a packet that need wait for no other, if there is one.
func (c *causalOrder) release() (Packet, bool) {
	for from, queue := range c.held {
		if len(queue) == 0 || c.isEarly(queue[0]) {
			continue
		}
		p := queue[0]
		c.held[from] = queue[1:]
		if p.Lost != nil {
			c.lost.Add(p.From)
		}
		if !p.IsNotice() {
			c.released[from]++
		}
		for i, count := range p.Past {
			c.sent[i] = max(c.sent[i], count)
		}
		return p, true
	}
	return Packet{}, false
}

func (c *causalOrder) isEarly(p Packet) bool {
	if p.Past == nil {
		return false
	}
	for i, node := range c.sys.Nodes() {
		if node != p.From && !c.lost.Has(node) && c.released[i] < p.Past[i*len(c.held)+c.self] {
			return true
		}
	}
	return false
}
