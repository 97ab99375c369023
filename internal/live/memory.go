package live

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// ErrLeft is why a node that was closed, or stopped by itself, is lost to the others.
var ErrLeft = errors.New("it has stopped")

// Memory is the [Transport] within one process. One goroutine delivers the packets of
// all the nodes, because a step costs less than waking a goroutine for it would.
type Memory struct {
	nodes   int
	latency time.Duration

	mu sync.Mutex
	// changed is signalled when the queue grows, and when a node starts or closes.
	changed         sync.Cond
	identity        string
	opened, started model.Set
	// receivers is replaced and never changed, so that it can be read without the mutex.
	receivers *receivers
	running   int
	// The queue has no limit, because a step cannot wait for room.
	queue queue
	// early has the packets for nodes that have yet to start.
	early      map[model.Node][]Packet
	delivering bool
}

// receivers has one for each node that runs.
type receivers [model.MaxNodes + model.MaxHelpers + 1]Receiver

type queue struct {
	packets []Packet
	// due has the time of each packet, if there is a latency.
	due []time.Time
}

// NewMemory returns a transport on which each packet takes at least the latency.
func NewMemory(nodes int, latency time.Duration) *Memory {
	m := &Memory{nodes: nodes, latency: latency, receivers: new(receivers), early: map[model.Node][]Packet{}}
	m.changed.L = &m.mu
	return m
}

// Nodes implements [Transport].
func (m *Memory) Nodes() int { return m.nodes }

// Open implements [Transport]. It does not wait for the other nodes.
func (m *Memory) Open(_ context.Context, sys *system.System, self model.Node) (Link, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	identity := Identity(sys)
	switch {
	case m.latency < 0:
		return nil, fmt.Errorf("the latency, %v, is negative", m.latency)
	case m.identity != "" && identity != m.identity:
		return nil, fmt.Errorf("the other nodes run %s, and this one runs %s", m.identity, identity)
	case m.opened.Has(self):
		return nil, fmt.Errorf("%v has been started before, and a new node cannot take its place", self)
	}
	m.identity = identity
	m.opened.Add(self)
	return &memoryLink{m, sys, self}, nil
}

// wake gives a time to the packets that have just been queued, and has them delivered.
func (m *Memory) wake() {
	if m.latency > 0 {
		for due := time.Now().Add(m.latency); len(m.queue.due) < len(m.queue.packets); {
			m.queue.due = append(m.queue.due, due)
		}
	}
	m.changed.Signal()
}

// deliver runs for as long as any node does.
func (m *Memory) deliver() {
	var batch queue
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.running > 0 {
		if len(m.queue.packets) == 0 {
			m.changed.Wait()
			continue
		}
		batch, m.queue = m.queue, queue{batch.packets[:0], batch.due[:0]}
		receivers := m.receivers
		m.mu.Unlock()
		batch.deliverTo(receivers)
		m.mu.Lock()
	}
	m.delivering = false
}

// deliverTo hands a node all the packets that follow each other for it in one call,
// unless each has a time to wait for.
func (q *queue) deliverTo(nodes *receivers) {
	for start, end := 0, 0; start < len(q.packets); start = end {
		to := q.packets[start].To
		end++
		if len(q.due) > 0 {
			time.Sleep(time.Until(q.due[start]))
		}
		for len(q.due) == 0 && end < len(q.packets) && q.packets[end].To == to {
			end++
		}
		if nodes[to] != nil {
			nodes[to].Receive(q.packets[start:end])
		}
	}
}

type memoryLink struct {
	*Memory
	sys  *system.System
	self model.Node
}

func (l *memoryLink) setReceiver(r Receiver) {
	l.receivers = new(*l.receivers)
	l.receivers[l.self] = r
}

func (l *memoryLink) Start(r Receiver) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.setReceiver(r)
	l.running++
	l.started.Add(l.self)
	l.queue.packets = append(l.queue.packets, l.early[l.self]...)
	delete(l.early, l.self)
	l.wake()
	if !l.delivering {
		l.delivering = true
		go l.deliver()
	}
}

func (l *memoryLink) Send(messages []system.Message, note *Note) error {
	l.mu.Lock()
	for _, m := range messages {
		if l.started.Has(m.To) {
			l.queue.packets = append(l.queue.packets, Packet{m, note})
		} else {
			l.early[m.To] = append(l.early[m.To], Packet{m, note})
		}
	}
	l.wake()
	l.mu.Unlock()
	return nil
}

func (l *memoryLink) Close() {
	_ = l.Send(toAllOthers(l.sys, l.self), &Note{Lost: ErrLeft}) // it cannot fail
	l.mu.Lock()
	defer l.mu.Unlock()
	l.setReceiver(nil)
	l.running--
	l.wake()
}
