// Package turns shares a time limit among searches that each want every core.
//
// A search that has had its share is paused, not ended, so none of its work is lost.
// It is paused inside its context's Err method, which every search calls often.
package turns

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// perLimit is how many turns a time limit is cut into. Turns are long, so that most
// jobs end within their first, and never hold memory side by side.
const perLimit = 16

// A Job is work that takes turns.
type Job struct {
	Run func(context.Context, *Turn) error
	// Resumed is called as each of its turns begins.
	Resumed func()
}

// A Turn is one job's right to run. A nil Turn never ends.
type Turn struct {
	*schedule
	resumed func()
	over    atomic.Bool

	// mu holds back the job's other workers while one of them waits for the next turn.
	mu              sync.Mutex
	timer           *time.Timer
	alone, finished bool
}

type schedule struct {
	length time.Duration
	// running is full while a job runs. The others queue to fill it.
	running chan struct{}
	// sharing counts the unfinished jobs that have not asked for all the memory.
	sharing sync.WaitGroup
	// allMemory is full while a job has it.
	allMemory chan struct{}
	// underWay counts the jobs that may hold memory.
	underWay atomic.Int32
}

// Take runs the jobs one at a time, and returns the first error. Unless ctx has a
// deadline, each runs to its end before the next begins.
func Take(ctx context.Context, jobs []Job) error {
	deadline, limited := ctx.Deadline()
	if !limited || len(jobs) == 1 {
		for _, job := range jobs {
			job.Resumed()
			if err := job.Run(ctx, nil); err != nil {
				return err
			}
		}
		return nil
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &schedule{
		length:    time.Until(deadline) / perLimit,
		running:   make(chan struct{}, 1),
		allMemory: make(chan struct{}, 1),
	}
	s.sharing.Add(len(jobs))
	var group sync.WaitGroup
	var failure error // written only during a turn
	for _, job := range jobs {
		t := &Turn{schedule: s, resumed: job.Resumed}
		t.begin()
		s.underWay.Add(1)
		group.Go(func() {
			defer t.finish()
			if failure != nil {
				return
			}
			if err := job.Run(ctx, t); err != nil && failure == nil {
				failure = err
				cancel()
			}
		})
	}
	group.Wait()
	return failure
}

func (t *Turn) begin() {
	t.running <- struct{}{}
	t.over.Store(false)
	t.timer = time.AfterFunc(t.length, func() { t.over.Store(true) })
	t.resumed()
}

func (t *Turn) end() {
	t.timer.Stop()
	<-t.running
}

func (t *Turn) finish() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finished = true
	t.underWay.Add(-1)
	if t.alone {
		<-t.allMemory
	} else {
		t.sharing.Done()
	}
	t.end()
}

// Pausing returns a context whose Err, once the turn is over, waits for the next.
func (t *Turn) Pausing(ctx context.Context) context.Context {
	if t == nil {
		return ctx
	}
	return pausing{ctx, t}
}

type pausing struct {
	context.Context
	turn *Turn
}

func (p pausing) Err() error {
	if p.turn.over.Load() {
		p.turn.next()
	}
	return p.Context.Err()
}

func (t *Turn) next() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over.Load() && !t.finished {
		t.end()
		t.begin()
	}
}

// Crowded reports whether other jobs are paused, and so may hold memory.
func (t *Turn) Crowded() bool { return t != nil && !t.alone && t.underWay.Load() > 1 }

// AwaitAllMemory is for a [Turn.Crowded] job that has run out of memory and given its
// own back. It returns once each other job has finished or is waiting here too.
func (t *Turn) AwaitAllMemory() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.underWay.Add(-1)
	t.sharing.Done()
	t.end()
	t.sharing.Wait()
	t.allMemory <- struct{}{}
	t.alone = true
	t.begin()
	t.underWay.Add(1)
}
