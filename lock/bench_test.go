package lock_test

import (
	"sync"
	"testing"

	"github.com/dmxcheck/dmxcheck/lock"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// These are for profiling; bench/handover has the comparisons.

func BenchmarkEntryInMemory(b *testing.B) { enterOften(b, inMemory(b, protocols.RicartAgrawala{}, 5)) }

func BenchmarkEntryOverTCP(b *testing.B) {
	enterOften(b, overTCP(b, protocols.RicartAgrawala{}, onLoopback(b, 5)))
}

func enterOften(b *testing.B, nodes []*lock.Node) {
	b.ReportAllocs()
	b.ResetTimer()
	var requesters sync.WaitGroup
	for _, node := range nodes {
		requesters.Go(func() {
			locker := node.Locker()
			for range b.N / len(nodes) {
				locker.Lock()
				locker.Unlock() //nolint:staticcheck // the lock itself is what is measured
			}
		})
	}
	requesters.Wait()
}
