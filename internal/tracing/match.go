package tracing

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Match returns the one enabled step that a person's words stand for. They are
// those of [Describe] or a common rewording, in any letter case and spacing, less any that
// are not needed to tell the step from the others. Prompts is as for [system.World.Steps].
func Match(w *system.World, words string, prompts bool) (system.Step, error) {
	ph, err := parsePhrase(words)
	if err != nil {
		return system.Step{}, err
	}
	if ph.at != nil {
		return system.Step{}, errors.New("leave out the time: each step happens as early as the later ones allow")
	}
	step, problem := ph.match(w, prompts)
	switch {
	case problem != nil:
		return step, problem
	case ph.assertion != nil:
		return step, ErrAssertionHolds
	}
	return step, nil
}

// nearby lists the enabled steps at the phrase's node, and if it names a sender, from there.
func (ph phrase) nearby(w *system.World, prompts bool) (steps []system.Step) {
	sys := w.System()
	if !sys.Has(ph.node) {
		return nil
	}
	if !system.Consumes(ph.kind) {
		return w.AppendOwnSteps(nil, ph.node, prompts)
	}
	for _, from := range sys.Nodes() {
		if ph.peer == 0 || ph.peer == from {
			for i := range w.Deliverable(from, ph.node) {
				steps = w.AppendFates(steps, from, ph.node, i)
			}
		}
	}
	return steps
}

// match returns no step for an assertion.
func (ph phrase) match(w *system.World, prompts bool) (system.Step, *StepError) {
	if ph.assertion != nil {
		return system.Step{}, ph.check(w)
	}
	if ph.at != nil && ph.saved == nil && !w.System().About().Timed {
		e := ph.failure()
		e.Forbidden, e.Reason = true, "it has a time, but the protocol's timers have no durations"
		e.offer(w, ph.alternatives(w, prompts))
		return system.Step{}, e
	}
	var best []system.Step
	bestFit := noFit
	for _, step := range ph.nearby(w, prompts) {
		if fit := ph.fit(w, step); fit > bestFit {
			best, bestFit = []system.Step{step}, fit
		} else if fit == bestFit && fit != noFit {
			best = append(best, step)
		}
	}
	if len(best) == 1 {
		return best[0], nil
	}
	return system.Step{}, ph.mismatch(w, best, prompts)
}

// How well words fit a step. A verbatim fit also counts the length of the text,
// so that "REQ #2" is not read as "REQ" and a comment.
const (
	noFit = iota
	shortened
	whole
	verbatim
)

func (ph phrase) fit(w *system.World, step system.Step) int {
	if ph.saved != nil {
		return ph.fitSaved(w, step)
	}
	text := Describe(w, step)
	words := uncommented(ph.words, text)
	switch {
	case uncommented(ph.written, text) == text:
		return verbatim + len(text)
	case plain(words) == plain(text), plain(strings.TrimSuffix(words, ".")) == plain(text):
		return whole
	case spells(plain(strings.TrimSuffix(words, ".")), slotsOf(w, step, text)):
		return shortened
	}
	return noFit
}

// fitSaved forgives only what tells a message from others, as those may have changed.
func (ph phrase) fitSaved(w *system.World, step system.Step) int {
	if step.Kind != ph.kind || step.Peer != ph.peer {
		return noFit
	}
	fit := noFit
	if system.Consumes(step.Kind) {
		m := w.Channel(step.Peer, step.Node)[step.Index]
		if printable.Line(m.Text()) != ph.saved.Text {
			return noFit
		}
		fit = shortened
		if m.Stamp == ph.saved.Stamp {
			fit = whole
		}
	}
	if Describe(w, step) == ph.words {
		return verbatim
	}
	return fit
}

// A slot is one word of a step, in each of its plain spellings.
type slot struct {
	spellings []string
	needed    bool
}

// slotsOf needs the node, the verb, and whatever makes the step a fault or a shared or prompted request.
func slotsOf(w *system.World, step system.Step, text string) (slots []slot) {
	depth := 0 // a value in brackets is one word
	words := strings.FieldsFunc(text, func(r rune) bool {
		if strings.ContainsRune("([{", r) {
			depth++
		} else if strings.ContainsRune(")]}", r) {
			depth--
		}
		return r == ' ' && depth <= 0
	})
	for i, word := range words {
		needed := i < 2 || step.Kind == model.Request && (i == 2 || word == "prompted")
		slots = append(slots, slot{[]string{plain(word)}, needed})
	}
	for verb, kind := range verbs {
		if kind == step.Kind {
			slots[1].spellings = append(slots[1].spellings, plain(verb), plain(verb+"s"))
		}
	}
	if system.Consumes(step.Kind) {
		end := len(slots)
		if system.IsFault(step.Kind) {
			end--
			slots[end].needed = true
		}
		stamp := w.Channel(step.Peer, step.Node)[step.Index].Stamp
		slots = slices.Insert(slots, end, slot{spellings: []string{plain(fmt.Sprint("stamp=", stamp))}})
	}
	return slots
}

// spells reports whether plain words are some of the slots, in order, with all that are needed.
func spells(words string, slots []slot) bool {
	rests := []string{words}
	for _, s := range slots {
		var next []string
		for _, rest := range rests {
			if !s.needed {
				next = append(next, rest)
			}
			for _, spelling := range s.spellings {
				if after, ok := strings.CutPrefix(rest, spelling); ok {
					next = append(next, after)
				}
			}
		}
		slices.Sort(next)
		rests = slices.Compact(next)
	}
	return slices.Contains(rests, "")
}
