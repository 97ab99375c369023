package system

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"
)

// A step counts as endless once it has been seen running at this many ticks.
// Counting ticks, not time, forgives a process that was suspended.
const (
	tick     = 100 * time.Millisecond
	patience = 30
)

var endless = "never returns: it was still running after " + (patience * tick).String()

// A watchdog knows a system's Steppers, and the mistakes that running a step once
// would not show.
type watchdog struct {
	mu       sync.Mutex
	steppers []*sighting
	mistakes atomic.Pointer[map[string]*Mistake]
	// sideEffect is the first step that was seen to change something outside its state.
	sideEffect atomic.Pointer[Mistake]
	// Rules are counted together, whichever goroutine judges them.
	rulesBegun, rulesEnded atomic.Uint64
}

type sighting struct {
	stepper weak.Pointer[Stepper]
	calls   uint64
	ticks   int
}

// outOfPatience is told at each tick how far a count of calls has got, and whether
// one is running.
func (s *sighting) outOfPatience(calls uint64, running bool) bool {
	s.ticks++
	if !running || calls != s.calls {
		s.calls, s.ticks = calls, 0
	}
	return s.ticks == patience
}

func (w *watchdog) add(st *Stepper) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.steppers) == cap(w.steppers) {
		w.steppers = slices.DeleteFunc(w.steppers, func(s *sighting) bool { return s.stepper.Value() == nil })
		w.steppers = slices.Grow(w.steppers, len(w.steppers))
	}
	w.steppers = append(w.steppers, &sighting{stepper: weak.Make(st)})
}

// stuck returns the calls that have just run out of patience.
func (w *watchdog) stuck() (calls []Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.steppers {
		st := s.stepper.Value()
		if st == nil {
			continue
		}
		if now := st.calls.Load(); s.outOfPatience(now, now%2 == 1) {
			calls = append(calls, st.call)
		}
	}
	return calls
}

// remember makes every later run of a call fail in the same way.
func (s *System) remember(c Call, problem string) *Mistake {
	s.watchdog.mu.Lock()
	defer s.watchdog.mu.Unlock()
	mistake := c.blame(problem)
	all := map[string]*Mistake{string(s.AppendCallKey(nil, c)): mistake}
	if known := s.watchdog.mistakes.Load(); known != nil {
		maps.Copy(all, *known)
	}
	s.watchdog.mistakes.Store(&all)
	return mistake
}

func (s *System) knownMistake(c *Call) *Mistake {
	if known := s.watchdog.mistakes.Load(); known != nil {
		return (*known)[string(s.AppendCallKey(nil, *c))]
	}
	return nil
}

// Erratic reports whether some step has been found endless or nondeterministic.
func (s *System) Erratic() bool { return s.watchdog.mistakes.Load() != nil }

// Guard runs a job that takes steps of s. Go cannot stop a step that never
// returns, so Guard abandons the job and starts it again; that step then fails
// at once with a [*Mistake], and the job can report how it got there.
// It also starts the job again, without renumbering, if a step reads a stamp's number.
// Only one Guard may watch a System at a time.
func Guard[T any](ctx context.Context, s *System, job func(context.Context) (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	attempt := func() (outcome, bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		done := make(chan outcome, 1)
		go func() {
			value, err := job(ctx)
			done <- outcome{value, err}
		}()
		for rules := (sighting{}); ; {
			select {
			case result := <-done:
				if s.renumbersWrongly() {
					s.stampReads.keepNumbers.Store(true)
					return outcome{}, false
				}
				return result, true
			case <-ticker.C:
			}
			if s.renumbersWrongly() {
				cancel()
			}
			if ended := s.watchdog.rulesEnded.Load(); rules.outOfPatience(ended, s.watchdog.rulesBegun.Load() > ended) {
				return outcome{err: errors.New("one of the rules " + endless)}, true
			}
			stuck := s.watchdog.stuck()
			for _, c := range stuck {
				_ = s.remember(c, endless)
			}
			if stuck != nil {
				return outcome{}, false
			}
		}
	}
	for {
		if result, finished := attempt(); finished {
			return result.value, result.err
		}
	}
}
