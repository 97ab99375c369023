// Package lock runs a protocol as a real lock. Each node takes the same steps, by the
// same code, as it does in the checker.
//
//	node, err := lock.Start(ctx, MyLock{}, self, lock.TCP{Addresses: addresses})
//	...
//	held, err := node.Lock(ctx)
//	...
//	work(held)
//	node.Unlock()
//
// The transport gives the network that the protocol declares, or the node stops. What
// a proof does and does not say about a running lock is in docs/running.md.
package lock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/live"
	"github.com/dmxcheck/dmxcheck/internal/steplog"
	"github.com/dmxcheck/dmxcheck/model"
)

// The errors that a caller may want to tell apart, with [errors.Is].
var (
	// ErrGaveUp is the protocol's answer to a request that it will not grant, as a
	// try-lock's is, or that it granted too late to be of use. Lock may be called again.
	ErrGaveUp = live.ErrGaveUp
	// ErrSteppedDown is why a hold ended before its Unlock, as when a lease runs out.
	ErrSteppedDown = live.ErrSteppedDown
	// ErrNotHeld is an Unlock without a Lock.
	ErrNotHeld = live.ErrNotHeld
	// ErrPeerLost is why a node stops when it loses more peers than [Survive] allows.
	ErrPeerLost = live.ErrPeerLost
	// ErrClosed is why a node stops after Close or Shutdown.
	ErrClosed = live.ErrClosed
)

// A Node is one participant of a running lock. It is safe for concurrent use: a node
// makes one request at a time, so goroutines that share one take turns.
type Node struct {
	node *live.Node
	log  *steplog.Writer // or nil
}

// Self is the node's name.
func (n *Node) Self() model.Node { return n.node.Self() }

// Lock waits until the node is in the critical section. If it returns no error, Unlock
// must follow. The context that it returns has the values of ctx, and ends at Unlock, or
// before that if the node steps down or stops; [context.Cause] says which.
//
// After an error the lock is not held. If ctx ends first, the request is withdrawn or,
// unless the protocol is [model.About.Cancellable], released as soon as it is granted.
func (n *Node) Lock(ctx context.Context) (held context.Context, err error) {
	return n.node.Lock(ctx, false)
}

// LockShared is Lock for a shared request; see [model.About.Shared]. Unlock ends it too.
func (n *Node) LockShared(ctx context.Context) (held context.Context, err error) {
	return n.node.Lock(ctx, true)
}

// Unlock leaves the critical section. If the node had stepped down or stopped, the error
// says so, and the end of the work may not have been protected.
func (n *Node) Unlock() error { return n.node.Unlock() }

// Locker returns the node as a [sync.Locker]. Its Lock asks again whenever the protocol
// gives up. It has no errors to return, so it panics if the node has stopped, and so does
// an Unlock that finds the hold already ended. Use [Node.Lock] if a node may step down.
func (n *Node) Locker() sync.Locker { return locker{n.node} }

type locker struct{ node *live.Node }

// retryPause keeps a Locker from flooding a server that says no.
const retryPause = time.Millisecond

func (l locker) Lock() {
	for {
		err := l.node.Acquire(context.Background(), false, func(error) {})
		if err == nil {
			return
		}
		if !errors.Is(err, ErrGaveUp) {
			panic(err)
		}
		time.Sleep(retryPause)
	}
}

func (l locker) Unlock() {
	if err := l.node.Unlock(); err != nil {
		panic(err)
	}
}

// Shutdown is how a node leaves a lock that others still use. It makes no more requests,
// and goes on answering theirs until every node, helpers included, has called Shutdown.
// Then, or when ctx ends, it closes the node.
func (n *Node) Shutdown(ctx context.Context) error {
	return errors.Join(n.node.Shutdown(ctx), n.Close())
}

// Close stops the node at once, which to the others is a crash. Its only error is that
// the [Log] could not be written.
func (n *Node) Close() error {
	n.node.Close()
	if n.log != nil && n.log.Err() != nil {
		return fmt.Errorf("the log is incomplete: %w", n.log.Err())
	}
	return nil
}

// Done returns a channel that is closed when the node has stopped.
func (n *Node) Done() <-chan struct{} { return n.node.Done() }

// Err says why the node has stopped, and is nil while it runs.
func (n *Node) Err() error { return n.node.Err() }
