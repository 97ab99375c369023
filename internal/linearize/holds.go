package linearize

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// A hold is the least that one grant can have taken from other processes. It begins during the call that got it, and
// ends as early as it can: when its release is invoked, or when its lease runs out.
type hold struct {
	grant     *Call
	deadline  Moment // by when it was granted
	shared    bool
	fenced    bool // the grant's fence counts
	mayRepeat bool // the fence may equal the one before, because the process was holding the lock already

	released Moment
	lease    *Call         // the grant or latest extension, if there is a lease
	ttl      time.Duration // the shortest that the lease can be
	expiry   Moment        // when the lease ends, as far as extensions say
}

// leaseEnd is the earliest that the lease can end, if the hold begins at start.
func (h *hold) leaseEnd(start Moment) Moment {
	if h.lease == h.grant {
		return earlier(h.expiry, start.Add(h.ttl))
	}
	return h.expiry
}

// end is the earliest that the hold can end, if it begins at start.
func (h *hold) end(start Moment) Moment {
	return later(start, earlier(h.released, h.leaseEnd(start)))
}

// earliest is the first moment at which a grant is worth trying. Unless an earlier grant also ends earlier, that is
// the last one possible, and so clients that wait cost the search nothing.
func (h *hold) earliest() Moment {
	if h.end(h.grant.Invoke) == h.end(h.deadline) {
		return h.deadline
	}
	return h.grant.Invoke
}

// An account turns the calls of each process into its holds.
type account struct {
	Rules
	reading reading
	calls   []Call
	grants  []Moment // when acquires returned, sorted; made when first needed

	holds     []*hold
	offence   *Offence // the first that the calls of one process show by themselves
	hadChoice bool     // the other reading would give other holds
}

// A client is what one process may have of the lock. The latest comes last in each list.
type client struct {
	held           []*hold
	perhapsHeld    []*hold // an unsure release may have ended these
	unsureAcquires []*Call
	unsureShared   bool          // some unsure acquire was shared
	unsureTTL      time.Duration // the shortest lease that an unsure extension of this hold asked for
	leased         bool          // it has had a lease
	lastFenced     *Call
}

func newAccount(rules Rules, calls []Call, how reading) *account {
	a := &account{Rules: rules, reading: how, calls: calls}
	clients := map[int]*client{}
	for i := range calls {
		c := &calls[i]
		p := clients[c.Process]
		if p == nil {
			p = &client{}
			clients[c.Process] = p
		}
		p.leased = p.leased || c.TTL > 0
		switch {
		case c.Kind == Acquire && c.Unsure:
			p.unsureAcquires = append(p.unsureAcquires, c)
			p.unsureShared = p.unsureShared || c.Shared
		case c.Kind == Acquire:
			a.acquire(p, c)
		case c.Kind == Release:
			a.release(p, c)
		case c.Kind == Extend:
			a.extend(p, c)
		}
	}
	return a
}

func (a *account) blame(c *Call, fault Fault, obstacles ...Obstacle) {
	a.offence = first(a.offence, &Offence{c, fault, obstacles})
}

// begin starts a hold during c.
func (a *account) begin(p *client, c *Call, shared bool) *hold {
	h := &hold{grant: c, deadline: a.latest(c.Return), shared: shared, released: Never, expiry: Never}
	if c.TTL > 0 {
		h.lease, h.ttl = c, c.TTL
	}
	a.holds = append(a.holds, h)
	p.held = append(p.held, h)
	return h
}

func (a *account) acquire(p *client, c *Call) {
	fenced := a.Fenced && !c.Shared
	mayRepeat := fenced && a.mayRepeatFence(p, c)
	a.dropOldHolds(p, c)
	if fenced {
		// The search would miss this within the skew, but one process has one clock.
		last := p.lastFenced
		if last != nil && c.Fence <= last.Fence && !mayRepeat {
			a.blame(c, StaleFence, Obstacle{Call: last})
		}
		p.lastFenced = c
	}
	h := a.begin(p, c, c.Shared)
	h.fenced, h.mayRepeat = fenced, mayRepeat
}

// mayRepeatFence reports whether c re-enters a hold, and so may get that hold's fence.
func (a *account) mayRepeatFence(p *client, c *Call) bool {
	switch {
	case !a.Reentrant || p.lastFenced == nil || c.Fence != p.lastFenced.Fence:
		return false
	case len(p.held) > 0:
		return true
	case len(p.perhapsHeld) > 0 && top(p.perhapsHeld).grant.Fence == c.Fence:
		return true
	case len(p.perhapsHeld) > 0 || len(p.unsureAcquires) > 0:
		a.hadChoice = true
		return a.reading == lenient
	}
	return false
}

