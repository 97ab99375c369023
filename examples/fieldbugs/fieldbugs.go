// Package fieldbugs holds mistakes that were made in public implementations and
// papers. Each protocol is correct until its Flaw is set, and each flaw is one or
// two lines, marked where they are. The tests show that the checker finds them
// all when it is told nothing but the number of nodes. One more, in Maekawa's
// rules of 1985, is built in as maekawa-1985.
package fieldbugs

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Message is a kind, and the timestamp of the request that it is about.
type Message struct {
	Kind string
	TS   model.Stamp
}

// A Queue holds requests, earliest first.
type Queue []model.Ticket

func (q Queue) with(t model.Ticket) Queue {
	i, _ := slices.BinarySearchFunc(q, t, model.Ticket.Compare)
	return slices.Insert(q, i, t)
}

// without returns nil when nothing is left, because empty would be another state.
func (q Queue) without(t model.Ticket) Queue {
	q = slices.DeleteFunc(q, func(u model.Ticket) bool { return u == t })
	if len(q) == 0 {
		return nil
	}
	return q
}
