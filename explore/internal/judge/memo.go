package judge

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A memo remembers a rule's answers as a decision tree over what the rule read,
// so that a rule about one node runs once for each state of that node.
type memo struct {
	goals *Goals
	rule  system.Rule
	tree  []question   // the root is 1
	edges intern.Pairs // place in the tree, and answer
}

func newMemos(g *Goals, rules []system.Rule) (memos []memo) {
	for _, rule := range rules {
		memos = append(memos, memo{goals: g, rule: rule})
	}
	return memos
}

// maxMemo bounds a tree's memory. Beyond it the tree starts afresh.
const maxMemo = 1 << 21

// A question is one thing that a rule can read, or at a leaf, its verdict.
type question struct {
	about subject
	node  uint8
	// before asks about the state before a step.
	before bool
}

type subject uint8

const (
	phase subject = iota
	local
	inbox
	stepTaken

	kept
	broken
	panicked
)

// A situation is what a rule is judged on. Only a scenario has before and input.
type situation struct {
	before, after []ID
	input         ID
	// stillWaiting are nodes that are inside in after, but are to be taken as waiting.
	stillWaiting model.Set
}

func (m *memo) answer(q question, s *situation) ID {
	state := s.after
	if q.before {
		state = s.before
	}
	switch q.about {
	case phase:
		if s.stillWaiting.Has(m.goals.sp.Nodes[q.node].Node) {
			return ID(model.Waiting)
		}
		return ID(m.goals.sp.Detail(state[q.node]).Phase)
	case local:
		return m.goals.sp.Detail(state[q.node]).Local
	case inbox:
		return m.goals.sp.Detail(state[q.node]).Inbox
	}
	return s.input
}

// verdict returns kept, broken or panicked.
func (m *memo) verdict(s *situation) subject {
	for at := ID(min(len(m.tree), 1)); at != 0; {
		q := m.tree[at]
		if q.about >= kept {
			return q.about
		}
		at = m.edges.Get(at, m.answer(q, s))
	}
	return m.learn(*s)
}

func (m *memo) learn(s situation) subject {
	verdict, read := m.run(s)
	if m.rule.Role != system.Bound {
		m.goals.note(m.rule.Name, m.reading(read, s))
	}
	read = append(read, question{about: verdict})
	if len(m.tree) == 0 || len(m.tree) > maxMemo {
		m.tree, m.edges = []question{{}, read[0]}, intern.Pairs{}
	}
	for at := ID(1); m.tree[at].about < kept; {
		asked := m.tree[at]
		read = slices.DeleteFunc(read, func(q question) bool { return q == asked })
		answer := m.answer(asked, &s)
		if m.edges.Get(at, answer) == 0 {
			m.tree = append(m.tree, read[0])
			m.edges.Put(at, answer, ID(len(m.tree)-1))
		}
		at = m.edges.Get(at, answer)
	}
	m.goals.meter.Require(0) // one run of a rule can take long
	return verdict
}

// run calls the rule, and returns what it read.
func (m *memo) run(s situation) (verdict subject, read []question) {
	sp := m.goals.sp
	judged := system.Observation{System: sp.Sys, After: reader{sp, s.after, false, s.stillWaiting, &read}}
	if m.rule.Role == system.Scenario {
		call := sp.Call(sp.Input(s.input))
		judged.Kind, judged.Shared = call.Kind, call.Shared
		judged.Node = call.Node
		judged.Message, judged.Timer = call.Message, call.Timer
		judged.Before = reader{sp, s.before, true, model.Set{}, &read}
		read = append(read, question{about: stepTaken})
	}
	m.goals.running.Lock()
	defer m.goals.running.Unlock()
	isBroken, err := m.rule.Judge(judged)
	switch {
	case err != nil:
		return panicked, read
	case isBroken:
		return broken, read
	}
	return kept, read
}

// reading sums up the questions of one run.
func (m *memo) reading(read []question, s situation) (r Reading) {
	sp := m.goals.sp
	for _, q := range read {
		switch node := sp.Nodes[q.node].Node; {
		case q.about == stepTaken:
		case m.rule.Role == system.Scenario:
			r.FarFromSteps = r.FarFromSteps || q.about == inbox || node != sp.Input(s.input).Step.Node
		case q.about == phase:
			r.Phases.Add(node)
		case q.about == local:
			r.Locals.Add(node)
		default:
			r.Inboxes.Add(node)
		}
	}
	return r
}

// A reader is a [system.View] of a state that notes what is read.
type reader struct {
	sp           *space.Space
	state        []ID
	before       bool
	stillWaiting model.Set
	read         *[]question
}

func (r reader) look(node model.Node, about subject) (*catalog.NodeTable, *space.Detail) {
	index := r.sp.Sys.Index(node)
	if q := (question{about, uint8(index), r.before}); !slices.Contains(*r.read, q) {
		*r.read = append(*r.read, q)
	}
	return r.sp.Nodes[index], r.sp.Detail(r.state[index])
}

func (r reader) Phase(node model.Node) model.Phase {
	_, d := r.look(node, phase)
	if r.stillWaiting.Has(node) {
		return model.Waiting
	}
	return d.Phase
}

func (r reader) Local(node model.Node) system.Local {
	t, d := r.look(node, local)
	return t.Local(d.Local).Local
}

func (r reader) Inbox(node model.Node) (messages []system.Message) {
	t, d := r.look(node, inbox)
	t.Lock()
	defer t.Unlock()
	for _, m := range t.Contents(d.Inbox) {
		messages = append(messages, r.sp.Message(m).Message)
	}
	return messages
}
