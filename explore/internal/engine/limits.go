package engine

import (
	"context"
	"errors"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
)

// The reasons, other than its context and a [*GrowthError], why a search stops early.
var (
	ErrMemory = errors.New("the memory limit was reached")
	ErrBudget = errors.New("the budget of states was spent")
)

// A Meter holds the searches of one check to its time and memory, and shows
// their progress.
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

// reservation is more than any one array can come to need.
func (m *Meter) reservation() int64 { return min(m.maxMemory, 1<<38) + 64<<20 }

// check returns the reason to stop, if there is one, given bytes that are about
// to be needed.
func (m *Meter) check(needed int64) error {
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
	if m.sample(); m.Memory()+needed > m.maxMemory-m.maxMemory/16 {
		return ErrMemory
	}
	return nil
}

func (m *Meter) sample() {
	m.heap.Store(goMemory())
	m.sampled = time.Now()
}

// ProcessMemory is what a Meter counts against its limit.
func ProcessMemory() int64 { return goMemory() + offheap.Held() }

func goMemory() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// A halt is the panic that unwinds a worker from wherever it finds that it must stop.
type halt struct{ reason error }

func (m *Meter) mustHave(needed int64) {
	if err := m.check(needed); err != nil {
		panic(halt{err})
	}
}

// attempt runs f, and returns the reason if it halts.
func attempt(f func()) (reason error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case halt:
			reason = cause.reason
		default:
			if err, ok := cause.(error); !ok || !errors.Is(err, offheap.ErrFull) {
				panic(cause)
			}
			reason = ErrMemory
		}
	}()
	f()
	return nil
}
