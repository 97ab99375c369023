// Package protocols holds the built-in algorithms. They use package model and
// nothing else, exactly as a protocol of your own does.
package protocols

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Kind is the name of a message, such as REQUEST.
type Kind string

// The messages that several protocols share.
const (
	request Kind = "REQUEST"
	reply   Kind = "REPLY"
	release Kind = "RELEASE"
	grant   Kind = "GRANT"
	token   Kind = "TOKEN"
	ok      Kind = "OK"
	busy    Kind = "BUSY"
)

// The timers that several protocols share.
const (
	deadline  = "deadline"
	expiry    = "expiry"
	heartbeat = "heartbeat"
	retry     = "retry"
	timeout   = "timeout"
)

// server is the first helper, S1.
var server = model.Helper(1)

// exclusionAndProgress is what a real lock promises. It does not serve requests in order.
var exclusionAndProgress = []string{"mutex", "deadlock", "starvation"}

// withdraw ends a node's wait or hold, if it has one.
func withdraw[M any](out model.Effects[M]) {
	switch out.Phase() {
	case model.Waiting:
		out.GiveUp()
	case model.Critical:
		out.StepDown()
	}
}

// A Message is a kind, and where it matters the timestamp of the request that it
// is about.
type Message struct {
	Kind Kind
	TS   model.Stamp
}

// A Queue is a line of requests. An empty one is always nil, because nil and
// empty would be two states.
type Queue[T comparable] []T

// head returns the first in line, or the zero T.
func (q Queue[T]) head() (first T) {
	if len(q) > 0 {
		first = q[0]
	}
	return first
}

// pop takes the head off the queue, if there is one.
func (q *Queue[T]) pop() T {
	first := q.head()
	q.remove(first)
	return first
}

// remove takes out the first that equals item, if any does.
func (q *Queue[T]) remove(item T) {
	if i := slices.Index(*q, item); i >= 0 {
		*q = slices.Delete(*q, i, i+1)
	}
	if len(*q) == 0 {
		*q = nil
	}
}

// insert adds an item to a sorted queue.
func (q *Queue[T]) insert(item T, compare func(T, T) int) {
	i, _ := slices.BinarySearchFunc(*q, item, compare)
	*q = slices.Insert(*q, i, item)
}

// requestsOf lists a node's requests in the order of the queue.
func requestsOf(node model.Node, q Queue[model.Ticket]) (own Queue[model.Ticket]) {
	for _, ticket := range q {
		if ticket.Node == node {
			own = append(own, ticket)
		}
	}
	return own
}
