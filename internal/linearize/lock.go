package linearize

import "slices"

// A lockState is what the grants so far leave for the next. Each is made as early as it can be, because that never
// hinders a later one.
type lockState struct {
	now       Moment     // of the latest grant
	exclusive []occupant // in the order in which they end
	shared    occupant   // the shared hold that ends last
	fenced    *hold      // the latest grant with a fence
}

// An occupant is a hold that has been granted.
type occupant struct {
	*hold
	from, until Moment
}

var freeLock = lockState{now: beginning, shared: occupant{until: beginning}}

// reenters reports whether h is nested in the hold of its own process.
func (r Rules) reenters(s lockState, h *hold) bool {
	return r.Reentrant && len(s.exclusive) > 0 && s.exclusive[0].grant.Process == h.grant.Process
}

// roomAt returns the first moment at which the lock has room for h.
func (r Rules) roomAt(s lockState, h *hold) Moment {
	at := later(s.now, h.earliest())
	if !h.shared {
		at = later(at, s.shared.until)
	}
	if len(s.exclusive) >= r.Permits && !r.reenters(s, h) {
		at = later(at, s.exclusive[0].until)
	}
	return at
}

// stale reports whether h's fence forbids it.
func (s lockState) stale(h *hold) bool {
	if !h.fenced || s.fenced == nil {
		return false
	}
	last := s.fenced.grant
	repeats := h.mayRepeat && h.grant.Process == last.Process && h.grant.Fence == last.Fence
	return h.grant.Fence <= last.Fence && !repeats
}

func (r Rules) canGrant(s lockState, h *hold) bool {
	return !s.stale(h) && !h.deadline.Before(r.roomAt(s, h))
}

// grant returns the state after h is granted, which must be possible.
func (r Rules) grant(s lockState, h *hold) lockState {
	start := r.roomAt(s, h)
	next := occupant{h, start, h.end(start)}
	s.now = start
	if h.fenced {
		s.fenced = h
	}
	switch {
	case h.shared:
		if s.shared.until.Before(next.until) {
			s.shared = next
		}
	case r.reenters(s, h):
		if s.exclusive[0].until.Before(next.until) {
			s.exclusive = []occupant{next}
		}
	default:
		staying := s.exclusive[s.endedBy(start):]
		place := max(s.endedBy(next.until)-s.endedBy(start), 0)
		s.exclusive = slices.Concat(staying[:place], []occupant{next}, staying[place:])
	}
	return s
}

// endedBy counts the exclusive holds that are over at m.
func (s lockState) endedBy(m Moment) int {
	n, _ := slices.BinarySearchFunc(s.exclusive, m, func(o occupant, m Moment) int {
		if m.Before(o.until) {
			return 1
		}
		return -1
	})
	return n
}

// equal compares two states in which the same holds have been granted.
func (s lockState) equal(t lockState) bool {
	return s.now == t.now && s.shared.until == t.shared.until &&
		slices.EqualFunc(s.exclusive, t.exclusive, func(a, b occupant) bool {
			return a.until == b.until && a.grant.Process == b.grant.Process
		})
}

// holds returns the holds that still bear on later grants.
func (s lockState) holds() (holds []*hold) {
	for _, o := range s.exclusive {
		holds = append(holds, o.hold)
	}
	if s.shared.hold != nil {
		holds = append(holds, s.shared.hold)
	}
	if s.fenced != nil && !slices.Contains(holds, s.fenced) {
		holds = append(holds, s.fenced)
	}
	return holds
}

// refusal says why h cannot be granted.
func (r Rules) refusal(s lockState, h *hold) *Offence {
	offence := &Offence{Call: h.grant, Fault: Held}
	if h.grant.Kind != Acquire {
		offence.Fault = NotHeld
	} else if !h.deadline.Before(r.roomAt(s, h)) {
		return &Offence{h.grant, StaleFence, []Obstacle{{Call: s.fenced.grant}}}
	}
	for _, o := range append(slices.Clone(s.exclusive), s.shared) {
		if h.deadline.Before(o.until) && (!h.shared || !o.shared) {
			offence.Obstacles = append(offence.Obstacles, Obstacle{o.grant, o.lease, o.leaseEnd(o.from)})
		}
	}
	return offence
}
