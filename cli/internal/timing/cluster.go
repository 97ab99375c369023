package timing

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/live"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A member is a worker, in this process or in another.
type member interface {
	obey(order) (reply, error)
	// close does not wait for a step that never returns.
	close()
}

// A cluster has a member for each node of a system.
type cluster struct {
	sys     *system.System
	members []member
	// headStart is the time in which an order reaches them all, so that they begin together.
	headStart time.Duration
}

// newCluster returns one that must be closed, even with an error.
func newCluster(sys *system.System, latency time.Duration, command func() *exec.Cmd) (*cluster, error) {
	c := &cluster{sys: sys, headStart: 2 * time.Millisecond}
	if command == nil {
		memory := live.NewMemory(sys.Settings().Nodes, latency)
		for _, node := range sys.Nodes() {
			c.members = append(c.members, &worker{sys: sys, self: node, transport: memory})
		}
		return c, nil
	}
	if _, err := sys.WireLayout(); err != nil {
		return c, err
	}
	c.headStart = 20 * time.Millisecond
	for _, node := range sys.Nodes() {
		p, err := startProcess(command(), assignment{sys.About().Name, node})
		if err != nil {
			return c, fmt.Errorf("could not start a process for %v: %w", node, err)
		}
		c.members = append(c.members, p)
	}
	return c, nil
}

func (c *cluster) connect(ctx context.Context, load Load) error {
	replies, err := c.ask(ctx, order{Kind: listenOrder})
	if err != nil {
		return err
	}
	addresses := map[model.Node]string{}
	for i, r := range replies {
		addresses[c.sys.Nodes()[i]] = r.Address
	}
	_, err = c.ask(ctx, order{Kind: connectOrder, Addresses: addresses, Load: load})
	return err
}

// ask gives an order to all the members at once.
func (c *cluster) ask(ctx context.Context, o order) ([]reply, error) {
	replies := make([]reply, len(c.members))
	errs := make(chan error, len(c.members))
	for i, m := range c.members {
		go func() {
			var err error
			replies[i], err = m.obey(o)
			errs <- err
		}()
	}
	for range c.members {
		select {
		case err := <-errs:
			if err != nil {
				return nil, err
			}
		case <-ctx.Done():
			return nil, fmt.Errorf("a node did not answer in time: %w", ctx.Err())
		}
	}
	return replies, nil
}

func (c *cluster) close() {
	for _, m := range c.members {
		m.close()
	}
}

// An assignment is the first thing that a process reads.
type assignment struct {
	Protocol string
	Node     model.Node
}

// A process is a worker that takes its orders on standard input.
type process struct {
	node    model.Node
	command *exec.Cmd
	orders  *gob.Encoder
	replies *gob.Decoder
}

func startProcess(command *exec.Cmd, a assignment) (*process, error) {
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{a.Node, command, gob.NewEncoder(stdin), gob.NewDecoder(stdout)}
	_ = p.orders.Encode(a) // if the process has ended, the first order says so
	return p, nil
}

func (p *process) obey(o order) (r reply, _ error) {
	err := p.orders.Encode(o)
	if err == nil {
		err = p.replies.Decode(&r)
	}
	if err != nil {
		return r, fmt.Errorf("the process of %v has ended: %w", p.node, err)
	}
	if r.Refusal != "" {
		return r, errors.New(r.Refusal)
	}
	return r, nil
}

func (p *process) close() {
	_ = p.command.Process.Kill() // it has nothing to save, and may have ended already
	_ = p.command.Wait()
}

// Serve is a worker's process. It returns when either stream is closed, so it never
// outlives the process that measures.
func Serve(input io.Reader, output io.Writer, systemOf func(protocol string) (*system.System, error)) error {
	orders, replies := gob.NewDecoder(input), gob.NewEncoder(output)
	var a assignment
	if err := orders.Decode(&a); err != nil {
		return err
	}
	sys, err := systemOf(a.Protocol)
	if err != nil {
		return err
	}
	w := &worker{sys: sys, self: a.Node}
	for {
		var o order
		if orders.Decode(&o) != nil {
			return nil
		}
		r, err := w.obey(o)
		if err != nil {
			r.Refusal = err.Error()
		}
		if replies.Encode(r) != nil {
			return nil
		}
	}
}
