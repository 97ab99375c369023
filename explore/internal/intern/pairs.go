package intern

import (
	"math/bits"
	"math/rand/v2"
)

// Pairs maps two IDs, the first not zero, to a third. It is several times faster
// than a Go map, and no more safe for concurrent use. The zero Pairs is empty.
type Pairs struct {
	entries []pair
	count   int
}

type pair struct{ a, b, value ID }

// entry returns the one for a and b, or the empty one where it belongs.
func (p *Pairs) entry(a, b ID) *pair {
	i, _ := bits.Mul64((uint64(a)<<32|uint64(b))*0x9e3779b97f4a7c15, uint64(len(p.entries)))
	for {
		if e := &p.entries[i]; e.a == a && e.b == b || e.a == 0 {
			return e
		}
		i++
		if i == uint64(len(p.entries)) {
			i = 0
		}
	}
}

// Get returns the value for a and b, or 0.
func (p *Pairs) Get(a, b ID) ID {
	if p.count == 0 {
		return 0
	}
	return p.entry(a, b).value
}

// Put adds an entry that is not there yet.
func (p *Pairs) Put(a, b, value ID) {
	p.count++
	if p.count*3 > len(p.entries)*2 {
		old := p.entries
		p.entries = make([]pair, aboutDouble(len(old)))
		for _, e := range old {
			if e.a != 0 {
				*p.entry(e.a, e.b) = e
			}
		}
	}
	*p.entry(a, b) = pair{a, b, value}
}

// Roomy doubles a slice that is nearly full. Left to itself, append grows a large
// one by a quarter, and so copies it four times as often.
func Roomy[T any](items []T) []T {
	if cap(items)-len(items) < 8 {
		return append(make([]T, 0, aboutDouble(len(items))), items...)
	}
	return items
}

// aboutDouble varies, because the tables of different nodes fill alike: were they all
// to double at once, memory would leap past its limit between two looks.
func aboutDouble(size int) int { return 16 + size + size/2 + rand.IntN(size+1) }
