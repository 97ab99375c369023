package space

import (
	"fmt"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// causalOrders is the slot for what a causal network remembers about the messages in flight.
type causalOrders struct {
	sp     *Space
	mu     intern.SpinLock
	orders intern.Table[*system.Causality]
}

func (c *causalOrders) valueIn(w *system.World) ID { return c.intern(w.Order()) }
func (c *causalOrders) everyStep() bool            { return true }

func (c *causalOrders) newUpdater() updater {
	return &causalUpdater{causalOrders: c, routes: map[string]ID{}, routeOf: map[causalStep]ID{}}
}

func (c *causalOrders) intern(compacted *system.Causality) ID {
	key := compacted.AppendKey(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.orders.Intern(key, compacted)
}

type causalUpdater struct {
	*causalOrders
	// A route is a step as an order sees it, without what its messages say.
	routes     map[string]ID
	routeOf    map[causalStep]ID
	orderAfter intern.Pairs // order and route
}

type causalStep struct {
	input, posts ID
	down         model.Set
}

func (u *causalUpdater) allows(value ID, e *catalog.Effect) bool {
	nodes := u.sp.Sys.Nodes()
	return e.Sender == catalog.Nobody || !(*u.orders.At(value)).Blocked(nodes[e.Sender], nodes[e.Node])
}

func (u *causalUpdater) after(value ID, e *catalog.Effect, _, to []ID) ID {
	sp := u.sp
	var down model.Set
	if sp.Sys.Faults() != 0 {
		down = sp.down(to)
	}
	route := u.route(e, down)
	known := u.orderAfter.Get(value, route)
	if known == 0 {
		var sends []system.Message
		for _, m := range sp.Sent(e) {
			sends = append(sends, sp.Message(m).Message)
		}
		order := (*u.orders.At(value)).Clone()
		order.Advance(sp.Input(e.Input).Step, sends, down)
		order.Compact()
		known = u.intern(order)
		u.orderAfter.Put(value, route, known)
	}
	return known
}

func (u *causalUpdater) route(e *catalog.Effect, down model.Set) ID {
	step := causalStep{e.Input, e.Posts, down}
	if known, ok := u.routeOf[step]; ok {
		return known
	}
	key := fmt.Append(nil, u.sp.Input(e.Input).Step, down)
	for _, id := range u.sp.Sent(e) {
		m := u.sp.Message(id)
		key = fmt.Append(key, m.From, m.To, m.IsNotice())
	}
	if u.routes[string(key)] == 0 {
		u.routes[string(key)] = ID(len(u.routes) + 1)
	}
	u.routeOf[step] = u.routes[string(key)]
	return u.routeOf[step]
}
