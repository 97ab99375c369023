package explore

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Verdict is what a search found out about one property.
type Verdict string

// The verdicts.
const (
	Holds      Verdict = "holds"      // proved, for the bounds of the Result
	Violated   Verdict = "violated"   // the Result has a trace
	NotFound   Verdict = "not-found"  // a random search ran its course; no proof
	Incomplete Verdict = "incomplete" // a limit or an interrupt ended the search
)

// A Report is the outcome of [Check].
type Report struct {
	Protocol string
	// Options are the protocol's, where not at their defaults.
	Options map[string]string
	// Settings are what was assumed. Their Rounds are empty if the search chose them.
	Settings model.Settings
	// Bounds name the rules that kept the search within limits.
	Bounds []string
	// IgnoresBounds is set by [IgnoreBounds].
	IgnoresBounds bool
	Warnings      []string
	// Results has one entry for each property, in the order asked for.
	Results []Result
	// Unpromised names the properties that were left out because the protocol does not promise them.
	Unpromised []string
	// Untried says in words what the settings leave out, such as faults.
	Untried []string
	// Entered is whether a node was inside in any state that the search visited.
	Entered bool
	// Coverage is set by [CountSteps].
	Coverage *Coverage
	// Sample is set by a [Random] search.
	Sample *Sample
}

// A Result is the verdict on one property.
type Result struct {
	Property string
	// Says is what is true if the property holds.
	Says    string
	Verdict Verdict
	// Rounds is the bound that the verdict is about.
	Rounds model.Rounds
	// Method says how a property that holds was proved.
	Method Method
	// States is how many the search visited. A random one counts each visit, and a
	// proof by [Pairs] the states of single nodes.
	States int64
	// Views is how many a proof by [Pairs] found.
	Views int64
	// Runs is how many a random search judged, up to the one that violates the property.
	Runs int64
	// Reduced is whether the property was proved without visiting every state.
	Reduced bool
	// Trace is set if the property is violated. It has been replayed.
	Trace *counterexamples.Trace
	// Stopped says why a search ended early, and what it had covered. If the property
	// holds, it was the search beyond those rounds that ended.
	Stopped string
	// OutOfMemory is whether it was the limit of [MaxMemory] that ended it, and
	// OutOfTime whether it was the context's deadline.
	OutOfMemory, OutOfTime bool
	// Endless is whether the states seem to have no end, so that no limit would do.
	Endless bool

	// find is the expression that the property was compiled from, if any.
	find string
}

// A Method is a way to prove a property.
type Method string

// The methods.
const (
	EveryState Method = "every-state" // a search of all states
	Reduced    Method = "reduced"     // a search that skips the states which cannot change the verdict
	Pairs      Method = "pairs"       // a proof from what each two nodes can see of each other
)

// Result returns the one for a property, or the zero Result if it was not checked.
func (r *Report) Result(property string) (result Result) {
	if i := slices.IndexFunc(r.Results, func(r Result) bool { return r.Property == property }); i >= 0 {
		result = r.Results[i]
	}
	return result
}

// Has reports whether any property has the verdict.
func (r *Report) Has(v Verdict) bool {
	return slices.ContainsFunc(r.Results, func(r Result) bool { return r.Verdict == v })
}

// Empty reports whether something holds although no node was ever seen inside, as when
// every request gives up. Such a proof says nothing of the lock.
func (r *Report) Empty() bool { return r.Has(Holds) && !r.Entered }

// StoppedEarly reports whether a limit or an interrupt kept the check from doing all
// that it was asked, although each property may have a verdict.
func (r *Report) StoppedEarly() bool {
	return slices.ContainsFunc(r.Results, func(r Result) bool { return r.Stopped != "" })
}

// Coverage says how often each kind of step was taken.
type Coverage struct {
	// States is how many states the steps were taken from: all, if Complete, and
	// otherwise those nearest to the start, or on the runs of a random search.
	States   int64
	Complete bool
	// Steps maps "request", "enter", "deliver VOTE" and the like to a count.
	Steps map[string]int64
}

// Progress is a search under way.
type Progress struct {
	// Task is what is being looked for.
	Task   string
	States int64
	Memory int64
	// Runs is how many of its PlannedRuns a random search has made.
	Runs, PlannedRuns int64
}

// A MistakeError is a fault in a protocol's code, such as a panic or a step that
// is not deterministic, with the trace that leads to it.
type MistakeError struct {
	Trace *counterexamples.Trace
}

func (e *MistakeError) Error() string { return e.Trace.Explanation[0] }
