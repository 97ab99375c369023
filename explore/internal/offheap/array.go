// Package offheap provides arrays that grow without moving, out of the garbage
// collector's sight and on huge pages where the system has them. Their address
// space is reserved at once, and backed by memory as they grow.
package offheap

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"
)

// ErrFull is the panic of an array that cannot grow. Growth is checked in inner
// loops, where returning it would cost time and clarity.
var ErrFull = errors.New("the system has no more memory to give")

const (
	smallStep = 64 << 10
	hugePage  = 2 << 20
)

var held atomic.Int64

// Held is the number of bytes that back the arrays of this process.
func Held() int64 { return held.Load() }

// An Array holds values without pointers, all zero at first.
type Array[T any] struct {
	// Items may be used below the largest count given to Grow.
	Items []T

	mu     sync.Mutex
	region []byte
	memory []byte // the part of region from its first huge page boundary
	backed atomic.Int64
}

// New reserves room for up to about maxBytes.
func New[T any](maxBytes int64) *Array[T] {
	a := &Array[T]{}
	for size := int(min(maxBytes, math.MaxInt/16)); a.region == nil; size /= 2 {
		if size < smallStep {
			panic(ErrFull)
		}
		a.region = reserve(roundUp(size, hugePage) + hugePage)
	}
	start := int(-uintptr(unsafe.Pointer(&a.region[0])) % hugePage)
	a.memory = a.region[start:][:len(a.region)-hugePage]
	a.Items = unsafe.Slice((*T)(unsafe.Pointer(&a.memory[0])), len(a.memory)/a.itemSize())
	return a
}

func (a *Array[T]) itemSize() int {
	var item T
	return int(unsafe.Sizeof(item))
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

// Grow makes the first count items usable. It is safe for concurrent use.
func (a *Array[T]) Grow(count int) {
	if size := count * a.itemSize(); int64(size) > a.backed.Load() {
		a.back(size)
	}
}

func (a *Array[T]) back(size int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	from, to := int(a.backed.Load()), roundUp(size, hugePage)
	if size <= from {
		return
	}
	if size <= hugePage/4 { // a small search should stay small
		to = roundUp(size, smallStep)
	}
	if to > len(a.memory) || !commit(a.memory[from:to]) {
		panic(ErrFull)
	}
	held.Add(int64(to - from))
	a.backed.Store(int64(to))
}

// Backed is the number of bytes of memory that the array holds.
func (a *Array[T]) Backed() int64 { return a.backed.Load() }

// Free returns the memory to the system. The array must not be used again.
func (a *Array[T]) Free() {
	if a != nil && a.region != nil {
		backed := a.backed.Swap(0)
		held.Add(-backed)
		release(a.region, a.memory[:backed])
		a.Items = nil
		a.memory, a.region = nil, nil
	}
}
