package properties

import (
	"github.com/dmxcheck/dmxcheck/internal/linearize/simulated"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Linearize has porcupine judge a run as its applications saw it, and says what is
// wrong, if anything. Each calls acquire, reads a shared counter once that returns,
// and as it exits writes back one more and calls release.
//
// This is a second opinion on mutex: nothing here counts who is inside.
func Linearize(w *system.World) error {
	var (
		events  []simulated.Event
		counter int
		read    [model.MaxNodes + 1]int
	)
	for _, turn := range w.Turns() {
		add := func(action simulated.Action, value int) {
			events = append(events, simulated.Event{Client: int(turn.Node), Action: action, Value: value})
		}
		if turn.To == model.Down {
			add(simulated.Crashed, 0)
			continue
		}
		if turn.From == model.Idle {
			add(simulated.AcquireCalled, 0)
		}
		if turn.To == model.Critical {
			read[turn.Node] = counter
			add(simulated.AcquireReturned, 0)
			add(simulated.CounterRead, counter)
		}
		if turn.From == model.Critical {
			counter = read[turn.Node] + 1
			add(simulated.CounterWritten, counter)
			add(simulated.Released, 0)
		}
	}
	return simulated.Check(events)
}
