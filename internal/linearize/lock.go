// Package linearize decides with porcupine whether the calls on one lock are
// linearizable.
//
// porcupine's memory is quadratic in the calls it is given, so it gets one
// segment at a time and is made to list every way through. Each way ends in a
// state of the lock and a set of open calls that have already taken effect,
// and the next segment starts from all of them. Nothing is lost at a cut.
package linearize

import (
	"slices"
	"sort"
)

// Rules say what a lock allows, beyond one holder at a time.
type Rules struct {
	Anonymous bool // anyone may release
	Reentrant bool // the holder may acquire again
	Fenced    bool // fences must grow
}

// Never is the Return of a call that may take effect at any later time, or
// not at all. Such a call is a stray.
const Never = -1

// A Call is an acquire or release that did, or may have, taken effect. Invoke
// and Return are positions in the history: unique, and not negative.
type Call struct {
	Process        int
	Invoke, Return int
	Fence          int64
	Release        bool
	Optional       bool // it may have done nothing, though it returned
}

// A World is a state that the lock may be in.
type World struct {
	Depth  int   // acquires not yet released
	Holder int   // zero if the lock is free or anonymous
	Last   *Call // the latest acquire that returned, if any

	used []pool // the strays that it took to get here, sorted
}

// A pool names strays that can stand in for each other.
type pool int

func (r Rules) owner(c *Call) int {
	if r.Anonymous {
		return 0
	}
	return c.Process
}

func poolOf(owner int, release bool) pool {
	if release {
		return pool(2*owner + 1)
	}
	return pool(2 * owner)
}

// Stale reports whether c's fence forbids it in w.
func (r Rules) Stale(w World, c *Call) bool {
	return r.Fenced && !c.Release && w.Last != nil && c.Fence <= w.Last.Fence
}

// apply lets c take effect. A stray never expires, so there is no reason to
// let one take effect until a call cannot do without it; they are drawn here,
// from those invoked before now.
func (l *lock) apply(w World, c *Call, now int) (World, bool) {
	owner := l.owner(c)
	inTheWay := w.Holder != owner || !c.Release && !l.Reentrant
	if l.Stale(w, c) || w.Depth > 0 && inTheWay && !l.draw(&w, poolOf(w.Holder, true), w.Depth, now) {
		return w, false
	}
	if inTheWay {
		w.Depth = 0
	}
	switch {
	case !c.Release:
		w.Depth, w.Last = w.Depth+1, c
	case w.Depth > 0:
		w.Depth--
	case !l.draw(&w, poolOf(owner, false), 1, now):
		return w, false
	}
	w.Holder = 0
	if w.Depth > 0 {
		w.Holder = owner
	}
	return w, true
}

func (l *lock) available(p pool, now int) int { return sort.SearchInts(l.strays[p], now) }

// draw uses up n strays of a pool, if there are that many.
func (l *lock) draw(w *World, p pool, n, now int) bool {
	first, _ := slices.BinarySearch(w.used, p)
	end, _ := slices.BinarySearch(w.used, p+1)
	if l.available(p, now)-(end-first) < n {
		return false
	}
	if l.effort != generous {
		w.used = slices.Concat(w.used[:end], slices.Repeat([]pool{p}, n), w.used[end:])
	}
	return true
}

// covers reports whether w allows every future that v does.
func (r Rules) covers(w, v World) bool {
	if w.Depth != v.Depth || w.Holder != v.Holder {
		return false
	}
	if r.Fenced && w.Last != nil && (v.Last == nil || w.Last.Fence > v.Last.Fence) {
		return false
	}
	return len(without(w.used, v.used)) == 0
}

// add puts w among worlds, keeping only those that no other covers.
func (r Rules) add(worlds []World, w World) []World {
	if slices.ContainsFunc(worlds, func(v World) bool { return r.covers(v, w) }) {
		return worlds
	}
	return append(slices.DeleteFunc(worlds, func(v World) bool { return r.covers(w, v) }), w)
}

// without is the difference of two sorted multisets.
func without(a, b []pool) (rest []pool) {
	for _, p := range a {
		for len(b) > 0 && b[0] < p {
			b = b[1:]
		}
		if len(b) > 0 && b[0] == p {
			b = b[1:]
		} else {
			rest = append(rest, p)
		}
	}
	return rest
}
