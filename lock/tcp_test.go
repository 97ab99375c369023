package lock_test

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/lock"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestProtocolsExcludeOverTCP(t *testing.T) {
	contend(t, overTCP(t, protocols.RicartAgrawala{}, onLoopback(t, 4)), 50)
	contend(t, overTCP(t, protocols.Lamport{}, onLoopback(t, 4)), 50)
	contend(t, overTCP(t, protocols.SuzukiKasami{}, onLoopback(t, 4)), 50)
	contend(t, overTCP(t, protocols.RicartAgrawala{}, onLoopback(t, 1)), 2)
}

func TestShutdownServesThoseWhoAreNotFinished(t *testing.T) {
	var shutdowns sync.WaitGroup
	for i, node := range overTCP(t, protocols.RicartAgrawala{}, onLoopback(t, 3)) {
		shutdowns.Go(func() {
			contend(t, []*lock.Node{node}, 20*i)
			if err := node.Shutdown(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	shutdowns.Wait()
}

// stream has P1 send a burst of numbers for each request, and P2 answer the last. P2
// panics at one that is out of place.
type stream struct{ Burst, Padding int }

type numbered struct {
	number  int
	padding []byte
}

func (stream) About() model.About { return model.About{Network: model.FIFO} }

func (p stream) Step(count int, e model.Event[numbered], out model.Effects[numbered]) int {
	switch {
	case e.Kind == model.Request:
		for range p.Burst {
			count++
			out.Send(2, numbered{count, make([]byte, p.Padding)})
		}
	case e.Kind != model.Deliver:
	case out.Self() == 1:
		out.Enter()
	case e.Msg.number != count+1 || e.Msg.padding == nil:
		panic("a message was lost, repeated, reordered or changed")
	default:
		count++
		if count%p.Burst == 0 {
			out.Send(1, numbered{})
		}
	}
	return count
}

func TestBrokenConnectionsLoseAndRepeatNothing(t *testing.T) {
	// A damaged length can leave a reader waiting until the next heartbeats.
	unreliable := func(n int) (*faultyNetwork, []lock.TCP) {
		network, transports := new(faultyNetwork), onLoopback(t, n)
		network.intercept(t, transports)
		network.unreliable.Store(true)
		for i := range transports {
			transports[i].Timeout = 4 * time.Second
		}
		return network, transports
	}
	contendThrough := func(network *faultyNetwork, nodes []*lock.Node) {
		for network.faults.Load() < 30 && !t.Failed() {
			contend(t, nodes, 5)
		}
		network.unreliable.Store(false)
	}
	network, transports := unreliable(2)
	contendThrough(network, overTCP(t, stream{Burst: 20}, transports)[:1])
	network, transports = unreliable(3)
	contendThrough(network, overTCP(t, protocols.Lamport{}, transports))
	network, transports = unreliable(3)
	contendThrough(network, overTCP(t, relay{}, transports)[:1])
}

func TestASilentPeerIsLost(t *testing.T) {
	t.Parallel()
	network, transports := new(faultyNetwork), onLoopback(t, 2)
	network.intercept(t, transports)
	transports[0].Timeout, transports[1].Timeout = time.Second, time.Second
	nodes := overTCP(t, protocols.RicartAgrawala{}, transports)
	network.silent.Store(true)
	_, err := nodes[0].Lock(t.Context())
	wantIs(t, err, lock.ErrPeerLost)
	wantText(t, err, "P2: nothing came from it for 1s")
}

// startBeside starts a node that has the addresses of a transport, but a port of its own.
func startBeside[S, M any](t *testing.T, p model.Protocol[S, M], self model.Node, like lock.TCP) error {
	t.Helper()
	like.Listener = listen(t)
	node, err := lock.Start(t.Context(), p, self, like)
	if err == nil {
		node.Close()
	}
	return err
}

// The first node of suzuki-kasami begins with the token, so a restart would make a second.
func TestARestartedNodeIsNotTakenForTheOldOne(t *testing.T) {
	for _, restarted := range []model.Node{1, 3} {
		transports := onLoopback(t, 3)
		nodes := overTCP(t, protocols.SuzukiKasami{}, transports, lock.Survive(1))
		mustLock(t, nodes[1])
		again := transports[restarted-1]
		wantText(t, startBeside(t, protocols.SuzukiKasami{}, restarted, again), "another process is running as")
		nodes[restarted-1].Close()
		wantText(t, startBeside(t, protocols.SuzukiKasami{}, restarted, again), "it refuses this node")
		mustUnlock(t, nodes[1])
	}
}

func TestStrangersAreRefusedAndHarmNobody(t *testing.T) {
	transports := onLoopback(t, 3)
	nodes := overTCP(t, protocols.Lamport{}, transports)
	for _, garbage := range []string{
		"GET / HTTP/1.1\r\n\r\n", "\xff\xff\xff\xff\x00", "dmxcheck-lock/1 nonsense\n", "dmxcheck-lock/2 {}\n",
		`dmxcheck-lock/1 {"From":"P2","To":"P1"}` + "\n", "dmxcheck-lock/1 " + strings.Repeat("x", 4096),
	} {
		conn, err := net.Dial("tcp", transports[0].Addresses[1])
		wantIs(t, err, nil)
		_, _ = io.WriteString(conn, garbage)
		// A reset, for bytes left unread, may overtake the refusal.
		if answer, err := io.ReadAll(conn); err == nil && !strings.Contains(string(answer), "Refusal") {
			t.Errorf("%.40q got the answer %q", garbage, answer)
		}
		conn.Close()
	}
	idle, err := net.Dial("tcp", transports[0].Addresses[1])
	wantIs(t, err, nil)
	defer idle.Close()

	smaller := lock.TCP{Addresses: map[model.Node]string{1: transports[0].Addresses[1], 2: transports[0].Addresses[2]}}
	wantText(t, startBeside(t, protocols.Lamport{}, 2, smaller), "P2 runs lamport with N=2")
	wantText(t, startBeside(t, protocols.Ring{}, 2, transports[1]), "P2 runs ring with N=3")
	wantText(t, startBeside(t, protocols.Lamport{Release: "head"}, 2, transports[1]), "release=head")
	contend(t, nodes, 10)
}

// Until all the nodes have met, none has taken a step, so any may be replaced. But if the last
// node arrives before the old one is missed, they have met, and the new one is rightly refused.
func TestANodeThatNeverBeganCanBeStartedAgain(t *testing.T) {
	err := replaceBeforeTheStart(t)
	for tries := 1; tries < 20 && err != nil && strings.Contains(err.Error(), "has run before"); tries++ {
		err = replaceBeforeTheStart(t)
	}
	wantIs(t, err, nil)
}

// replaceBeforeTheStart has P1 meet P2 and end, and then starts P3 and another P1.
func replaceBeforeTheStart(t *testing.T) error {
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	transports := onLoopback(t, 3)
	nodes := make([]*lock.Node, 3)
	start := func(ctx context.Context, self model.Node) (err error) {
		transport := transports[self-1]
		if self == 1 {
			transport.Listener = listen(t) // P1 dials the others, so its port does not matter
		}
		nodes[self-1], err = lock.Start(ctx, protocols.Lamport{}, self, transport)
		return err
	}
	go hangUp(transports[0].Listener)
	var others sync.WaitGroup
	others.Go(func() { _ = start(ctx, 2) })
	for patience, metP2 := 10*time.Millisecond, false; !metP2; patience *= 2 {
		brief, cancel := context.WithTimeout(ctx, patience)
		metP2 = strings.Contains(start(brief, 1).Error(), "while there was no connection to P3")
		cancel()
	}
	others.Go(func() { _ = start(ctx, 3) })
	err := start(ctx, 1)
	// P2 may take a moment to see that the earlier P1 has gone.
	for err != nil && strings.Contains(err.Error(), "another process is running") {
		err = start(ctx, 1)
	}
	if err != nil {
		giveUp()
		others.Wait()
		return err
	}
	others.Wait()
	contend(t, nodes, 3)
	closeAll(nodes)
	return nil
}

func TestAMessagePastTheLimitStopsItsSender(t *testing.T) {
	nodes := overTCP(t, stream{Burst: 1, Padding: 1 << 20}, onLoopback(t, 2))
	_, err := nodes[0].Lock(t.Context())
	wantText(t, err, "the limit is 1048576")
}

// pointing has P1 send P2 a pointer, which P2 sends back.
type pointing struct{ ToGlobal bool }

var global = int16(7)

func (p pointing) Step(s int, e model.Event[*int16], out model.Effects[*int16]) int {
	switch {
	case e.Kind == model.Request && p.ToGlobal:
		out.Send(2, &global)
	case e.Kind == model.Request:
		out.Send(2, new(int16(7)))
	case e.Kind == model.Deliver && out.Self() == 2:
		out.Send(1, e.Msg)
	case e.Kind == model.Deliver && *e.Msg == 7:
		out.Enter()
	}
	return s
}

func TestAPointerCrossesUnlessItsAddressMatters(t *testing.T) {
	mustLock(t, overTCP(t, pointing{}, onLoopback(t, 2))[0])
	_, err := overTCP(t, pointing{ToGlobal: true}, onLoopback(t, 2))[0].Lock(t.Context())
	wantText(t, err, "points to a variable of this process")
}

type anyMessage struct{}

func (anyMessage) Step(s int, _ model.Event[struct{ Body any }], _ model.Effects[struct{ Body any }]) int {
	return s
}

// Each of these is refused before anything listens or dials.
func TestUnsafeTransportsAreRefused(t *testing.T) {
	own, other := listen(t).Addr().String(), listen(t).Addr().String()
	_, port, _ := net.SplitHostPort(own)
	for words, addresses := range map[string]map[model.Node]string{
		"is not on loopback, which needs TLS": {1: "0.0.0.0:" + port},
		"must have a host and a port":         {1: ":" + port},
		"P2 has no address":                   {1: own, 3: other},
		"have the same address":               {1: own, 2: own},
		"S1 has an address":                   {1: own, model.Helper(1): other},
	} {
		_, err := lock.Start(t.Context(), protocols.Ring{}, 1, lock.TCP{Addresses: addresses})
		wantText(t, err, words)
	}
	wantText(t, startBeside(t, anyMessage{}, 1, onLoopback(t, 1)[0]), "its field Body is or holds an interface")
}
