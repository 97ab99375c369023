package history

import (
	"encoding/json"
	"errors"
	"io"
	"sync"
)

// ErrRefused is what a recorded call returns, or wraps, to say that it
// certainly had no effect. After any other error the outcome is unknown.
var ErrRefused = errors.New("refused")

// A Recorder writes the calls on real locks as JSON Lines, for [Read]. It is
// safe for concurrent use.
type Recorder struct {
	mu      sync.Mutex
	encoder *json.Encoder
	clients int
	err     error
}

// NewRecorder returns a Recorder that writes each event to w at once.
func NewRecorder(w io.Writer) *Recorder {
	return &Recorder{encoder: json.NewEncoder(w)}
}

// Err returns the first error in writing. The history stops there.
func (r *Recorder) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Client returns a new process that uses the lock named key, which may be
// empty if there is only one lock.
func (r *Recorder) Client(key string) *Client {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clients++
	return &Client{r, r.clients - 1, key}
}

// A Client is one process of a history. It makes one call at a time, so give
// each goroutine its own.
type Client struct {
	recorder *Recorder
	process  int
	key      string
}

// Acquire records a call of lock, and returns its error.
func (c *Client) Acquire(lock func() error) error { return c.record(acquire, lock, nil) }

// AcquireFenced records a call of lock with its fence, and returns its results.
func (c *Client) AcquireFenced(lock func() (int64, error)) (int64, error) {
	var fence int64
	err := c.record(acquire, func() (err error) { fence, err = lock(); return err }, &fence)
	return fence, err
}

// Release records a call of unlock, and returns its error.
func (c *Client) Release(unlock func() error) error { return c.record(release, unlock, nil) }

// Wrap returns a Locker that records its calls on lock.
func (c *Client) Wrap(lock sync.Locker) sync.Locker { return recordedLocker{c, lock} }

type recordedLocker struct {
	client *Client
	lock   sync.Locker
}

func (l recordedLocker) Lock()   { _ = l.client.Acquire(func() error { l.lock.Lock(); return nil }) }
func (l recordedLocker) Unlock() { _ = l.client.Release(func() error { l.lock.Unlock(); return nil }) }

// record writes before the call starts and after it ends, so the recorded
// interval contains the real one and a correct lock is never blamed.
func (c *Client) record(f string, call func() error, fence *int64) error {
	c.write(invoke, f, nil)
	outcome, got := unsure, (*int64)(nil)
	defer func() { c.write(outcome, f, got) }() // also if the call panics
	err := call()
	if err == nil {
		outcome, got = succeeded, fence
	} else if errors.Is(err, ErrRefused) {
		outcome = failed
	}
	return err
}

func (c *Client) write(eventType, f string, fence *int64) {
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = r.encoder.Encode(struct {
			Process int    `json:"process"`
			Type    string `json:"type"`
			F       string `json:"f"`
			Key     string `json:"key,omitempty"`
			Fence   *int64 `json:"fence,omitempty"`
		}{c.process, eventType, f, c.key, fence})
	}
}
