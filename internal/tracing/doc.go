// Package tracing goes between a protocol's steps and the words of a trace.
//
// [Record] turns the [Run] that a search found into a trace, and [Shrink] makes a run
// shorter. The other way, a [Script] is saved or typed steps for a protocol to follow, and
// a [Walk] is a run that a person extends one step at a time.
package tracing
