package linearize

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const processes = 3

// A plainLock is the definition of the models, with none of the search's shortcuts. Time goes in whole ticks.
type plainLock struct {
	grants [processes][4]plainGrant // by process, the latest last; the anonymous lock keeps all under process 0
	depth  [processes]int8
	fence  int64
	fencer int    // who got that fence
	taken  uint32 // the calls that have taken effect
}

type plainGrant struct {
	call   int8 // that made or last confirmed it
	expiry int8 // zero if it has no lease
	shared bool
}

func (s plainLock) without(p, i int) plainLock {
	copy(s.grants[p][i:], s.grants[p][i+1:])
	s.depth[p]--
	s.grants[p][len(s.grants[p])-1] = plainGrant{}
	return s
}

func (s plainLock) hasRoom(r Rules, p int, c Call) bool {
	exclusive, shared := 0, 0
	for q := range processes {
		for _, g := range s.grants[q][:s.depth[q]] {
			switch {
			case g.shared:
				shared++
			case !r.Reentrant || q != p:
				exclusive++
			}
		}
	}
	return exclusive < max(r.Permits, 1) && (c.Shared || shared == 0) && int(s.depth[p]) < len(s.grants[p])
}

// after lets call i take effect now.
func (s plainLock) after(r Rules, calls []Call, i int, now int64) (plainLock, bool) {
	c := calls[i]
	p := c.Process
	if r.Anonymous {
		p = 0
	}
	s.taken |= 1 << i
	grant := plainGrant{call: int8(i), shared: c.Shared}
	if c.TTL > 0 {
		grant.expiry = int8(now + int64(c.TTL))
	}
	switch {
	case c.Kind == Acquire:
		if !s.hasRoom(r, p, c) {
			return s, false
		}
		if r.Fenced && !c.Unsure && !c.Shared {
			if c.Fence < s.fence || c.Fence == s.fence && (s.depth[p] == 0 || s.fencer != p) {
				return s, false
			}
			s.fence, s.fencer = c.Fence, p
		}
		if r.Anonymous {
			grant.call = 0
		}
		s.grants[p][s.depth[p]] = grant
		s.depth[p]++
		return s, true
	case c.Kind == Extend:
		if s.depth[p] == 0 {
			return s, false
		}
		extended := &s.grants[p][s.depth[p]-1]
		extended.expiry = grant.expiry
		if !c.Unsure {
			extended.call = grant.call
		}
		return s, true
	case c.Unsure && r.Anonymous:
		tooLate := slices.ContainsFunc(calls[i:], func(d Call) bool {
			return d.Process == c.Process && d.Kind == Acquire && !d.Unsure && d.Invoke.Time <= now
		})
		if tooLate {
			return s, false
		}
	}
	for g := int(s.depth[p]) - 1; g >= 0; g-- {
		if !c.Unsure || int(s.grants[p][g].call) <= i {
			return s.without(p, g), true
		}
	}
	hadLease := slices.ContainsFunc(calls[:i], func(d Call) bool { return d.Process == c.Process && d.TTL > 0 })
	return s, hadLease
}

// linearizable tries every call at every tick, and lets a lease end at any tick after it has run out.
func linearizable(r Rules, calls []Call, ticks int64) bool {
	states := []plainLock{{fence: -1}}
	for now := range ticks + int64(r.Skew) {
		seen := map[plainLock]bool{}
		for _, s := range states {
			seen[s] = true
		}
		unexplored := slices.Clone(states)
		reach := func(s plainLock) {
			if !seen[s] {
				seen[s] = true
				states = append(states, s)
				unexplored = append(unexplored, s)
			}
		}
		for len(unexplored) > 0 {
			s := pop(&unexplored)
			for p := range processes {
				for i, g := range s.grants[p][:s.depth[p]] {
					if g.expiry > 0 && int64(g.expiry) <= now {
						reach(s.without(p, i))
					}
				}
			}
			for i, c := range calls {
				if s.taken>>i&1 == 1 || now < c.Invoke.Time || now-int64(r.Skew) > c.Return.Time || s.waits(calls, i) {
					continue
				}
				if next, ok := s.after(r, calls, i, now); ok {
					reach(next)
				}
			}
		}
		for i, c := range calls {
			if !c.Unsure && c.Return.Time+int64(r.Skew) == now {
				states = slices.DeleteFunc(states, func(s plainLock) bool { return s.taken>>i&1 == 0 })
			}
		}
	}
	return len(states) > 0
}

// waits reports whether an earlier call of the same process must take effect before call i.
func (s plainLock) waits(calls []Call, i int) bool {
	for j, c := range calls[:i] {
		if c.Process == calls[i].Process && !c.Unsure && s.taken>>j&1 == 0 {
			return true
		}
	}
	return false
}

// A workload says which calls are generated.
type workload struct {
	Rules
	leases, shared bool
}

