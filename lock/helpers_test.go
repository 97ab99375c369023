package lock_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dmxcheck/dmxcheck/lock"
	"github.com/dmxcheck/dmxcheck/model"
)

func inMemory[S, M any](t testing.TB, p model.Protocol[S, M], n int, options ...lock.Option) []*lock.Node {
	t.Helper()
	return startAll(t, p, lock.Memory(n, 0), options...)
}

func startAll[S, M any](t testing.TB, p model.Protocol[S, M], via lock.Transport, with ...lock.Option) []*lock.Node {
	t.Helper()
	nodes, err := lock.StartAll(t.Context(), p, via, with...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { closeAll(nodes) })
	return nodes
}

func closeAll(nodes []*lock.Node) {
	var closing sync.WaitGroup
	for _, node := range nodes {
		closing.Go(func() { node.Close() })
	}
	closing.Wait()
}

func mustLock(t *testing.T, node *lock.Node) context.Context {
	t.Helper()
	held, err := node.Lock(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return held
}

func mustUnlock(t *testing.T, node *lock.Node) {
	t.Helper()
	if err := node.Unlock(); err != nil {
		t.Fatal(err)
	}
}

func wantIs(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

func wantText(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

// contend has each node that is no helper take the lock many times, and fails on an overlap.
func contend(t *testing.T, nodes []*lock.Node, rounds int) {
	t.Helper()
	var inside atomic.Int32
	var requesters sync.WaitGroup
	for _, node := range nodes {
		requesters.Go(func() {
			for i := 0; i < rounds && !node.Self().IsHelper(); i++ {
				if _, err := node.Lock(t.Context()); err != nil {
					t.Error(err)
					return
				}
				if inside.Add(1) > 1 {
					t.Errorf("%v is not alone inside", node.Self())
				}
				runtime.Gosched()
				inside.Add(-1)
				if err := node.Unlock(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	requesters.Wait()
}

// relay needs a causal network. P1 writes to P3 and then to P2, which tells P3, and P3
// panics unless it has heard from P1 by then. It lets only P1 request.
type relay struct{}

func (relay) About() model.About { return model.About{Network: model.Causal} }

func (relay) Step(direct int, e model.Event[int], out model.Effects[int]) int {
	switch {
	case e.Kind == model.Request:
		direct++
		out.Send(2, direct)
		out.Send(3, direct)
	case e.Kind != model.Deliver:
	case out.Self() == 1:
		out.Enter()
	case out.Self() == 2:
		out.Send(3, e.Msg)
	case e.From == 1:
		direct = e.Msg
	case e.Msg != direct:
		panic("the effect has overtaken its cause")
	default:
		out.Send(1, 0)
	}
	return direct
}
