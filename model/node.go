package model

import (
	"encoding/json"
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"
)

// The most nodes and helpers that a system may have.
const (
	MaxNodes   = 100
	MaxHelpers = 16
)

// A Node names a participant: Node(1) is P1, and Helper(1) is S1. The zero Node
// stands for nobody.
type Node int

// Helper returns the helper node Si, counting from 1.
func Helper(i int) Node { return Node(MaxNodes + i) }

// IsHelper reports whether n is one of S1, S2, ...
func (n Node) IsHelper() bool { return n > MaxNodes }

func (n Node) String() string {
	switch {
	case n == 0:
		return "none"
	case n.IsHelper():
		return "S" + strconv.Itoa(int(n)-MaxNodes)
	default:
		return "P" + strconv.Itoa(int(n))
	}
}

// MarshalText returns the node's name.
func (n Node) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalText reads P3, S1 or a bare 3, in either case.
func (n *Node) UnmarshalText(text []byte) error {
	name := strings.ToUpper(strings.TrimSpace(string(text)))
	digits, isHelper := strings.CutPrefix(name, "S")
	if !isHelper {
		digits = strings.TrimPrefix(name, "P")
	}
	number, err := strconv.ParseUint(digits, 10, 8)
	node := Node(number)
	if isHelper {
		node = Helper(int(number))
	}
	if err != nil || !node.possible() || node.IsHelper() != isHelper {
		return fmt.Errorf("%q is not a node: want P1..P%d or S1..S%d", text, MaxNodes, MaxHelpers)
	}
	*n = node
	return nil
}

// UnmarshalJSON reads a node's name, or "none", as which the zero Node is written.
func (n *Node) UnmarshalJSON(data []byte) error {
	var name *string
	if err := json.Unmarshal(data, &name); err != nil || name == nil {
		return err
	}
	if *name == Node(0).String() {
		*n = 0
		return nil
	}
	return n.UnmarshalText([]byte(*name))
}

// A Set is a set of nodes. It is a plain value: the zero Set is empty,
// assignment copies it, and == compares it.
type Set struct{ words [2]uint64 }

// SetOf returns the set of the given nodes.
func SetOf(nodes ...Node) Set {
	var s Set
	for _, n := range nodes {
		s.Add(n)
	}
	return s
}

// Add puts n in the set.
func (s *Set) Add(n Node) {
	if !n.possible() {
		panic(fmt.Sprintf("there is no node %v to add to a set", n))
	}
	s.words[n>>6] |= 1 << (n & 63)
}

// Remove takes n out of the set, if it is there.
func (s *Set) Remove(n Node) {
	if n.possible() {
		s.words[n>>6] &^= 1 << (n & 63)
	}
}

// Has reports whether n is in the set.
func (s Set) Has(n Node) bool { return n.possible() && s.words[n>>6]&(1<<(n&63)) != 0 }

// Len is the number of nodes in the set.
func (s Set) Len() int { return bits.OnesCount64(s.words[0]) + bits.OnesCount64(s.words[1]) }

// Union returns the nodes that are in s or in t.
func (s Set) Union(t Set) Set {
	return Set{[2]uint64{s.words[0] | t.words[0], s.words[1] | t.words[1]}}
}

// Intersect returns the nodes that are in both s and t.
func (s Set) Intersect(t Set) Set { return s.Minus(s.Minus(t)) }

// Minus returns the nodes of s that are not in t.
func (s Set) Minus(t Set) Set {
	return Set{[2]uint64{s.words[0] &^ t.words[0], s.words[1] &^ t.words[1]}}
}

// All yields the nodes in order, helpers last.
func (s Set) All() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield(Node(i<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

func (s Set) String() string {
	var names []string
	for n := range s.All() {
		names = append(names, n.String())
	}
	return "{" + strings.Join(names, ",") + "}"
}

// MarshalText writes the set as {P1,P3}.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads nodes between commas, with or without the braces.
func (s *Set) UnmarshalText(text []byte) error {
	names := strings.TrimSpace(string(text))
	if strings.HasPrefix(names, "{") && strings.HasSuffix(names, "}") {
		names = strings.TrimSpace(names[1 : len(names)-1])
	}
	var set Set
	if names != "" {
		for name := range strings.SplitSeq(names, ",") {
			var n Node
			if err := n.UnmarshalText([]byte(name)); err != nil {
				return err
			}
			set.Add(n)
		}
	}
	*s = set
	return nil
}

func (n Node) possible() bool { return n >= 1 && n <= MaxNodes+MaxHelpers }
