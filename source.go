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

// Source has the library and a starter, for cli.App: "dmxcheck new" copies them into each
// module that it makes, and "dmxcheck play" compiles them.
//
// A pattern cannot leave out tests, so these take, at each depth of each folder but bench and
// examples, the names that end otherwise than in _test.go. A test says if one is missing.
//
//go:embed [c-p]?[^a]*/*[^t].go [c-p]?[^a]*/*[^s]t.go [c-p]?[^a]*/*[^e]st.go
//go:embed [c-p]?[^a]*/*/*[^t].go [c-p]?[^a]*/*/*[^s]t.go [c-p]?[^a]*/*/*[^t]est.go
//go:embed [c-p]?[^a]*/*/*/*[^t].go [c-p]?[^a]*/*/*/*[^s]t.go [c-p]?[^a]*/*/*/*[^_]test.go
//go:embed [c-p]?[^a]*/*/internal/*/*[^t].go [c-p]?[^a]*/*/internal/*/*[^s]t.go
//go:embed */*/internal/page/page.* cli/internal/site/static cli/internal/scaffold/templates
//go:embed LICENSE go.mod go.sum examples/starter
var Source embed.FS