// generate runs clients against a lock that mostly works, with one event a tick.
func (w workload) generate(random *rand.Rand, ticks int64) (calls []Call) {
	open := map[int]int{}
	lock := plainLock{fence: -1}
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	var believed [processes]int // how many holds each thinks that it has
	for now := range ticks {
		p := random.IntN(processes)
		i, busy := open[p]
		switch {
		case !busy && len(calls) < 14:
			open[p] = len(calls)
			calls = append(calls, w.invoke(random, p, believed[p], now))
		case busy && oneIn(7):
			delete(open, p)
			if calls[i].Kind == Release && oneIn(2) {
				believed[p]--
			}
		case busy && (lock.taken>>i&1 == 1 || oneIn(6)):
			calls[i].Return, calls[i].Unsure = Moment{now, 1}, false
			believed[p] += map[Kind]int{Acquire: 1, Release: -1}[calls[i].Kind]
			delete(open, p)
		}
		for q := range processes {
			if g := lock.grants[q][0]; g.expiry > 0 && int64(g.expiry) <= now+int64(random.IntN(2)) {
				lock = lock.without(q, 0)
			}
		}
		for i := range calls {
			if calls[i].Unsure && lock.taken>>i&1 == 0 && !oneIn(3) {
				if next, ok := lock.after(w.Rules, calls, i, now); ok {
					lock = next
					calls[i].Fence = now - int64(random.IntN(3))
					if w.Reentrant && oneIn(2) {
						calls[i].Fence = lock.fence
					}
					calls[i].Fence = max(calls[i].Fence, 0)
					lock.fence = max(lock.fence, calls[i].Fence)
				}
			}
		}
	}
	return calls
}

func (w workload) invoke(random *rand.Rand, p, holds int, now int64) Call {
	c := Call{Process: p, Invoke: Moment{now, 0}, Return: Never, Unsure: true}
	nests := holds == 1 && !w.leases && (w.Reentrant || w.Permits > 1) && random.IntN(3) == 0
	switch {
	case holds > 0 && w.leases && random.IntN(3) == 0:
		c.Kind = Extend
	case holds > 0 && !nests || random.IntN(12) == 0:
		c.Kind = Release
	default:
		c.Shared = w.shared && random.IntN(2) == 0
	}
	if w.leases && c.Kind != Release {
		c.TTL = time.Duration(2 + 2*p)
	}
	return c
}

func TestAgreesWithBruteForce(t *testing.T) {
	// Histories this short would otherwise never make the search of an anonymous lock drop a state.
	defer func(usual int) { likelyCounters = usual }(likelyCounters)
	likelyCounters = 1
	for _, w := range []workload{
		{}, {Rules: Rules{Reentrant: true}}, {Rules: Rules{Fenced: true}},
		{Rules: Rules{Reentrant: true, Fenced: true}},
		{Rules: Rules{Anonymous: true}}, {Rules: Rules{Anonymous: true, Permits: 2}}, {Rules: Rules{Permits: 2}},
		{shared: true}, {leases: true}, {leases: true, shared: true}, {Rules: Rules{Fenced: true}, leases: true},
		{Rules: Rules{Permits: 2}, leases: true}, {Rules: Rules{Skew: 2}}, {Rules: Rules{Skew: 1}, leases: true},
		{Rules: Rules{Reentrant: true, Skew: 2}}, {Rules: Rules{Permits: 2, Skew: 2}},
		{Rules: Rules{Fenced: true, Skew: 2}}, {Rules: Rules{Fenced: true, Skew: 1}, shared: true},
	} {
		t.Run(fmt.Sprint(w), func(t *testing.T) {
			verdicts := map[string]int{}
			rapid.Check(t, func(t *rapid.T) {
				// rapid's own draws favour small values, which would make every call alike.
				random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
				for range 3 {
					ticks := 10 + random.Int64N(30)
					calls := w.generate(random, ticks)
					if w.leases && (w.shared || w.Permits > 1) && unsure(calls) > 3 {
						continue // the brute force would take long
					}
					offence, err := Check(t.Context(), w.Rules, calls)
					if errors.Is(err, ErrUnsettled) {
						verdicts["unsettled"]++
						continue
					}
					want := linearizable(rulesFor(w.Rules, offence), calls, ticks)
					verdicts[fmt.Sprint(want)]++
					if offence != nil && offence.Fault != NotHeld && len(offence.Obstacles) == 0 {
						t.Fatalf("nothing stands in the way of %+v in\n%s", offence.Call, describe(calls))
					}
					if err != nil || want != (offence == nil) {
						t.Fatalf("linearizable: %v, but got %+v, %v for\n%s", want, offence, err, describe(calls))
					}
				}
			})
			t.Log(verdicts)
			if min(verdicts["true"], verdicts["false"]) <= verdicts["unsettled"] {
				t.Errorf("too few histories of some verdict were compared: %v", verdicts)
			}
		})
	}
}

// rulesFor allows no skew between two calls of one process, which has one clock. The brute
// force does not know that, and would let a process outlast its own lease by the skew.
func rulesFor(r Rules, o *Offence) Rules {
	if o != nil && o.Fault == Held && len(o.Obstacles) == 1 && o.Obstacles[0].Call.Process == o.Call.Process {
		r.Skew = 0
	}
	return r
}

func unsure(calls []Call) (n int) {
	for _, c := range calls {
		if c.Unsure {
			n++
		}
	}
	return n
}

func describe(calls []Call) (text string) {
	for _, c := range calls {
		end := fmt.Sprint(c.Return.Time)
		if c.Unsure {
			end = "?"
		}
		kind := []string{"acquire", "release", "extend"}[c.Kind]
		text += fmt.Sprintf("p%d %s %d-%s fence %d shared %v\n", c.Process, kind, c.Invoke.Time, end, c.Fence, c.Shared)
	}
	return text
}
