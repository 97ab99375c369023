package system

import "github.com/dmxcheck/dmxcheck/model"

// Links says which messages the network can hold. One that it cannot hold is lost,
// whether it is being sent or already in flight.
type Links struct {
	// Down and Cut are the nodes whose [Local] says so.
	Down, Cut model.Set
}

// Holds reports whether a message can be in flight. A partition does not stop a
// notice, which stands for silence.
func (l Links) Holds(from, to model.Node, notice bool) bool {
	if l.Down.Has(to) {
		return false
	}
	return notice || !l.Cut.Has(from) && !l.Cut.Has(to)
}

func (s *System) firstLinks() Links { return Links{Down: s.peers.Minus(s.founders)} }

// ChangesLinks reports whether a step of this kind takes a node or its links down, or brings them up.
func ChangesLinks(kind model.Kind) bool {
	switch kind {
	case model.Crash, model.Leave, model.Partition, model.Join, model.Restart, model.Heal:
		return true
	}
	return false
}

func (l *Links) holds(m *Message) bool { return *l == Links{} || l.Holds(m.From, m.To, m.IsNotice()) }

// After returns the links once a node has taken a step of some kind, and whether
// that may lose messages that are in flight.
func (l Links) After(node model.Node, kind model.Kind) (after Links, loses bool) {
	switch kind {
	case model.Crash, model.Leave:
		l.Down.Add(node)
		return l, true
	case model.Partition:
		l.Cut.Add(node)
		return l, true
	case model.Join, model.Restart:
		l.Down.Remove(node)
	case model.Heal:
		l.Cut.Remove(node)
	}
	return l, false
}
