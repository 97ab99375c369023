// Package zone stands for all the times that a run may have taken at once, as a
// difference-bound matrix.
//
// A clock starts at zero, and has to stop within its [Window]. A zone has an upper
// bound on the difference of each two clocks. No bound is strict, and the size of a
// zone does not depend on the units of time.
package zone

import "slices"

// A Window says when a clock may expire. It must have expired, or have been stopped,
// by Latest, which is positive and may be [Never].
type Window struct{ Earliest, Latest Time }

// A Zone is a set of readings of some clocks. It never changes, and includes the
// readings that waiting leads to.
//
// A clock that may expire at once, as that of a message may, only forbids things as
// it grows, so nothing depends on how large it can be. Such clocks come last, and
// the matrix has no rows for them.
type Zone struct {
	// windows starts with that of the reference clock, which always reads zero.
	windows []Window
	rows    int
	// row(i)[j] is the most that clock i can be ahead of clock j. Each bound is tight.
	bounds []Time
}

// New returns the zone with no clocks.
func New() Zone { return Zone{windows: []Window{{}}, rows: 1, bounds: []Time{{}}} }

func (z Zone) row(i int) []Time { return z.bounds[i*len(z.windows):][:len(z.windows)] }

// Due reports whether a clock can reach the start of its window. Clocks count from 1.
func (z Zone) Due(clock int) bool {
	return clock == 0 || clock >= z.rows || !z.row(clock)[0].Before(z.windows[clock].Earliest)
}

// Blocker returns a clock whose window ends before the given one is [Zone.Due].
func (z Zone) Blocker(clock int) int {
	blocker, soonest := clock, Never
	for j := 1; j < len(z.windows); j++ {
		if end := z.row(clock)[j].Add(z.windows[j].Latest); end.Before(soonest) {
			blocker, soonest = j, end
		}
	}
	return blocker
}

// A Source says where a clock of the next zone comes from.
type Source struct {
	// Clock is its number so far, or 0 if it starts now.
	Clock int
	// Window is needed for one that starts now.
	Window Window
}

// Next returns the zone after a step, and any wait that follows it. The clock that
// expires in the step must be [Zone.Due], or 0 for none. The clocks that have no
// source stop. Those whose windows open at once must come last.
func (z Zone) Next(expired int, sources []Source) Zone {
	if expired > 0 && expired < z.rows {
		z = z.reaching(expired)
	}
	next := z.renumbered(sources)
	for i := 1; i < next.rows; i++ {
		next.row(i)[0] = Never // time passes
		next.keepWindows(i)
	}
	next.extrapolate()
	return next
}

// reaching keeps the readings in which a clock has reached its window.
func (z Zone) reaching(clock int) Zone {
	reached := z.row(clock)
	z.bounds = slices.Clone(z.bounds)
	for i := range z.rows {
		row := z.row(i)
		tighten(row, row[0].Sub(z.windows[clock].Earliest), reached)
	}
	return z
}

// tighten lowers the bounds of a row to those that follow by way of another clock.
func tighten(row []Time, toOther Time, other []Time) {
	if toOther == Never {
		return
	}
	for j := range row {
		if bound := toOther.Add(other[j]); bound.Before(row[j]) {
			row[j] = bound
		}
	}
}

// renumbered makes a clock that starts now a copy of the reference clock.
func (z Zone) renumbered(sources []Source) Zone {
	sources = slices.Concat([]Source{{}}, sources)
	next := Zone{windows: make([]Window, len(sources)), rows: 1}
	for i, source := range sources {
		next.windows[i] = source.Window
		if source.Clock != 0 {
			next.windows[i] = z.windows[source.Clock]
		}
		if next.windows[i].Earliest != (Time{}) {
			next.rows++
		}
	}
	next.bounds = make([]Time, 0, next.rows*len(sources))
	for _, source := range sources[:next.rows] {
		row := z.row(source.Clock)
		for _, other := range sources {
			next.bounds = append(next.bounds, row[other.Clock])
		}
	}
	return next
}

// keepWindows bounds a clock by the time at which the first window ends.
func (z Zone) keepWindows(clock int) {
	row := z.row(clock)
	for j := 1; j < len(row); j++ {
		if end := row[j].Add(z.windows[j].Latest); end.Before(row[0]) {
			row[0] = end
		}
	}
}

// extrapolate forgets the bounds that no later step can tell from their absence, so
// that there are finitely many zones. This is the operator known as Extra⁺LU: a
// sequence of steps can follow the wider zone exactly if it can follow the narrower.
func (z Zone) extrapolate() {
	var loosened []int
	for i := z.rows - 1; i >= 0; i-- { // the others read row 0
		if z.loosen(i) {
			loosened = append(loosened, i)
			z.keepWindows(i)
		}
	}
	for k := range z.rows {
		for _, i := range loosened {
			tighten(z.row(i), z.row(i)[k], z.row(k))
		}
	}
}

// loosen drops the needless bounds of one row, and reports whether there were any.
func (z Zone) loosen(i int) (changed bool) {
	row, earliest := z.row(i), z.windows[i].Earliest
	least := Time{}.Sub(z.row(0)[i])
	for j, bound := range row {
		// Nothing depends on how small a clock can be whose window has no end.
		endless := z.windows[j].Latest == Never
		switch {
		case i == j:
		case i == 0 && endless:
			row[j] = Time{}
		case i != 0 && (endless || earliest.Before(bound) || earliest.Before(least)):
			row[j] = Never
		}
		changed = changed || row[j] != bound
	}
	return changed
}

// Includes reports whether z has every reading of another zone with the same clocks.
func (z Zone) Includes(other Zone) bool {
	for i, bound := range other.bounds {
		if z.bounds[i].Before(bound) {
			return false
		}
	}
	return true
}

// Hull returns the smallest zone that includes z and another with the same clocks.
func (z Zone) Hull(other Zone) Zone {
	z.bounds = slices.Clone(z.bounds)
	for i, bound := range other.bounds {
		if z.bounds[i].Before(bound) {
			z.bounds[i] = bound
		}
	}
	return z
}

// AppendKey appends bytes that, among zones with the same clocks, are equal only for equal ones.
func (z Zone) AppendKey(dst []byte) []byte {
	for _, bound := range z.bounds {
		dst = bound.appendKey(dst)
	}
	return dst
}

// Size is about how many bytes the zone takes.
func (z Zone) Size() int { return 16*len(z.bounds) + 32*len(z.windows) }
