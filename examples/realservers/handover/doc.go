// Package handover is a benchmark. It compares protocols that package lock runs over TCP
// with a Redis lock through redsync. Each client is a process, and all take the lock as fast
// as they can. It prints a Markdown table, and needs redis-server.
//
//	go test ./handover -bench . [-clients 5] [-runs 5] [-length 1s]
//
// Redsync is run with each of several retry delays, and the ratios are to its best.
package handover
