package handover

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/dmxcheck/dmxcheck/bench/handover/contention"
	"github.com/dmxcheck/dmxcheck/model"
)

// A job tells a client process which lock to take: that of a protocol, or else Redis's.
type job struct {
	Protocol  string
	Self      model.Node
	Addresses map[model.Node]string

	Redis      string
	RetryDelay time.Duration

	From, Until time.Time
}

// headStart is the time that the clients get to start and connect.
const headStart = 500 * time.Millisecond

// run starts n clients. Each inherits a listener, so that all addresses are known at once.
func run(j job, n int, length time.Duration) (contention.Rate, error) {
	j.From = time.Now().Add(headStart)
	j.Until = j.From.Add(length)
	j.Addresses = map[model.Node]string{}
	sockets := map[model.Node]*os.File{}
	for node := model.Node(1); int(node) <= n; node++ {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return contention.Rate{}, err
		}
		defer listener.Close()
		j.Addresses[node] = listener.Addr().String()
		sockets[node], err = listener.File()
		if err != nil {
			return contention.Rate{}, err
		}
		defer sockets[node].Close()
	}
	entries, errs := make([][]int64, n), make([]error, n)
	var processes sync.WaitGroup
	for i := range n {
		own := j
		own.Self = model.Node(i + 1)
		processes.Go(func() { entries[i], errs[i] = runClient(own, sockets[own.Self]) })
	}
	processes.Wait()
	return contention.RateOf(entries, length), errors.Join(errs...)
}

func runClient(j job, socket *os.File) (entries []int64, _ error) {
	ctx, cancel := context.WithDeadline(context.Background(), j.Until.Add(time.Minute))
	defer cancel()
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	input, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, executable, "-client")
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	command.ExtraFiles = []*os.File{socket}
	output, err := command.Output()
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(output, &entries)
	return entries, err
}
