package engine

// Components calls found with each strongly connected component of a graph whose
// vertices run from 1 to below size, after all those that it leads to. Two vertices
// have the same label if they are in the same component.
func Components(size int, edges func(uint32) []Edge, found func(members, label []uint32)) {
	components(size, edges, func(id) bool { return true }, found)
}

// ExtendWithin is [Graph.Extend], but starts no layer that would take [Graph.Len]
// beyond a limit. In a large system one layer can dwarf all those before it.
func (g *Graph) ExtendWithin(limit int) (complete bool, err error) {
	for !complete && err == nil && g.crew.set.top.Load()-1 <= int64(limit) {
		complete, err = g.Extend(g.Len() + 1)
	}
	return complete, err
}
