package live

import (
	"context"
	"errors"
	"fmt"

	"github.com/dmxcheck/dmxcheck/internal/steplog"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// losePeer goes on as the model does after a crash, unless that is one crash too many.
func (n *Node) losePeer(peer model.Node, cause error) {
	// A node that shuts down leaves once all have said that they are finished.
	expected := errors.Is(cause, ErrLeft) && !n.unfinished.Has(peer) && !n.unfinished.Has(n.self)
	if !expected {
		n.crashes++
		if n.crashes > n.options.Survive {
			n.stop(fmt.Errorf("%w: %v: %w", ErrPeerLost, peer, cause))
			return
		}
		n.log(steplog.Entry{Event: steplog.Lost, Peer: peer})
	}
	n.noteFinished(peer)
	if n.sys.About().Detector {
		n.step(&system.Step{Kind: model.Suspect}, &system.Message{From: peer, To: n.self})
	}
}

func (n *Node) noteFinished(node model.Node) {
	if !n.unfinished.Has(node) {
		return
	}
	n.unfinished.Remove(node)
	if n.unfinished.Len() == 0 {
		close(n.allFinished)
	}
}

// Shutdown waits for the lock to be unlocked, serves the other nodes until each of them
// shuts down too, and closes. It closes as well if it fails.
func (n *Node) Shutdown(ctx context.Context) error {
	defer n.Close()
	if err := n.takeTurn(ctx); err != nil {
		return err
	}
	n.mu.Lock()
	if n.err == nil {
		n.send(toAllOthers(n.sys, n.self), &Note{Finished: true})
	}
	n.noteFinished(n.self)
	n.mu.Unlock()
	select {
	case <-n.allFinished:
		return nil
	case <-n.stopped:
		return n.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close stops the node, and waits until the others have been told.
func (n *Node) Close() {
	n.Stop(ErrClosed)
	<-n.closed
}

// Stop implements [Receiver].
func (n *Node) Stop(cause error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stop(cause)
}

// stop is a crash: the node takes no further step, not even an exit.
func (n *Node) stop(cause error) {
	if n.err != nil {
		return
	}
	n.err = fmt.Errorf("%v has stopped: %w", n.self, cause)
	for _, t := range n.timers {
		t.alarm.Stop()
	}
	n.log(steplog.Entry{Event: steplog.Stop})
	n.tellCaller()
	close(n.stopped)
	go func() {
		n.link.Close()
		close(n.closed)
	}()
}

// Done is closed when the node has stopped.
func (n *Node) Done() <-chan struct{} { return n.stopped }

// Err is why the node has stopped, or nil.
func (n *Node) Err() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.err
}
