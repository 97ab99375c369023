package explore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// regularly calls report a few times a second, on another goroutine, until stop returns.
func regularly(report func()) (stop func()) {
	done := make(chan struct{})
	var group sync.WaitGroup
	group.Go(func() {
		for ticks := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-ticks:
				report()
			}
		}
	})
	return func() {
		close(done)
		group.Wait()
	}
}

// whyStopped puts in words what ended a search early.
func whyStopped(cause error) string {
	switch {
	case errors.Is(cause, context.DeadlineExceeded):
		return "the time limit was reached"
	case errors.Is(cause, context.Canceled):
		return "the search was interrupted"
	}
	return fmt.Sprint(cause)
}
