package turns

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on the fake clock of synctest.

func job(run func(context.Context, *Turn) error) Job { return Job{Run: run, Resumed: func() {}} }

// work counts the seconds that it gets, up to those that it needs.
func work(needs int, got *int) Job {
	return job(func(ctx context.Context, turn *Turn) error {
		ctx = turn.Pausing(ctx)
		for *got < needs && ctx.Err() == nil {
			time.Sleep(time.Second)
			*got++
		}
		return nil
	})
}

func take(t *testing.T, jobs ...Job) error {
	ctx, cancel := context.WithTimeout(t.Context(), 160*time.Second)
	defer cancel()
	return Take(ctx, jobs)
}

func TestNoJobStarvesAndNoWorkIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var endless, long, short int
		if err := take(t, work(1000, &endless), work(60, &long), work(15, &short)); err != nil {
			t.Fatal(err)
		}
		if total := endless + long + short; long != 60 || short != 15 || total < 160 || total > 161 {
			t.Errorf("the jobs got %d, %d and %d seconds of 160", endless, long, short)
		}
	})
}

func TestAFailureEndsTheOtherJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var before, after int
		failure := errors.New("failure")
		err := take(
			t,
			work(1000, &before),
			job(func(context.Context, *Turn) error { return failure }),
			work(1000, &after),
		)
		if !errors.Is(err, failure) || before > 25 || after > 0 {
			t.Errorf("got %v, and the others %d and %d seconds", err, before, after)
		}
	})
}

func TestAJobThatNeedsAllMemoryGoesLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var other, seen int
		greedy := job(func(_ context.Context, turn *Turn) error {
			if turn.Crowded() {
				turn.AwaitAllMemory()
			}
			seen = other
			if turn.Crowded() {
				return errors.New("still crowded")
			}
			return nil
		})
		if err := take(t, work(50, &other), greedy); err != nil || seen != 50 {
			t.Errorf("got %v, and it went on after %d of the other's 50 seconds", err, seen)
		}
	})
}
