// Package exploretest checks protocols in `go test`, a line for each test:
//
//	func TestMyLock(t *testing.T) { exploretest.Prove(t, MyLock{}, explore.Nodes(3)) }
//
// [Prove] searches every state, [Stress] tries random runs of a larger system,
// [Refute] expects a violation, and [Replay] keeps a mended bug from coming back.
// [Rapid] and [Fuzz] also vary the size of the system, its workload and its faults.
// A failure prints the explained trace, and how to reproduce it.
package exploretest
