// Package catalog runs the protocol's code once for each situation of one node, and
// remembers the result. It gives numbers to messages, to each node's states and
// inboxes, and to what steps do to the rest of the system.
package catalog

import (
	"encoding/binary"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An ID is the number of something in a catalog.
type ID = intern.ID

// A Catalog is what the searches of one system have learned. It is safe for concurrent use.
type Catalog struct {
	Sys      *system.System
	Tracking Tracking
	// Timed is whether timers may have durations.
	Timed bool
	// Nodes has a table for each of [system.System.Nodes].
	Nodes []*NodeTable

	steppers steppers

	// mu is taken after a node's lock.
	mu       intern.SpinLock
	key      []byte
	messages intern.Table[Message]
	parcels  intern.Table[[]ID]
	inputs   intern.List[Input]
	inputOf  map[Input]ID
	armings  intern.Table[[]system.Timer]
	changes  intern.Table[system.ClockChange]

	effects    *offheap.Array[Effect]
	effectOf   map[Effect]ID
	posts      *offheap.Array[Post]
	postsOf    map[string]ID
	postsInUse int
}

// New returns an empty Catalog, which must be freed.
func New(sys *system.System, tracking Tracking, meter *limits.Meter) *Catalog {
	c := &Catalog{
		Sys: sys, Tracking: tracking, Timed: sys.About().Timed,
		inputOf: map[Input]ID{}, effectOf: map[Effect]ID{}, postsOf: map[string]ID{"": 0}, postsInUse: 1,
		effects: offheap.New[Effect](meter.Reservation()), posts: offheap.New[Post](meter.Reservation()),
	}
	c.posts.Grow(1)
	for index, node := range sys.Nodes() {
		c.Nodes = append(c.Nodes, newNodeTable(c, index, node))
	}
	return c
}

// Free returns the memory to the system.
func (c *Catalog) Free() {
	c.effects.Free()
	c.posts.Free()
}

// Effects is indexed by ID. It never moves, so it also has those that are added later.
func (c *Catalog) Effects() []Effect { return c.effects.Items }

// Posts is indexed by [Effect.Posts], and never moves either.
func (c *Catalog) Posts() []Post { return c.posts.Items }

// Message returns the one with an ID.
func (c *Catalog) Message(id ID) *Message { return c.messages.At(id) }

// Input returns the one with an ID.
func (c *Catalog) Input(id ID) *Input { return c.inputs.At(id) }

// Sent lists the messages of an effect.
func (c *Catalog) Sent(e *Effect) (messages []ID) {
	for p := e.Posts; c.posts.Items[p].Parcel != 0; p++ {
		messages = append(messages, *c.parcels.At(c.posts.Items[p].Parcel)...)
	}
	return messages
}

// Rearms reports whether a step starts one of its node's timers afresh.
func (c *Catalog) Rearms(e *Effect, timer string) bool {
	return e.armed != 0 && system.Actions{Armed: *c.armings.At(e.armed)}.Rearms(timer)
}

// Call is what an input hands to its node, but for the node's state.
func (c *Catalog) Call(in *Input) system.Call {
	step := in.Step
	call := system.Call{Kind: step.Kind, Shared: step.Shared, Node: step.Node, Timer: step.Timer, Down: in.Down}
	switch {
	case in.Message != 0:
		call.Message = c.messages.At(in.Message).Message
	case call.Kind == model.FalseAlarm:
		call.Message.From = step.Peer
	case in.Prompt.Given:
		call.Prompter = &system.Local{Clock: in.Prompt.Clock, Vars: in.Prompt.Vars}
	}
	return call
}

// InternMessage returns the ID of a message.
func (c *Catalog) InternMessage(m system.Message, tainted bool) ID {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.key = intern.AppendFlags(m.AppendKey(c.key[:0]), tainted)
	return c.messageLocked(c.key, &m, tainted)
}

func (c *Catalog) messageLocked(key []byte, m *system.Message, tainted bool) ID {
	if known := c.messages.Find(key); known != 0 {
		return known
	}
	record := Message{Message: *m, Tainted: tainted, sender: c.Sys.Index(m.From), key: string(key)}
	if c.Sys.Renumbers() {
		m.Renumbered(record.Stamps.collect)
	}
	next := ID(c.messages.Len() + 1)
	for _, kind := range c.Sys.Fates(nil, *m) {
		step := system.Step{Kind: kind, Node: m.To, Peer: m.From}
		record.Fates = append(record.Fates, c.inputs.Add(Input{Step: step, Message: next}))
	}
	return c.messages.Add(key, record)
}

// InternInput returns the ID of an input that consumes no message.
func (c *Catalog) InternInput(in Input) ID {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, ok := c.inputOf[in]
	if !ok {
		known = c.inputs.Add(in)
		c.inputOf[in] = known
	}
	return known
}

// postsLocked sorts messages into one parcel for each receiver.
func (c *Catalog) postsLocked(sends []ID) ID {
	if len(sends) == 0 {
		return 0
	}
	receiver := func(m ID) int { return c.Sys.Index(c.messages.At(m).To) }
	slices.SortStableFunc(sends, func(a, b ID) int { return receiver(a) - receiver(b) })
	c.key = appendIDs(c.key[:0], sends)
	if known, ok := c.postsOf[string(c.key)]; ok {
		return known
	}
	first := ID(c.postsInUse)
	c.posts.Grow(c.postsInUse + len(sends) + 1)
	c.postsOf[string(c.key)] = first
	for len(sends) > 0 {
		node, count := receiver(sends[0]), 1
		for count < len(sends) && receiver(sends[count]) == node {
			count++
		}
		c.key = appendIDs(c.key[:0], sends[:count])
		parcel := c.parcels.Find(c.key)
		if parcel == 0 {
			parcel = c.parcels.Add(c.key, slices.Clone(sends[:count]))
		}
		c.posts.Items[c.postsInUse] = Post{ID(node), parcel}
		c.postsInUse++
		sends = sends[count:]
	}
	c.postsInUse++
	return first
}

func (c *Catalog) armingLocked(armed []system.Timer) ID {
	if len(armed) == 0 {
		return 0
	}
	c.key = c.key[:0]
	for _, timer := range armed {
		c.key = append(binary.AppendUvarint(c.key, uint64(len(timer.Name))), timer.Name...)
	}
	if known := c.armings.Find(c.key); known != 0 {
		return known
	}
	return c.armings.Add(c.key, slices.Clone(armed))
}

// ClockChange returns the one with an ID.
func (c *Catalog) ClockChange(id ID) system.ClockChange { return *c.changes.At(id) }

// InternClockChange returns the ID of a change, or 0 if it is none.
func (c *Catalog) InternClockChange(change system.ClockChange) ID {
	if change.IsNone() {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.key = change.AppendKey(c.key[:0])
	return c.changes.Intern(c.key, change)
}

func (c *Catalog) effectLocked(e Effect) ID {
	known, ok := c.effectOf[e]
	if !ok {
		known = ID(len(c.effectOf) + 1)
		c.effects.Grow(int(known) + 1)
		c.effects.Items[known], c.effectOf[e] = e, known
	}
	return known
}

func appendIDs(key []byte, ids []ID) []byte {
	for _, i := range ids {
		key = binary.LittleEndian.AppendUint32(key, i)
	}
	return key
}
