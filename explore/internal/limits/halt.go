package limits

import (
	"errors"
	"fmt"

	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
)

// The reasons, other than its context and a [*GrowthError], why a search stops early.
var (
	ErrMemory = errors.New("the memory limit was reached")
	ErrBudget = errors.New("the budget of states was spent")
)

// A GrowthError says that states seem to have no end, and what keeps growing.
type GrowthError struct{ What, Reached string }

func (e *GrowthError) Error() string {
	return fmt.Sprintf("%s keeps growing (it reached %s)", e.What, e.Reached)
}

type halted struct{ reason error }

// Halt unwinds the goroutine to the nearest [Attempt]. Limits are met deep inside
// inner loops, where returning an error would cost time and clarity.
func Halt(reason error) { panic(halted{reason}) }

// Attempt runs f, and returns the reason if it halts or an off-heap array cannot grow.
func Attempt(f func()) (reason error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case halted:
			reason = cause.reason
		default:
			if err, ok := cause.(error); !ok || !errors.Is(err, offheap.ErrFull) {
				panic(cause)
			}
			reason = ErrMemory
		}
	}()
	f()
	return nil
}
