package engine

import (
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A catalog interns what nodes say to each other, and what steps do to the rest
// of the system. Its lock, taken after a site's, also keeps the protocol's code
// on one goroutine at a time.
type catalog struct {
	sys   *system.System
	watch Watch
	sites []*site
	// scenariosLookAround is set once one has read more than the node that steps.
	scenariosLookAround atomic.Bool

	mu      intern.SpinLock
	stepper *system.Stepper
	key     []byte

	messages  intern.List[message]
	messageOf map[string]id
	parcels   intern.List[[]id]
	parcelOf  map[string]id
	inputs    intern.List[input]
	inputOf   map[input]id

	effects    *offheap.Array[effect]
	effectOf   map[effect]id
	posts      *offheap.Array[post]
	postsOf    map[string]id
	postsInUse int

	orders  intern.List[order]
	orderOf map[string]id
}

type message struct {
	system.Message
	tainted bool
	sender  int
	key     string
	stamps  stampSet
	fates   []id // the inputs that consume it
}

// An input is what happens to a node, as a [system.Call] is without the node's state.
type input struct {
	step    system.Step
	message id
	prompt  prompt
	// victim makes a request the one whose causal future is tainted.
	victim bool
	// fallen is for a join or restart, and taintedFallen those of them that are tainted.
	fallen, taintedFallen model.Set
}

// An effect is what a step does beyond changing its own node.
type effect struct {
	input id
	// posts is where the parcels that it sends start in catalog.posts.
	posts id
	// sleep is for the state that the step leads to.
	sleep sleepSet
	// gain and shift take a state to its class; see sweep.go.
	gain  uint32
	shift uint16
	kind  model.Kind
	slot  uint8
	// sender is the slot that the consumed message came from, or nobody.
	sender uint8
	// fails marks a mistake in the protocol's code; spoils, the end of the victim's wait.
	fails, spoils bool
	// special is set if the inner loop cannot take the step by itself.
	special bool
}

const nobody = 255

// A post is all the messages that one step sends to one node. A zero post ends
// a list of them.
type post struct{ slot, parcel id }

func newCatalog(sys *system.System, watch Watch, meter *Meter) *catalog {
	c := &catalog{
		sys: sys, watch: watch, stepper: sys.NewStepper(),
		messageOf: map[string]id{}, parcelOf: map[string]id{}, inputOf: map[input]id{},
		effectOf: map[effect]id{}, postsOf: map[string]id{"": 0}, postsInUse: 1, orderOf: map[string]id{},
		effects: offheap.New[effect](meter.Reservation()), posts: offheap.New[post](meter.Reservation()),
	}
	c.posts.Grow(1)
	for slot, node := range sys.Nodes() {
		c.sites = append(c.sites, newSite(c, slot, node))
	}
	return c
}

func (c *catalog) free() {
	c.effects.Free()
	c.posts.Free()
}

func (c *catalog) message(m system.Message, tainted bool) id {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.messageLocked(m, tainted)
}

func (c *catalog) messageLocked(m system.Message, tainted bool) id {
	c.key = appendBools(m.AppendKey(c.key[:0]), tainted)
	if known, ok := c.messageOf[string(c.key)]; ok {
		return known
	}
	record := message{Message: m, tainted: tainted, sender: c.sys.Index(m.From), key: string(c.key)}
	if c.sys.Renumbers() {
		m.Renumbered(record.stamps.collect)
	}
	next := id(c.messages.Len()) + 1
	for _, kind := range c.sys.Fates(nil, m) {
		record.fates = append(record.fates, c.inputLocked(input{step: system.Step{Kind: kind, Node: m.To, Peer: m.From}, message: next}))
	}
	c.messageOf[record.key] = c.messages.Add(record)
	return next
}

func (c *catalog) input(in input) id {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.inputLocked(in)
}

func (c *catalog) inputLocked(in input) id {
	known, ok := c.inputOf[in]
	if !ok {
		known = c.inputs.Add(in)
		c.inputOf[in] = known
	}
	return known
}

// postsLocked sorts messages into one parcel for each receiver.
func (c *catalog) postsLocked(sends []id) id {
	receiver := func(m id) int { return c.sys.Index(c.messages.At(m).To) }
	slices.SortStableFunc(sends, func(a, b id) int { return receiver(a) - receiver(b) })
	c.key = appendIDs(c.key[:0], sends)
	if known, ok := c.postsOf[string(c.key)]; ok {
		return known
	}
	first := id(c.postsInUse)
	c.posts.Grow(c.postsInUse + len(sends) + 1)
	c.postsOf[string(c.key)] = first
	for len(sends) > 0 {
		slot, count := receiver(sends[0]), 1
		for count < len(sends) && receiver(sends[count]) == slot {
			count++
		}
		key := string(appendIDs(nil, sends[:count]))
		if c.parcelOf[key] == 0 {
			c.parcelOf[key] = c.parcels.Add(slices.Clone(sends[:count]))
		}
		c.posts.Items[c.postsInUse] = post{id(slot), c.parcelOf[key]}
		c.postsInUse++
		sends = sends[count:]
	}
	c.postsInUse++
	return first
}

// sent lists the messages of an effect.
func (c *catalog) sent(e *effect) (messages []id) {
	for p := e.posts; c.posts.Items[p].parcel != 0; p++ {
		messages = append(messages, *c.parcels.At(c.posts.Items[p].parcel)...)
	}
	return messages
}

func (c *catalog) effectLocked(e effect) id {
	known, ok := c.effectOf[e]
	if !ok {
		known = id(len(c.effectOf) + 1)
		c.effects.Grow(int(known) + 1)
		c.effects.Items[known], c.effectOf[e] = e, known
	}
	return known
}

func appendIDs(key []byte, ids []id) []byte {
	for _, i := range ids {
		key = binary.LittleEndian.AppendUint32(key, i)
	}
	return key
}

func appendBools(key []byte, flags ...bool) []byte {
	var packed byte
	for _, flag := range flags {
		packed = packed<<1 | byte(count(flag))
	}
	return append(key, packed)
}

func count(flag bool) uint32 {
	if flag {
		return 1
	}
	return 0
}
