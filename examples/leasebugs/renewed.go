package leasebugs

import (
	"fmt"
	"time"

	"github.com/dmxcheck/dmxcheck/model"
)

const renewAfter = 4 * time.Second

// Renewed is a lease of 15 s that its holder renews, 4 s after each answer.
//
// There are two ways for a holder that is cut off to learn of it in time. It can step
// down when a call fails, if calls have a short enough deadline. Or it can step down
// a lease's length, less the allowance, after sending the last call that was answered.
type Renewed struct {
	Call     time.Duration `opt:"call" default:"4s" help:"how long a call can block"`
	StepDown string        `opt:"step-down" choices:"on-failure,on-expiry,never" help:"when a holder steps down"`
}

// RenewedState is a client or the server of [Renewed].
type RenewedState struct {
	// Calls counts a client's calls. Pending is the one under way, if any, and
	// Answered the last that the server granted.
	Calls, Pending, Answered int
	// Owner is the server's.
	Owner model.Node
}

// A Call is numbered, and so is its answer.
type Call struct {
	Kind   string
	Number int
}

// About implements [model.Describer].
func (Renewed) About() model.About { return about("renew a lease for as long as it is used") }

// Step implements [model.Protocol].
func (r Renewed) Step(s RenewedState, e model.Event[Call], out model.Effects[Call]) RenewedState {
	if out.Self() == server {
		return s.asServer(e, out)
	}
	waiting, current := out.Phase() == model.Waiting, e.Msg.Number == s.Pending
	failed := e.Timer == "call" || e.Msg.Kind == "BUSY" && current
	switch {
	case e.Kind == model.Request || e.Timer == "renew":
		s.Calls++
		s.Pending = s.Calls
		out.Send(server, Call{"LEASE", s.Pending})
		out.ArmFor("call", r.Call)
		if r.StepDown == "on-expiry" {
			out.ArmFor(validity(s.Pending), ttl-allowance)
		}
	case e.Msg.Kind == "OK" && current:
		out.Cancel(validity(s.Answered))
		s.Answered, s.Pending = s.Pending, 0
		out.Cancel("call")
		out.ArmFor("renew", renewAfter)
		if waiting {
			out.Enter()
		}
	case failed && !waiting && (r.StepDown == "on-expiry" || r.StepDown == "never"):
		// The failure is only logged. With no validity to end the hold, that is the flaw.
		out.Cancel(validity(s.Pending))
		s.Pending = 0
		out.Cancel("call")
		out.ArmFor("renew", renewAfter)
	case failed || e.Kind == model.Timer || e.Kind == model.Exit:
		s = s.stop(out)
	}
	return s
}

// validity names the timer that starts when a call is sent.
func validity(call int) string { return fmt.Sprint("validity-", call) }

// stop ends a wait or a hold, and leaves the lease to run out.
func (s RenewedState) stop(out model.Effects[Call]) RenewedState {
	for _, timer := range []string{"call", "renew", validity(s.Pending), validity(s.Answered)} {
		out.Cancel(timer)
	}
	switch out.Phase() {
	case model.Waiting:
		out.GiveUp()
	case model.Critical:
		out.StepDown()
	}
	return RenewedState{Calls: s.Calls}
}

func (s RenewedState) asServer(e model.Event[Call], out model.Effects[Call]) RenewedState {
	switch {
	case e.Timer == "expiry":
		s.Owner = 0
	case e.Msg.Kind == "LEASE" && (s.Owner == 0 || s.Owner == e.From):
		s.Owner = e.From
		out.ArmFor("expiry", ttl)
		out.Send(e.From, Call{"OK", e.Msg.Number})
	case e.Msg.Kind == "LEASE":
		out.Send(e.From, Call{"BUSY", e.Msg.Number})
	}
	return s
}

// Rules implements [model.Ruler]. The calls are numbered, so they need a bound.
func (Renewed) Rules() []model.Rule[RenewedState, Call] {
	return []model.Rule[RenewedState, Call]{{
		Name: "calls", Says: "no client has made more than 4 calls",
		Within: func(v model.View[RenewedState, Call]) bool {
			for node := range v.Nodes().All() {
				if v.Vars(node).Calls > 4 {
					return false
				}
			}
			return true
		},
	}}
}
