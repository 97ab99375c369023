package main

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
)

// An etcdLock is etcd's own mutex, on a new lease for each hold. Its fence is the revision of its key.
type etcdLock struct {
	server *etcd.Client
	ttl    time.Duration
	lease  etcd.LeaseID
	mutex  *concurrency.Mutex
}

func newEtcdLock(addr string, ttl time.Duration) (lock, error) {
	server, err := etcd.New(etcd.Config{Endpoints: []string{addr}})
	return &etcdLock{server: server, ttl: ttl}, err
}

// assured is half of the lease, because the lease starts before the lock is granted and acquire may take the rest.
func (l *etcdLock) assured() time.Duration { return l.ttl / 2 }

func (l *etcdLock) acquire(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, l.ttl-l.assured())
	defer cancel()
	seconds := int(l.ttl.Seconds())
	session, err := concurrency.NewSession(l.server, concurrency.WithTTL(seconds), concurrency.WithContext(ctx))
	if err != nil {
		return 0, refused(err)
	}
	session.Orphan() // or it would renew the lease unrecorded
	mutex := concurrency.NewMutex(session, key)
	if err := mutex.TryLock(ctx); err != nil {
		_, _ = l.server.Revoke(ctx, session.Lease()) // failing that, it runs out
		return 0, etcdOutcome(err)
	}
	l.lease, l.mutex = session.Lease(), mutex
	return mutex.Header().Revision, nil
}

func (l *etcdLock) extend(ctx context.Context) error {
	if l.mutex == nil {
		return refused(concurrency.ErrLockReleased)
	}
	_, err := l.server.KeepAliveOnce(ctx, l.lease)
	return etcdOutcome(err)
}

// release succeeds even if the lease is gone, since it only deletes the holder's own key.
func (l *etcdLock) release(ctx context.Context) error {
	if l.mutex == nil {
		return refused(concurrency.ErrLockReleased)
	}
	err := l.mutex.Unlock(ctx)
	if err == nil {
		l.mutex = nil
	}
	return err
}

func etcdOutcome(err error) error {
	if errors.Is(err, concurrency.ErrLocked) || errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return refused(err)
	}
	return err
}
