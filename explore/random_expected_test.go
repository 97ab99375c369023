package explore

import (
	"strconv"
	"testing"
)

func TestRandomSearchFindsWhatIsExpectedAndNoMore(t *testing.T) {
	for _, row := range expectations(t) {
		line, property := row[0], row[1]
		want, runs := Violated, int64(50_000)
		if Verdict(row[2]) != Violated {
			want, runs = NotFound, 300
		}
		t.Run(line+" "+property, func(t *testing.T) {
			r := run(t, line, Properties(property), Random(), Seed(1), Runs(runs)).Results[0]
			if r.Verdict != want {
				t.Fatalf("verdict %s, want %s", r.Verdict, want)
			}
			if shortest, err := strconv.Atoi(row[3]); err == nil &&
				(len(r.Trace.Steps) < shortest || len(r.Trace.Steps) > 2*shortest) {
				t.Errorf("shrunk to %d steps, where the shortest trace has %d", len(r.Trace.Steps), shortest)
			}
		})
	}
}
