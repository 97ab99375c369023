// Package live runs one node of a protocol for real. It takes each step through a
// [system.Runner], by the checker's own code, and adds what the checker only imagines: a
// transport, timers that take time, and callers that wait for the lock.
package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/steplog"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Package lock documents these errors.
var (
	ErrGaveUp      = errors.New("the protocol gave up on the request")
	ErrSteppedDown = errors.New("the node stepped down")
	ErrNotHeld     = errors.New("the lock is not held")
	ErrClosed      = errors.New("the node is closed")
	ErrPeerLost    = errors.New("a peer is lost")
)

// Options are what a node needs besides its protocol and transport.
type Options struct {
	// Survive is how many peers may be lost before the node stops.
	Survive int
	// Timers are the durations of timers that the protocol arms without one.
	Timers map[string]time.Duration
	// Log, unless nil, is told each step before anything comes of it.
	Log func(steplog.Entry)
}

// A Node is safe for concurrent use. It has no goroutine of its own: whoever brings an
// event takes the step.
type Node struct {
	sys     *system.System
	self    model.Node
	link    Link
	options Options
	// turn is full from a call of Lock until its request is over and any hold unlocked.
	turn chan struct{}
	// answered has a signal when the caller's wait is over.
	answered chan struct{}
	// These are closed when all nodes have finished, when this one stops, and when its link has.
	allFinished, stopped, closed chan struct{}

	mu     sync.Mutex
	runner system.Runner
	local  *system.Local // the runner's
	timers map[string]*timer
	// untimed names the timers that have been armed without a duration.
	untimed []string
	order   *causalOrder // nil unless the network is causal
	caller  caller
	// unfinished have neither said that they are finished, nor been lost.
	unfinished     model.Set
	crashes        int
	sent, received int
	err            error
}

// Start runs one node of a system, once the transport has connected it.
func Start(ctx context.Context, sys *system.System, self model.Node, t Transport, options Options) (*Node, error) {
	if !sys.Has(self) {
		return nil, fmt.Errorf("%v is not one of the nodes of %s, which are %v", self, sys.About().Name, sys.Nodes())
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	link, err := t.Open(ctx, sys, self)
	if err != nil {
		return nil, fmt.Errorf("%v cannot start: %w", self, err)
	}
	n := &Node{
		sys: sys, self: self, link: link, options: options,
		turn: make(chan struct{}, 1), answered: make(chan struct{}, 1),
		allFinished: make(chan struct{}), stopped: make(chan struct{}), closed: make(chan struct{}),
		runner: sys.NewRunner(self), timers: map[string]*timer{}, unfinished: model.SetOf(sys.Nodes()...),
	}
	n.local = n.runner.Local()
	if sys.Settings().Network == model.Causal {
		n.order = newCausalOrder(sys, self)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.log(steplog.Entry{Event: steplog.Start})
	n.apply(time.Now())
	link.Start(n)
	return n, nil
}

func (o Options) check() error {
	if o.Survive < 0 {
		return fmt.Errorf("a node cannot survive the loss of %d peers", o.Survive)
	}
	for name, d := range o.Timers {
		if d <= 0 {
			return fmt.Errorf("timer %q must have a positive duration, not %v", name, d)
		}
	}
	return nil
}

// Self is the node's name.
func (n *Node) Self() model.Node { return n.self }

// step takes one step, if the node still runs. Like all the unexported methods that
// follow, it is called with the mutex held.
func (n *Node) step(step *system.Step, consumed *system.Message) {
	if n.err != nil {
		return
	}
	// A step takes no time in the model, so its timers count from its beginning.
	var began time.Time
	if n.sys.About().Timed {
		began = time.Now()
	}
	err := n.runner.Take(step, consumed)
	if n.options.Log != nil {
		n.log(steplog.StepOf(step, consumed, n.runner))
	}
	if err != nil {
		n.stop(err)
		return
	}
	n.apply(began)
}

// apply carries out what a step has decided.
func (n *Node) apply(began time.Time) {
	n.setTimers(n.runner.Armed(), began)
	// A holder learns that it has stepped down before any other node can.
	n.tellCaller()
	if sends := n.runner.Sends(); len(sends) > 0 {
		n.sent += len(sends)
		n.send(sends, n.order.count(sends))
	}
	if n.caller.state == departed {
		n.endRequest()
	}
}

func (n *Node) send(messages []system.Message, note *Note) {
	if err := n.link.Send(messages, note); err != nil {
		n.stop(err)
	}
}

func (n *Node) log(e steplog.Entry) {
	if n.options.Log != nil {
		e.Node, e.Time = n.self, time.Now().UnixNano()
		n.options.Log(e)
	}
}

// Receive implements [Receiver].
func (n *Node) Receive(packets []Packet) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for i := range packets {
		if n.order == nil {
			n.handle(&packets[i])
			continue
		}
		n.order.hold(packets[i])
		for p, ok := n.order.release(); ok; p, ok = n.order.release() {
			n.handle(&p)
		}
	}
}

func (n *Node) handle(p *Packet) {
	n.fireOverdueTimers()
	switch {
	case n.err != nil:
	case !p.IsNotice():
		n.received++
		n.step(&system.Step{Kind: model.Deliver}, &p.Message)
	case p.Finished:
		n.noteFinished(p.From)
	default:
		n.losePeer(p.From, p.Lost)
	}
}

// A Status is what tells a node that is stuck from one that is slow.
type Status struct {
	Phase model.Phase
	// Sent and Received count the protocol's messages, and Timers those that are armed.
	Sent, Received, Timers int
	// Untimed names the timers that have ever been armed without a duration.
	Untimed []string
}

// Status returns the present one.
func (n *Node) Status() Status {
	n.mu.Lock()
	defer n.mu.Unlock()
	return Status{n.local.Phase, n.sent, n.received, len(n.timers), slices.Clone(n.untimed)}
}
