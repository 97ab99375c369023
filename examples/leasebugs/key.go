// Package leasebugs holds mistakes that were reported against real lock libraries,
// in their use of time. Each flaw is a line or two, marked where it is. The tests
// refute each with a built-in property, and prove its fix under the same settings.
// Two more are in the examples semaphore and rwlock.
package leasebugs

import (
	"time"

	"github.com/dmxcheck/dmxcheck/model"
)

const (
	ttl = 15 * time.Second
	// allowance is what a client takes off the ttl, in case its clock is slow.
	allowance = time.Second
)

var server = model.Helper(1)

func about(idea string) model.About {
	return model.About{
		Idea: idea, Network: model.FIFO, Timed: true, Helpers: 1, HelperNames: []string{"server"},
		Promises: []string{"mutex", "deadlock", "starvation"},
	}
}

// Key is a lock that is a key with an expiry, as on one Redis server.
type Key struct {
	Flaw string `opt:"flaw" choices:"none,adds-allowance,accepts-late,unlocks-any,two-calls"`
}

// The flaws of [Key].
const (
	// AddsAllowance adds the allowance for drift to the validity.
	AddsAllowance = "adds-allowance"
	// AcceptsLate hands the lock to the caller after its validity has gone.
	AcceptsLate = "accepts-late"
	// UnlocksAny deletes the key whoever set it, so an expired holder frees its successor's.
	UnlocksAny = "unlocks-any"
	// TwoCalls sets the key in one call and its expiry in another. A client may die between.
	TwoCalls = "two-calls"
)

// KeyState is a client or the server of a [Key].
type KeyState struct {
	// Late is whether a waiting client's validity has gone.
	Late bool
	// Owner is the key's value at the server.
	Owner model.Node
}

// About implements [model.Describer].
func (Key) About() model.About { return about("set a key that expires") }

// Step implements [model.Protocol].
func (k Key) Step(s KeyState, e model.Event[string], out model.Effects[string]) KeyState {
	if out.Self() == server {
		return k.asServer(s, e, out)
	}
	switch {
	case e.Kind == model.Request || e.Timer == "retry":
		validity := ttl - allowance
		if k.Flaw == AddsAllowance {
			validity = ttl + allowance // flaw: the wrong sign
		}
		out.ArmFor("validity", validity)
		out.Send(server, "SET")
	case e.Msg == "BUSY":
		s.Late = false
		out.Cancel("validity")
		out.Arm("retry")
	case e.Timer == "validity" && out.Phase() == model.Waiting:
		s.Late = k.Flaw != AcceptsLate // flaw: the time is not checked
	case e.Msg == "OK" && s.Late:
		s.Late = false
		out.GiveUp()
		out.Send(server, "UNLOCK")
	case e.Msg == "OK":
		out.Enter()
		if k.Flaw == TwoCalls {
			out.Send(server, "EXPIRE")
		}
	case e.Timer == "validity":
		out.StepDown()
		out.Send(server, "UNLOCK")
	case e.Kind == model.Exit:
		out.Cancel("validity")
		out.Send(server, "UNLOCK")
	}
	return s
}

func (k Key) asServer(s KeyState, e model.Event[string], out model.Effects[string]) KeyState {
	switch {
	case e.Msg == "SET" && s.Owner != 0:
		out.Send(e.From, "BUSY")
	case e.Msg == "SET":
		s.Owner = e.From
		out.Send(e.From, "OK")
		if k.Flaw != TwoCalls { // flaw: this waits for EXPIRE
			out.ArmFor("expiry", ttl)
		}
	case e.Msg == "EXPIRE":
		out.ArmFor("expiry", ttl)
	case e.Msg == "UNLOCK" && e.From != s.Owner && k.Flaw != UnlocksAny: // flaw: this is left out
	case e.Msg == "UNLOCK" || e.Timer == "expiry":
		s.Owner = 0
		out.Cancel("expiry")
	}
	return s
}
