package model

import (
	"fmt"
	"strings"
)

// Faults counts the steps that are optional and happen to a system from outside.
type Faults struct {
	Crashes    int `json:"crashes,omitempty"`
	Drops      int `json:"drops,omitempty"`
	Duplicates int `json:"dups,omitempty"`
	// Suspicions are false alarms of the failure detector.
	Suspicions int `json:"suspicions,omitempty"`
	Leaves     int `json:"leaves,omitempty"`
	// Joins is also the number of nodes, the last of P1..PN, that start outside.
	Joins    int `json:"joins,omitempty"`
	Restarts int `json:"restarts,omitempty"`
	// Partitions each cut one node off from all others, until the cut heals.
	Partitions int `json:"partitions,omitempty"`
	// Cancels are waiting requests that the application withdraws.
	Cancels int `json:"cancels,omitempty"`
}

// A faultCount is one field of [Faults], with the words for it.
type faultCount struct {
	kind      Kind
	count     *int
	one, many string
}

func (f *Faults) counts() []faultCount {
	return []faultCount{
		{Crash, &f.Crashes, "crash", "crashes"},
		{Restart, &f.Restarts, "restart", "restarts"},
		{Drop, &f.Drops, "lost message", "lost messages"},
		{Duplicate, &f.Duplicates, "duplicate", "duplicates"},
		{FalseAlarm, &f.Suspicions, "false suspicion", "false suspicions"},
		{Leave, &f.Leaves, "leave", "leaves"},
		{Join, &f.Joins, "join", "joins"},
		{Partition, &f.Partitions, "partition", "partitions"},
		{Cancel, &f.Cancels, "cancelled request", "cancelled requests"},
	}
}

// Of returns the field that counts the steps of a kind, or nil if they are no fault.
func (f *Faults) Of(kind Kind) *int {
	for _, fault := range f.counts() {
		if fault.kind == kind {
			return fault.count
		}
	}
	return nil
}

func (f Faults) String() string {
	var parts []string
	for _, fault := range f.counts() {
		if *fault.count == 1 {
			parts = append(parts, "1 "+fault.one)
		} else if *fault.count != 0 {
			parts = append(parts, fmt.Sprintf("%d %s", *fault.count, fault.many))
		}
	}
	if parts == nil {
		return "no faults"
	}
	return "up to " + strings.Join(parts, " and ")
}

// A Group names some nodes, whatever N is. The zero Group is everyone.
type Group string

// The groups that need no list.
const (
	OnlyNodes   Group = "nodes"   // P1..PN
	OnlyHelpers Group = "helpers" // S1, S2, ...
)

// Only returns the group of the given nodes, which is written as "P1,S2".
func Only(first Node, others ...Node) Group {
	return Group(strings.Trim(SetOf(others...).Union(SetOf(first)).String(), "{}"))
}
