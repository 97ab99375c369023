package random

import (
	"fmt"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// BenchmarkSteps measures one core, with all the default properties. An operation
// is a step. N=100 has a hundred times as many messages in flight as N=10.
func BenchmarkSteps(b *testing.B) {
	for _, nodes := range []int{10, 100} {
		for family, name := range []string{"unprompted", "fifo"} {
			b.Run(fmt.Sprintf("ricart-agrawala/N=%d/%s", nodes, name), func(b *testing.B) {
				sys, err := system.New(system.Of(protocols.RicartAgrawala{}),
					model.Settings{Nodes: nodes, Rounds: model.Rounds{3}})
				if err != nil {
					b.Fatal(err)
				}
				chosen, _ := properties.Select(sys.Protocol())
				s := Searches(sys, chosen, Plan{Shards: 1, Workers: 1})[family]
				s.Pilot(b.Context(), 0)
				r := s.newRunner()
				b.ReportAllocs()
				b.ResetTimer()
				for r.Steps < int64(b.N) {
					r.play(b.Context(), 1, r.Runs, s.Targets)
				}
				b.ReportMetric(float64(r.Steps)/b.Elapsed().Seconds()/1e6, "Msteps/s")
			})
		}
	}
}
