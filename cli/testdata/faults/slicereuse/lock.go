// A lock server that serves in batches. Queue[:0] shares its array with Batch, so in a real
// program later requests overwrite earlier ones, and a node waits for ever.
package slicereuse

import (
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
)

type Batch struct{}
type State struct {
	Busy         bool
	Batch, Queue []model.Node
}

var srv = model.Helper(1)

func (Batch) About() model.About { return model.About{Helpers: 1, Network: model.FIFO} }
func (Batch) Step(s State, e model.Event[string], out model.Effects[string]) State {
	switch {
	case e.Kind == model.Request:
		out.Send(srv, "REQUEST")
	case e.Kind == model.Exit:
		out.Send(srv, "RELEASE")
	case e.Msg == "GRANT" && out.Phase() == model.Waiting:
		out.Enter()
	case e.Msg == "REQUEST":
		s.Queue = append(s.Queue, e.From)
	case e.Msg == "RELEASE":
		s.Busy, s.Batch = false, s.Batch[1:]
	}
	if out.Self() == srv && !s.Busy {
		if len(s.Batch) == 0 {
			s.Batch, s.Queue = s.Queue, s.Queue[:0] // BUG: the next appends overwrite Batch
		}
		if len(s.Batch) > 0 {
			s.Busy = true
			out.Send(s.Batch[0], "GRANT")
		}
	}
	return s
}

var Protocol = system.Of(Batch{})
