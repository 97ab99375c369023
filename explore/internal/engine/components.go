package engine

import "math"

// components finds the strongly connected components among the included vertices
// from 1 to below size, by Pearce's variant of Tarjan's algorithm, without
// recursion. It returns a label for each vertex, the same within a component, and
// calls found with each component's members once they have theirs.
func components(size int, edges func(id) []Edge, included func(id) bool, found func(members, label []id)) []id {
	type frame struct {
		vertex, nextEdge id
		root             bool
	}
	// While a vertex is open its label is the least visit number that it reaches.
	// Finished labels count down from the top, so that they never seem less.
	label := make([]id, size)
	visits, finished := id(0), id(math.MaxUint32)
	var path []frame
	var open []id
	enter := func(v id) {
		visits++
		label[v] = visits
		path, open = append(path, frame{vertex: v, root: true}), append(open, v)
	}
	for start := id(1); int(start) < size; start++ {
		if label[start] != 0 || !included(start) {
			continue
		}
	descend:
		for enter(start); len(path) > 0; {
			f := &path[len(path)-1]
			for _, e := range edges(f.vertex)[f.nextEdge:] {
				if e.To != 0 && label[e.To] == 0 && included(e.To) {
					enter(e.To)
					continue descend
				}
				if f.nextEdge++; label[e.To] != 0 && label[e.To] < label[f.vertex] {
					label[f.vertex], f.root = label[e.To], false
				}
			}
			if path = path[:len(path)-1]; !f.root {
				continue
			}
			first := len(open) - 1
			for open[first] != f.vertex {
				first--
			}
			for _, v := range open[first:] {
				label[v] = finished
			}
			found(open[first:], label)
			open, finished = open[:first], finished-1
		}
	}
	return label
}

// Components calls found with each strongly connected component of a graph whose
// vertices run from 1 to below size, after all those that it leads to. Two vertices
// have the same label if they are in the same component.
func Components(size int, edges func(uint32) []Edge, found func(members, label []uint32)) {
	components(size, edges, func(id) bool { return true }, found)
}
