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

// Memory is the [Transport] between goroutines.
type Memory struct {
	nodes   int
	latency time.Duration

	mu        sync.Mutex
	identity  string
	opened    model.Set
	mailboxes []*mailbox // by index, made when the first node opens
}

// NewMemory returns a transport on which each packet takes at least the latency.
func NewMemory(nodes int, latency time.Duration) *Memory {
	return &Memory{nodes: nodes, latency: latency}
}

// Nodes implements [Transport].
func (m *Memory) Nodes() int { return m.nodes }

// Open implements [Transport]. Packets wait for a node that has yet to open.
func (m *Memory) Open(_ context.Context, sys *system.System, self model.Node) (Link, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	identity := Identity(sys)
	switch {
	case m.latency < 0:
		return nil, fmt.Errorf("the latency, %v, is negative", m.latency)
	case m.mailboxes == nil:
		m.identity = identity
		for range sys.Nodes() {
			m.mailboxes = append(m.mailboxes, &mailbox{filled: make(chan struct{}, 1), closed: make(chan struct{})})
		}
	case identity != m.identity:
		return nil, fmt.Errorf("the other nodes run %s, and this one runs %s", m.identity, identity)
	case m.opened.Has(self):
		return nil, fmt.Errorf("%v has been started before, and a new node cannot take its place", self)
	}
	m.opened.Add(self)
	return &memoryLink{m, sys, self}, nil
}

type memoryLink struct {
	memory *Memory
	sys    *system.System
	self   model.Node
}

func (l *memoryLink) mailbox(node model.Node) *mailbox { return l.memory.mailboxes[l.sys.Index(node)] }

func (l *memoryLink) Start(r Receiver) { go l.mailbox(l.self).deliver(r) }

func (l *memoryLink) Send(p Packet) error {
	var due time.Time
	if l.memory.latency > 0 {
		due = time.Now().Add(l.memory.latency)
	}
	l.mailbox(p.To).put(duePacket{p, due})
	return nil
}

func (l *memoryLink) Close() {
	close(l.mailbox(l.self).closed)
	for _, node := range l.sys.Nodes() {
		if node != l.self {
			_ = l.Send(Packet{Message: system.Message{From: l.self, To: node}, Lost: ErrLeft}) // it cannot fail
		}
	}
}

// A mailbox has no limit, because two nodes that waited for room in each other's
// would wait for ever.
type mailbox struct {
	mu      sync.Mutex
	packets []duePacket
	filled  chan struct{}
	closed  chan struct{}
}

type duePacket struct {
	Packet
	due time.Time
}

func (b *mailbox) put(p duePacket) {
	b.mu.Lock()
	b.packets = append(b.packets, p)
	first := len(b.packets) == 1
	b.mu.Unlock()
	if first {
		b.filled <- struct{}{}
	}
}

// deliver hands the packets over until the mailbox is closed.
func (b *mailbox) deliver(r Receiver) {
	var batch []duePacket
	for {
		select {
		case <-b.closed:
			return
		case <-b.filled:
		}
		b.mu.Lock()
		batch, b.packets = b.packets, batch[:0]
		b.mu.Unlock()
		for i := range batch {
			if !batch[i].due.IsZero() {
				time.Sleep(time.Until(batch[i].due))
			}
			r.Receive(batch[i].Packet)
		}
	}
}
