// Package properties names the properties that every protocol can be checked for.
package properties

import "github.com/dmxcheck/dmxcheck/internal/properties"

// The built-in properties.
const (
	// Mutex holds if no two nodes are ever inside together.
	Mutex = properties.Mutex
	// Deadlock holds if no node is ever left waiting with nothing more to happen.
	Deadlock = properties.Deadlock
	// Starvation holds if, on every fair run, every request is granted or given up.
	Starvation = properties.Starvation
	// FIFO holds if no request overtakes one that happened before it.
	FIFO = properties.FIFO
	// Linearizable judges a whole run, so only a random search or a replay can check it.
	Linearizable = properties.Linearizable
)

// BoundedWait names the property that no request is overtaken more than so many times:
// while it waits, at most that many requests that were made after it are granted.
func BoundedWait(times int) string { return properties.BoundedWait(times) }
