package history

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

// ErrRefused is what a recorded call returns, or wraps, to say that it
// certainly had no effect. After any other error the outcome is unknown.
var ErrRefused = errors.New("refused")

// A Recorder writes the calls on real locks as JSON Lines, for [Read]. It is safe for concurrent use. Give each
// operating-system process a Recorder and a file of its own, and merge the files with [Format.Read].
type Recorder struct {
	name string

	mu       sync.Mutex
	encoder  *json.Encoder
	clients  int
	lastTime int64
	err      error
}

// NewRecorder returns a Recorder that writes each event to w at once.
func NewRecorder(w io.Writer) *Recorder {
	host, _ := os.Hostname() // it is there for people; the random part makes the name unique
	host, _, _ = strings.Cut(host, ".")
	name := fmt.Sprintf("%s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:8]))
	return &Recorder{name: name, encoder: json.NewEncoder(w)}
}

// Err returns the first error in writing. The history stops there.
func (r *Recorder) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Client returns a new process that uses the lock named key, which may be empty if there is only one lock.
// Its name is unique across hosts.
func (r *Recorder) Client(key string) *Client {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clients++
	return &Client{recorder: r, process: fmt.Sprintf("%s/%d", r.name, r.clients), key: key}
}

// A Client is one process of a history. It makes one call at a time, so give
// each goroutine its own.
type Client struct {
	recorder     *Recorder
	process, key string
	ttl          time.Duration
	shared       bool
}

// WithTTL returns the same process, with acquires and extensions that get a lease of ttl.
func (c *Client) WithTTL(ttl time.Duration) *Client {
	leased := *c
	leased.ttl = ttl
	return &leased
}

// Shared returns the same process, with acquires that others may share, as readers do.
func (c *Client) Shared() *Client {
	reader := *c
	reader.shared = true
	return &reader
}

// Acquire records a call of lock, and returns its error.
func (c *Client) Acquire(lock func() error) error { return c.record(c.entry(acquire), lock) }

// AcquireFenced records a call of lock with its fence, and returns its results.
func (c *Client) AcquireFenced(lock func() (int64, error)) (fence int64, err error) {
	e := c.entry(acquire)
	err = c.record(e, func() (err error) {
		fence, err = lock()
		if err == nil {
			e.Fence = &fence
		}
		return err
	})
	return fence, err
}

// Release records a call of unlock, and returns its error.
func (c *Client) Release(unlock func() error) error { return c.record(c.entry(release), unlock) }

// Extend records a call that renews the lease, and returns its error.
func (c *Client) Extend(renew func() error) error { return c.record(c.entry(extend), renew) }

// Write records a write with that fence to the resource that the lock guards, and returns its error.
func (c *Client) Write(fence int64, store func() error) error {
	e := c.entry(write)
	e.Fence = &fence
	return c.record(e, store)
}

// Wrap returns a Locker that records its calls on lock.
func (c *Client) Wrap(lock sync.Locker) sync.Locker { return recordedLocker{c, lock} }

type recordedLocker struct {
	client *Client
	lock   sync.Locker
}

func (l recordedLocker) Lock()   { _ = l.client.Acquire(infallible(l.lock.Lock)) }
func (l recordedLocker) Unlock() { _ = l.client.Release(infallible(l.lock.Unlock)) }

func infallible(call func()) func() error {
	return func() error {
		call()
		return nil
	}
}

// An entry is an event as it is written.
type entry struct {
	Process string `json:"process"`
	Type    string `json:"type"`
	F       string `json:"f"`
	Key     string `json:"key,omitempty"`
	Mode    string `json:"mode,omitempty"`
	TTL     string `json:"ttl,omitempty"`
	Fence   *int64 `json:"fence,omitempty"`
	Error   string `json:"error,omitempty"`
	Time    int64  `json:"time"`
}

func (c *Client) entry(f string) *entry {
	e := &entry{Process: c.process, Type: invoke, F: f, Key: c.key}
	if c.shared && f == acquire {
		e.Mode = "shared"
	}
	if c.ttl != 0 && (f == acquire || f == extend) {
		e.TTL = c.ttl.String()
	}
	return e
}

// record writes before the call starts and after it ends, so the recorded
// interval contains the real one and a correct lock is never blamed.
func (c *Client) record(e *entry, call func() error) error {
	c.recorder.write(e)
	e.Type = unsure
	defer c.recorder.write(e) // also if the call panics
	err := call()
	switch {
	case err == nil:
		e.Type = succeeded
		return nil
	case errors.Is(err, ErrRefused):
		e.Type = failed
	}
	e.Error = err.Error()
	return err
}

func (r *Recorder) write(e *entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Only the wall clock is common to all processes, and it may be set back.
	r.lastTime = max(r.lastTime, time.Now().UnixNano())
	e.Time = r.lastTime
	if r.err == nil {
		r.err = r.encoder.Encode(e)
	}
}
