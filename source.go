// Package dmxcheck is a model checker for distributed mutual exclusion. These are
// the packages that a user needs:
//
//   - model: the vocabulary in which a protocol is written. Begin there.
//   - protocols: the built-in algorithms.
//   - explore/exploretest: proofs, random runs and regression tests in `go test`.
//   - explore: the same searches, with the verdicts as values.
//   - cli: the whole command line for your own protocol.
//   - counterexamples: the Trace of a violation, and its file.
//   - counterexamples/draw: pictures of a trace.
//   - lock: running a protocol as a real lock, in memory or over TCP.
//   - properties/history: recording and checking the calls on a real lock.
package dmxcheck

import "embed"

// Source has the library and a starter, which "dmxcheck new" copies into each module
// that it makes. It is machinery too.
//
//go:embed go.mod go.sum cli cmd/dmxcheck/*.go counterexamples explore internal lock model properties protocols examples/starter
var Source embed.FS
