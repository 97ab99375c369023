package lock

import (
	"crypto/tls"
	"net"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/live"
	"github.com/dmxcheck/dmxcheck/internal/live/tcp"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Transport connects the nodes of one lock, and fixes their number. It is [Memory] or [TCP].
type Transport interface {
	transport() live.Transport
}

// Memory returns a transport between the goroutines of one process, for the nodes P1..PN
// and any helpers. Each message takes at least the latency, which may be 0.
func Memory(nodes int, latency time.Duration) Transport {
	return memory{live.NewMemory(nodes, latency)}
}

type memory struct{ *live.Memory }

func (m memory) transport() live.Transport { return m.Memory }

// TCP is the transport between processes. A connection that breaks is made again, and no
// message is lost, repeated or reordered. A message may take up to 1 MiB, and its type
// may hold no interface.
type TCP struct {
	// Addresses has the host:port of every node, helpers included. Without TLS, all must
	// be on loopback.
	Addresses map[model.Node]string
	// Listener, if set, is used in place of listening on the node's own address. The
	// node closes it when it stops.
	Listener net.Listener
	// TLS has this node's certificate, and in RootCAs the authority that signs those of all
	// the nodes. Both ends of a connection must show a certificate for the host in their
	// address, fit for both client and server use.
	TLS *tls.Config
	// Timeout is how long a peer may be out of reach before it is lost for good. The
	// default is 10 seconds, and all the nodes must have the same.
	Timeout time.Duration
}

func (t TCP) transport() live.Transport { return tcp.Config(t) }
