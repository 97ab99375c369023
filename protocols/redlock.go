package protocols

import (
	"errors"
	"fmt"
	"time"

	"github.com/dmxcheck/dmxcheck/model"
)

const (
	setKey Kind = "SET"
	unlock Kind = "UNLOCK"
	up     Kind = "UP"

	validity = "validity"
	recovery = "recovery"

	redlockServers = 3
)

var redlockResource = model.Helper(redlockServers + 1)

// Redlock asks independent servers, S1 to S3 in turn, to set a key that expires, with
// a value that is unique to the attempt. A client that has a majority while its
// validity lasts enters, and uses the resource, S4. When the validity ends it steps
// down. However an attempt ends, it unlocks every server.
//
// With timed expiry the validity is the keys' time to live less an allowance for drift,
// counted from before the first SET, and a server that does not answer in time is
// passed over. Otherwise any timer may fire at any moment, and it is the failure
// detector that says which server to pass over.
//
// Redlock itself has no fencing tokens. The option makes one up: one more than the
// highest that the client's servers have seen used. An expiry or a restart can give
// two holders the same, so the resource, though safe, may refuse the rightful one.
type Redlock struct {
	Fencing bool   `opt:"fencing" help:"make fencing tokens from what the servers remember, for the resource to check"`
	Expiry  string `opt:"expiry" choices:"any-time,never,timed" help:"when a key may expire"`
	Restart string `opt:"restart" choices:"at-once,delayed" help:"delayed: a restarted server refuses all for one ttl"`
	Retries int    `opt:"retries" help:"how often a client tries again before it gives up (default 0)"`

	TTL       time.Duration `opt:"ttl" default:"10s" help:"with expiry=timed, how long a key lives"`
	Allowance time.Duration `opt:"allowance" default:"100ms" help:"with expiry=timed, what is taken off for drift"`
	Timeout   time.Duration `opt:"timeout" default:"50ms" help:"with expiry=timed, how long a server has to answer"`
}

// RedlockState is a client, a server or the resource of a [Redlock].
type RedlockState struct {
	// Attempt counts a client's attempts, and Failures those of the present request.
	Attempt  int `dmx:"durable"`
	Failures int
	// Asking is the server that it is at, and Granted are those that said OK.
	Asking  model.Node
	Granted model.Set
	// Silent are the servers that it skips.
	Silent model.Set

	// Fence is a client's fencing token, or the highest that a server has seen used.
	Fence int
	// Key is the client for which a server has set it, and Value that client's
	// attempt. A restart forgets both.
	Key        model.Node
	Value      int
	Recovering bool

	Resource resource `dmx:"durable"`
}

type leaseEffects = model.Effects[LeaseMessage]

// About implements [model.Describer].
func (r Redlock) About() model.About {
	return model.About{
		Idea:    "set an expiring key on a majority of servers, before time runs out",
		Network: model.FIFO, Timed: r.timed(), Detector: !r.timed(), Promises: exclusionAndProgress,
		Helpers: redlockServers + 1, HelperNames: []string{"server", "server", "server", "resource"},
	}
}

func (r Redlock) timed() bool { return r.Expiry == "timed" }

// Validate implements [model.Validator].
func (r Redlock) Validate(int) ([]string, error) {
	switch {
	case r.Retries < 0:
		return nil, fmt.Errorf("option retries: want 0 or more, not %d", r.Retries)
	case r.Allowance >= r.TTL:
		return nil, fmt.Errorf("an allowance of %v leaves nothing of a ttl of %v", r.Allowance, r.TTL)
	case !r.timed() && r.Restart == "delayed":
		return nil, errors.New("restart=delayed has no effect without expiry=timed")
	case !r.timed() && r != r.withDefaultDurations():
		return nil, errors.New("ttl, allowance and timeout have no effect without expiry=timed")
	}
	return nil, nil
}

func (r Redlock) withDefaultDurations() Redlock {
	r.TTL = 10 * time.Second
	r.Allowance = 100 * time.Millisecond
	r.Timeout = 50 * time.Millisecond
	return r
}

// Step implements [model.Protocol].
func (r Redlock) Step(s RedlockState, e model.Event[LeaseMessage], out leaseEffects) RedlockState {
	switch {
	case e.Msg.Kind == read || e.Msg.Kind == write:
		s.Resource.serve(e, out, r.Fencing)
	case allRedlockServers().Has(out.Self()):
		r.asServer(&s, e, out)
	case !out.Self().IsHelper():
		r.asClient(&s, e, out)
	}
	return s
}

