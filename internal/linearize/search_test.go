package linearize

import (
	"io"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// plainLock is the definition of the models, with none of the search's shortcuts.
type plainLock struct {
	holder, depth int
	fence         int64
}

func (s plainLock) after(r Rules, c Call) (plainLock, bool) {
	if c.Release {
		s.depth--
		return s, s.depth >= 0 && (r.Anonymous || s.holder == c.Process)
	}
	ok := s.depth == 0 || r.Reentrant && s.holder == c.Process
	if r.Fenced && c.Return != Never {
		ok = ok && c.Fence > s.fence
		s.fence = c.Fence
	}
	s.holder, s.depth = c.Process, s.depth+1
	return s, ok
}

// bruteForce tries every call at every moment, and returns the position of the
// first return that nothing explains, or Never.
func bruteForce(r Rules, calls []Call, length int) int {
	type state struct {
		plainLock
		taken uint64
	}
	states := []state{{plainLock: plainLock{fence: -1}}}
	for now := range length {
		seen := map[state]bool{}
		for _, s := range states {
			seen[s] = true
		}
		for n := 0; n < len(states); n++ {
			for i, c := range calls {
				open := c.Invoke < now && (c.Return == Never || c.Return >= now) && states[n].taken>>i&1 == 0
				lock, ok := states[n].after(r, c)
				if next := (state{lock, states[n].taken | 1<<i}); open && ok && !seen[next] {
					seen[next], states = true, append(states, next)
				}
			}
		}
		for i, c := range calls {
			if c.Return == now && !c.Optional {
				states = slices.DeleteFunc(states, func(s state) bool { return s.taken>>i&1 == 0 })
			}
		}
		if len(states) == 0 {
			return now
		}
	}
	return Never
}

// drawCalls runs a lock that mostly works, so that long prefixes are legal.
func drawCalls(t *rapid.T, r Rules, length int) (calls []Call) {
	open, happened := map[int]int{}, map[int]bool{}
	lock := plainLock{fence: -1}
	for now := range length {
		p := rapid.IntRange(0, 3).Draw(t, "process")
		dice := rapid.Uint64().Draw(t, "dice") * 0x9e3779b97f4a7c15 >> 40
		if i, busy := open[p]; !busy {
			open[p] = len(calls)
			holds := lock.depth > 0 && lock.holder == p
			calls = append(calls, Call{Process: p, Invoke: now, Return: length, Release: holds != (dice%4 == 1)})
		} else {
			c := &calls[i]
			switch {
			case dice%5 == 1:
				c.Return = Never
			case dice%5 == 2 && c.Release:
				c.Return, c.Optional = now, true
			case happened[i] || dice%7 == 3:
				c.Return = now
			default:
				continue
			}
			delete(open, p)
		}
		for i := range calls {
			if c := &calls[i]; !happened[i] && (c.Return == Never || c.Return == length) && dice>>(i%20)&1 == 0 {
				c.Fence = max(0, int64(now)-int64(dice%3))
				if next, ok := lock.after(r, *c); ok {
					lock, happened[i] = next, true
				}
			}
		}
	}
	for _, i := range open {
		calls[i].Return = Never
	}
	return calls
}

func legal(t *rapid.T, rules Rules, calls []Call, effort effort) int {
	l := newLock(rules, calls, 2, effort)
	if err := l.advance(t.Context(), len(l.byReturn)); err != nil {
		t.Fatal(err)
	}
	return l.at.done
}

func TestAgreesWithBruteForce(t *testing.T) {
	labels := Labels{func(*Call) (string, string) { return "", "" }, func(World) string { return "" }}
	for name, rules := range map[string]Rules{
		"owned": {}, "anonymous": {Anonymous: true}, "reentrant": {Reentrant: true}, "fenced": {Fenced: true},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			for range 5 {
				length := 36 - rapid.IntRange(0, 34).Draw(t, "shorter")
				calls := drawCalls(t, rules, length)
				want := bruteForce(rules, calls, length)
				// Check relies on these two erring each in its own direction.
				if !rules.Anonymous {
					if low, mid, high := legal(t, rules, calls, hasty), legal(t, rules, calls, exact), legal(t, rules, calls, generous); low > mid || mid > high {
						t.Fatalf("hasty %d, exact %d, generous %d in %+v", low, mid, high, calls)
					}
				}
				for _, stride := range []int{1, 3, Stride} {
					outcome, err := Check(t.Context(), rules, calls, stride)
					got := Never
					if outcome.Offender != nil {
						got = outcome.Offender.Return
					}
					if err != nil || got != want {
						t.Fatalf("stride %d: offence at %d (%v), want %d in %+v", stride, got, err, want, calls)
					}
					if stride == 1 && outcome.legal > 0 {
						if err := outcome.WritePage(t.Context(), io.Discard, labels); err != nil {
							t.Fatal(err)
						}
					}
				}
			}
		}))
	}
}
