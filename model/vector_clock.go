package model

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
)

// A VectorClock counts, for each node, the events that are known of. It is a plain
// value: the zero VectorClock knows of none, assignment copies it, and == compares it.
//
// A protocol that keeps one should be a [Prompter].
type VectorClock struct {
	// counts has countSize bytes for each node, up to the last whose count is not 0.
	// Unlike a slice, a string shares nothing that could change.
	counts string
}

const countSize = 8

// Of returns how many events of a node the clock knows of.
func (c VectorClock) Of(n Node) int {
	if n < 1 || n > c.last() {
		return 0
	}
	return int(binary.BigEndian.Uint64([]byte(c.counts[(n-1)*countSize : n*countSize])))
}

// Tick counts an event of a node.
func (c *VectorClock) Tick(node Node) {
	if !node.possible() {
		panic(fmt.Sprintf("there is no node %v to count in a vector clock", node))
	}
	*c = vectorClockOf(max(c.last(), node), func(n Node) int {
		if n == node {
			return c.Of(n) + 1
		}
		return c.Of(n)
	})
}

// Merge adds all that another clock knows.
func (c *VectorClock) Merge(d VectorClock) {
	*c = vectorClockOf(max(c.last(), d.last()), func(n Node) int { return max(c.Of(n), d.Of(n)) })
}

// HappenedBefore reports whether d knows all that c does, and more. This order
// is partial. To put requests in line, use [VectorClock.Compare].
func (c VectorClock) HappenedBefore(d VectorClock) bool { return c != d && d.knows(c) }

// Concurrent reports whether each clock knows of an event that the other does not.
func (c VectorClock) Concurrent(d VectorClock) bool { return !c.knows(d) && !d.knows(c) }

// Compare returns -1, 0 or +1 by a total order that agrees with happened-before:
// the clock that knows of fewer events is earlier, and then the one that knows
// more of P1, then of P2, and so on. Only equal clocks give 0.
//
// The usual mistake is to go by happened-before, and by node number where that
// is silent. That has cycles: let P3's request happen before P1's, and P2's be
// concurrent with both. Then P3 precedes P1, P1 precedes P2, and P2 precedes P3.
func (c VectorClock) Compare(d VectorClock) int {
	return cmp.Or(cmp.Compare(c.events(), d.events()), cmp.Compare(d.counts, c.counts))
}

// String names the nodes whose events are known, as in {P1:2,P3:1}.
func (c VectorClock) String() string {
	var counts []string
	for n := Node(1); n <= c.last(); n++ {
		if c.Of(n) != 0 {
			counts = append(counts, fmt.Sprintf("%v:%d", n, c.Of(n)))
		}
	}
	return "{" + strings.Join(counts, ",") + "}"
}

func vectorClockOf(last Node, count func(Node) int) VectorClock {
	counts := make([]byte, 0, last*countSize)
	for n := Node(1); n <= last; n++ {
		counts = binary.BigEndian.AppendUint64(counts, uint64(count(n)))
	}
	return VectorClock{string(counts)}
}

func (c VectorClock) last() Node { return Node(len(c.counts) / countSize) }

// knows reports whether c knows of every event that d does.
func (c VectorClock) knows(d VectorClock) bool {
	merged := c
	merged.Merge(d)
	return merged == c
}

func (c VectorClock) events() (total int) {
	for n := Node(1); n <= c.last(); n++ {
		total += c.Of(n)
	}
	return total
}
