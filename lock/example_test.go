package lock_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"sync"
	"time"

	"github.com/dmxcheck/dmxcheck/lock"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// Ten goroutines guard a counter with Ricart-Agrawala.
func Example() {
	ctx := context.Background()
	nodes, err := lock.StartAll(ctx, protocols.RicartAgrawala{}, lock.Memory(10, 0))
	if err != nil {
		log.Fatal(err)
	}
	counter := 0
	var workers sync.WaitGroup
	for _, node := range nodes {
		workers.Go(func() {
			defer node.Shutdown(ctx) //nolint:errcheck // nothing fails in memory
			mutex := node.Locker()
			for range 100 {
				mutex.Lock()
				counter++
				mutex.Unlock()
			}
		})
	}
	workers.Wait()
	fmt.Println(counter)
	// Output: 1000
}

// A holder whose lease is about to run out is told to stop.
func ExampleNode_Lock() {
	lease := protocols.TimedLease{TTL: time.Minute, Hold: 50 * time.Millisecond, From: "receipt"}
	nodes, err := lock.StartAll(context.Background(), lease, lock.Memory(1, 0))
	if err != nil {
		log.Fatal(err)
	}
	client := nodes[0]
	held, err := client.Lock(context.Background())
	for errors.Is(err, lock.ErrGaveUp) {
		held, err = client.Lock(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
	<-held.Done() // the work, which watches its context
	fmt.Println(context.Cause(held))
	fmt.Println(client.Unlock())
	client.Close()
	// Output:
	// the node stepped down
	// the node stepped down
}

// Each goroutine here would be a process of its own, with fixed ports and no Listener.
func ExampleTCP() {
	ctx := context.Background()
	addresses := map[model.Node]string{}
	listeners := map[model.Node]net.Listener{}
	for node := model.Node(1); node <= 3; node++ {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			log.Fatal(err)
		}
		addresses[node], listeners[node] = listener.Addr().String(), listener
	}
	var processes sync.WaitGroup
	for self, listener := range listeners {
		processes.Go(func() {
			node, err := lock.Start(ctx, protocols.Lamport{}, self, lock.TCP{Addresses: addresses, Listener: listener})
			if err != nil {
				log.Fatal(err)
			}
			if _, err := node.Lock(ctx); err != nil {
				log.Fatal(err)
			}
			fmt.Println(self, "is inside")
			if err := errors.Join(node.Unlock(), node.Shutdown(ctx)); err != nil {
				log.Fatal(err)
			}
		})
	}
	processes.Wait()
	// Unordered output:
	// P1 is inside
	// P2 is inside
	// P3 is inside
}
