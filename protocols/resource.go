package protocols

import (
	"cmp"

	"github.com/dmxcheck/dmxcheck/model"
)

const (
	read  Kind = "READ"
	write Kind = "WRITE"
	done  Kind = "DONE"
)

// LeaseMessage is a message of [Lease] or [Redlock].
type LeaseMessage struct {
	Kind Kind
	// Number is that of a lease, and so its fencing token.
	Number int
	// Attempt is that of a Redlock client; an answer repeats it.
	Attempt int
}

// A resource is what a lease protects: a value on a helper node. A client sends
// READ as it enters and WRITE as it exits, and gives the lock back after DONE.
type resource struct {
	// Version counts the writes accepted.
	Version int
	// Readers have read the value and not yet written. For those that are Stale,
	// another has written since. Only the scenarios depend on these.
	Readers, Stale model.Set
	// Fence is the highest fencing token seen. The client breaks a tie.
	Fence  int
	Fencer model.Node
}

// serve handles a READ or WRITE. With fencing, it refuses one whose token is
// lower than another that it has seen.
func (r *resource) serve(e model.Event[LeaseMessage], out model.Effects[LeaseMessage], fencing bool) {
	r.Readers.Remove(e.From)
	r.Stale.Remove(e.From)
	if e.Msg.Kind == write {
		out.Send(e.From, LeaseMessage{done, e.Msg.Number, e.Msg.Attempt})
	}
	if fencing {
		if cmp.Or(cmp.Compare(e.Msg.Number, r.Fence), cmp.Compare(e.From, r.Fencer)) < 0 {
			return
		}
		r.Fence, r.Fencer = e.Msg.Number, e.From
	}
	if e.Msg.Kind == read {
		r.Readers.Add(e.From)
	} else {
		r.Version, r.Stale = r.Version+1, r.Readers
	}
}

// resourceRules are the scenarios for the resource within a node's variables.
func resourceRules[S any](of func(S) resource) []model.Rule[S, LeaseMessage] {
	type transition = model.Transition[S, LeaseMessage]
	accepted := func(t transition) bool { return of(t.After.Vars(t.Node)).Version > of(t.Before.Vars(t.Node)).Version }
	return []model.Rule[S, LeaseMessage]{{
		Name:  "resource",
		Says:  "the resource never accepts a write from a client whose read is out of date",
		Never: func(t transition) bool { return accepted(t) && of(t.Before.Vars(t.Node)).Stale.Has(t.Event.From) },
	}, {
		Name: "writes-accepted",
		Says: "the resource never refuses a write",
		Never: func(t transition) bool {
			return t.Event.Kind == model.Deliver && t.Event.Msg.Kind == write && !accepted(t)
		},
	}}
}
