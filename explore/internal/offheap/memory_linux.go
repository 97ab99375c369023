//go:build !onheap

package offheap

import (
	"math"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Under `ulimit -v`, address space counts even if it is only reserved, and a few arrays
// would use it all up. So an array then just picks a range that nothing else will come to
// use, and maps it piece by piece. The kernel hands out addresses from the top down, and the
// limit itself keeps it from getting far; the ranges lie below that, clear of Go's heap.

// AddressLimit is the most address space that the process may use, or 0 for no limit.
var AddressLimit = sync.OnceValue(func() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur > 1<<42 {
		return 0
	}
	return int64(limit.Cur)
})

var ranges struct {
	sync.Mutex
	// lowest is the start of the last range that was picked.
	lowest uintptr
	free   map[int][]uintptr // by size
}

// unreserved reports whether arrays do without reservations. That takes 64-bit addresses.
func unreserved() bool { return AddressLimit() != 0 && math.MaxInt > math.MaxInt32 }

func pickRange(size int) []byte {
	ranges.Lock()
	defer ranges.Unlock()
	margin := 2 * uintptr(AddressLimit())
	if ranges.free == nil {
		page, err := unix.Mmap(-1, 0, 1, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err != nil {
			return nil
		}
		top := uintptr(unsafe.Pointer(&page[0]))
		ranges.lowest, ranges.free = top-min(top, margin), map[int][]uintptr{}
	}
	if free := ranges.free[size]; len(free) > 0 {
		ranges.free[size] = free[:len(free)-1]
		return bytesAt(free[len(free)-1], size)
	}
	end := ranges.lowest
	if heap := uintptr(unsafe.Pointer(&heapSample[0])); heap < end+margin && end < heap+margin+uintptr(size) {
		end = heap - min(heap, margin)
	}
	if end < margin+uintptr(size) {
		return nil
	}
	ranges.lowest = (end - uintptr(size)) &^ (hugePage - 1)
	return bytesAt(ranges.lowest, size)
}

// heapSample shows where Go's heap is.
var heapSample = append([]byte(nil), 0)

func bytesAt(address uintptr, size int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
}

func mapRange(memory []byte) bool {
	want, size := unsafe.Pointer(&memory[0]), uintptr(len(memory))
	const flags = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_FIXED_NOREPLACE
	if got, err := unix.MmapPtr(-1, 0, want, size, unix.PROT_READ|unix.PROT_WRITE, flags); err != nil || got != want {
		return false
	}
	adviseHugePages(memory)
	return true
}

func releaseRange(region, backed []byte) {
	if len(backed) > 0 {
		_ = unix.MunmapPtr(unsafe.Pointer(&backed[0]), uintptr(len(backed)))
	}
	ranges.Lock()
	defer ranges.Unlock()
	ranges.free[len(region)] = append(ranges.free[len(region)], uintptr(unsafe.Pointer(&region[0])))
}

func adviseHugePages(region []byte) { _ = unix.Madvise(region, unix.MADV_HUGEPAGE) }

func reserve(size int) []byte {
	if unreserved() {
		return pickRange(size)
	}
	region := reserveMapping(size)
	adviseHugePages(region)
	return region
}

func commit(memory []byte) bool {
	if unreserved() {
		return mapRange(memory)
	}
	return commitMapping(memory)
}

func release(region, backed []byte) {
	if unreserved() {
		releaseRange(region, backed)
	} else {
		releaseMapping(region)
	}
}
