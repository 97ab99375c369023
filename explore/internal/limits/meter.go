// Package limits holds a search to its time and memory, and names the reasons why
// one stops early.
package limits

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
)

// A Meter holds the searches of one check to its time and memory, and shows
// their progress. It is safe for concurrent use.
type Meter struct {
	ctx       context.Context
	maxMemory int64
	// States is the count of the search under way.
	States atomic.Int64

	mu      sync.Mutex
	sampled time.Time
	heap    atomic.Int64
}

// NewMeter returns a Meter that stops searches when ctx ends, or when the process
// holds maxMemory bytes.
func NewMeter(ctx context.Context, maxMemory int64) *Meter {
	return &Meter{ctx: ctx, maxMemory: maxMemory}
}

// Memory is what the process held when it was last looked at.
func (m *Meter) Memory() int64 { return m.heap.Load() + offheap.Held() }

// Reservation is more bytes than any one array can come to need.
func (m *Meter) Reservation() int64 { return min(m.maxMemory, 1<<38) + 64<<20 }

// Check returns the reason to stop, if there is one, given the bytes that are about
// to be needed. It costs some tens of nanoseconds.
func (m *Meter) Check(needed int64) error {
	if runtime.GOARCH == "wasm" {
		runtime.Gosched() // nothing preempts a goroutine there, so no timer would ever fire
	}
	if err := m.ctx.Err(); err != nil {
		return err
	}
	if !m.mu.TryLock() {
		if needed == 0 {
			return nil // another worker is looking
		}
		m.mu.Lock()
	}
	defer m.mu.Unlock()
	if time.Since(m.sampled) > time.Millisecond {
		m.sample()
	}
	if m.Memory()+needed <= m.maxMemory {
		return nil
	}
	// Going on is worth it only if garbage was a good part of the total.
	debug.FreeOSMemory()
	m.sample()
	if m.Memory()+needed > m.maxMemory-m.maxMemory/16 {
		return ErrMemory
	}
	return nil
}

// Require is [Meter.Check], but calls [Halt] with the reason.
func (m *Meter) Require(needed int64) {
	if err := m.Check(needed); err != nil {
		Halt(err)
	}
}

func (m *Meter) sample() {
	m.heap.Store(goMemory())
	m.sampled = time.Now()
}

// Usable is the default limit on memory. It leaves a quarter of what there is to the rest
// of the machine or container.
func Usable() int64 {
	least := uint64(1 << 46)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil && limit > 0 {
			least = min(least, limit)
		}
	}
	if addresses := offheap.AddressLimit(); addresses > 0 {
		// Go reserves 1.25 GiB at its start, and the C library 72 MiB for each thread.
		reserved := 5<<28 + 72<<20*int64(runtime.GOMAXPROCS(0)+6)
		least = min(least, uint64(max(addresses-reserved, addresses/32)))
	}
	return int64(least / 4 * 3)
}

// ProcessMemory is what a Meter counts against its limit.
func ProcessMemory() int64 { return goMemory() + offheap.Held() }

func goMemory() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
