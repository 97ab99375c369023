// Realservers is a client of a lock in Redis or etcd that records its calls for dmxcheck. It takes the commands
// acquire, try, extend, write and release from standard input, and answers each with a line.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/dmxcheck/dmxcheck/properties/history"
)

const key = "orders"

// A lock is one client's handle on a lock with leases and fences. Its calls do not wait, and one that certainly
// had no effect returns an error that wraps [history.ErrRefused].
type lock interface {
	acquire(ctx context.Context) (fence int64, err error)
	extend(ctx context.Context) error
	release(ctx context.Context) error
	// assured is how much of a lease is sure to be left when the lock is granted.
	assured() time.Duration
}

var services = map[string]func(addr string, ttl time.Duration) (lock, error){"redis": newRedisLock, "etcd": newEtcdLock}

func refused(err error) error { return fmt.Errorf("%w: %w", history.ErrRefused, err) }

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var resource resource
	service := flag.String("service", "", "redis or etcd")
	addr := flag.String("addr", "", "the server's host and port")
	ttl := flag.Duration("ttl", 10*time.Second, "the lease, in whole seconds")
	logPath := flag.String("log", "", "the new file to record in")
	flag.StringVar(&resource.path, "resource", "", "the file that the lock guards")
	flag.BoolVar(&resource.checksFences, "check-fences", true, "have the resource refuse stale writes")
	flag.Parse()
	connect := services[*service]
	if connect == nil || *addr == "" || *logPath == "" || resource.path == "" {
		return errors.New("give -service redis or etcd, -addr, -log and -resource")
	}
	lock, err := connect(*addr, *ttl)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(*logPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	recorder := history.NewRecorder(file)
	c := client{recorded: recorder.Client(key).WithTTL(lock.assured()), lock: lock, resource: resource}
	commands := bufio.NewScanner(os.Stdin)
	for recorder.Err() == nil && commands.Scan() {
		if err := c.do(context.Background(), commands.Text()); err != nil {
			fmt.Printf("%q\n", err)
		} else {
			fmt.Println("ok")
		}
	}
	return errors.Join(commands.Err(), recorder.Err(), file.Close())
}

type client struct {
	recorded *history.Client
	lock     lock
	resource resource
	fence    int64 // of its latest grant
}

func (c *client) do(ctx context.Context, command string) error {
	try := func() (err error) {
		c.fence, err = c.recorded.AcquireFenced(func() (int64, error) { return c.lock.acquire(ctx) })
		return err
	}
	switch command {
	case "acquire":
		for try() != nil {
			time.Sleep(retryDelay)
		}
		return nil
	case "try":
		return untilSure(try)
	case "extend":
		return untilSure(func() error { return c.recorded.Extend(func() error { return c.lock.extend(ctx) }) })
	case "release":
		return untilSure(func() error { return c.recorded.Release(func() error { return c.lock.release(ctx) }) })
	case "write":
		return c.recorded.Write(c.fence, func() error { return c.resource.write(c.fence) })
	}
	return fmt.Errorf("unknown command %s", command)
}

const retryDelay = 50 * time.Millisecond

// untilSure repeats a call while its outcome is unknown.
func untilSure(call func() error) error {
	for {
		err := call()
		if err == nil || errors.Is(err, history.ErrRefused) {
			return err
		}
		time.Sleep(retryDelay)
	}
}
