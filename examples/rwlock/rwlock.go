// Package rwlock is a readers-writers lock. A server, S1, keeps the requests in
// line. A writer may enter at its head, and a reader once no writer is ahead of it.
package rwlock

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// RWLock is the protocol.
type RWLock struct {
	// AnyWriter is a mistake from the field. A reader and the writer behind it then
	// wait for each other.
	AnyWriter bool `opt:"any-writer" help:"a reader also waits for writers that are behind it"`
}

// State is the server's; a client needs nothing but its phase.
type State struct {
	Line             []model.Node
	Writers, Granted model.Set
}

// About implements [model.Describer].
func (RWLock) About() model.About {
	return model.About{
		Name: "rwlock", Network: model.FIFO, Helpers: 1, HelperNames: []string{"server"},
		Shared: true, Promises: []string{"mutex", "deadlock", "starvation"},
	}
}

// Step implements [model.Protocol].
func (l RWLock) Step(s State, e model.Event[string], out model.Effects[string]) State {
	server := model.Helper(1)
	switch {
	case e.Kind == model.Request && out.Shared():
		out.Send(server, "READ")
	case e.Kind == model.Request:
		out.Send(server, "WRITE")
	case e.Msg == "GRANT" && out.Phase() == model.Waiting:
		out.Enter()
	case e.Kind == model.Exit:
		out.Send(server, "RELEASE")

	case e.Msg == "READ":
		s.Line = append(s.Line, e.From)
	case e.Msg == "WRITE":
		s.Line = append(s.Line, e.From)
		s.Writers.Add(e.From)
	case e.Msg == "RELEASE" && s.Granted.Has(e.From):
		place := slices.Index(s.Line, e.From)
		s.Line = slices.Concat(s.Line[:place], s.Line[place+1:])
		s.Writers.Remove(e.From)
		s.Granted.Remove(e.From)
	}
	for place, node := range s.Line {
		if !s.Granted.Has(node) && l.mayEnter(s, place) {
			s.Granted.Add(node)
			out.Send(node, "GRANT")
		}
	}
	return s
}

func (l RWLock) mayEnter(s State, place int) bool {
	if s.Writers.Has(s.Line[place]) {
		return place == 0
	}
	rivals := s.Line[:place]
	if l.AnyWriter {
		rivals = s.Line // flaw: the whole line
	}
	return !slices.ContainsFunc(rivals, s.Writers.Has)
}
