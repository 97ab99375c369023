package system_test

import (
	"math/rand/v2"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// BenchmarkNewStep is what a search pays for a step that it has not seen before.
func BenchmarkNewStep(b *testing.B) {
	sys, err := system.New(system.Of(protocols.Lamport{}), model.Settings{Nodes: 5, Rounds: model.Rounds{20}})
	if err != nil {
		b.Fatal(err)
	}
	var calls []system.Call
	w, random := sys.Start(), rand.New(rand.NewPCG(1, 1))
	for steps := w.Steps(false); len(steps) > 0; steps = w.Steps(false) {
		step := steps[random.IntN(len(steps))]
		calls = append(calls, w.Call(step))
		if _, err := w.Do(step); err != nil {
			b.Fatal(err)
		}
	}
	stepper := sys.NewStepper()
	for name, take := range map[string]func(system.Call) (system.Reaction, error){
		"React": stepper.React, "Verify": stepper.Verify,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var key []byte
			for i := 0; b.Loop(); i++ {
				r, _ := take(calls[i%len(calls)])
				key = r.Local.AppendKey(key[:0])
			}
		})
	}
}
