package offheap

import (
	"runtime/debug"
	"slices"
	"sync"
)

// WebAssembly has no memory but Go's heap, and 4 GiB of that. A browser backs only the pages that
// are touched, so a region is a large slice. It is used again, since Go would clear a new one.
const (
	addressSpace = 2800 << 20
	// ordinaryHeap is what all else may take before the garbage collector runs.
	ordinaryHeap = 400 << 20
)

var regions struct {
	sync.Mutex
	free     [][]byte
	reserved int64
}

func reserve(size int) []byte {
	regions.Lock()
	defer regions.Unlock()
	if i := slices.IndexFunc(regions.free, func(region []byte) bool { return len(region) >= size }); i >= 0 {
		region := regions.free[i]
		regions.free = slices.Delete(regions.free, i, i+1)
		return region
	}
	// A search has a dozen arrays, and a check may have several searches.
	if int64(size) > (addressSpace-regions.reserved)/12 {
		return nil
	}
	regions.reserved += int64(size)
	held.Add(-int64(size)) // Go counts all of it as its own
	debug.SetMemoryLimit(regions.reserved + ordinaryHeap)
	return make([]byte, size)
}

func commit(memory []byte) bool {
	clear(memory)
	return true
}

func release(region, _ []byte) {
	regions.Lock()
	defer regions.Unlock()
	regions.free = append(regions.free, region)
}