func (r Redlock) asClient(s *RedlockState, e model.Event[LeaseMessage], out leaseEffects) {
	answer := e.From == s.Asking && e.Msg.Attempt == s.Attempt
	switch {
	case e.Kind == model.Request || e.Timer == retry:
		r.arm(validity, r.TTL-r.Allowance, out)
		r.askAfter(s, model.Helper(0), out)
	case e.Msg.Kind == ok && answer:
		s.Granted.Add(e.From)
		s.Fence = max(s.Fence, e.Msg.Number)
		r.askAfter(s, s.Asking, out)
	case e.Msg.Kind == busy && answer, e.Timer == timeout:
		r.askAfter(s, s.Asking, out)
	case e.Timer == validity:
		r.fail(s, out)
	case e.Kind == model.Exit:
		out.Send(redlockResource, LeaseMessage{write, s.Fence, s.Attempt})
		s.endAttempt(out)
	case e.Msg.Kind == done:
		out.Multicast(allRedlockServers(), LeaseMessage{unlock, e.Msg.Number, e.Msg.Attempt})

	case e.Kind == model.Suspect && allRedlockServers().Has(e.From):
		s.Silent.Add(e.From)
		if e.From == s.Asking {
			r.askAfter(s, s.Asking, out)
		}
	case e.Msg.Kind == up:
		s.Silent.Remove(e.From)
	case e.Kind == model.Restart:
		s.endAttempt(out)
	}
}

// askAfter goes on to the next server, or after the last one counts the keys.
func (r Redlock) askAfter(s *RedlockState, asked model.Node, out leaseEffects) {
	for next := range allRedlockServers().Minus(s.Silent).All() {
		if next <= asked {
			continue
		}
		s.Asking = next
		out.Send(next, LeaseMessage{Kind: setKey, Attempt: s.Attempt})
		if r.timed() {
			out.ArmFor(timeout, r.Timeout)
		}
		return
	}
	if s.Granted.Len() <= redlockServers/2 {
		r.fail(s, out)
		return
	}
	*s = RedlockState{Attempt: s.Attempt, Silent: s.Silent, Fence: s.Fence}
	out.Cancel(timeout)
	if r.Expiry == "never" {
		out.Cancel(validity)
	}
	out.Enter()
	out.Send(redlockResource, LeaseMessage{read, s.Fence, s.Attempt})
}

// fail unlocks every server, since one that did not answer may yet have set the key.
func (r Redlock) fail(s *RedlockState, out leaseEffects) {
	out.Multicast(allRedlockServers(), LeaseMessage{Kind: unlock, Attempt: s.Attempt})
	failures := s.Failures + 1
	s.endAttempt(out)
	if out.Phase() == model.Waiting && failures <= r.Retries {
		s.Failures = failures
		out.Arm(retry) // after a random delay
	} else {
		withdraw(out)
	}
}

func (s *RedlockState) endAttempt(out leaseEffects) {
	*s = RedlockState{Attempt: s.Attempt + 1, Silent: s.Silent}
	out.Cancel(validity)
	out.Cancel(timeout)
}

func (r Redlock) asServer(s *RedlockState, e model.Event[LeaseMessage], out leaseEffects) {
	m := e.Msg
	s.Fence = max(s.Fence, m.Number)
	switch {
	case m.Kind == setKey && (s.Key != 0 || s.Recovering):
		out.Send(e.From, LeaseMessage{Kind: busy, Attempt: m.Attempt})
	case m.Kind == setKey:
		s.Key, s.Value = e.From, m.Attempt
		answer := LeaseMessage{Kind: ok, Attempt: m.Attempt}
		if r.Fencing {
			answer.Number = s.Fence + 1
		}
		out.Send(e.From, answer)
		if r.Expiry != "never" {
			r.arm(expiry, r.TTL, out)
		}
	case m.Kind == unlock && s.Key == e.From && s.Value == m.Attempt, e.Timer == expiry:
		s.Key, s.Value = 0, 0
		out.Cancel(expiry)

	case e.Kind == model.Restart && r.Restart == "delayed":
		s.Recovering = true
		out.ArmFor(recovery, r.TTL)
	case e.Timer == recovery:
		s.Recovering = false
	case e.Kind == model.Restart && !r.timed():
		out.Broadcast(LeaseMessage{Kind: up})
	}
}

// arm sets a timer, which has its duration only if expiry is timed.
func (r Redlock) arm(timer string, d time.Duration, out leaseEffects) {
	if r.timed() {
		out.ArmFor(timer, d)
	} else {
		out.Arm(timer)
	}
}

func allRedlockServers() model.Set {
	return model.SetOf(model.Helper(1), model.Helper(2), model.Helper(3))
}

// Rules implements [model.Ruler].
func (Redlock) Rules() []model.Rule[RedlockState, LeaseMessage] {
	return resourceRules(func(s RedlockState) resource { return s.Resource })
}