// dropOldHolds forgets the holds that no call after the acquire c will be about.
func (a *account) dropOldHolds(p *client, c *Call) {
	mayHaveExpired := func(h *hold) bool { return h.leaseEnd(h.grant.Invoke).Before(c.Return) }
	bothShared := c.Shared && (len(p.held) == 0 || top(p.held).shared)
	if !a.Reentrant && a.Permits == 1 && !bothShared {
		// The search would miss this within the skew, but one process has one clock.
		if len(p.held) > 0 && !mayHaveExpired(top(p.held)) {
			a.blame(c, Held, Obstacle{Call: top(p.held).grant})
		}
		p.held, p.perhapsHeld = p.held[:0], p.perhapsHeld[:0]
	}
	for len(p.held) > 0 && mayHaveExpired(p.held[0]) {
		// A later release might be about this hold, so its lease counts for no more than is certain.
		h := p.held[0]
		h.released = later(c.Invoke, h.leaseEnd(h.grant.Invoke))
		p.held = p.held[1:]
	}
	if len(p.held) == 0 {
		p.unsureTTL = 0
	}
}

// release ends the latest hold. An unsure release that finds none is spent: it cannot end a hold that comes after it.
func (a *account) release(p *client, c *Call) {
	// A service may well say yes to the release of a lease that is gone, so that proves nothing.
	provesHold := !c.Unsure && !p.leased
	if len(p.held) == 0 && (!provesHold || !a.regain(p, c)) {
		return
	}
	h := pop(&p.held)
	h.released = c.Invoke
	if c.Unsure {
		p.perhapsHeld = append(p.perhapsHeld, h)
	}
}

// extend renews the latest hold, with those that it is nested in. If it succeeds, they have lasted until now.
func (a *account) extend(p *client, c *Call) {
	if !c.Unsure {
		a.considerRegrant(p, c)
	}
	if len(p.held) == 0 && (c.Unsure || !a.regain(p, c)) {
		return
	}
	renewed := p.held[len(p.held)-1:]
	if a.Reentrant {
		renewed = p.held
	}
	for _, h := range renewed {
		ttl := cmp.Or(c.TTL, h.ttl)
		switch {
		case ttl == 0:
		case c.Unsure: // it can only matter if it shortens this lease, or arrives late and shortens the next
			h.expiry = earlier(h.expiry, c.Invoke.Add(ttl))
			p.unsureTTL = min(cmp.Or(p.unsureTTL, ttl), ttl)
		case c != h.grant:
			h.lease, h.ttl = c, ttl
			h.expiry = c.Invoke.Add(min(cmp.Or(p.unsureTTL, ttl), ttl))
		}
	}
}

// considerRegrant allows that the lease ran out before the extension c, and that an unsure acquire then got another.
func (a *account) considerRegrant(p *client, c *Call) {
	if len(p.held) == 0 || len(p.unsureAcquires) == 0 {
		return
	}
	h := top(p.held)
	if a.latest(c.Return).Before(h.leaseEnd(h.grant.Invoke)) {
		return
	}
	a.hadChoice = true
	switch {
	case a.reading == lenient:
		pop(&p.held).released = c.Invoke
		a.begin(p, c, h.shared || p.unsureShared)
	case a.grantedBetween(h.grant.Return, c.Return):
		pop(&p.held)
		a.begin(p, c, pop(&p.unsureAcquires).Shared)
	}
}

// regain explains how p came to hold the lock, as the success of c shows that it did: either an unsure release did
// not happen, or an unsure acquire did. If neither can be, c is an offence.
func (a *account) regain(p *client, c *Call) bool {
	canKeep, canAcquire := len(p.perhapsHeld) > 0, len(p.unsureAcquires) > 0
	a.hadChoice = a.hadChoice || canAcquire && (canKeep || p.unsureShared)
	switch {
	case canKeep && canAcquire && a.reading == lenient:
		// This takes the shorter hold, and saves the unsure acquire for later too.
		shared := pop(&p.perhapsHeld).shared
		p.unsureShared = p.unsureShared || shared
		a.begin(p, c, p.unsureShared)
	case canKeep && (!canAcquire || !a.grantedBetween(top(p.perhapsHeld).released, c.Invoke)):
		h := pop(&p.perhapsHeld)
		h.released = Never
		p.held = append(p.held, h)
	case canAcquire:
		shared := pop(&p.unsureAcquires).Shared
		a.begin(p, c, shared || p.unsureShared && a.reading == lenient)
	default:
		a.blame(c, NotHeld)
		return false
	}
	return true
}

// grantedBetween reports whether some acquire returned between two moments.
func (a *account) grantedBetween(from, to Moment) bool {
	if a.grants == nil {
		for _, c := range a.calls {
			if c.Kind == Acquire && !c.Unsure {
				a.grants = append(a.grants, c.Return)
			}
		}
		slices.SortFunc(a.grants, Moment.Compare)
	}
	next := sort.Search(len(a.grants), func(i int) bool { return from.Before(a.grants[i]) })
	return next < len(a.grants) && a.grants[next].Before(to)
}

func top[T any](stack []T) T { return stack[len(stack)-1] }

func pop[T any](stack *[]T) T {
	last := top(*stack)
	*stack = (*stack)[:len(*stack)-1]
	return last
}
