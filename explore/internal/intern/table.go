// Package intern gives values small numbers, so that a search can compare, hash and
// store the numbers in their place.
package intern

import (
	"sync"
	"sync/atomic"
)

// An ID is the number that an interned value goes by. Zero stands for none.
// Workers race to hand out IDs, so no result may depend on their order.
type ID = uint32

// A List numbers its items from 1. Adding needs a lock of the caller's; reading needs none.
type List[T any] struct {
	items atomic.Pointer[[]T]
	last  atomic.Uint32
}

// Add appends an item, and returns its ID.
func (l *List[T]) Add(item T) ID {
	next := l.last.Load() + 1
	items := l.items.Load()
	if items == nil || int(next) == len(*items) {
		grown := make([]T, aboutDouble(int(next)))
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

// At returns an item, which must not be changed: the list moves as it grows.
func (l *List[T]) At(i ID) *T {
	last := l.last.Load() // orders this read after the write of the item
	return &(*l.items.Load())[:last+1][i]
}

// Len is the number of items, and so the latest ID.
func (l *List[T]) Len() int { return int(l.last.Load()) }

// A Table is a [List] whose items are found by keys. The zero Table is empty.
// Find and Add need a lock of the caller's; At and Len need none.
type Table[T any] struct {
	List[T]
	ids map[string]ID
}

// Find returns the ID that goes with a key, or 0.
func (t *Table[T]) Find(key []byte) ID { return t.ids[string(key)] }

// Add enters an item under a key that is not there yet. It copies the key.
func (t *Table[T]) Add(key []byte, item T) ID {
	if t.ids == nil {
		t.ids = map[string]ID{}
	}
	id := t.List.Add(item)
	t.ids[string(key)] = id
	return id
}

// Intern returns the ID that goes with a key. If there is none yet, it adds the item.
func (t *Table[T]) Intern(key []byte, item T) ID {
	if known := t.Find(key); known != 0 {
		return known
	}
	return t.Add(key, item)
}

// AppendFlags adds up to eight flags to a key, as one byte that is zero if none is set.
func AppendFlags(key []byte, flags ...bool) []byte {
	var packed byte
	for _, flag := range flags {
		packed <<= 1
		if flag {
			packed++
		}
	}
	return append(key, packed)
}

// A SpinLock is a mutex that is held for about a microsecond. A sync.Mutex would put
// a waiter to sleep for that, and waking it takes a hundred times as long.
type SpinLock struct{ sync.Mutex }

// Lock tries for a while before it sleeps.
func (l *SpinLock) Lock() {
	const patience = 20_000
	for range patience {
		if l.TryLock() {
			return
		}
	}
	l.Mutex.Lock()
}
