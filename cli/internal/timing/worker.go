package timing

import (
	"bytes"
	"context"
	"errors"
	"net"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/live"
	"github.com/dmxcheck/dmxcheck/internal/live/tcp"
	"github.com/dmxcheck/dmxcheck/internal/steplog"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

const (
	// pollInterval is how long a busy worker takes to report its progress.
	pollInterval = 50 * time.Millisecond
	// retryPause follows a request that the protocol gave up on.
	retryPause = time.Millisecond
	// connectTime is ample for a hundred processes to reach each other.
	connectTime = time.Minute
)

type orderKind uint8

// The orders, as they come in a run.
const (
	listenOrder orderKind = iota
	connectOrder
	beginOrder
	progressOrder
	holdsOrder
	messagesOrder
	logOrder
)

// An order has the fields that its kind needs. Times are in nanoseconds since 1970, as
// the one clock that the processes of a machine share gives them.
type order struct {
	Kind      orderKind
	Addresses map[model.Node]string
	Load      Load
	// From is when to begin, and To when the run ended. Messages are counted between two such times.
	From, To int64
	// Enough says to make no further request.
	Enough bool
}

// A reply has the fields that its order asks for.
type reply struct {
	Refusal string
	Address string

	Status         live.Status
	Steps, Entries int
	Finished       bool
	// Failure is why the node has stopped, and LostPeer whether that was another's doing.
	Failure  string
	LostPeer bool

	Holds            []hold
	GaveUp, Messages int
	Log              []byte
}

// A hold is one use of the lock, as its caller saw it.
type hold struct {
	Node                               model.Node
	Requested, Entered, Left, Unlocked int64
}

// A worker runs one node, and the application that uses it.
type worker struct {
	sys       *system.System
	self      model.Node
	transport live.Transport // nil for TCP, until the addresses are known
	listener  net.Listener
	load      Load
	node      atomic.Pointer[live.Node]
	enough    atomic.Bool
	finished  chan struct{}

	mu      sync.Mutex
	entries []steplog.Entry
	holds   []hold
	gaveUp  int
	// until, unless 0, is when the run ended. The log takes no later step.
	until int64
}

func (w *worker) obey(o order) (r reply, err error) {
	switch o.Kind {
	case listenOrder:
		r.Address, err = w.listen()
	case connectOrder:
		err = w.connect(o)
	case beginOrder:
		go w.work(time.Unix(0, o.From))
	case progressOrder:
		r = w.progress(o.Enough)
	default:
		r = w.report(o)
	}
	return r, err
}

func (w *worker) listen() (address string, err error) {
	if w.transport != nil {
		return "", nil
	}
	w.listener, err = net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return w.listener.Addr().String(), nil
}

func (w *worker) connect(o order) error {
	w.load, w.finished = o.Load, make(chan struct{})
	if w.transport == nil {
		w.transport = tcp.Config{Addresses: o.Addresses, Listener: w.listener}
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectTime)
	defer cancel()
	node, err := live.Start(ctx, w.sys, w.self, w.transport, live.Options{Timers: w.load.Timers, Log: w.record})
	w.node.Store(node)
	return err
}

func (w *worker) record(e steplog.Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.until == 0 {
		w.entries = append(w.entries, e)
	}
}

// work is the application.
func (w *worker) work(begin time.Time) {
	defer close(w.finished)
	if int(w.self) > w.load.Requesters {
		return
	}
	time.Sleep(time.Until(begin))
	for round := 0; round < w.load.Rounds && !w.enough.Load(); round++ {
		if w.useLock() != nil {
			return
		}
	}
}

// useLock asks until it has had the lock once, or the node stops.
func (w *worker) useLock() error {
	node := w.node.Load()
	h := hold{Node: w.self, Requested: time.Now().UnixNano()}
	held, err := node.Lock(context.Background(), false)
	for errors.Is(err, live.ErrGaveUp) {
		w.mu.Lock()
		w.gaveUp++
		w.mu.Unlock()
		time.Sleep(retryPause)
		held, err = node.Lock(context.Background(), false)
	}
	if err != nil {
		return err
	}
	h.Entered = time.Now().UnixNano()
	if w.load.Hold == 0 {
		runtime.Gosched() // so that a node that should not enter has the chance to
	} else {
		select {
		case <-time.After(w.load.Hold):
		case <-held.Done():
		}
	}
	h.Left = time.Now().UnixNano()
	err = node.Unlock()
	h.Unlocked = time.Now().UnixNano()
	w.mu.Lock()
	defer w.mu.Unlock()
	if errors.Is(err, live.ErrSteppedDown) {
		h.Left = w.steppedDownAt()
		h.Entered = min(h.Entered, h.Left)
		err = nil
	}
	w.holds = append(w.holds, h)
	return err
}

// steppedDownAt is when the latest hold ended, however late this goroutine heard of it.
func (w *worker) steppedDownAt() (at int64) {
	for _, e := range slices.Backward(w.entries) {
		if e.After != model.Idle.String() {
			break
		}
		at = e.Time
	}
	return at
}

func (w *worker) progress(enough bool) (r reply) {
	w.enough.Store(enough)
	select {
	case <-w.finished:
		r.Finished = true
	case <-time.After(pollInterval):
	}
	node := w.node.Load()
	r.Status = node.Status()
	if err := node.Err(); err != nil {
		r.Failure, r.LostPeer = err.Error(), errors.Is(err, live.ErrPeerLost)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	r.Steps, r.Entries = len(w.entries), len(w.holds)
	return r
}

// report answers the orders that come after the run.
func (w *worker) report(o order) (r reply) {
	w.enough.Store(true)
	r.Status = w.node.Load().Status() // first, since a step takes w.mu to log itself
	w.mu.Lock()
	defer w.mu.Unlock()
	switch o.Kind {
	case holdsOrder:
		w.until = o.To
		r.Holds, r.GaveUp = slices.Clone(w.holds), w.gaveUp
	case messagesOrder:
		for _, e := range w.entries {
			if o.From <= e.Time && e.Time <= o.To {
				r.Messages += e.Sends
			}
		}
	case logOrder:
		var text bytes.Buffer
		log := steplog.NewWriter(&text)
		for _, e := range w.entries {
			if e.Time <= w.until {
				log.Write(w.sys, e)
			}
		}
		r.Log = text.Bytes()
	}
	return r
}

func (w *worker) close() {
	if node := w.node.Load(); node != nil {
		go node.Close()
	}
}
