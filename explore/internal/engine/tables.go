package engine

import (
	"math/bits"
	"math/rand/v2"
	"sync"
	"sync/atomic"
)

// An id is the number that an interned value goes by. Zero stands for none.
// Workers race to hand out ids, so no result may depend on their order.
type id = uint32

// A list is appended to under a lock, and read without one. Its ids start at 1.
type list[T any] struct {
	items atomic.Pointer[[]T]
	last  atomic.Uint32
}

func (l *list[T]) add(item T) id {
	next := l.last.Load() + 1
	items := l.items.Load()
	if items == nil || int(next) == len(*items) {
		grown := make([]T, 2*next+14)
		if items != nil {
			copy(grown, *items)
		}
		items = &grown
		l.items.Store(items)
	}
	(*items)[next] = item
	l.last.Store(next)
	return next
}

func (l *list[T]) at(i id) *T {
	last := l.last.Load() // orders this read after the write of the item
	return &(*l.items.Load())[:last+1][i]
}

// pairs maps two ids, the first not zero, to a third. It is several times faster
// than a Go map, which matters while most units are new.
type pairs struct {
	entries []pair
	count   int
}

type pair struct{ a, b, value id }

// slot returns the entry for a and b, or the empty one where it belongs.
func (p *pairs) slot(a, b id) *pair {
	i, _ := bits.Mul64((uint64(a)<<32|uint64(b))*0x9e3779b97f4a7c15, uint64(len(p.entries)))
	for {
		if e := &p.entries[i]; e.a == a && e.b == b || e.a == 0 {
			return e
		}
		if i++; i == uint64(len(p.entries)) {
			i = 0
		}
	}
}

func (p *pairs) get(a, b id) id {
	if p.count == 0 {
		return 0
	}
	return p.slot(a, b).value
}

// put adds an entry that is not there yet.
func (p *pairs) put(a, b, value id) {
	if p.count++; p.count*3 > len(p.entries)*2 {
		old := p.entries
		p.entries = make([]pair, aboutDouble(len(old)))
		for _, e := range old {
			if e.a != 0 {
				*p.slot(e.a, e.b) = e
			}
		}
	}
	*p.slot(a, b) = pair{a, b, value}
}

// A briefLock is held for about a microsecond. A sync.Mutex would put a waiter to
// sleep for that, and waking it takes a hundred times as long.
type briefLock struct{ sync.Mutex }

func (l *briefLock) Lock() {
	const patience = 20_000
	for range patience {
		if l.TryLock() {
			return
		}
	}
	l.Mutex.Lock()
}

// roomy doubles a slice that is nearly full. Left to itself, append grows a large
// one by a quarter, and so copies it four times as often.
func roomy[T any](items []T) []T {
	if cap(items)-len(items) < 32 {
		return append(make([]T, 0, aboutDouble(len(items))), items...)
	}
	return items
}

// aboutDouble varies, because the sites' tables fill alike: were they all to double
// in one moment, memory would leap past its limit between two looks.
func aboutDouble(size int) int { return 64 + size + size/2 + rand.IntN(size+1) }
