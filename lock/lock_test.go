package lock_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dmxcheck/dmxcheck/examples/rwlock"
	"github.com/dmxcheck/dmxcheck/examples/semaphore"
	"github.com/dmxcheck/dmxcheck/lock"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// The tests that speak of time run under synctest, whose clock moves only when all wait.

func lockWithin(node *lock.Node, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err := node.Lock(ctx)
	return err
}

func TestProtocolsExcludeInMemory(t *testing.T) {
	contend(t, inMemory(t, protocols.RicartAgrawala{}, 5), 200)
	contend(t, inMemory(t, protocols.Lamport{}, 5), 200)
	contend(t, inMemory(t, protocols.Central{}, 5), 200)
	contend(t, inMemory(t, protocols.SuzukiKasami{}, 5), 200)
	contend(t, inMemory(t, protocols.RicartAgrawala{}, 1), 10)
}

func TestGoroutinesTakeTurnsAtOneNode(t *testing.T) {
	nodes := inMemory(t, protocols.RicartAgrawala{}, 2)
	contend(t, []*lock.Node{nodes[0], nodes[0], nodes[0], nodes[1]}, 200)
}

func TestLatencyDelaysEachMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := startAll(t, protocols.RicartAgrawala{}, lock.Memory(3, time.Second))
		began := time.Now()
		mustLock(t, nodes[0])
		if took := time.Since(began); took != 2*time.Second {
			t.Errorf("a request and its replies took %v", took)
		}
		closeAll(nodes)
		time.Sleep(time.Second)
	})
}

func TestACancelledLockLeavesNothingHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := inMemory(t, protocols.RicartAgrawala{}, 3)
		mustLock(t, nodes[0])
		wantIs(t, lockWithin(nodes[1], time.Second), context.DeadlineExceeded)
		wantIs(t, lockWithin(nodes[1], time.Second), context.DeadlineExceeded)
		wantIs(t, nodes[1].Unlock(), lock.ErrNotHeld)
		mustUnlock(t, nodes[0])
		contend(t, nodes, 3)
	})
}

func TestCancellationsRaceWithGrants(t *testing.T) {
	nodes := inMemory(t, protocols.RicartAgrawala{}, 3)
	var requesters sync.WaitGroup
	for _, node := range nodes {
		requesters.Go(func() {
			for i := range 500 {
				if lockWithin(node, time.Duration(i%50)*time.Microsecond) == nil {
					_ = node.Unlock()
				}
			}
		})
	}
	requesters.Wait()
	contend(t, nodes, 3)
}

func TestPermitsAndWithdrawnRequests(t *testing.T) {
	for _, keepsPlace := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			nodes := inMemory(t, semaphore.Semaphore{KeepsPlace: keepsPlace}, 4)
			mustLock(t, nodes[0])
			mustLock(t, nodes[1])
			wantIs(t, lockWithin(nodes[2], time.Second), context.DeadlineExceeded)
			mustUnlock(t, nodes[0])
			// As in the model, the flawed semaphore has given the permit to the cancelled wait.
			if err := lockWithin(nodes[3], time.Second); (err != nil) != keepsPlace {
				t.Errorf("with KeepsPlace=%v, the free permit gives %v", keepsPlace, err)
			}
		})
	}
}

func TestSharedHoldersKeepOutAnExclusiveOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := inMemory(t, rwlock.RWLock{}, 3)
		for _, reader := range nodes[:2] {
			_, err := reader.LockShared(t.Context())
			wantIs(t, err, nil)
		}
		wantIs(t, lockWithin(nodes[2], time.Second), context.DeadlineExceeded)
		mustUnlock(t, nodes[0])
		mustUnlock(t, nodes[1])
		mustLock(t, nodes[2])
	})
}

func TestALeaseGivesUpAndStepsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := inMemory(t, protocols.TimedLease{}, 2)
		began := time.Now()
		held := mustLock(t, nodes[0])
		wantIs(t, lockWithin(nodes[1], time.Second), lock.ErrGaveUp)
		<-held.Done()
		wantIs(t, context.Cause(held), lock.ErrSteppedDown)
		if took := time.Since(began); took != 10*time.Second {
			t.Errorf("the hold lasted %v", took)
		}
		synctest.Wait()
		successor := mustLock(t, nodes[1])
		wantIs(t, nodes[0].Unlock(), lock.ErrSteppedDown)
		synctest.Wait()
		wantIs(t, successor.Err(), nil)
	})
}

func TestALockerAsksAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := inMemory(t, protocols.TimedLease{}, 2)
		mustLock(t, nodes[0])
		time.AfterFunc(20*time.Millisecond, func() { _ = nodes[0].Unlock() })
		locker := nodes[1].Locker()
		locker.Lock()
		wantIs(t, nodes[0].Unlock(), lock.ErrNotHeld)
		locker.Unlock()
	})
}

func TestAHoldOutlastsTheContextOfItsLock(t *testing.T) {
	nodes := inMemory(t, protocols.RicartAgrawala{}, 2)
	ctx, cancel := context.WithCancel(t.Context())
	held, err := nodes[0].Lock(ctx)
	wantIs(t, err, nil)
	cancel()
	wantIs(t, held.Err(), nil)
	mustUnlock(t, nodes[0])
	wantIs(t, held.Err(), context.Canceled)
}

func TestATimerWithoutADurationGetsOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := inMemory(t, protocols.Lease{}, 2, lock.Timer("expiry", time.Hour))
		began := time.Now()
		mustLock(t, nodes[0])
		mustLock(t, nodes[1])
		if took := time.Since(began); took != time.Hour {
			t.Errorf("the lease ran out after %v", took)
		}
	})
}

func TestALostPeerStopsANode(t *testing.T) {
	nodes := inMemory(t, protocols.RicartAgrawala{}, 3)
	held := mustLock(t, nodes[0])
	nodes[1].Close()
	_, err := nodes[2].Lock(t.Context())
	wantIs(t, err, lock.ErrPeerLost)
	<-held.Done()
	wantIs(t, context.Cause(held), lock.ErrPeerLost)
	wantIs(t, nodes[0].Unlock(), lock.ErrPeerLost)
	wantIs(t, nodes[1].Err(), lock.ErrClosed)
}

func TestARingSurvivesTheCrashOfItsHolder(t *testing.T) {
	nodes := inMemory(t, protocols.FTRing{}, 3, lock.Survive(1))
	mustLock(t, nodes[0])
	nodes[0].Close()
	contend(t, nodes[1:], 20)
}

func TestTheNetworkIsCausalInMemory(t *testing.T) { contend(t, inMemory(t, relay{}, 3)[:1], 2000) }

type panics struct{}

func (panics) Step(int, model.Event[int], model.Effects[int]) int { panic("oops") }

func TestAMistakeStopsTheNodeAndNotTheProgram(t *testing.T) {
	_, err := inMemory(t, panics{}, 1)[0].Lock(t.Context())
	wantText(t, err, "P1, handling its request, panics: oops")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("the disk is full") }

func TestMisuseIsNamed(t *testing.T) {
	ctx, central := t.Context(), protocols.Central{}
	memory := lock.Memory(2, 0)
	nodes := startAll(t, central, memory, lock.Log(fullDisk{}))
	errorOf := func(_ any, err error) error { return err }
	wantText(t, errorOf(nodes[2].Lock(ctx)), "S1 is a helper")
	wantText(t, errorOf(nodes[0].LockShared(ctx)), "central has no shared requests")
	wantText(t, errorOf(lock.Start(ctx, central, 1, memory)), "P1 has been started before")
	wantText(t, errorOf(lock.Start(ctx, central, 3, memory)), "P3 is not one of the nodes")
	wantText(t, errorOf(lock.Start(ctx, protocols.Ring{}, 1, memory)), "the other nodes run central with N=2")
	wantText(t, errorOf(lock.StartAll(ctx, central, lock.Memory(0, 0))), "N must be from 1 to 100")
	wantText(t, errorOf(lock.StartAll(ctx, central, lock.Memory(2, -1))), "negative")
	wantText(t, errorOf(lock.StartAll(ctx, central, lock.Memory(2, 0), lock.Timer("t", 0))), "positive duration")
	contend(t, nodes, 3)
	wantText(t, nodes[0].Close(), "the log is incomplete: the disk is full")
}
