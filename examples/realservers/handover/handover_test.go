package handover

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"slices"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/bench/handover/contention"
	"github.com/dmxcheck/dmxcheck/examples/realservers/internal/servers"
)

var retryDelays = []time.Duration{
	0, 20 * time.Microsecond, 100 * time.Microsecond, time.Millisecond, 10 * time.Millisecond,
}

var (
	clients  = flag.Int("clients", 5, "the number of clients")
	runs     = flag.Int("runs", 5, "how many times to run each lock, in turn")
	length   = flag.Duration("length", time.Second, "the length of one run")
	isClient = flag.Bool("client", false, "be one of the processes that the benchmark starts")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if !*isClient {
		m.Run()
	} else if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func BenchmarkHandOvers(b *testing.B) {
	redis := servers.StartRedis(b).Addr
	running := func(name string, j job) *contention.Lock {
		return &contention.Lock{Name: name, Run: func() (contention.Rate, error) { return run(j, *clients, *length) }}
	}
	var locks []*contention.Lock
	for _, delay := range retryDelays {
		locks = append(locks, running(fmt.Sprint("redsync, retry delay ", delay), job{Redis: redis, RetryDelay: delay}))
	}
	for _, name := range []string{"ricart-agrawala", "naimi-trehel", "suzuki-kasami", "ring"} {
		locks = append(locks, running(name, job{Protocol: name}))
	}
	if err := contention.RunInTurn(locks, max(*runs, 1)); err != nil {
		b.Fatal(err)
	}
	fmt.Printf("| N=%d | hand-overs a second | times redsync's best | entries a second | times its best |\n", *clients)
	fmt.Println("|---|---|---|---|---|")
	for _, lock := range locks {
		fmt.Print("| ", lock.Name, " |")
		for _, measure := range []func(contention.Rate) float64{contention.HandOvers, contention.Entries} {
			best := slices.MaxFunc(locks[:len(retryDelays)], func(a, b *contention.Lock) int {
				return cmp.Compare(a.Median(measure), b.Median(measure))
			})
			fmt.Printf(" %.0f | %s |", lock.Median(measure), lock.Ratio(best, measure))
		}
		fmt.Println()
	}
}
