package clock

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
)

var (
	reads atomic.Uint64

	// One goroutine at a time runs code under [ReadBy].
	asking       sync.Mutex
	asked, found atomic.Bool
)

// NoteRead records that a timestamp has been turned into a number, or made from one.
func NoteRead() {
	reads.Add(1)
	if asked.Load() && underReadBy() {
		found.Store(true)
	}
}

// Reads counts the calls of [NoteRead] in the whole process. Code that leaves the
// count as it was has read no number. Otherwise [ReadBy] says whether it did.
func Reads() uint64 { return reads.Load() }

// ReadBy runs code, and reports whether it called [NoteRead]. What other goroutines
// do meanwhile does not count.
func ReadBy(code func()) bool {
	asking.Lock()
	defer asking.Unlock()
	found.Store(false)
	asked.Store(true)
	defer asked.Store(false)
	marker(code)
	return found.Load()
}

// marker is on the stack of the one goroutine whose reads count.
//
//go:noinline
func marker(code func()) { code() }

func underReadBy() bool {
	entry := reflect.ValueOf(marker).Pointer()
	var callers [32]uintptr
	for skip := 0; ; skip += len(callers) {
		count := runtime.Callers(skip, callers[:])
		for _, pc := range callers[:count] {
			if caller := runtime.FuncForPC(pc); caller != nil && caller.Entry() == entry {
				return true
			}
		}
		if count < len(callers) {
			return false
		}
	}
}
