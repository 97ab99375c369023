package tcp

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/model"
)

// greetingPrefix begins the one line that each end sends first. The rest is JSON.
const greetingPrefix = "dmxcheck-lock/1 "

var (
	errStranger  = errors.New("the other end is not a node of a dmxcheck lock, or only one end uses TLS")
	errRestarted = errors.New("it has restarted, and lost its variables")
)

// A hello comes from the node that dials.
type hello struct {
	From, To    model.Node
	Identity    string
	Incarnation string
}

// An answer admits the node that has dialled, or says why not. That node sends an empty one
// back if it keeps the connection.
type answer struct {
	Incarnation string `json:",omitempty"`
	Refusal     string `json:",omitempty"`
	// Final is whether the refusal comes from a lock that is already running.
	Final bool `json:",omitempty"`
}

// A connection is one that may still be in its handshake.
type connection struct {
	net.Conn
	socket net.Conn // under TLS, if any
	reader *bufio.Reader
	// incarnation is that of the other end.
	incarnation string
}

func (l *link) newConnection(socket, stream net.Conn) *connection {
	_ = socket.SetDeadline(time.Now().Add(l.config.Timeout / 2)) // if it fails, so does the handshake
	return &connection{Conn: stream, socket: socket, reader: bufio.NewReader(stream)}
}

// close does not wait, as closing TLS would, for a peer that has stopped reading.
func (c *connection) close() { c.socket.Close() }

func writeGreeting[T hello | answer](w io.Writer, greeting T) error {
	text, err := json.Marshal(greeting)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", greetingPrefix, text)
	}
	return err
}

// readGreeting reads no more than fits in the reader's buffer.
func readGreeting[T hello | answer](r *bufio.Reader) (greeting T, err error) {
	for _, want := range []byte(greetingPrefix) {
		got, err := r.ReadByte()
		if err != nil {
			return greeting, err
		}
		if got != want {
			return greeting, errStranger
		}
	}
	line, err := r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) || err == nil && json.Unmarshal(line, &greeting) != nil {
		err = errStranger
	}
	return greeting, err
}

// keepsConnection reports whether a connection between two nodes is the one that they use.
// The other node dials too, but only to learn whether it is refused.
func keepsConnection(dialler, listener model.Node) bool { return dialler < listener }

// dial returns a connection to use, or nil. A refusal ends the link if this node is the
// one at fault. Of two that do not match, that is the one that came later, which is
// refused at its first attempt.
func (p *peer) dial(attempt int) *connection {
	l := p.link
	conn, reply, err := p.greet()
	if err == nil && reply.Refusal != "" {
		err = fmt.Errorf("it refuses this node: %s", printable.Line(reply.Refusal))
	}
	l.mu.Lock()
	starting := !l.ready
	samePeer := reply.Incarnation == p.incarnation
	if err == nil && p.fixed && !samePeer {
		err = errRestarted
	}
	expelled := reply.Refusal != "" && p.fixed && samePeer
	l.mu.Unlock()
	refused := reply.Refusal != "" || isRejection(err)
	switch {
	case expelled && p.leaving.Load():
		p.lose(err)
	case expelled, starting && refused && (attempt == 1 || reply.Final):
		l.fail(fmt.Errorf("%v at %s: %w", p.node, l.config.Addresses[p.node], err))
	case err != nil:
		p.noteTrouble(err)
	case keepsConnection(l.self, p.node) && writeGreeting(conn, answer{}) == nil:
		conn.incarnation = reply.Incarnation
		return conn
	}
	if conn != nil {
		conn.close()
	}
	return nil
}

// isRejection tells a handshake that can never succeed from one that was cut short.
func isRejection(err error) bool {
	alert, isOperation := errors.AsType[*net.OpError](err)
	return isOperation && alert.Op == "remote error" || errors.Is(err, errStranger) ||
		errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError))
}

