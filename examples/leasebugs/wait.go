package leasebugs

import (
	"slices"
	"time"

	"github.com/dmxcheck/dmxcheck/model"
)

// Wait is a lock server with a queue. P1 waits for 5 s at most, and the others for
// as long as it takes.
type Wait struct {
	// IgnoresLate is the flaw: the server grants all the same, and nobody unlocks.
	IgnoresLate bool `opt:"ignores-late" help:"ignore a grant that comes after the wait has timed out"`
}

// WaitState is the server's.
type WaitState struct {
	// Line starts with the holder.
	Line []model.Node
}

// About implements [model.Describer].
func (Wait) About() model.About { return about("wait in line, but not for ever") }

// Step implements [model.Protocol].
func (w Wait) Step(s WaitState, e model.Event[string], out model.Effects[string]) WaitState {
	switch {
	case e.Kind == model.Request:
		out.Send(server, "LOCK")
		if out.Self() == 1 {
			out.ArmFor("patience", 5*time.Second)
		}
	case e.Timer == "patience":
		out.GiveUp()
	case e.Msg == "GRANT" && out.Phase() == model.Waiting:
		out.Cancel("patience")
		out.Enter()
	case e.Msg == "GRANT" && w.IgnoresLate: // flaw: it is ours, whether we want it or not
	case e.Msg == "GRANT" || e.Kind == model.Exit:
		out.Send(server, "UNLOCK")

	case e.Msg == "LOCK":
		s.Line = append(s.Line, e.From)
		if len(s.Line) == 1 {
			out.Send(e.From, "GRANT")
		}
	case e.Msg == "UNLOCK" && len(s.Line) > 0:
		s.Line = slices.Concat(s.Line[1:]) // nil if empty, which would otherwise be another state
		if len(s.Line) > 0 {
			out.Send(s.Line[0], "GRANT")
		}
	}
	return s
}
