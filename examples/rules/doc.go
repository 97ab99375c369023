// Package rules shows how to ask questions of your own about a protocol, in Go: an
// invariant over all nodes and messages, and a scenario about one step.
package rules
