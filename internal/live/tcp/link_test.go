package tcp

import (
	"errors"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/live"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// A stopListener is a node that only waits to be stopped.
type stopListener chan error

func (stopListener) Receive([]live.Packet) {}
func (s stopListener) Stop(err error)      { s <- err }

// openPair returns the links of P1 and P2, and their listeners for Stop.
func openPair(t *testing.T) (links [2]*link, stops [2]stopListener) {
	t.Helper()
	sys, err := system.New(system.Of(protocols.Ring{}), model.Settings{Nodes: 2})
	if err != nil {
		t.Fatal(err)
	}
	addresses := map[model.Node]string{}
	var configs []Config
	for _, node := range sys.Nodes() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		addresses[node] = listener.Addr().String()
		configs = append(configs, Config{Addresses: addresses, Listener: listener})
	}
	var opening sync.WaitGroup
	for i, node := range sys.Nodes() {
		opening.Go(func() {
			opened, err := configs[i].Open(t.Context(), sys, node)
			if err != nil {
				panic(err)
			}
			links[i], stops[i] = opened.(*link), make(stopListener, 1)
			opened.Start(stops[i])
			t.Cleanup(opened.Close)
		})
	}
	opening.Wait()
	return links, stops
}

// This is what a process finds that was suspended for longer than the timeout.
func TestANodeThatIsGivenUpForLostStops(t *testing.T) {
	for lost := range 2 {
		links, stops := openPair(t)
		links[1-lost].peers[links[lost].self].lose(errors.New("it was silent"))
		if err := <-stops[lost]; !strings.Contains(err.Error(), "up for lost: it was silent") {
			t.Errorf("P%d stops with: %v", lost+1, err)
		}
	}
}

// A process that is killed says no goodbye, so its peer still waits for it to come back.
func TestAKilledNodeCannotComeBack(t *testing.T) {
	links, _ := openPair(t)
	survivor, killed := links[0], links[1]
	killed.fail(errors.New("killed"))
	killed.goroutines.Wait()
	defer survivor.fail(errors.New("the test is over"))
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		_, err = Config{Addresses: killed.config.Addresses, Listener: listener}.Open(t.Context(), killed.sys, 2)
		if err != nil && strings.Contains(err.Error(), "P2 has run before") {
			return
		}
		if err == nil || !strings.Contains(err.Error(), "another process is running as P2") {
			t.Fatalf("the restarted node gets the error %v", err)
		}
	}
}
