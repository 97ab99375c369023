// Package counterexamples holds the trace of a run that went wrong.
//
// A search returns a [Trace], which can be read, written and drawn without the
// protocol's code: see [Trace.WriteText], [Trace.Save], [Load] and package draw. To
// run one again in a test, use package exploretest.
//
// The rest is machinery that the explorers and the command line share, and may change
// in any release: whatever takes or returns a type of package system or properties,
// and [Run], [Script], [Outcome], [StepError], [ReadText] and [IsSaved].
package counterexamples
