package tracing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// mostOffered is how many steps a [StepError] lists.
const mostOffered = 12

// A StepError is words that fit no enabled step, or several.
type StepError struct {
	// Step counts from 1, and Line is where it was typed. Either may be 0.
	Step, Line int
	Words      string
	Ambiguous  bool
	// Assertion is whether the words are no step, but say something that is not so.
	Assertion bool
	// Forbidden is whether the settings rule the step out, whatever the protocol does.
	Forbidden bool
	// Reason, if one is known, says why the step cannot happen.
	Reason string
	// Candidates are the steps that fit or, if none does, that could happen; More were left out.
	Candidates []string
	More       int
}

func (e *StepError) subject() string {
	head := quote(e.Words)
	if e.Step > 0 && !e.Assertion {
		head = fmt.Sprintf("step %d, %s,", e.Step, head)
	}
	if e.Line > 0 {
		head = fmt.Sprintf("line %d: %s", e.Line, head)
	}
	return head
}

// Cause says in one line what is wrong, without the candidates.
func (e *StepError) Cause() string {
	head := e.subject()
	switch {
	case e.Ambiguous:
		return head + " could be several steps."
	case e.Assertion:
		return head + " has not happened: " + e.Reason + "."
	case e.Reason != "":
		return head + " cannot happen: " + e.Reason + "."
	}
	return head + " cannot happen."
}

// Error has the cause, and then a line for each candidate.
func (e *StepError) Error() string {
	var head string
	switch {
	case e.Ambiguous:
		head = e.subject() + " could be any of these:"
	case len(e.Candidates) == 0:
		head = e.Cause() + " Nothing more can."
	case e.Assertion:
		head = e.Cause() + " These could happen next:"
	default:
		head = e.Cause() + " These could:"
	}
	lines := append([]string{head}, e.Candidates...)
	if e.More > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", e.More))
	}
	return strings.Join(lines, "\n  ")
}

func (ph phrase) failure() *StepError {
	e := &StepError{Line: ph.line, Words: ph.written}
	if ph.saved == nil {
		e.Words = uncommented(ph.written, "")
	}
	return e
}

func (e *StepError) offer(w *system.World, steps []system.Step) {
	for _, step := range steps[:min(len(steps), mostOffered)] {
		e.Candidates = append(e.Candidates, Describe(w, step))
	}
	e.More = len(steps) - len(e.Candidates)
}

// mismatch words the error for a phrase that fits these steps, which are none or several.
func (ph phrase) mismatch(w *system.World, fitting []system.Step, prompts bool) *StepError {
	e := ph.failure()
	if len(fitting) > 0 {
		e.Ambiguous = true
		e.offer(w, fitting)
		return e
	}
	e.Reason = ph.ban(w)
	e.Forbidden = e.Reason != ""
	if !e.Forbidden {
		e.Reason = ph.obstacle(w, prompts)
	}
	e.offer(w, ph.alternatives(w, prompts))
	return e
}

// alternatives lists the enabled steps, with those most like the phrase first.
func (ph phrase) alternatives(w *system.World, prompts bool) []system.Step {
	distance := func(s system.Step) int {
		switch {
		case s.Node == ph.node && s.Kind == ph.kind:
			return 0
		case s.Node == ph.node:
			return 1
		case !system.IsFault(s.Kind):
			return 2
		}
		return 3
	}
	steps := w.Steps(prompts && ph.kind == model.Request)
	slices.SortStableFunc(steps, func(a, b system.Step) int { return distance(a) - distance(b) })
	return steps
}

// ban says which of the settings rules out the phrase's step, if one does.
func (ph phrase) ban(w *system.World) string {
	sys := w.System()
	for _, node := range []model.Node{ph.node, ph.peer} {
		if node != 0 && !sys.Has(node) {
			return fmt.Sprintf("there is no %v when N=%d", node, sys.Settings().Nodes)
		}
	}
	if _, affordable := sys.Spend(w.Unused(), ph.kind); !affordable {
		return ph.unaffordable(w)
	}
	l := w.Local(ph.node)
	if ph.kind == model.Request && l.Phase == model.Idle && !sys.MayRequest(ph.node, l) {
		return fmt.Sprintf("-rounds and -requesters leave %v no request to make", ph.node)
	}
	return ""
}

// unaffordable names the flag that would allow the phrase's fault.
func (ph phrase) unaffordable(w *system.World) string {
	reason := fmt.Sprintf("the settings allow %v", w.System().Settings().Faults)
	if ph.kind == model.Leave && w.Local(ph.node).Phase == model.Critical {
		return fmt.Sprintf(`%s; to give the lock back, write "%v exits"`, reason, ph.node)
	}
	i := slices.IndexFunc(system.AllFaults, func(f system.Fault) bool { return f.Kind == ph.kind })
	return fmt.Sprintf("%s; see -%s", reason, system.AllFaults[i].Flag)
}

func (ph phrase) says(word string) bool {
	return slices.Contains(strings.Fields(plain(uncommented(ph.words, ""))), word)
}

// obstacle says what in the state rules out the phrase's step, where that is plain to see.
func (ph phrase) obstacle(w *system.World, prompts bool) string {
	sys, phase := w.System(), w.Local(ph.node).Phase
	switch {
	case ph.saved == nil && secondStep().MatchString(ph.written):
		return "each step needs a line of its own"
	case phase == model.Down && ph.kind != model.Join && ph.kind != model.Restart,
		ph.kind == model.Request && phase != model.Idle, ph.kind == model.Exit && phase != model.Critical,
		ph.kind == model.Cancel && phase != model.Waiting:
		return fmt.Sprintf("%v is %v", ph.node, phase)
	case ph.kind == model.Timer:
		return ph.whyNotDue(w)
	case ph.kind == model.Heal && !w.Local(ph.node).Cut:
		return fmt.Sprintf("%v is not cut off", ph.node)
	case ph.kind == model.Request && ph.says("shared") && !sys.About().Shared:
		return "the protocol has no shared requests"
	case ph.kind == model.Request && ph.says("prompted") && (!prompts || sys.Settings().NoPrompts):
		return "a request can be prompted only while fifo is checked, with prompts on"
	case !system.Consumes(ph.kind) || ph.peer == 0:
		return ""
	case ph.peer == ph.node:
		return "what a node sends to itself is handled in the step that sends it"
	}
	channel := w.Channel(ph.peer, ph.node)
	switch deliverable := w.Deliverable(ph.peer, ph.node); {
	case len(channel) == 0 && (w.Local(ph.node).Cut || w.Local(ph.peer).Cut):
		return fmt.Sprintf("a partition lies between %v and %v", ph.peer, ph.node)
	case len(channel) == 0:
		return fmt.Sprintf("nothing is in flight from %v to %v", ph.peer, ph.node)
	case deliverable == 0:
		return fmt.Sprintf("on a causal network, another message must reach %v first", ph.node)
	case deliverable < len(channel):
		return fmt.Sprintf("on a %v network, %s is the next from %v to %v",
			sys.Settings().Network, printable.Line(channel[0].Text()), ph.peer, ph.node)
	case ph.saved == nil:
		return fmt.Sprintf("no message from %v to %v reads like that", ph.peer, ph.node)
	}
	return ""
}
