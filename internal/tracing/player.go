package tracing

import (
	"errors"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// A player takes steps, and writes them into a trace.
type player struct {
	*properties.Monitor
	w *system.World
}

func newPlayer(sys *system.System, judged ...properties.Property) *player {
	w := sys.Start()
	return &player{properties.NewMonitor(w, judged...), w}
}

var errOutOfBounds = errors.New("the run leaves the protocol's bounds")

// take adds an enabled step to t. Its error is a mistake, or errOutOfBounds.
func (p *player) take(t *counterexamples.Trace, step system.Step) error {
	if err := p.write(t, step); err != nil {
		return err
	}
	return p.checkBounds()
}

func (p *player) checkBounds() error {
	out, err := p.OutOfBounds()
	if out {
		return errOutOfBounds
	}
	return err
}

// write does an enabled step and appends it to t, even if it fails.
func (p *player) write(t *counterexamples.Trace, step system.Step) error {
	w := p.w
	taken := counterexamples.Step{Text: Describe(w, step), Kind: step.Kind.String(), Node: step.Node, Peer: step.Peer}
	if system.Consumes(step.Kind) {
		taken.Message = w.Channel(step.Peer, step.Node)[step.Index].ID
	}
	outcome, err := p.Do(step)
	for i, m := range outcome.Sends {
		taken.Sends = append(taken.Sends, messageOf(m, outcome.FirstID+i))
	}
	taken.After, taken.Failed = stateOf(w, step.Node), err != nil
	t.Steps = append(t.Steps, taken)
	return err
}
