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
	// filled is signalled when the queue stops being empty, and when a link closes.
	filled   sync.Cond
	identity string
	opened   model.Set
	// receivers has those of the nodes that run. It is replaced, and never changed.
	receivers *[model.MaxNodes + model.MaxHelpers + 1]Receiver
	// The queue has no limit, because a step cannot wait for room.
	queue []duePacket
	// early has the packets for nodes that have yet to start.
	early      map[model.Node][]duePacket
	started    model.Set
	running    int
	delivering bool
}

type duePacket struct {
	Packet
	due time.Time
}

// NewMemory returns a transport on which each packet takes at least the latency.
func NewMemory(nodes int, latency time.Duration) *Memory {
	m := &Memory{nodes: nodes, latency: latency, early: map[model.Node][]duePacket{}}
	m.receivers = new([model.MaxNodes + model.MaxHelpers + 1]Receiver)
	m.filled.L = &m.mu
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

// deliver runs for as long as any node does.
func (m *Memory) deliver() {
	var batch []duePacket
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.running > 0 {
		if len(m.queue) == 0 {
			m.filled.Wait()
			continue
		}
		batch, m.queue = m.queue, batch[:0]
		receivers := m.receivers
		m.mu.Unlock()
		for i := range batch {
			p := &batch[i]
			if m.latency > 0 {
				time.Sleep(time.Until(p.due))
			}
			if r := receivers[p.To]; r != nil {
				r.Receive(&p.Packet)
			}
		}
		m.mu.Lock()
	}
	m.delivering = false
}

type memoryLink struct {
	*Memory
	sys  *system.System
	self model.Node
}

func (l *memoryLink) setReceiver(r Receiver) {
	l.receivers = new(*l.receivers)
	l.receivers[l.self] = r
	l.filled.Signal()
}

func (l *memoryLink) Start(r Receiver) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.setReceiver(r)
	l.started.Add(l.self)
	l.queue = append(l.queue, l.early[l.self]...)
	delete(l.early, l.self)
	l.running++
	if !l.delivering {
		l.delivering = true
		go l.deliver()
	}
}

func (l *memoryLink) Send(packets []Packet) error {
	var due time.Time
	if l.latency > 0 {
		due = time.Now().Add(l.latency)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range packets {
		p := &packets[i]
		if l.started.Has(p.To) {
			l.queue = append(l.queue, duePacket{*p, due})
		} else {
			l.early[p.To] = append(l.early[p.To], duePacket{*p, due})
		}
	}
	l.filled.Signal()
	return nil
}

func (l *memoryLink) Close() {
	_ = l.Send(toAllOthers(l.sys, l.self, Packet{Lost: ErrLeft})) // it cannot fail
	l.mu.Lock()
	defer l.mu.Unlock()
	l.setReceiver(nil)
	l.running--
}
