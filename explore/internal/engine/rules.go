package engine

import (
	"errors"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

var errSleptTooMuch = errors.New("a scenario must see every step")

// A memo remembers a rule's answers as a decision tree over what the rule read,
// so that a rule about one node runs once for each state of that node.
type memo struct {
	nodes []question   // the root is 1
	edges intern.Pairs // node and answer
}

// maxMemo bounds a tree's memory. Beyond it the tree starts afresh.
const maxMemo = 1 << 21

// A question is one thing that a rule can read, or at a leaf, its verdict.
type question struct {
	about subject
	slot  uint8
}

type subject uint8

const (
	localAfter subject = iota
	inboxAfter
	localBefore
	inboxBefore
	stepTaken
	kept
	broken
	panicked
)

// A moment is what a rule is judged on. Only a scenario has before and input.
type moment struct {
	before, after []id
	input         id
}

func (w *worker) answer(q question, m *moment) id {
	state := m.after
	switch q.about {
	case stepTaken:
		return m.input
	case localBefore, inboxBefore:
		state = m.before
	}
	d := &w.details.Items[state[q.slot]]
	if q.about == localAfter || q.about == localBefore {
		return d.local
	}
	return d.inbox
}

// verdict returns kept, broken or panicked.
func (w *worker) verdict(rule int, m *moment) subject {
	tree := &w.memos[rule]
	for at := id(min(len(tree.nodes), 1)); at != 0; {
		q := tree.nodes[at]
		if q.about >= kept {
			return q.about
		}
		at = tree.edges.Get(at, w.answer(q, m))
	}
	return w.learn(tree, w.rules[rule], *m)
}

func (w *worker) learn(tree *memo, rule system.Rule, m moment) subject {
	var read []question
	judged := system.Moment{System: w.sys, After: reader{w, m.after, localAfter, &read}}
	if rule.Role == system.Scenario {
		in := w.inputs.At(m.input)
		call := w.sites[w.sys.Index(in.step.Node)].call(&local{}, in)
		judged.Kind, judged.Node, judged.Message, judged.Timer = call.Kind, call.Node, call.Message, call.Timer
		judged.Shared = call.Shared
		judged.Before = reader{w, m.before, localBefore, &read}
		read = append(read, question{about: stepTaken})
	}
	verdict := kept
	w.judging.Lock()
	if isBroken, err := rule.Judge(judged); err != nil {
		verdict = panicked
	} else if isBroken {
		verdict = broken
	}
	w.judging.Unlock()
	w.meter.Require(0) // one judgement may take long

	// A step that sleeps is taken from another state, with its node as it is here. So
	// sleep hides nothing from a scenario that reads no more than that node.
	if rule.Role == system.Scenario && w.sleepMask != 0 && slices.ContainsFunc(read[1:], func(q question) bool {
		return int(q.slot) != w.sys.Index(judged.Node) || q.about == inboxAfter || q.about == inboxBefore
	}) {
		w.scenariosLookAround.Store(true)
		limits.Halt(errSleptTooMuch)
	}
	read = append(read, question{about: verdict})
	if len(tree.nodes) == 0 || len(tree.nodes) > maxMemo {
		*tree = memo{nodes: []question{{}, read[0]}}
	}
	for at := id(1); tree.nodes[at].about < kept; {
		asked := tree.nodes[at]
		read = slices.DeleteFunc(read, func(q question) bool { return q == asked })
		answer := w.answer(asked, &m)
		if tree.edges.Get(at, answer) == 0 {
			tree.nodes = append(tree.nodes, read[0])
			tree.edges.Put(at, answer, id(len(tree.nodes)-1))
		}
		at = tree.edges.Get(at, answer)
	}
	return verdict
}

// A reader is a [system.View] of a state that notes what is read.
type reader struct {
	w     *worker
	state []id
	// locals is the subject for a node's state; the next one is for its inbox.
	locals subject
	read   *[]question
}

func (r reader) look(node model.Node, about subject) (*site, *detail) {
	slot := r.w.sys.Index(node)
	s, d := r.w.sites[slot], &r.w.details.Items[r.state[slot]]
	if q := (question{about, uint8(slot)}); !slices.Contains(*r.read, q) {
		*r.read = append(*r.read, q)
	}
	return s, d
}

func (r reader) Local(node model.Node) system.Local {
	s, d := r.look(node, r.locals)
	return s.lookAt(d.local).Local
}

func (r reader) Phase(node model.Node) model.Phase { return r.Local(node).Phase }

func (r reader) Inbox(node model.Node) (messages []system.Message) {
	s, d := r.look(node, r.locals+1)
	s.Lock()
	defer s.Unlock()
	for _, m := range s.contents(d.inbox) {
		messages = append(messages, s.messages.At(m).Message)
	}
	return messages
}

// withinBounds judges a successor of the state being expanded.
func (w *worker) withinBounds(state []id) bool {
	m := moment{after: state}
	for i := 0; i < len(w.rules) && w.rules[i].Role == system.Bound; i++ {
		if verdict := w.verdict(i, &m); verdict != kept {
			if verdict == panicked {
				w.hit(mistake, w.from, w.from != 0)
			}
			return false
		}
	}
	return true
}

// judgeStep looks for scenarios, and reports whether the step stays within bounds.
func (w *worker) judgeStep(before, after []id, e *effect) bool {
	if !w.withinBounds(after) {
		return false
	}
	w.judgeRules(system.Scenario, &moment{before, after, e.input}, w.from)
	return true
}

func (w *worker) judgeState(state []id, number id) {
	w.judgeRules(system.Invariant, &moment{after: state}, number)
}

// A rule that panics counts as broken. Recording its trace then shows the panic.
func (w *worker) judgeRules(role system.Role, m *moment, number id) {
	for i := range w.rules {
		if w.rules[i].Role == role && w.verdict(i, m) != kept {
			w.hit(w.rules[i].Name, number, role == system.Scenario)
		}
	}
}
