package engine

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

const (
	// batchSize is how many successors are looked up together.
	batchSize = 128
	// blockSize is how many numbers a worker takes at a time from a shared set.
	blockSize = 512
	// wideState is a width at which a chunk takes too long between looks at the limits.
	wideState = 8
)

// A worker expands states, and enters their successors in a visited set.
type worker struct {
	*search
	*space
	set *visited
	// shared is whether other workers are filling the set too.
	shared  bool
	numbers block

	// from is the number of the state being expanded.
	from id
	// The batch is successors that have yet to be looked up.
	batch   []id
	origins [batchSize]origin
	hashes  [batchSize]uint64
	waiting int

	fresh int64  // states found since the last report
	seen  census // the union of their censuses

	// later is set in a sweep.
	later   *seeds
	detours map[detour]move
	returns map[comeback]move
	orderCache
	memos []memo
	_     [64]byte
}

// An origin says how a successor came about.
type origin struct {
	from  id
	sleep sleepSet
}

func (s *search) newWorker() *worker {
	return &worker{
		search: s, space: s.in, batch: make([]id, batchSize*s.in.width), memos: make([]memo, len(s.rules)),
		detours: map[detour]move{}, returns: map[comeback]move{},
		orderCache: orderCache{actions: map[string]id{}, actionBy: map[occasion]id{}},
	}
}

// expand takes every step from a state, but for those asleep.
func (w *worker) expand(number id) {
	state, sleep := w.set.state(number), w.set.sleeps.Items[number]&w.sleepMask
	if state[0] == 0 {
		return
	}
	w.from = number
	units, moves, effects := w.units.Items, w.moves.Items, w.effects.Items
	last := sleep.last()
	for slot, u := range state[:len(w.sites)] {
		if slot < last && sleep&receiverBit(slot) == 0 {
			continue
		}
		at := units[u].moves.Load()
		if at == 0 {
			at = w.listMoves(slot, u)
		}
		for ; moves[at].effect != 0; at++ {
			m := moves[at]
			e := &effects[m.effect]
			if slot < last && int(e.sender) != last {
				continue
			}
			if e.special || w.careful {
				w.take(state, m)
				continue
			}
			if w.leavesClass(e) {
				seed := w.later.add(len(state), e)
				setOrigin(seed, origin{number, w.apply(seed, state, m.to, e)})
			} else {
				w.push(origin{number, w.apply(w.batch[w.waiting*len(state):], state, m.to, e)})
			}
		}
	}
	if w.watch != Plain {
		w.watchedRequests(state)
	}
	if w.comebacks {
		w.bringBack(state)
	}
}

// apply writes the units that a step leads to, and returns their sleep set.
func (sp *space) apply(next, state []id, to id, e *effect) sleepSet {
	copyState(next, state)
	next[e.slot] = to
	sleep, posts := e.sleep, sp.posts.Items
	for p := e.posts; posts[p].parcel != 0; p++ {
		slot := posts[p].slot
		result := sp.changed(slot, next[slot], posts[p].parcel)
		next[slot] = result &^ newHead
		sleep |= receiverBit(int(slot)) * sleepSet(result/newHead)
	}
	return sleep
}

// take is the body of the inner loop with everything that it leaves out.
func (w *worker) take(state []id, m move) {
	e := &w.effects.Items[m.effect]
	unused, affordable := w.sys.Spend(system.Unused(state[w.faultSlot]), e.kind)
	if !affordable || e.spoils || w.orderSlot != 0 && w.blocked(state, e) {
		return
	}
	if e.fails {
		w.hit(mistake, w.from, true)
		return
	}
	next := w.batch[w.waiting*len(state):][:len(state)]
	from := origin{w.from, w.apply(next, state, m.to, e)}
	if w.faultSlot != 0 {
		next[w.faultSlot] = id(unused)
	}
	if w.orderSlot != 0 {
		w.advanceOrder(next, e)
	}
	within := len(w.rules) == 0 || w.judgeStep(state, next, e)
	var gaps stampSet
	if w.renumbers {
		gaps = w.renumber(next)
	}
	if w.graph != nil {
		w.graph.addEdge(w.from, m.effect, gaps, within)
	}
	if within && w.leavesClass(e) {
		seed := w.later.add(len(next), e)
		copyState(seed, next)
		setOrigin(seed, from)
	} else if within {
		w.push(from)
	}
}

func (w *worker) leavesClass(e *effect) bool { return e.gain != 0 && w.later != nil }

// push accepts the state that has been built at the end of the batch.
func (w *worker) push(o origin) {
	w.origins[w.waiting] = o
	if w.waiting++; w.waiting == batchSize {
		w.flush()
	}
}

// offer enters a state that no worker has just built.
func (w *worker) offer(state []id, o origin) {
	copyState(w.batch[w.waiting*len(state):], state)
	w.push(o)
}

// flush looks up the batch, and keeps and judges the states that are new.
func (w *worker) flush() {
	w.makeRoom()
	v, width, hashes := w.set, w.width, w.hashes[:w.waiting]
	w.waiting = 0
	v.hashAll(w.batch, hashes)
	table, mask, first := v.table.Items, uint64(v.size-1), w.numbers.next
	for i, h := range hashes {
		state, tag := w.batch[i*width:][:width], uint32(h&^mask)
		var number id
		for at := h >> (v.shift & 63); ; at = (at + 1) & mask {
			entry := table[at].Load()
			if entry == 0 {
				number = w.numbers.next
				copyState(v.state(number), state)
				if !w.shared {
					v.entries()[at] = tag | number
				} else if !table[at].CompareAndSwap(0, tag|number) {
					v.state(number)[0] = 0
					at--
					continue
				}
				w.numbers.next++
				if v.sleeps.Items[number] = w.origins[i].sleep; v.parents != nil {
					v.parents.Items[number] = w.origins[i].from
				}
				break
			}
			if number = entry ^ tag; uint64(number) <= mask && sameState(v.state(number), state) {
				break
			}
		}
		if w.graph != nil {
			w.graph.resolveEdge(number)
		}
	}
	if !w.shared {
		v.top.Store(int64(w.numbers.next))
	}
	w.fresh += int64(w.numbers.next - first)
	w.judge(first, w.numbers.next)
	if width > wideState {
		if w.report(); !w.running() {
			limits.Halt(*w.stopped.Load())
		}
	}
}

// makeRoom sees to it that the whole batch could be new.
func (w *worker) makeRoom() {
	v := w.set
	if !w.shared {
		if v.crowded(batchSize) {
			v.grow(batchSize)
		}
		top := id(v.top.Load())
		w.numbers = block{top, top + batchSize}
		v.reserve(int(w.numbers.end))
		return
	}
	if w.numbers.next+id(w.waiting) <= w.numbers.end {
		return
	}
	if slack := w.workers * blockSize; v.crowded(slack) {
		w.growShared(slack)
	}
	end := int(v.top.Add(blockSize))
	v.reserve(end)
	w.numbers = block{id(end - blockSize), id(end)}
	clear(v.states.Items[(end-blockSize)*v.width : end*v.width])
}

func (w *worker) growShared(slack int) {
	w.set.growing.RUnlock()
	defer w.set.growing.RLock()
	w.set.growing.Lock()
	defer w.set.growing.Unlock()
	w.set.grow(slack)
}
