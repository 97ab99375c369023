package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Settings are the bounds and assumptions under which a protocol runs.
type Settings struct {
	// Nodes is N, the number of nodes P1..PN.
	Nodes int `json:"nodes"`
	// Requesters may ask for the lock. By default all nodes may.
	Requesters []Node `json:"requesters"`
	// Rounds is how often they may ask.
	Rounds Rounds `json:"rounds"`
	// Network defaults to the one that the protocol declares.
	Network Network `json:"network"`
	// Faults is the most that one run may suffer.
	Faults Faults `json:"faults,omitzero"`
	// CrashIdleOnly lets only nodes crash that have never requested.
	CrashIdleOnly bool `json:"crash_idle_only,omitempty"`
	// CrashWho lets only some nodes crash.
	CrashWho Group `json:"crash_who,omitempty"`
	// Timing is for a protocol whose timers have durations.
	Timing Timing `json:"timing,omitzero"`
	// NoPrompts judges fifo by the protocol's own messages alone.
	NoPrompts bool `json:"no_prompts,omitempty"`
}

// String says in one line what is assumed.
func (s Settings) String() string {
	parts := []string{fmt.Sprintf("N=%d", s.Nodes)}
	if len(s.Requesters) > 0 && (len(s.Requesters) < s.Nodes || len(s.Rounds) > 1) {
		parts = append(parts, "requesters "+strings.Trim(fmt.Sprint(s.Requesters), "[]"))
	}
	if len(s.Rounds) > 0 {
		parts = append(parts, s.Rounds.String())
	}
	faults := s.Faults.String()
	if s.CrashIdleOnly {
		faults += " (only nodes that never requested crash)"
	}
	if s.CrashWho != "" {
		faults += " (only " + string(s.CrashWho) + " may crash)"
	}
	parts = append(parts, s.Network.String()+" network", faults)
	if s.Timing != (Timing{}) {
		parts = append(parts, s.Timing.String())
	}
	if s.NoPrompts {
		parts = append(parts, "no prompts")
	}
	return strings.Join(parts, ", ")
}

// Unbounded is the number of rounds that lets a node request any number of times.
const Unbounded = -1

// Rounds holds one number for all requesters, or one for each.
type Rounds []int

func (r Rounds) String() string {
	text, _ := r.MarshalText()
	switch string(text) {
	case "1":
		return "1 round"
	case "inf":
		return "unbounded rounds"
	}
	return string(text) + " rounds"
}

// MarshalText writes 2, 2,1 or inf.
func (r Rounds) MarshalText() ([]byte, error) {
	words := make([]string, len(r))
	for i, count := range r {
		words[i] = strconv.Itoa(count)
		if count == Unbounded {
			words[i] = "inf"
		}
	}
	return []byte(strings.Join(words, ",")), nil
}

// UnmarshalText reads what [Rounds.MarshalText] writes.
func (r *Rounds) UnmarshalText(text []byte) error {
	var rounds Rounds
	for word := range strings.SplitSeq(string(text), ",") {
		word = strings.TrimSpace(word)
		count, err := strconv.Atoi(word)
		if strings.EqualFold(word, "inf") {
			count = Unbounded
		} else if err != nil || count < 1 {
			return fmt.Errorf("%q is not a number of rounds: want 1 or more, or inf", word)
		}
		rounds = append(rounds, count)
	}
	*r = rounds
	return nil
}

// A Network says which messages in flight may be delivered next. None loses or
// duplicates a message, except as [Faults] allow.
type Network uint8

// The networks. The zero Network leaves the choice to the protocol.
const (
	Unordered Network = iota + 1 // any message
	FIFO                         // the oldest between each two nodes
	Causal                       // none before one to the same node that happened before it
)

var networkNames = [...]string{"default", "unordered", "fifo", "causal"}

func (n Network) String() string { return nameOf(networkNames[:], n) }

// MarshalText returns the network's name.
func (n Network) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalText reads unordered, fifo or causal.
func (n *Network) UnmarshalText(text []byte) error {
	i := slices.Index(networkNames[:], strings.ToLower(string(text)))
	if i < 1 {
		return fmt.Errorf("%q is not a network: want fifo, unordered or causal", text)
	}
	*n = Network(i)
	return nil
}
