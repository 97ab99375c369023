package properties

import (
	"github.com/dmxcheck/dmxcheck/internal/linearize/simulated"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Linearize has porcupine judge a run as its applications saw it, and says what is
// wrong, if anything. Each calls acquire, reads a shared counter once that returns,
// and as it exits writes back one more and calls release. One that need not be
// alone inside leaves the counter be.
//
// This is a second opinion on mutex: nothing here counts who is inside.
func Linearize(w *system.World) error {
	var (
		events  []simulated.Event
		counter int
		read    [model.MaxNodes + 1]int
	)
	permits := w.System().About().Permits
	for _, turn := range w.Turns() {
		alone := permits == 1 && !turn.Shared
		add := func(action simulated.Action, value int) {
			events = append(events, simulated.Event{
				Client: int(turn.Node), Action: action, Value: value, Shared: turn.Shared,
			})
		}
		if turn.To == model.Down {
			add(simulated.Crashed, 0)
			continue
		}
		if turn.From == model.Idle {
			add(simulated.AcquireCalled, 0)
		}
		if turn.To == model.Critical {
			add(simulated.AcquireReturned, 0)
		}
		if turn.To == model.Critical && alone {
			read[turn.Node] = counter
			add(simulated.CounterRead, counter)
		}
		if turn.From == model.Critical && alone {
			counter = read[turn.Node] + 1
			add(simulated.CounterWritten, counter)
		}
		if turn.From == model.Critical {
			add(simulated.Released, 0)
		}
	}
	return simulated.Check(events, permits)
}
