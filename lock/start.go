package lock

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/live"
	"github.com/dmxcheck/dmxcheck/internal/steplog"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Start runs one node of a protocol, which may be a helper. Over [TCP] it returns when
// all the nodes have started and reached each other; ctx limits only that wait.
func Start[S, M any](
	ctx context.Context, p model.Protocol[S, M], self model.Node, t Transport, options ...Option,
) (*Node, error) {
	sys, err := systemOf(p, t)
	if err != nil {
		return nil, err
	}
	return start(ctx, sys, self, t, options)
}

// StartAll runs every node in this process. It returns P1..PN, and then the helpers.
func StartAll[S, M any](ctx context.Context, p model.Protocol[S, M], t Transport, options ...Option) ([]*Node, error) {
	sys, err := systemOf(p, t)
	if err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	nodes := make([]*Node, len(sys.Nodes()))
	var starts sync.WaitGroup
	for i, self := range sys.Nodes() {
		starts.Go(func() {
			node, err := start(ctx, sys, self, t, options)
			if err != nil {
				fail(err)
			}
			nodes[i] = node
		})
	}
	starts.Wait()
	if ctx.Err() == nil {
		return nodes, nil
	}
	for _, node := range nodes {
		if node != nil {
			node.Close()
		}
	}
	return nil, context.Cause(ctx)
}

func systemOf[S, M any](p model.Protocol[S, M], t Transport) (*system.System, error) {
	if t == nil {
		return nil, errors.New("the transport is nil")
	}
	return system.New(system.Of(p), model.Settings{Nodes: t.transport().Nodes()})
}

func start(ctx context.Context, sys *system.System, self model.Node, t Transport, options []Option) (*Node, error) {
	c := config{Options: live.Options{Timers: map[string]time.Duration{}}}
	for _, option := range options {
		option(&c)
	}
	if c.log != nil {
		c.Log = func(e steplog.Entry) { c.log.Write(sys, e) }
	}
	node, err := live.Start(ctx, sys, self, t.transport(), c.Options)
	if err != nil {
		return nil, err
	}
	return &Node{node, c.log}, nil
}

// An Option changes how a node runs.
type Option func(*config)

type config struct {
	live.Options
	log *steplog.Writer
}

// Survive lets a node go on after it has lost up to this many peers, as a protocol that
// was proved with that many crashes can. By default the first loss stops the node.
// A protocol with a [model.About.Detector] gets a Suspect event for each.
func Survive(crashes int) Option { return func(c *config) { c.Survive = crashes } }

// Timer sets the duration of a timer that the protocol arms without one. The default is
// a second. The checker lets such a timer fire at any moment, so a proof covers any choice.
func Timer(name string, d time.Duration) Option { return func(c *config) { c.Timers[name] = d } }

// Log writes a line to w for each step, before anything comes of that step. The command
// "replay-log" turns the logs of all the nodes into a trace. Nodes may share one writer
// by sharing the Option.
func Log(w io.Writer) Option {
	log := steplog.NewWriter(w)
	return func(c *config) { c.log = log }
}
