// One branch makes a fresh error with the sentinel's words, so errors.Is misses it and the client enters.
package sametexterror

import (
	"errors"

	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
)

var ErrBusy = errors.New("lock is busy")

type TryLock struct {
	Text bool `opt:"text" help:"give the fresh error other words"`
}
type State struct {
	Holder  model.Node
	Refused model.Set
}
type Msg struct {
	Kind string
	Err  error
}

var srv = model.Helper(1)

func (TryLock) About() model.About { return model.About{Helpers: 1, Network: model.FIFO} }
func (p TryLock) Step(s State, e model.Event[Msg], out model.Effects[Msg]) State {
	switch {
	case e.Kind == model.Request, e.Msg.Kind == "REPLY" && errors.Is(e.Msg.Err, ErrBusy):
		out.Send(srv, Msg{Kind: "TRY"})
	case e.Msg.Kind == "REPLY":
		out.Enter()
	case e.Kind == model.Exit:
		out.Send(srv, Msg{Kind: "RELEASE"})
	case e.Msg.Kind == "RELEASE":
		s = State{}
	case s.Holder == 0:
		s.Holder = e.From
		out.Send(e.From, Msg{Kind: "REPLY"})
	case !s.Refused.Has(e.From):
		s.Refused.Add(e.From)
		out.Send(e.From, Msg{"REPLY", ErrBusy})
	case p.Text:
		out.Send(e.From, Msg{"REPLY", errors.New("lock is busy!")})
	default:
		out.Send(e.From, Msg{"REPLY", errors.New("lock is busy")}) // BUG: not ErrBusy
	}
	return s
}

var Protocol = system.Of(TryLock{})
