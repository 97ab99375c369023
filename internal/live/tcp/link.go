package tcp

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/live"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

const (
	// ticksPerTimeout is how many heartbeats a peer must miss to be lost. Counting
	// ticks, not time, keeps a process that was suspended from blaming the others.
	ticksPerTimeout = 10
	// closeGrace is the longest that Close waits for the peers to take what is left.
	closeGrace = 5 * time.Second
)

// A link is one node's end of the transport.
type link struct {
	config      Config
	sys         *system.System
	self        model.Node
	identity    string
	incarnation string
	peers       map[model.Node]*peer

	// ctx ends when the link does, and with it every goroutine and connection.
	ctx        context.Context
	fail       context.CancelCauseFunc
	goroutines sync.WaitGroup
	// allReady is closed when every peer is ready, and started once there is a receiver.
	allReady, started chan struct{}
	receiver          live.Receiver
	body              []byte // the room in which Send encodes

	// mu guards the rest, and what each peer says that it guards.
	mu sync.Mutex
	// ready is whether this node has been connected to all its peers at once.
	ready   bool
	unready model.Set
}

// Open implements [live.Transport]. It returns once all the nodes are connected.
func (c Config) Open(ctx context.Context, sys *system.System, self model.Node) (live.Link, error) {
	l, err := newLink(c, sys, self)
	if err != nil {
		return nil, err
	}
	listener := c.Listener
	if listener == nil {
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", c.address(self))
	}
	if err != nil {
		return nil, err
	}
	l.connect(listener)
	select {
	case <-l.allReady:
		return l, nil
	case <-l.ctx.Done():
		err = context.Cause(l.ctx)
	case <-ctx.Done():
		err = fmt.Errorf("%w, while %s", context.Cause(ctx), l.describeUnready())
	}
	l.Close()
	return nil, err
}

func newLink(c Config, sys *system.System, self model.Node) (*link, error) {
	layout, err := sys.WireLayout()
	if err != nil {
		return nil, err
	}
	c, err = c.settled(sys)
	if err != nil {
		return nil, err
	}
	identity := live.Identity(sys)
	digest := sha256.Sum256([]byte(identity + layout))
	return &link{
		config: c, sys: sys, self: self, incarnation: rand.Text(),
		identity: fmt.Sprintf("%.300s, wire form %.4x, timeout %v", identity, digest, c.Timeout),
		peers:    map[model.Node]*peer{},
		allReady: make(chan struct{}), started: make(chan struct{}),
	}, nil
}

// connect starts the goroutines that make the connections and keep them.
func (l *link) connect(listener net.Listener) {
	l.ctx, l.fail = context.WithCancelCause(context.Background())
	for _, node := range l.sys.Nodes() {
		if node != l.self {
			l.peers[node] = newPeer(l, node)
			l.unready.Add(node)
		}
	}
	if len(l.peers) == 0 {
		close(l.allReady)
	}
	for _, p := range l.peers {
		l.goroutines.Go(p.run)
	}
	l.goroutines.Go(func() { l.accept(listener) })
	l.goroutines.Go(func() {
		l.sendHeartbeats()
		listener.Close()
	})
}

// becomeReady fixes the incarnations of the peers, if all are connected. l.mu is held.
func (l *link) becomeReady() {
	for _, p := range l.peers {
		if l.ready || p.conn == nil {
			return
		}
	}
	l.ready = true
	for _, p := range l.peers {
		p.fixed = true
		p.send([]byte{ready})
	}
}

func (l *link) notePeerReady(node model.Node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.unready.Has(node) {
		return
	}
	l.unready.Remove(node)
	if l.unready.Len() == 0 {
		close(l.allReady)
	}
}

func (l *link) describeUnready() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var missing []string
	for node := range l.unready.All() {
		if p := l.peers[node]; p.conn == nil {
			missing = append(missing, fmt.Sprintf("%v (%v)", node, p.trouble))
		}
	}
	if missing == nil {
		return fmt.Sprintf("%v had not reached all the other nodes", l.unready)
	}
	return "there was no connection to " + strings.Join(missing, ", ")
}

func (l *link) sendHeartbeats() {
	ticker := time.NewTicker(l.config.Timeout / ticksPerTimeout)
	defer ticker.Stop()
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-ticker.C:
		}
		for _, p := range l.peers {
			p.tick()
		}
	}
}

func (l *link) Start(r live.Receiver) {
	l.receiver = r
	close(l.started)
	context.AfterFunc(l.ctx, func() { r.Stop(context.Cause(l.ctx)) })
}

// deliver waits until the node has started, unless the link ends first.
func (l *link) deliver(p live.Packet) {
	select {
	case <-l.started:
	default:
		select {
		case <-l.started:
		case <-l.ctx.Done():
			return
		}
	}
	l.receiver.Receive([]live.Packet{p})
}

func (l *link) Send(messages []system.Message, note *live.Note) error {
	for _, m := range messages {
		if err := l.send(live.Packet{Message: m, Note: note}); err != nil {
			return err
		}
	}
	return nil
}

func (l *link) send(p live.Packet) (err error) {
	l.body, err = appendPacket(l.body[:0], p)
	if err != nil {
		return fmt.Errorf("a message to %v cannot be sent: %w", p.To, err)
	}
	if len(l.body) > maxBody {
		return fmt.Errorf("a message to %v takes %d bytes, and the limit is %d", p.To, len(l.body), maxBody)
	}
	l.peers[p.To].send(l.body)
	return nil
}

func (l *link) Close() {
	l.mu.Lock()
	wasReady := l.ready
	l.mu.Unlock()
	// A node that was never ready leaves no mark, so that it can be started again.
	if wasReady {
		l.sayGoodbye()
	}
	l.fail(errors.New("the link is closed"))
	l.goroutines.Wait()
}

// sayGoodbye waits for each peer to hang up, as it does when it has had all that was sent.
func (l *link) sayGoodbye() {
	for _, p := range l.peers {
		p.leaving.Store(true)
		p.send([]byte{goodbye})
	}
	grace, cancel := context.WithTimeout(l.ctx, min(l.config.Timeout, closeGrace))
	defer cancel()
	for _, p := range l.peers {
		select {
		case <-p.ctx.Done():
		case <-grace.Done():
		}
	}
}
