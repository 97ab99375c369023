// Package scc finds the strongly connected components of a graph, by Pearce's variant
// of Tarjan's algorithm, without recursion.
package scc

import (
	"math"
	"slices"
)

// A Graph has the vertices from 1 to below Size.
type Graph struct {
	Size int
	// Successors appends those of a vertex. Zeros among them are ignored.
	Successors func(dst []uint32, vertex uint32) []uint32
	// Included, unless nil, picks the vertices to look at.
	Included func(vertex uint32) bool
}

// A Finder keeps its memory from one graph to the next. The zero Finder is ready for use.
type Finder struct {
	// Label is the same for two vertices just if they are in one component, once that has
	// been found. It is 0 for those that are not included.
	Label []uint32

	graph Graph
	// While a vertex is open, its label is the least visit number that it reaches.
	// Finished labels count down from the top, so that they never seem less.
	visits, finished uint32
	path             []frame
	// open has the vertices whose component is yet to be found, and pending the
	// successors of those on the path that are yet to be tried, last first.
	open, pending []uint32
}

type frame struct {
	vertex uint32
	// successors is how many of the pending ones are this vertex's.
	successors     uint32
	root, selfLoop bool
}

// Find calls found with each component, after all those that it leads to. A component
// is cyclic unless it is one vertex with no edge to itself.
func (f *Finder) Find(g Graph, found func(members []uint32, cyclic bool)) {
	if cap(f.Label) < g.Size {
		f.Label = make([]uint32, g.Size)
	} else {
		f.Label = f.Label[:g.Size]
		clear(f.Label)
	}
	f.graph = g
	f.visits, f.finished = 0, math.MaxUint32
	for start := uint32(1); int(start) < g.Size; start++ {
		if !f.unvisited(start) {
			continue
		}
		f.enter(start)
		for len(f.path) > 0 {
			if !f.descend() {
				f.leave(found)
			}
		}
	}
}

func (f *Finder) unvisited(v uint32) bool {
	return v != 0 && f.Label[v] == 0 && (f.graph.Included == nil || f.graph.Included(v))
}

func (f *Finder) enter(v uint32) {
	f.visits++
	f.Label[v] = f.visits
	f.open = append(f.open, v)
	before := len(f.pending)
	f.pending = f.graph.Successors(f.pending, v)
	slices.Reverse(f.pending[before:])
	f.path = append(f.path, frame{vertex: v, successors: uint32(len(f.pending) - before), root: true})
}

// descend enters the next unvisited successor of the last vertex on the path, if it has one.
func (f *Finder) descend() bool {
	top := &f.path[len(f.path)-1]
	for ; top.successors > 0; top.successors-- {
		to := f.pending[len(f.pending)-1]
		if f.unvisited(to) {
			f.enter(to)
			return true
		}
		f.pending = f.pending[:len(f.pending)-1]
		top.selfLoop = top.selfLoop || to == top.vertex
		if f.Label[to] != 0 && f.Label[to] < f.Label[top.vertex] {
			f.Label[top.vertex], top.root = f.Label[to], false
		}
	}
	return false
}

func (f *Finder) leave(found func(members []uint32, cyclic bool)) {
	top := f.path[len(f.path)-1]
	f.path = f.path[:len(f.path)-1]
	if !top.root {
		return
	}
	first := len(f.open) - 1
	for f.open[first] != top.vertex {
		first--
	}
	members := f.open[first:]
	for _, v := range members {
		f.Label[v] = f.finished
	}
	found(members, len(members) > 1 || top.selfLoop)
	f.open = f.open[:first]
	f.finished--
}
