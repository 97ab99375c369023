package handover

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"os"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"

	"github.com/dmxcheck/dmxcheck/bench/handover/contention"
	"github.com/dmxcheck/dmxcheck/lock"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// serve does the job on standard input, and prints when it was inside.
func serve() error {
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return err
	}
	contend := contendByProtocol
	if j.Protocol == "" {
		contend = contendByRedis
	}
	entries, err := contend(context.Background(), j)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(entries)
}

func contendByProtocol(ctx context.Context, j job) ([]int64, error) {
	const firstExtraFile = 3
	listener, err := net.FileListener(os.NewFile(firstExtraFile, "listener"))
	if err != nil {
		return nil, err
	}
	node, err := start(ctx, j, lock.TCP{Addresses: j.Addresses, Listener: listener})
	if err != nil {
		return nil, err
	}
	entries := contention.Contend(node.Locker(), j.From, j.Until)
	return entries, node.Shutdown(ctx)
}

func start(ctx context.Context, j job, transport lock.TCP) (*lock.Node, error) {
	switch j.Protocol {
	case "ricart-agrawala":
		return lock.Start(ctx, protocols.RicartAgrawala{}, j.Self, transport)
	case "naimi-trehel":
		return lock.Start(ctx, protocols.NaimiTrehel{}, j.Self, transport)
	case "suzuki-kasami":
		return lock.Start(ctx, protocols.SuzukiKasami{}, j.Self, transport)
	case "ring":
		return lock.Start(ctx, protocols.Ring{}, j.Self, transport)
	}
	return nil, fmt.Errorf("there is no protocol %q", j.Protocol)
}

func contendByRedis(ctx context.Context, j job) ([]int64, error) {
	client := redis.NewClient(&redis.Options{Addr: j.Redis})
	defer client.Close()
	if err := client.Ping(ctx).Err(); err != nil {
		return nil, err
	}
	locks := redsync.New(goredis.NewPool(client))
	mutex := locks.NewMutex("lock", redsync.WithTries(math.MaxInt), redsync.WithRetryDelay(j.RetryDelay))
	return contention.Contend(redisLocker{mutex}, j.From, j.Until), nil
}

type redisLocker struct{ mutex *redsync.Mutex }

func (l redisLocker) Lock() {
	if err := l.mutex.Lock(); err != nil {
		panic(err)
	}
}

func (l redisLocker) Unlock() {
	if _, err := l.mutex.Unlock(); err != nil {
		panic(err)
	}
}
