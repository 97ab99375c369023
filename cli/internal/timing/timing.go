// Package timing really runs a protocol under load, times it, and checks what it did.
//
// [Measure] gives orders to a worker for each node. Over TCP each worker is a process of
// its own, which runs [Serve].
package timing

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

const (
	// enoughSteps ends a run early, because each step is kept in memory for the log.
	enoughSteps = 1_000_000
	// A run hangs if it has not ended by this many steps, or no node is inside for this long.
	hangSteps = 3 * enoughSteps
	hangTime  = 30 * time.Second
)

// A Load is what the nodes are to do.
type Load struct {
	// Requesters is how many nodes, from P1 on, each take the lock Rounds times.
	Requesters, Rounds int
	// Hold is how long each stays inside.
	Hold time.Duration
	// Budget, unless 0, is the time after which no more requests are made.
	Budget time.Duration
	// Latency is that of the transport in memory.
	Latency time.Duration
	// Timers are the durations of those that the protocol arms without one.
	Timers map[string]time.Duration
	// KeepLog asks for the log even of a run that goes well.
	KeepLog bool
}

// An Outcome says how a run ended.
type Outcome string

// The outcomes.
const (
	OK       Outcome = "ok"
	Overlap  Outcome = "overlap"  // more nodes were inside than the protocol allows
	Deadlock Outcome = "deadlock" // a node waits, and nothing more can happen
	Hang     Outcome = "hang"     // steps may go on, but no node enters
	Stopped  Outcome = "stopped"  // the context ended
	Failed   Outcome = "failed"   // a node stopped, as it does when the protocol's code panics
)

// A Result is what one run measured.
type Result struct {
	Outcome Outcome
	// Problem completes "the run ...", unless the outcome is OK.
	Problem string
	// Entries counts the requests that were granted, and GaveUp those that were not.
	Entries, GaveUp int
	// Time goes from the first request to the last exit. Messages were sent in that time.
	Time     time.Duration
	Messages int
	// Waiting is the time that all the entries together waited for the lock.
	Waiting time.Duration
	// Untimed names, for each node, the timers that it armed without a duration.
	Untimed []string
	// Log is in the format of package steplog.
	Log []byte
}

// Measure makes one run, on new nodes. With a command, each node is a process that the
// command starts, and they talk over TCP.
func Measure(ctx context.Context, sys *system.System, load Load, command func() *exec.Cmd) (Result, error) {
	c, err := newCluster(sys, load.Latency, command)
	defer c.close()
	if err == nil {
		err = c.connect(ctx, load)
	}
	if err != nil {
		return Result{}, err
	}
	var result Result
	if err := c.supervise(ctx, load, &result); err != nil {
		return Result{}, err
	}
	// A run that was stopped is still worth a look, unless a step of it never returns.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), hangTime)
	defer cancel()
	if err := c.collect(ctx, &result); err != nil {
		return Result{}, err
	}
	if load.KeepLog || result.Outcome != OK {
		result.Log, err = c.log(ctx)
	}
	return result, err
}

// supervise lets the nodes run until they have finished or cannot.
func (c *cluster) supervise(ctx context.Context, load Load, result *Result) error {
	begin := time.Now().Add(c.headStart)
	if _, err := c.ask(ctx, order{Kind: beginOrder, From: begin.UnixNano()}); err != nil {
		return err
	}
	var before census
	lastEntry := begin
	for result.Outcome == "" {
		enough := before.steps > enoughSteps || load.Budget > 0 && time.Since(begin) > load.Budget
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), hangTime)
		replies, err := c.ask(patience, order{Kind: progressOrder, Enough: enough})
		cancel()
		if err != nil {
			return err
		}
		now := takeCensus(c.sys, replies)
		if now.entries > before.entries || now.inside > 0 {
			lastEntry = time.Now()
		}
		switch {
		case now.failure != "":
			result.Outcome, result.Problem = Failed, "failed: "+now.failure
		case now.finished:
			result.Outcome = OK
		// No one poll sees all the nodes at one instant, but two that agree do.
		case now.stuck() && now == before:
			result.Outcome = Deadlock
			result.Problem = fmt.Sprintf("ended in a deadlock, with %v waiting and no message in flight", now.waiting)
		case ctx.Err() != nil:
			result.Outcome, result.Problem = Stopped, "was stopped before its end"
		case time.Since(lastEntry) > hangTime:
			result.Outcome = Hang
			result.Problem = fmt.Sprintf("hung: no node entered for %v, with %v waiting", hangTime, now.waiting)
		case now.steps > hangSteps:
			result.Outcome = Hang
			result.Problem = fmt.Sprintf("hung: after %d steps, %v still waited", now.steps, now.waiting)
		}
		before = now
	}
	return nil
}

// A census sums up the progress of all the nodes.
type census struct {
	steps, entries, inFlight, timers, inside int
	// waiting have a request, and busy have requests yet to make or finish.
	waiting, busy model.Set
	finished      bool
	failure       string
}

func takeCensus(sys *system.System, replies []reply) (c census) {
	for i, r := range replies {
		c.steps += r.Steps
		c.entries += r.Entries
		c.inFlight += r.Status.Sent - r.Status.Received
		c.timers += r.Status.Timers
		switch r.Status.Phase {
		case model.Waiting:
			c.waiting.Add(sys.Nodes()[i])
		case model.Critical:
			c.inside++
		}
		if !r.Finished {
			c.busy.Add(sys.Nodes()[i])
		}
		// One node that stops makes the others stop too. Its own reason is the one to give.
		if r.Failure != "" && (c.failure == "" || !r.LostPeer) {
			c.failure = r.Failure
		}
	}
	c.finished = c.busy.Len() == 0
	return c
}

func (c census) stuck() bool { return c.inFlight == 0 && c.timers == 0 && c.waiting == c.busy }

// collect works out the figures, and has the holds checked.
func (c *cluster) collect(ctx context.Context, result *Result) error {
	replies, err := c.ask(ctx, order{Kind: holdsOrder, To: time.Now().UnixNano()})
	if err != nil {
		return err
	}
	var holds []hold
	for _, r := range replies {
		holds = append(holds, r.Holds...)
		result.GaveUp += r.GaveUp
		result.Untimed = append(result.Untimed, r.Status.Untimed...)
	}
	if len(holds) == 0 {
		return nil
	}
	span := order{Kind: messagesOrder, From: holds[0].Requested}
	for _, h := range holds {
		span.From = min(span.From, h.Requested)
		span.To = max(span.To, h.Unlocked)
		result.Waiting += time.Duration(h.Entered - h.Requested)
	}
	result.Entries, result.Time = len(holds), time.Duration(span.To-span.From)
	replies, err = c.ask(ctx, span)
	if err != nil {
		return err
	}
	for _, r := range replies {
		result.Messages += r.Messages
	}
	overlap, err := findOverlap(ctx, holds, c.sys.About().Permits)
	if overlap != "" {
		result.Outcome, result.Problem = Overlap, "had an overlap: "+overlap
	}
	return err
}

func (c *cluster) log(ctx context.Context) (log []byte, _ error) {
	replies, err := c.ask(ctx, order{Kind: logOrder})
	for _, r := range replies {
		log = append(log, r.Log...)
	}
	return log, err
}
