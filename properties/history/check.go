package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/linearize"
)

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

	// Overstays are the holders that outlived their leases, earliest first. They do not change the verdict.
	Overstays []Overstay
	// Notes are sentences on what else the verdict rests on, such as a last line that was cut short.
	Notes []string
	// Stopped says why there is no verdict. If there is an Offence all the same, it may not be the first.
	Stopped error

	judge judge
}

// Summary gives the verdict and what was checked, in one line.
func (r Result) Summary() string {
	switch r.Verdict {
	case Linearizable:
		return fmt.Sprintf("Linearizable (%s)", r.judge.describe(r))
	case NotLinearizable:
		return fmt.Sprintf("Not linearizable (%s)", r.judge.describe(r))
	}
	return fmt.Sprintf("No verdict: %v", r.Stopped)
}

var errNothingAcquired = errors.New("no acquire succeeded, so the history shows nothing")

// A judge is a history with what it is held to.
type judge struct {
	*History
	Options
	lockRules linearize.Rules
}

// Check judges each lock on its own. The verdict is Unknown if ctx ends first, or if no acquire succeeded.
// An error means that the history does not fit the options.
func (h *History) Check(ctx context.Context, options Options) (Result, error) {
	rules, err := options.rules()
	if err != nil {
		return Result{}, err
	}
	j := judge{h, options, rules}
	if options.Skew > 0 {
		if err := j.needTimes("a skew"); err != nil {
			return Result{}, err
		}
	}
	result := Result{Verdict: Linearizable, Locks: len(h.locks), Notes: slices.Clone(h.notes), judge: j}
	var excused *Offence
	neverAcquired := 0
	for _, lock := range h.locks {
		calls, err := j.calls(lock)
		if err != nil {
			return Result{}, err
		}
		offence, err := j.check(ctx, lock, calls)
		if offence == nil && err == nil && options.Skew > 0 {
			trusting := j
			trusting.lockRules.Skew = 0
			withinSkew, _ := trusting.check(ctx, lock, calls) // only for a note
			excused = firstOffence(excused, withinSkew)
		}
		if !slices.ContainsFunc(lock, (*call).isGrant) {
			neverAcquired++
		}
		result.Operations += len(lock)
		result.Offence = firstOffence(result.Offence, offence)
		result.Stopped = cmp.Or(result.Stopped, err)
		sound := offence == nil || offence.Kind == StaleWrite
		result.Overstays = append(result.Overstays, j.overstays(lock, sound)...)
	}
	slices.SortFunc(result.Overstays, func(a, b Overstay) int { return a.Event.position - b.Event.position })
	result.conclude(neverAcquired, excused)
	return result, nil
}

func (r *Result) conclude(neverAcquired int, excused *Offence) {
	switch {
	case r.Offence != nil:
		r.Verdict = NotLinearizable
		return
	case r.Stopped != nil || neverAcquired == r.Locks:
		r.Verdict, r.Stopped = Unknown, cmp.Or(r.Stopped, errNothingAcquired)
		return
	case neverAcquired > 0:
		r.Notes = append(r.Notes, fmt.Sprintf("No acquire succeeded on %d of the %d locks", neverAcquired, r.Locks))
	}
	hasFence := func(e *Event) bool { return e.F == acquire && e.Fence != nil }
	if !r.judge.lockRules.Fenced && slices.ContainsFunc(r.judge.events, hasFence) {
		r.Notes = append(r.Notes, "The acquires have fences, but only the fenced model checks that they grow")
	}
	if excused != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("By the times as logged, %s (%s), but the skew can explain that",
			excused.Reason, excused.Event.place()))
	}
}

func (c *call) isGrant() bool { return c.invoke.F == acquire && c.succeeded() }

func (j judge) check(ctx context.Context, lock []*call, calls []linearize.Call) (*Offence, error) {
	found, err := linearize.Check(ctx, j.lockRules, calls)
	if found == nil {
		return nil, err
	}
	return j.explain(lock, found), err
}

func firstOffence(a, b *Offence) *Offence {
	if a == nil || b != nil && b.Event.position < a.Event.position {
		return b
	}
	return a
}

func (j judge) needTimes(what string) error {
	if !j.timed {
		return fmt.Errorf("%s needs a time on every event", what)
	}
	return j.doubtfulUnit
}

var kinds = map[string]linearize.Kind{
	acquire: linearize.Acquire, release: linearize.Release, extend: linearize.Extend, write: linearize.Write,
}

// calls translates the calls on a lock, without those that are known not to have happened.
func (j judge) calls(lock []*call) ([]linearize.Call, error) {
	calls := make([]linearize.Call, 0, len(lock))
	fences := map[*process]*int64{} // of each one's latest acquire
	for i, c := range lock {
		last := c.last()
		if c.failed() && (last.F != release || !j.FailedReleases) {
			continue
		}
		translated := linearize.Call{
			ID: i, Process: c.process.id, Kind: kinds[last.F], Invoke: j.moment(c.invoke), Return: linearize.Never,
			TTL: j.ttl(c), Shared: last.Shared, Unsure: !c.succeeded(),
		}
		if c.succeeded() || c.failed() {
			translated.Return = j.moment(last)
		}
		if last.F == acquire {
			fences[c.process] = last.Fence
		}
		fence := cmp.Or(last.Fence, fences[c.process])
		if fence != nil {
			translated.Fence = *fence
		}
		if err := j.misfit(c, fence != nil); err != nil {
			return nil, last.errorf("%v", err)
		}
		calls = append(calls, translated)
	}
	return calls, nil
}

// misfit says why c cannot be judged under the options.
func (j judge) misfit(c *call, hasFence bool) error {
	rules, last := j.lockRules, c.last()
	switch {
	case rules.Fenced && c.isGrant() && !last.Shared && !hasFence:
		return errors.New("the fenced model needs a fence on every acquire that succeeds (-field fence=PATH finds it)")
	case last.F == write && c.succeeded() && !hasFence:
		return errors.New("a write needs a fence, its own or that of its process's acquire (-ignore write skips it)")
	case last.Shared && (rules.Anonymous || rules.Reentrant || rules.Permits > 1):
		return errors.New("a shared acquire needs the model owned or fenced, and one permit")
	case j.ttl(c) > 0 && rules.Anonymous:
		return errors.New("a lease has an owner, so it does not go with the anonymous model (-field ttl= ignores it)")
	case j.ttl(c) > 0:
		return j.needTimes("a lease")
	}
	return nil
}

// moment places an event. Unless their order can be trusted, calls that touch at one time are taken to overlap.
func (h *History) moment(e *Event) linearize.Moment {
	m := linearize.Moment{Time: int64(e.At)}
	switch {
	case h.tiesKeepOrder:
		m.Order = e.position
	case e.Type != invoke:
		m.Order = 1
	}
	return m
}
