package system

// Variables prints a node's variables as a trace shows them.
func (v Value) Variables() []Field { return v.shape.Variables(v.at) }
