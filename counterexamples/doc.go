// Package counterexamples holds the trace of a run that went wrong.
//
// A search returns a [Trace], which can be read, written and drawn without the
// protocol's code: see [Trace.WriteText], [Trace.Save], [Load] and package draw. To
// run one again in a test, use package exploretest.
package counterexamples
