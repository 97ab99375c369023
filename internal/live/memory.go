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
	// changed is signalled when there is more to deliver, and when a node closes.
	changed    sync.Cond
	identity   string
	opened     model.Set
	running    int
	delivering bool
	// Inboxes have no limit, because a step cannot wait for room.
	inboxes [model.MaxNodes + model.MaxHelpers + 1]inbox
	// ready are the inboxes that have packets, and a node to take them.
	ready []*inbox
	// delayed are the packets whose latency has yet to pass, oldest first.
	delayed []delayedPacket
}

// An inbox lets a node take all that has come for it in one call.
type inbox struct {
	// receiver is nil until the node starts. Its packets wait for that.
	receiver Receiver
	closed   bool
	packets  []Packet
	// taken are the packets that are being delivered. Only that goroutine uses them.
	taken []Packet
}

type delayedPacket struct {
	Packet
	due time.Time
}

// NewMemory returns a transport on which each packet takes at least the latency.
func NewMemory(nodes int, latency time.Duration) *Memory {
	m := &Memory{nodes: nodes, latency: latency}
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

// post puts a packet into its inbox.
func (m *Memory) post(message *system.Message, note *Note) {
	in := &m.inboxes[message.To]
	if in.closed {
		return
	}
	if len(in.packets) == 0 && in.receiver != nil {
		m.ready = append(m.ready, in)
	}
	// A whole Packet would be built aside and then copied, which is slow.
	in.packets = append(in.packets, Packet{})
	p := &in.packets[len(in.packets)-1]
	p.Message, p.Note = *message, note
}

// deliver runs for as long as any node does.
func (m *Memory) deliver() {
	var batch []*inbox
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.running > 0 {
		switch {
		case len(m.ready) > 0:
			batch, m.ready = m.ready, batch[:0]
			m.handOver(batch)
		case len(m.delayed) > 0:
			m.awaitOldest()
		default:
			m.changed.Wait()
		}
	}
	m.delivering = false
}

// handOver lets go of the mutex while the nodes take their steps.
func (m *Memory) handOver(batch []*inbox) {
	for _, in := range batch {
		in.taken, in.packets = in.packets, in.taken[:0]
	}
	m.mu.Unlock()
	defer m.mu.Lock()
	for _, in := range batch {
		in.receiver.Receive(in.taken)
	}
}

// awaitOldest posts a delayed packet when it is due. It lets go of the mutex until then.
func (m *Memory) awaitOldest() {
	oldest := m.delayed[0]
	m.delayed = m.delayed[1:]
	m.mu.Unlock()
	time.Sleep(time.Until(oldest.due))
	m.mu.Lock()
	m.post(&oldest.Message, oldest.Note)
}

type memoryLink struct {
	*Memory
	sys  *system.System
	self model.Node
}

func (l *memoryLink) Start(r Receiver) {
	l.mu.Lock()
	defer l.mu.Unlock()
	in := &l.inboxes[l.self]
	in.receiver = r
	if len(in.packets) > 0 {
		l.ready = append(l.ready, in)
	}
	l.running++
	l.changed.Signal()
	if !l.delivering {
		l.delivering = true
		go l.deliver()
	}
}

func (l *memoryLink) Send(messages []system.Message, note *Note) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range messages {
		if l.latency == 0 {
			l.post(&messages[i], note)
		} else {
			l.delayed = append(l.delayed, delayedPacket{Packet{messages[i], note}, time.Now().Add(l.latency)})
		}
	}
	l.changed.Signal()
	return nil
}

func (l *memoryLink) Close() {
	_ = l.Send(toAllOthers(l.sys, l.self), &Note{Lost: ErrLeft}) // it cannot fail
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inboxes[l.self].closed = true
	l.running--
	l.changed.Signal()
}
