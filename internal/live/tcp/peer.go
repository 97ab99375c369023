package tcp

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/live"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

const (
	// The pause between attempts to connect doubles from the first of these to the second.
	shortestPause = 2 * time.Millisecond
	longestPause  = 250 * time.Millisecond
	// bytesPerReceipt is how much may arrive before it is acknowledged ahead of a heartbeat.
	bytesPerReceipt = 64 << 10
)

// A peer is another node, as this one knows it.
type peer struct {
	link *link
	node model.Node
	// ctx ends when the peer is lost, which is for good.
	ctx  context.Context
	lose context.CancelCauseFunc
	// accepted hands over a connection that the peer has made.
	accepted chan *connection
	outbox   outbox
	received atomic.Uint64
	// silence counts the ticks since the last frame.
	silence atomic.Int32
	// leaving is whether this node has said goodbye.
	leaving atomic.Bool

	// The link's mutex guards the rest.
	conn        *connection
	incarnation string
	// fixed is whether no other incarnation will be accepted.
	fixed bool
	// trouble is why there is no connection.
	trouble error
}

func newPeer(l *link, node model.Node) *peer {
	p := &peer{link: l, node: node, accepted: make(chan *connection), trouble: errors.New("it has not answered")}
	p.outbox.filled = make(chan struct{}, 1)
	p.ctx, p.lose = context.WithCancelCause(l.ctx)
	return p
}

func (p *peer) send(body []byte) {
	if p.ctx.Err() == nil && !p.outbox.add(body) {
		p.lose(fmt.Errorf("more than %d MiB of messages wait for it", maxBacklog>>20))
	}
}

// run keeps a connection until the peer is lost, and reports that after its last packet.
func (p *peer) run() {
	pause := shortestPause
	for attempt := 1; p.ctx.Err() == nil; attempt++ {
		conn := p.dial(attempt)
		if conn == nil {
			conn = p.awaitConnection(pause)
		}
		pause = min(2*pause, longestPause)
		if conn != nil && p.serve(conn) {
			pause = shortestPause
		} else if conn != nil {
			time.Sleep(pause)
		}
	}
	l := p.link
	l.mu.Lock()
	unready := l.unready.Has(p.node)
	l.mu.Unlock()
	if unready {
		l.fail(fmt.Errorf("%v was lost before the lock had started: %w", p.node, context.Cause(p.ctx)))
	} else if l.ctx.Err() == nil {
		note := &live.Note{Lost: context.Cause(p.ctx)}
		l.deliver(live.Packet{Message: system.Message{From: p.node, To: l.self}, Note: note})
	}
}

func (p *peer) awaitConnection(pause time.Duration) *connection {
	select {
	case conn := <-p.accepted:
		return conn
	case <-time.After(pause):
	case <-p.ctx.Done():
	}
	return nil
}

// serve uses a connection until it breaks, and reports whether it ever worked.
func (p *peer) serve(conn *connection) bool {
	defer conn.close()
	defer context.AfterFunc(p.ctx, conn.close)()
	if err := p.resume(conn); err != nil {
		p.noteTrouble(err)
		return false
	}
	done, written := make(chan struct{}), make(chan struct{})
	go func() {
		p.outbox.writeTo(conn, done)
		close(written)
	}()
	err := p.read(conn)
	conn.close()
	close(done)
	<-written
	p.link.mu.Lock()
	p.conn, p.trouble = nil, fmt.Errorf("the connection broke: %w", err)
	p.link.mu.Unlock()
	if p.leaving.Load() && errors.Is(err, io.EOF) {
		p.lose(live.ErrLeft)
	}
	return true
}

// resume has both ends say how many frames they have received, so that each sends the rest.
func (p *peer) resume(conn *connection) error {
	count := binary.LittleEndian.AppendUint64(nil, p.received.Load())
	if _, err := conn.Write(appendFrame(nil, 0, count)); err != nil {
		return err
	}
	count, err := readFrame(conn.reader, 0, nil)
	if err != nil {
		return err
	}
	l := p.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if p.fixed && conn.incarnation != p.incarnation {
		return errRestarted
	}
	if err := p.takeReceipt(count); err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Time{}) // it fails only on a closed connection, as the next read will
	p.conn, p.incarnation = conn, conn.incarnation
	p.silence.Store(0)
	l.becomeReady()
	return nil
}

func (p *peer) takeReceipt(count []byte) error {
	if len(count) != 8 {
		return errDamaged
	}
	return p.outbox.forget(binary.LittleEndian.Uint64(count))
}

// read handles frames until it has to fail.
func (p *peer) read(conn *connection) (err error) {
	var body []byte
	unacknowledged := 0
	for err == nil {
		body, err = readFrame(conn.reader, p.received.Load(), body)
		if err != nil {
			break
		}
		p.silence.Store(0)
		if body[0] == acknowledgement {
			err = p.takeReceipt(body[1:])
			continue
		}
		received := p.received.Add(1)
		unacknowledged += headerSize + len(body)
		if unacknowledged >= bytesPerReceipt {
			unacknowledged = 0
			p.outbox.addReceipt(received)
		}
		err = p.handle(body)
		if err != nil {
			p.lose(err)
		}
	}
	return err
}

// handle takes a frame that is counted. Its error is why the peer is lost.
func (p *peer) handle(body []byte) error {
	l := p.link
	switch body[0] {
	case ready:
		l.mu.Lock()
		p.fixed = true
		l.mu.Unlock()
		l.notePeerReady(p.node)
		return nil
	case goodbye:
		return live.ErrLeft
	}
	packet, err := readPacket(l.sys, p.node, l.self, body)
	if err != nil {
		return fmt.Errorf("it sent a message that cannot be read: %w", err)
	}
	l.deliver(packet)
	return nil
}

// tick sends a heartbeat, and acts on those of the peer that are missing.
func (p *peer) tick() {
	p.outbox.addReceipt(p.received.Load())
	silence := p.silence.Add(1)
	p.link.mu.Lock()
	defer p.link.mu.Unlock()
	switch {
	case p.conn != nil && silence > ticksPerTimeout/2:
		p.conn.close() // a connection can die without either end being told
	case p.fixed && silence > ticksPerTimeout:
		p.lose(fmt.Errorf("nothing came from it for %v (%w)", p.link.config.Timeout, p.trouble))
	}
}

// noteTrouble keeps a restart as the reason, because it explains all that follows.
func (p *peer) noteTrouble(err error) {
	p.link.mu.Lock()
	defer p.link.mu.Unlock()
	if !errors.Is(p.trouble, errRestarted) {
		p.trouble = err
	}
}
