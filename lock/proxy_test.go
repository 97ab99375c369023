package lock_test

import (
	"maps"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dmxcheck/dmxcheck/lock"
	"github.com/dmxcheck/dmxcheck/model"
)

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// onLoopback returns the transports of P1..Pn, each with a port of its own.
func onLoopback(t testing.TB, n int) []lock.TCP {
	t.Helper()
	transports := make([]lock.TCP, n)
	addresses := map[model.Node]string{}
	for i := range transports {
		transports[i].Listener = listen(t)
		addresses[model.Node(i+1)] = transports[i].Listener.Addr().String()
	}
	for i := range transports {
		transports[i].Addresses = maps.Clone(addresses)
	}
	return transports
}

func overTCP[S, M any](t testing.TB, p model.Protocol[S, M], over []lock.TCP, options ...lock.Option) []*lock.Node {
	t.Helper()
	nodes := make([]*lock.Node, len(over))
	errs := make([]error, len(over))
	var starts sync.WaitGroup
	for i := range over {
		starts.Go(func() { nodes[i], errs[i] = lock.Start(t.Context(), p, model.Node(i+1), over[i], options...) })
	}
	starts.Wait()
	for _, err := range errs {
		wantIs(t, err, nil)
	}
	t.Cleanup(func() { closeAll(nodes) })
	return nodes
}

// A faultyNetwork stands between the nodes, as a proxy for each address that one dials.
type faultyNetwork struct {
	// unreliable makes it damage, repeat or swallow some of what it reads, or hang up.
	unreliable atomic.Bool
	// silent makes it swallow everything, with the connections left open.
	silent atomic.Bool
	faults atomic.Uint64
	seed   atomic.Uint64
}

func (f *faultyNetwork) intercept(t *testing.T, transports []lock.TCP) {
	t.Helper()
	for i, transport := range transports {
		for node, target := range transport.Addresses {
			if node != model.Node(i+1) {
				proxy := listen(t)
				transport.Addresses[node] = proxy.Addr().String()
				go f.serve(proxy, target)
			}
		}
	}
}

func (f *faultyNetwork) serve(proxy net.Listener, target string) {
	for {
		client, err := proxy.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", target)
		if err != nil {
			client.Close()
			continue
		}
		go f.forward(client, server)
		go f.forward(server, client)
	}
}

func (f *faultyNetwork) forward(from, to net.Conn) {
	defer from.Close()
	defer to.Close()
	random := rand.New(rand.NewPCG(f.seed.Add(1), 0))
	buffer := make([]byte, 512)
	for reads := 1; ; reads++ {
		size, err := from.Read(buffer)
		if err != nil {
			return
		}
		data := buffer[:size]
		if f.silent.Load() {
			continue
		}
		// The first reads are the handshake. What follows is damaged so that it shows at once.
		if f.unreliable.Load() && reads > 2 && random.IntN(10) == 0 {
			f.faults.Add(1)
			switch random.IntN(3) {
			case 0:
				_, _ = to.Write(data[:random.IntN(size)])
				return
			case 1:
				data[size-1]++
			default:
				data = append(data[:size:size], data...)
			}
		}
		if _, err := to.Write(data); err != nil {
			return
		}
	}
}

// hangUp keeps a port, and ends each connection to it at once.
func hangUp(listener net.Listener) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		conn.Close()
	}
}
