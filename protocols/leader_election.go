package protocols

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dmxcheck/dmxcheck/model"
)

const (
	get     Kind = "GET"
	record  Kind = "RECORD"
	take    Kind = "TAKE"
	written Kind = "WRITTEN"

	unchanged = "lease"
)

// LeaderElection is how Kubernetes controllers choose a leader. A store, S1, has a
// record that is changed by compare-and-set, and knows nothing of time.
//
// A candidate reads the record, and takes it if it has no holder or has not changed
// for a whole Lease. The leader renews it, and steps down if a renewal has no answer
// by the Deadline. A node makes one call at a time, and waits for Retry between calls.
//
// The leader learns of a write up to one delay after the others can. So under a
// partition it is safe only if that delay + Retry + Deadline is less than Lease.
type LeaderElection struct {
	Lease    time.Duration `opt:"lease" default:"15s" help:"how long a candidate must see no change"`
	Deadline time.Duration `opt:"deadline" default:"10s" help:"how long a call may take"`
	Retry    time.Duration `opt:"retry" default:"2s" help:"the time between reads, and between renewals"`
	Renewals int           `opt:"renewals" help:"how many renewals may succeed in a run that is searched (default 1)"`
}

// A LeaderRecord says who leads. Every write raises its Version.
type LeaderRecord struct {
	Holder  model.Node
	Version int
}

func (r LeaderRecord) String() string { return fmt.Sprintf("(%v,v%d)", r.Holder, r.Version) }

// LeaderElectionState is a candidate or the store of a [LeaderElection].
type LeaderElectionState struct {
	// Seen is the record as a node last saw it, and Expired whether that was a Lease ago.
	Seen    LeaderRecord
	Expired bool
	// The store's.
	Record   LeaderRecord `dmx:"durable"`
	Renewals int          `dmx:"durable"`
}

// LeaderElectionMessage is a call or its answer. TAKE and RELEASE change the record
// only if it is still the one that they name.
type LeaderElectionMessage struct {
	Kind   Kind
	Record LeaderRecord
}

type leaderEffects = model.Effects[LeaderElectionMessage]

// About implements [model.Describer].
func (LeaderElection) About() model.About {
	return model.About{
		Idea:    "as in Kubernetes: renew a record by compare-and-set, and take one that stays unchanged",
		Network: model.FIFO, Timed: true, Promises: []string{"mutex"},
		Helpers: 1, HelperNames: []string{"store"},
	}
}

// Validate implements [model.Validator].
func (l LeaderElection) Validate(int) ([]string, error) {
	if l.Renewals < 0 {
		return nil, fmt.Errorf("option renewals: want 1 or more, not %d", l.Renewals)
	}
	return nil, nil
}

// Step implements [model.Protocol].
func (l LeaderElection) Step(
	s LeaderElectionState, e model.Event[LeaderElectionMessage], out leaderEffects,
) LeaderElectionState {
	switch {
	case out.Self() == server:
		s.asStore(e, out)
	case out.Phase() == model.Waiting:
		l.asCandidate(&s, e, out)
	case out.Phase() == model.Critical:
		l.asLeader(&s, e, out)
	case e.Kind == model.Exit:
		out.Send(server, LeaderElectionMessage{release, s.Seen})
		s.stop(out)
	}
	return s
}

func (l LeaderElection) asCandidate(s *LeaderElectionState, e model.Event[LeaderElectionMessage], out leaderEffects) {
	switch {
	case e.Kind == model.Request || e.Timer == retry || e.Timer == deadline:
		l.call(LeaderElectionMessage{Kind: get}, out)
	case e.Timer == unchanged:
		s.Expired = true
	case e.Msg.Kind == record:
		l.consider(s, e.Msg.Record, out)
	case e.Msg.Kind == written:
		*s = LeaderElectionState{Seen: e.Msg.Record}
		out.Cancel(unchanged)
		out.Enter()
		l.rest(out)
	}
}

// consider takes a record that is free or has expired, and otherwise keeps watch.
func (l LeaderElection) consider(s *LeaderElectionState, r LeaderRecord, out leaderEffects) {
	switch {
	case r.Holder == 0 || r.Holder == out.Self() || r == s.Seen && s.Expired:
		*s = LeaderElectionState{}
		out.Cancel(unchanged)
		l.call(LeaderElectionMessage{take, r}, out)
	case r == s.Seen:
		l.rest(out)
	default:
		*s = LeaderElectionState{Seen: r}
		out.ArmFor(unchanged, l.Lease)
		l.rest(out)
	}
}

func (l LeaderElection) asLeader(s *LeaderElectionState, e model.Event[LeaderElectionMessage], out leaderEffects) {
	switch {
	case e.Timer == retry:
		l.call(LeaderElectionMessage{take, s.Seen}, out)
	case e.Msg.Kind == written:
		s.Seen = e.Msg.Record
		l.rest(out)
	case e.Timer == deadline:
		out.StepDown()
		s.stop(out)
	}
}

func (l LeaderElection) call(m LeaderElectionMessage, out leaderEffects) {
	out.Send(server, m)
	out.Cancel(retry)
	out.ArmFor(deadline, l.Deadline)
}

// rest ends a call, and waits until the next is due.
func (l LeaderElection) rest(out leaderEffects) {
	out.Cancel(deadline)
	out.ArmFor(retry, l.Retry)
}

func (s *LeaderElectionState) stop(out leaderEffects) {
	*s = LeaderElectionState{}
	out.Cancel(retry)
	out.Cancel(deadline)
}

func (s *LeaderElectionState) asStore(e model.Event[LeaderElectionMessage], out leaderEffects) {
	current := e.Msg.Record == s.Record
	switch {
	case e.Msg.Kind == take && current:
		if e.From == s.Record.Holder {
			s.Renewals++
		}
		s.Record = LeaderRecord{e.From, s.Record.Version + 1}
		out.Send(e.From, LeaderElectionMessage{written, s.Record})
	case e.Msg.Kind == release && current:
		s.Record = LeaderRecord{Version: s.Record.Version + 1}
	case e.Msg.Kind == get || e.Msg.Kind == take:
		out.Send(e.From, LeaderElectionMessage{record, s.Record})
	}
}

// Rules implements [model.Ruler]. Without these bounds there would be no last state:
// renewals raise the version, and calls that time out can pile up in the network.
func (l LeaderElection) Rules() []model.Rule[LeaderElectionState, LeaderElectionMessage] {
	type view = model.View[LeaderElectionState, LeaderElectionMessage]
	most := cmp.Or(l.Renewals, 1)
	return []model.Rule[LeaderElectionState, LeaderElectionMessage]{{
		Name:   "renewals",
		Says:   fmt.Sprintf("no more than %d of the leaders' renewals succeeded", most),
		Within: func(v view) bool { return v.Vars(server).Renewals <= most },
	}, {
		Name: "calls",
		Says: "no node has more than 2 calls under way",
		Within: func(v view) bool {
			var inFlight [model.MaxNodes + 1]int
			for _, call := range v.InFlight(server) {
				if call.Msg.Kind != release {
					inFlight[call.From]++
				}
			}
			for node := range v.Nodes().Minus(model.SetOf(server)).All() {
				if inFlight[node]+len(v.InFlight(node)) > 2 {
					return false
				}
			}
			return true
		},
	}}
}
