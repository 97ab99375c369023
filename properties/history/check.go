package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/linearize"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
)

// A Model says what kind of lock a history is held to.
type Model string

// The models. In each, one process at a time holds the lock.
const (
	Owned     Model = "owned"     // only the holder may release
	Anonymous Model = "anonymous" // anyone may release, as with sync.Mutex
	Reentrant Model = "reentrant" // owned, and the holder may acquire again
	Fenced    Model = "fenced"    // owned, and each fence exceeds the one before
)

var models = map[string]linearize.Rules{
	string(Owned):     {},
	string(Anonymous): {Anonymous: true},
	string(Reentrant): {Reentrant: true},
	string(Fenced):    {Fenced: true},
}

// ParseModel returns the model of that name.
func ParseModel(name string) (Model, error) {
	if _, ok := models[name]; !ok {
		return "", suggest.Unknown("model", name, slices.Sorted(maps.Keys(models)))
	}
	return Model(name), nil
}

// Options say how to judge a history.
type Options struct {
	Model Model // Owned if empty

	// FailedReleases lets a release that failed count as a release, at some
	// moment before it returned, wherever that explains the history.
	FailedReleases bool
}

// A Verdict says whether a history is linearizable.
type Verdict string

// The verdicts. Unknown is never a pass.
const (
	Linearizable    Verdict = "linearizable"
	NotLinearizable Verdict = "not-linearizable"
	Unknown         Verdict = "unknown"
)

// A Result is the judgement of a history.
type Result struct {
	Verdict    Verdict
	Operations int      // calls, whatever their outcome
	Locks      int      // distinct keys
	Offence    *Offence // set if the verdict is NotLinearizable

	// Stopped says why a lock was not checked to its end. If there is an
	// Offence all the same, that lock may have an earlier one.
	Stopped error

	history *History
	shown   *linearize.Outcome
}

// Check judges each lock on its own. When ctx ends first the verdict is
// Unknown. An error means that the history does not fit the options.
func (h *History) Check(ctx context.Context, options Options) (Result, error) {
	model, err := ParseModel(string(cmp.Or(options.Model, Owned)))
	if err != nil {
		return Result{}, err
	}
	rules := models[string(model)]
	for _, e := range h.events {
		if rules.Fenced && e.Type == succeeded && e.F == acquire && e.Fence == nil {
			return Result{}, fmt.Errorf("line %d: the fenced model needs a fence on every acquire that succeeds", e.Line)
		}
	}
	result := Result{Verdict: Linearizable, Locks: len(h.locks), history: h}
	var first *linearize.Call
	for _, operations := range h.locks {
		result.Operations += len(operations)
		calls := h.calls(operations, options.FailedReleases)
		outcome, err := linearize.Check(ctx, rules, calls, linearize.Stride)
		switch c := outcome.Offender; {
		case err != nil:
			result.Stopped = err
		case c != nil && (first == nil || c.Return < first.Return):
			first, result.shown = c, &outcome
		case result.shown == nil && slices.ContainsFunc(calls, func(c linearize.Call) bool { return c.Return != linearize.Never }):
			result.shown = &outcome
		}
	}
	if first != nil {
		result.Verdict, result.Offence = NotLinearizable, h.explain(rules, *result.shown)
	} else if result.Stopped != nil {
		result.Verdict = Unknown
	}
	return result, nil
}

// calls leaves out the operations that are known not to have happened.
func (h *History) calls(operations []operation, failedReleases bool) []linearize.Call {
	calls := make([]linearize.Call, 0, len(operations))
	for _, op := range operations {
		c := linearize.Call{Process: op.process, Invoke: op.invoke, Return: linearize.Never, Release: h.events[op.invoke].F == release}
		if op.completion != unanswered && h.events[op.completion].Type != unsure {
			end := h.events[op.completion]
			c.Return, c.Optional = op.completion, end.Type == failed
			if end.Fence != nil {
				c.Fence = *end.Fence
			}
		}
		if !c.Optional || c.Release && failedReleases {
			calls = append(calls, c)
		}
	}
	return calls
}

// WriteHTML writes porcupine's page for the 200 calls that lead up to the
// offence or, if there is none, for the last 200 on the first lock.
func (r Result) WriteHTML(ctx context.Context, w io.Writer) error {
	if r.Verdict == Unknown {
		return errors.New("the check did not finish, so there is nothing to draw")
	}
	if r.shown == nil {
		return errors.New("no call succeeded, so there is nothing to draw")
	}
	return r.shown.WritePage(ctx, w, linearize.Labels{Call: r.history.describeCall, World: r.history.describeWorld})
}
