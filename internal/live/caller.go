package live

import (
	"context"
	"fmt"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A caller is the goroutine whose turn it is to use the lock.
type caller struct {
	state   callerState
	endHold func(cause error)
}

type callerState uint8

const (
	absent   callerState = iota
	waiting              // in Lock, for an answer
	answered             // in Lock, and about to wake
	holding              // between Lock and Unlock, even if the node has stepped down
	departed             // out of Lock with an error, while its request may live on
)

// Lock is [Node.Acquire] with a context for the hold. Package lock says what it promises.
func (n *Node) Lock(ctx context.Context, shared bool) (context.Context, error) {
	held, endHold := context.WithCancelCause(context.WithoutCancel(ctx))
	if err := n.Acquire(ctx, shared, endHold); err != nil {
		endHold(err)
		return nil, err
	}
	return held, nil
}

// Acquire makes a request, and waits for the node to enter. If it does, endHold is called
// when the hold ends, maybe more than once.
func (n *Node) Acquire(ctx context.Context, shared bool, endHold func(cause error)) error {
	switch {
	case n.self.IsHelper():
		return fmt.Errorf("%v is a helper, and a helper never requests the lock", n.self)
	case shared && !n.sys.About().Shared:
		return fmt.Errorf("%s has no shared requests", n.sys.About().Name)
	}
	if err := n.takeTurn(ctx); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.fireOverdueTimers()
	n.caller.state = waiting
	n.step(&system.Step{Kind: model.Request, Shared: shared}, nil)
	if n.caller.state == waiting && n.err == nil {
		n.awaitAnswer(ctx)
	}
	select {
	case <-n.answered:
	default:
	}
	// The hold may have run out while this goroutine was waking.
	n.caller.state = answered
	n.fireOverdueTimers()
	if err := n.refusal(ctx); err != nil {
		n.caller.state = departed
		n.withdraw()
		return err
	}
	n.caller = caller{holding, endHold}
	return nil
}

// takeTurn waits until no other goroutine uses this node, which has one request at a time.
func (n *Node) takeTurn(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case n.turn <- struct{}{}:
		return nil
	default:
	}
	select {
	case n.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-n.stopped:
		return n.Err()
	}
}

// awaitAnswer lets go of the mutex while it waits.
func (n *Node) awaitAnswer(ctx context.Context) {
	n.mu.Unlock()
	defer n.mu.Lock()
	if ctx.Done() == nil {
		<-n.answered // which costs half of a select
		return
	}
	select {
	case <-n.answered:
	case <-ctx.Done():
	}
}

// refusal is why the caller does not get the lock, if it does not.
func (n *Node) refusal(ctx context.Context) error {
	switch {
	case n.err != nil:
		return n.err
	case ctx.Err() != nil:
		return ctx.Err()
	case n.local.Phase != model.Critical:
		return ErrGaveUp
	}
	return nil
}

// withdraw takes back the request of a caller that has departed. A protocol that cannot
// do that keeps the request, and the node exits as soon as it enters.
func (n *Node) withdraw() {
	if n.local.Phase == model.Waiting && n.sys.About().Cancellable {
		n.step(&system.Step{Kind: model.Cancel}, nil)
	}
	if n.caller.state == departed {
		n.endRequest()
	}
}

// endRequest passes the turn on, unless the request of the departed caller still waits.
func (n *Node) endRequest() {
	if n.local.Phase == model.Waiting && n.err == nil {
		return
	}
	n.caller = caller{}
	if n.local.Phase == model.Critical {
		n.step(&system.Step{Kind: model.Exit}, nil)
	}
	<-n.turn
}

// tellCaller passes on the end of a wait or of a hold.
func (n *Node) tellCaller() {
	switch {
	case n.caller.state == waiting && (n.local.Phase != model.Waiting || n.err != nil):
		n.caller.state = answered
		n.answered <- struct{}{}
	case n.caller.state == holding && n.err != nil:
		n.caller.endHold(n.err)
	case n.caller.state == holding && n.local.Phase != model.Critical:
		n.caller.endHold(ErrSteppedDown)
	}
}

// Unlock ends the caller's turn. Its error says why the hold had ended before, if it had.
func (n *Node) Unlock() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.caller.state != holding {
		return ErrNotHeld
	}
	n.fireOverdueTimers()
	err := n.err
	if err == nil && n.local.Phase != model.Critical {
		err = ErrSteppedDown
	}
	n.caller.endHold(nil)
	n.endRequest()
	return err
}
