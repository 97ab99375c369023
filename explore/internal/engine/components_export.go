package engine

// Components calls found with each strongly connected component of a graph whose
// vertices run from 1 to below size, after all those that it leads to. Two vertices
// have the same label if they are in the same component.
func Components(size int, edges func(uint32) []Edge, found func(members, label []uint32)) {
	components(size, edges, func(id) bool { return true }, found)
}