func (p *peer) greet() (conn *connection, reply answer, err error) {
	l := p.link
	dialer := net.Dialer{Timeout: l.config.Timeout / 2}
	socket, err := dialer.DialContext(p.ctx, "tcp", l.config.address(p.node))
	if err != nil {
		return nil, reply, err
	}
	stream := socket
	if l.config.TLS != nil {
		config := l.config.TLS.Clone()
		config.ServerName = l.config.host(p.node)
		stream = tls.Client(socket, config)
	}
	conn = l.newConnection(socket, stream)
	defer context.AfterFunc(p.ctx, conn.close)()
	// The system may give a socket the very port that it dials, if nobody listens there yet.
	if socket.LocalAddr().String() == socket.RemoteAddr().String() {
		return conn, reply, errors.New("nobody listens there")
	}
	err = writeGreeting(conn, hello{l.self, p.node, l.identity, l.incarnation})
	if err == nil {
		reply, err = readGreeting[answer](conn.reader)
	}
	return conn, reply, err
}

func (l *link) accept(listener net.Listener) {
	for l.ctx.Err() == nil {
		socket, err := listener.Accept()
		if err == nil {
			l.goroutines.Go(func() { l.welcome(socket) })
		} else if l.ctx.Err() == nil {
			time.Sleep(longestPause) // strangers may have used up the file descriptors
		}
	}
}

// welcome answers whoever has connected, and hands a peer's connection to its goroutine.
func (l *link) welcome(socket net.Conn) {
	stream := socket
	if l.config.TLS != nil {
		stream = tls.Server(socket, l.config.TLS)
	}
	conn := l.newConnection(socket, stream)
	defer context.AfterFunc(l.ctx, conn.close)()
	h, err := readGreeting[hello](conn.reader)
	if err != nil {
		if isRejection(err) {
			_ = writeGreeting(socket, answer{Refusal: errStranger.Error()})
		}
		conn.close()
		return
	}
	reply := l.judge(conn, h)
	if writeGreeting(conn, reply) != nil || reply.Refusal != "" || !keepsConnection(h.From, l.self) {
		conn.close()
		return
	}
	// The hello may have waited in the listener's queue while its process ended. Only one
	// that answers back is a peer, whose incarnation may be fixed.
	if _, err := readGreeting[answer](conn.reader); err != nil {
		conn.close()
		return
	}
	conn.incarnation = h.Incarnation
	select {
	case l.peers[h.From].accepted <- conn:
	case <-time.After(l.config.Timeout / 2):
		conn.close()
	case <-l.ctx.Done():
		conn.close()
	}
}

// judge decides on a hello. One that it refuses changes nothing but the words of an error.
func (l *link) judge(conn *connection, h hello) answer {
	l.mu.Lock()
	defer l.mu.Unlock()
	refuse := func(format string, args ...any) answer {
		return answer{Refusal: fmt.Sprintf(format, args...), Final: l.ready}
	}
	p := l.peers[h.From]
	switch {
	case h.Identity != l.identity:
		return refuse("%v runs %s, and %v runs %.400s", l.self, l.identity, h.From, h.Identity)
	case h.To != l.self:
		return refuse("this is the address of %v, not of %v", l.self, h.To)
	case p == nil || h.Incarnation == "":
		return refuse("%v is not a peer of %v", h.From, l.self)
	case !l.isCertified(conn, h.From):
		return refuse("its certificate is not for %s, the host of %v", l.config.host(h.From), h.From)
	case h.Incarnation != p.incarnation && p.conn != nil:
		return refuse("another process is running as %v", h.From)
	case h.Incarnation != p.incarnation && p.fixed:
		p.trouble = errRestarted
		return refuse("%v has run before, and a restarted node has lost its variables; restart all the nodes", h.From)
	case p.ctx.Err() != nil && l.ctx.Err() == nil:
		reply := refuse("%v has given %v up for lost: %v", l.self, h.From, context.Cause(p.ctx))
		reply.Incarnation = l.incarnation
		return reply
	}
	if p.conn != nil && keepsConnection(h.From, l.self) {
		p.conn.close() // the peer knows it to be broken
	}
	return answer{Incarnation: l.incarnation}
}

// isCertified reports whether the other end may speak for a node.
func (l *link) isCertified(conn *connection, node model.Node) bool {
	secure, isTLS := conn.Conn.(*tls.Conn)
	if !isTLS {
		return true
	}
	chains := secure.ConnectionState().VerifiedChains
	return len(chains) > 0 && chains[0][0].VerifyHostname(l.config.host(node)) == nil
}
