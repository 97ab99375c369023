package main

import (
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/properties/history"
)

// No verdict depends on the machine's speed: a short lease is always waited out, and a long one outlasts the test.
const (
	short = 3 * time.Second
	long  = time.Hour
)

func TestContention(t *testing.T) {
	onBoth(t, func(s *scene) {
		var clients sync.WaitGroup
		for range 4 {
			p := s.client(long)
			clients.Go(func() { p.do(strings.Repeat("acquire write extend write release ", 10)) })
		}
		clients.Wait()
		s.want(s.check(history.Format{}), noOffence, 0)
	})
}

// pause stops a until its lease has run out and b has written.
func pause(a, b *process) {
	a.do("acquire write")
	a.signal(syscall.SIGSTOP)
	b.do("acquire write")
	a.signal(syscall.SIGCONT)
}

func TestAPausedHolderIsFencedOff(t *testing.T) {
	onBoth(t, func(s *scene) {
		a, b := s.client(short), s.client(long)
		pause(a, b)
		a.do("!write")
		a.ask("release") // Redis refuses it, and etcd says yes
		b.do("write release")
		s.want(s.check(history.Format{}), noOffence, 1)
	})
}

func TestAPausedHolderWritesWhereFencesAreNotChecked(t *testing.T) {
	onBoth(t, func(s *scene) {
		a, b := s.client(short, "-check-fences=false"), s.client(long)
		pause(a, b)
		a.do("write")
		s.want(s.check(history.Format{}), history.StaleWrite, 1)
	})
}

func TestAKilledHolderLosesItsLease(t *testing.T) {
	onBoth(t, func(s *scene) {
		a, b := s.client(short), s.client(long)
		a.do("acquire write")
		a.signal(syscall.SIGKILL)
		b.do("acquire write release")
		// It is the lease that makes this right.
		s.want(s.check(history.Format{Fields: map[string]string{"ttl": ""}}), history.DoubleGrant, 0)
		s.want(s.check(history.Format{}), noOffence, 0)
	})
}

func TestARestartedRedisForgetsTheLock(t *testing.T) {
	s := newScene(t, "redis")
	a, b := s.client(long), s.client(long)
	a.do("acquire write")
	b.do("!try")
	s.server.Restart()
	b.do("try")
	a.do("!release")
	s.want(s.check(history.Format{}), history.GrantInsideLease, 0)
}

func TestADurableServerKeepsTheLock(t *testing.T) {
	t.Parallel()
	durable := map[string][]string{"redis": {"--appendonly", "yes", "--appendfsync", "always"}, "etcd": nil}
	for service, args := range durable {
		t.Run(service, func(t *testing.T) {
			s := newScene(t, service, args...)
			a, b := s.client(long), s.client(long)
			a.do("acquire write")
			s.server.Restart()
			b.do("!try")
			a.do("write release")
			b.do("acquire write release")
			s.want(s.check(history.Format{}), noOffence, 0)
		})
	}
}
