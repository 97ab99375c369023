// Package costs measures what a protocol spends. Each measure is the lightest and
// the heaviest path through a graph of runs (graph.go): of runs in which every
// message takes one hop (timed.go), or of all runs (contention.go).
package costs

// A Span is the least and the most of a cost, over the runs that were explored.
type Span struct {
	Least, Most int
	// Found is whether there was a run to measure.
	Found bool
	// Unbounded means that there is no most. Most is then 0.
	Unbounded bool
	// Partial means that runs are missing, which may cost less or more.
	Partial bool
	// Stuck means that runs which never serve a request were left out.
	Stuck bool
}

// Join is the span over the runs of both.
func (s Span) Join(t Span) Span {
	if !s.Found {
		s, t = t, s
	}
	if t.Found {
		s.Least, s.Most = min(s.Least, t.Least), max(s.Most, t.Most)
	}
	s.Partial, s.Stuck = s.Partial || t.Partial, s.Stuck || t.Stuck
	s.Unbounded = s.Unbounded || t.Unbounded
	if s.Unbounded {
		s.Most = 0
	}
	return s
}
