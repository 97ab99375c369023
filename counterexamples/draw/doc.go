// Package draw makes pictures of a trace: a space-time diagram for the terminal,
// for an issue, for a slide, for ShiViz, or as a page to step through.
//
// Each needs the trace alone, as a search or [counterexamples.Load]
// returns it, and gives the same bytes for the same trace.
package draw
