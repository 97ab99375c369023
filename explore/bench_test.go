package explore

import "testing"

// These are for profiling; go run ./bench has the ratios.
func BenchmarkExhaustive(b *testing.B) {
	for _, c := range []struct{ name, flags string }{
		{"lamport", "-proto lamport -n 3 -rounds 4"},
		{"ricart-agrawala", "-proto ricart-agrawala -n 4"},
		{"voting", "-proto voting-rescind -n 3 -rounds 3 -requesters 1,2"},
		{"maekawa", "-proto maekawa-rescind -n 4 -rounds 2"},
		{"crash", "-proto voting-rescind -n 4 -requesters 1,2,3 -crashes 1 -crash-when idle"},
		{"causal", "-proto lamport -n 3 -rounds 2 -net causal"},
		{"unbounded", "-proto fair-ring -n 5 -rounds inf"},
	} {
		for _, way := range []struct {
			name    string
			options []Option
		}{
			{"unreduced", []Option{Properties("mutex", "deadlock"), Unreduced()}},
			{"default", []Option{Properties("mutex", "deadlock")}},
			{"all", nil},
		} {
			b.Run(c.name+"/"+way.name, func(b *testing.B) {
				for b.Loop() {
					b.ReportMetric(float64(run(b, c.flags, way.options...).Results[0].States), "states")
				}
			})
		}
	}
}
