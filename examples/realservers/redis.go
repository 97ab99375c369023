package main

import (
	"context"
	"errors"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
)

// A redisLock is redsync's, with a counter for fences.
type redisLock struct {
	server *redis.Client
	mutex  *redsync.Mutex
	ttl    time.Duration
}

func newRedisLock(addr string, ttl time.Duration) (lock, error) {
	// A silent retry could turn a call that took effect into one that looks refused.
	server := redis.NewClient(&redis.Options{Addr: addr, MaxRetries: -1, ReadTimeout: ttl})
	mutex := redsync.New(goredis.NewPool(server)).NewMutex(key, redsync.WithExpiry(ttl), redsync.WithTimeoutFactor(0.5))
	return redisLock{server, mutex, ttl}, nil
}

// assured allows for clock drift, as redsync does.
func (l redisLock) assured() time.Duration { return l.ttl * 99 / 100 }

// nextFence counts only for the holder. A client that had lost the lock could otherwise outbid its successor.
var nextFence = redis.NewScript(`
	if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call("INCR", KEYS[2]) end
	return redis.error_reply("the lock was lost at once")`)

func (l redisLock) acquire(ctx context.Context) (int64, error) {
	if err := l.mutex.TryLockContext(ctx); err != nil {
		return 0, redisOutcome(false, err)
	}
	return nextFence.Run(ctx, l.server, []string{key, key + ":fence"}, l.mutex.Value()).Int64()
}

func (l redisLock) extend(ctx context.Context) error {
	return redisOutcome(l.mutex.ExtendContext(ctx))
}

func (l redisLock) release(ctx context.Context) error {
	return redisOutcome(l.mutex.UnlockContext(ctx))
}

func redisOutcome(done bool, err error) error {
	_, taken := errors.AsType[*redsync.ErrTaken](err)
	switch {
	case done:
		return nil
	case taken || errors.Is(err, redsync.ErrLockAlreadyExpired):
		return refused(err)
	case err == nil:
		return redsync.ErrFailed
	}
	return err
}
