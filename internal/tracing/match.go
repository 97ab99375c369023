package tracing

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Match returns the one enabled step that a person's words stand for. They are
// those of [Describe], in any letter case and spacing, less any that are not needed
// to tell the step from the others. Prompts is as for [system.World.Steps].
func Match(w *system.World, words string, prompts bool) (system.Step, error) {
	ph, err := parsePhrase(words)
	if err != nil {
		return system.Step{}, err
	}
	step, problem := ph.match(w, prompts)
	if problem != nil {
		return step, problem
	}
	return step, nil
}

// A phrase is the words for one step, and what they say before any state is known.
type phrase struct {
	words      string
	kind       model.Kind
	node, peer model.Node
	// line is where the words were typed.
	line int
	// saved is the message of a saved step, or the zero Message; nil if the step was typed.
	saved *counterexamples.Message
}

var (
	phraseShape = regexp.MustCompile(`(?i)^(?:\d+[.):]?\s*)?(([ps]\d+)\s*(<\s*-|←|[a-z]+)\s*([ps]\d+\b)?.*)$`)
	faultMark   = regexp.MustCompile(`(?i)\b(lost|duplicate)\s*\)?\s*$`)
	comment     = regexp.MustCompile(`#|//`)
	looseRemark = regexp.MustCompile(`\s(#|//)(\s|$)`)
	token       = regexp.MustCompile(`[\pL\pN_]+|[^\s,()]`)
)

// verbs are in the singular: a final s is optional.
var verbs = map[string]model.Kind{
	"<-": model.Deliver, "request": model.Request, "exit": model.Exit, "timer": model.Timer, "notice": model.Suspect,
	"suspect": model.FalseAlarm, "crash": model.Crash, "crashe": model.Crash, "restart": model.Restart,
	"leave": model.Leave, "join": model.Join,
}

func verbOf(word string) model.Kind {
	return verbs[strings.TrimSuffix(strings.ReplaceAll(plain(word), " ", ""), "s")]
}

// plain is the same for words that differ only in case, spacing, commas and round brackets.
func plain(words string) string {
	tokens := token.FindAllString(strings.ToLower(strings.ReplaceAll(evenSpaces(words), "←", "<-")), -1)
	return strings.Join(append(tokens, ""), " ")
}

func parsePhrase(line string) (ph phrase, err error) {
	line = strings.TrimSpace(evenSpaces(line))
	parts := phraseShape.FindStringSubmatch(line)
	switch {
	case parts != nil && strings.HasPrefix(strings.ToLower(parts[3]), "enter"):
		return ph, fmt.Errorf("%s is not a step: a node enters within the step that lets it", quote(line))
	case parts == nil || verbOf(parts[3]) == 0:
		return ph, fmt.Errorf(`%s is not a step: want one such as "P1 requests", "P2 <- P1 REQUEST" or "P1 exits"`, quote(line))
	}
	ph = phrase{words: parts[1], kind: verbOf(parts[3])}
	err = ph.node.UnmarshalText([]byte(parts[2]))
	if parts[4] != "" && system.Consumes(ph.kind) {
		err = cmp.Or(err, ph.peer.UnmarshalText([]byte(parts[4])))
	}
	if mark := faultMark.FindStringSubmatch(ph.uncommented("")); mark != nil && ph.kind == model.Deliver {
		if ph.kind = model.Duplicate; strings.EqualFold(mark[1], "lost") {
			ph.kind = model.Drop
		}
	}
	return ph, err
}

// evenSpaces turns tabs, and the spaces of word processors, into plain ones.
func evenSpaces(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, line)
}

func quote(line string) string { return fmt.Sprintf("%.80q", line) }

// uncommented cuts the comment off the words, as they are read for a step whose own
// text may hold a comment mark.
func (ph phrase) uncommented(text string) string {
	start, mark := 0, comment
	if comment.MatchString(text) {
		mark = looseRemark
	}
	if strings.HasPrefix(ph.words, text) {
		start = len(text)
	}
	if at := mark.FindStringIndex(ph.words[start:]); at != nil {
		return strings.TrimSpace(ph.words[:start+at[0]])
	}
	return ph.words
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

func (ph phrase) match(w *system.World, prompts bool) (system.Step, *StepError) {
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
	return system.Step{}, ph.puzzle(w, best, prompts)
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
	words := ph.uncommented(text)
	switch {
	case words == text:
		return verbatim + len(text)
	case plain(words) == plain(text):
		return whole
	case spells(plain(words), slotsOf(w, step, text)):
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
		if fit = shortened; m.Stamp == ph.saved.Stamp {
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

// slotsOf needs the node, the verb, and whatever makes the step a fault or a prompted one.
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
		slots = append(slots, slot{[]string{plain(word)}, i < 2 || i == 2 && step.Kind == model.Request})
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
