// Package features times each feature through the Go API, on a small input and on one that is
// ten times as large. A cost that grows faster than the job shows as a ratio far above ten.
//
//	go test -run '^$' -bench . -benchtime 3x ./bench/features
package features

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/examples/semaphore"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/lock"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/properties/history"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// atTwoSizes times the job that prepare returns for a size, and for ten times that.
func atTwoSizes(b *testing.B, unit string, small int, prepare func(size int) func() error) {
	b.Helper()
	for _, size := range []int{small, 10 * small} {
		b.Run(fmt.Sprint(unit, "=", size), func(b *testing.B) {
			job := prepare(size)
			for b.Loop() {
				if err := job(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func check[S, M any](b *testing.B, p model.Protocol[S, M], options ...explore.Option) func() error {
	b.Helper()
	return func() error {
		_, err := explore.Check(b.Context(), p, options...)
		return err
	}
}

// sample makes a thousand random runs.
func sample[S, M any](b *testing.B, p model.Protocol[S, M], options ...explore.Option) func() error {
	b.Helper()
	return check(b, p, append(options, explore.Random(), explore.Seed(1), explore.Runs(1000))...)
}

func BenchmarkTime(b *testing.B) {
	atTwoSizes(b, "rounds", 1, func(rounds int) func() error {
		return check(b, protocols.TimedLease{}, explore.Nodes(2), explore.Rounds(rounds))
	})
	atTwoSizes(b, "nodes", 3, func(nodes int) func() error {
		return sample(b, protocols.TimedLease{}, explore.Nodes(nodes), explore.Timing(model.Timing{Delay: time.Second}))
	})
}

func BenchmarkMargins(b *testing.B) {
	atTwoSizes(b, "rounds", 1, func(rounds int) func() error {
		return func() error {
			_, err := explore.Margins(b.Context(), protocols.TimedLease{}, explore.Nodes(2), explore.Rounds(rounds))
			return err
		}
	})
}

func BenchmarkPartitions(b *testing.B) {
	atTwoSizes(b, "partitions", 1, func(count int) func() error {
		return check(b, protocols.RicartAgrawala{}, explore.Rounds(1), explore.Faults(model.Faults{Partitions: count}))
	})
}

func BenchmarkCancels(b *testing.B) {
	atTwoSizes(b, "nodes", 3, func(nodes int) func() error {
		return sample(b, semaphore.Semaphore{}, explore.Nodes(nodes), explore.Faults(model.Faults{Cancels: nodes / 3}))
	})
}

func BenchmarkBoundedWait(b *testing.B) {
	atTwoSizes(b, "bound", 2, func(bound int) func() error {
		property := explore.Properties(fmt.Sprint("bounded-wait=", bound))
		return check(b, protocols.Central{}, explore.Rounds(model.Unbounded), property)
	})
}

type (
	rule       = model.Rule[protocols.RicartAgrawalaState, protocols.Message]
	transition = model.Transition[protocols.RicartAgrawalaState, protocols.Message]
)

func p1Waits(t transition) bool  { return t.After.Phase(1) == model.Waiting }
func p1Inside(t transition) bool { return t.After.Phase(1) == model.Critical }
func twoInside(t transition) bool {
	return p1Inside(t) && t.After.Phase(2) == model.Critical
}

func BenchmarkRules(b *testing.B) {
	for _, r := range []rule{
		{Name: "in-order", Says: "P2 never joins P1", NeverInOrder: []func(transition) bool{p1Inside, twoInside}},
		{Name: "whenever", Says: "P1 is served", Whenever: p1Waits, Eventually: p1Inside},
	} {
		atTwoSizes(b, r.Name+"/nodes", 3, func(nodes int) func() error {
			return sample(b, protocols.RicartAgrawala{},
				explore.Nodes(nodes), explore.Rules(r), explore.Properties(r.Name))
		})
	}
}

// BenchmarkLock has each node take the lock a hundred times, and logs every step.
func BenchmarkLock(b *testing.B) {
	atTwoSizes(b, "nodes", 3, func(count int) func() error {
		return func() error {
			nodes, err := lock.StartAll(b.Context(), protocols.Central{}, lock.Memory(count, 0), lock.Log(io.Discard))
			if err != nil {
				return err
			}
			var clients sync.WaitGroup
			for _, node := range nodes[:count] {
				clients.Go(func() { enter(node.Locker(), 100) })
			}
			clients.Wait()
			for _, node := range nodes {
				node.Close()
			}
			return nil
		}
	})
}

func enter(l sync.Locker, times int) {
	for range times {
		l.Lock()
		l.Unlock() //nolint:staticcheck // there is no work to do inside
	}
}

func BenchmarkLeaseHistory(b *testing.B) {
	atTwoSizes(b, "holds", 5000, func(holds int) func() error {
		var text bytes.Buffer
		for i := range 4 * holds {
			fmt.Fprintf(&text, `{"process":%d,"type":%q,"f":%q,"time":%d}`+"\n",
				i/4%10, []string{"invoke", "ok"}[i%2], []string{"acquire", "release"}[i/2%2], i*1e6)
		}
		return func() error {
			h, err := history.Read(bytes.NewReader(text.Bytes()))
			if err == nil {
				_, err = h.Check(b.Context(), history.Options{TTL: time.Second})
			}
			return err
		}
	})
}
