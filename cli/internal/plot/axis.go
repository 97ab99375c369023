package plot

import (
	"math"
	"slices"
)

// An axis goes from its first tick to its last.
type axis struct {
	ticks       []float64
	logarithmic bool
}

// axisFor is linear from zero, unless a few large values would flatten all the others.
// It ignores a NaN.
func axisFor(values []float64) axis {
	const flattening = 20
	values = slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
	if len(values) == 0 || values[len(values)-1] <= 0 {
		return axis{ticks: []float64{0, 1}}
	}
	lowest, highest := values[0], values[len(values)-1]
	if median := values[(len(values)-1)/2]; lowest > 0 && highest > flattening*median {
		a := axis{logarithmic: true}
		for power := math.Floor(math.Log10(lowest)); power < math.Log10(highest)+1; power++ {
			a.ticks = append(a.ticks, math.Pow(10, power))
		}
		return a
	}
	var a axis
	step := tickStep(highest)
	for i := 0.0; i < highest/step+1; i++ {
		a.ticks = append(a.ticks, i*step)
	}
	return a
}

// tickStep is 1, 2 or 5 times a power of ten, such that at most six steps reach the value.
func tickStep(highest float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(highest/6)))
	for _, factor := range []float64{1, 2, 5} {
		if 6*factor*power >= highest {
			return factor * power
		}
	}
	return 10 * power
}

// share is how far along the axis a value is, from 0 to 1.
func (a axis) share(value float64) float64 {
	first, last := a.ticks[0], a.ticks[len(a.ticks)-1]
	if a.logarithmic {
		return math.Log(value/first) / math.Log(last/first)
	}
	return value / last
}
