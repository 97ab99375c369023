package plot

import (
	"fmt"
	"math"
	"testing"
)

func TestAnAxisFitsItsValues(t *testing.T) {
	for want, values := range map[string][]float64{
		"{[0 1] false}":                  {math.NaN(), 0},
		"{[0 5 10 15 20 25 30] false}":   {27, math.NaN(), 3},
		"{[0 2 4 6 8 10] false}":         {10},
		"{[100 1000 10000 100000] true}": {290, 800, 51_000},
		"{[0 200 400 600 800] false}":    {0, 1, 800},
	} {
		if got := fmt.Sprint(axisFor(values)); got != want {
			t.Errorf("%v: got %s, want %s", values, got, want)
		}
	}
}
