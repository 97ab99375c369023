// Handover compares the built-in Ricart-Agrawala, run in memory by package lock, with one
// that is written by hand on goroutines and channels. It prints a Markdown table.
//
//	go run ./bench/handover [-runs 7] [-time 1s] [N ...]
//
// The comparison with Redis over TCP is examples/realservers/handover.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"strconv"
	"sync"
	"time"

	"github.com/dmxcheck/dmxcheck/bench/handover/contention"
	"github.com/dmxcheck/dmxcheck/lock"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 7, "how many times to run each, in turn")
	length := flag.Duration("time", time.Second, "the length of one run")
	flag.Parse()
	sizes := flag.Args()
	if len(sizes) == 0 {
		sizes = []string{"3", "5", "10"}
	}
	fmt.Println("| N | by hand, hand-overs a second | package lock | times as slow |\n|---|---|---|---|")
	for _, size := range sizes {
		n, err := strconv.Atoi(size)
		if err != nil || n < 2 {
			log.Fatalf("%q is not a number of nodes from 2 on", size)
		}
		byHand := &contention.Lock{Name: "by hand"}
		byHand.Run = func() (contention.Rate, error) { return runByHand(n, *length), nil }
		hosted := &contention.Lock{Name: "lock"}
		hosted.Run = func() (contention.Rate, error) { return runHosted(n, *length) }
		if err := contention.RunInTurn([]*contention.Lock{byHand, hosted}, max(*runs, 1)); err != nil {
			log.Fatal(err)
		}
		measure := contention.HandOvers
		fmt.Printf("| %d | %.0f | %.0f | %s |\n",
			n, byHand.Median(measure), hosted.Median(measure), byHand.Ratio(hosted, measure))
	}
}

// runByHand leaves its few goroutines asleep, since the peers have no way to stop.
func runByHand(n int, length time.Duration) contention.Rate {
	var lockers []sync.Locker
	for _, p := range startPeers(n) {
		lockers = append(lockers, p)
	}
	return contendAll(lockers, length)
}

func runHosted(n int, length time.Duration) (contention.Rate, error) {
	nodes, err := lock.StartAll(context.Background(), protocols.RicartAgrawala{}, lock.Memory(n, 0))
	if err != nil {
		return contention.Rate{}, err
	}
	var lockers []sync.Locker
	for _, node := range nodes {
		defer node.Close()
		lockers = append(lockers, node.Locker())
	}
	return contendAll(lockers, length), nil
}

func contendAll(lockers []sync.Locker, length time.Duration) contention.Rate {
	from := time.Now().Add(10 * time.Millisecond)
	entries := make([][]int64, len(lockers))
	var clients sync.WaitGroup
	for i, locker := range lockers {
		clients.Go(func() { entries[i] = contention.Contend(locker, from, from.Add(length)) })
	}
	clients.Wait()
	return contention.RateOf(entries, length)
}
