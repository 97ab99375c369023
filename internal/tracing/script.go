package tracing

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
	"github.com/dmxcheck/dmxcheck/internal/zone"
)

// maxTypedLine, in bytes, is far more than a step and its note need.
const maxTypedLine = 1 << 20

// A Script is steps in words, saved or typed, for a protocol to follow.
type Script struct {
	phrases []phrase
	// cycle is how many of the last phrases repeat for ever.
	cycle int
	// prompts allows those even if fifo is not judged.
	prompts bool
	// saved is nil if the steps were typed.
	saved *counterexamples.Trace
}

// ScriptOf returns the trace's steps.
func ScriptOf(t *counterexamples.Trace) Script {
	s := Script{cycle: t.Cycle, prompts: t.Property == counterexamples.Mistake, saved: t}
	for i, effect := range t.Effects() {
		step := t.Steps[i]
		s.phrases = append(s.phrases, phrase{
			written: step.Text, words: step.Text, kind: step.Event(), node: step.Node, peer: step.Peer,
			saved: new(effect.Taken),
		})
		if t.Timed {
			s.phrases[i].at = new(zone.Time(step.At))
		}
	}
	return s
}

var (
	typedCycleMark = regexp.MustCompile(`(?i)^repeat(\s*for\s*ever)?\s*:?\s*($|#|//)`)
	// A Markdown fence comes along when steps are copied out of an issue.
	ignored = regexp.MustCompile("^($|#|//|```)")
)

// ParseScript reads typed steps, one a line, as [Match] takes them. Blank lines
// are skipped, and so is a number before a step. A comment runs from # or // to the
// end of its line. The steps after a line "repeat for ever:" are a cycle.
func ParseScript(text []byte) (s Script, err error) {
	number, stem := 0, -1
	for raw := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))) {
		number++
		line := strings.TrimSpace(raw)
		marksCycle := typedCycleMark.MatchString(evenSpaces(line))
		switch {
		case len(line) > maxTypedLine:
			return Script{}, fmt.Errorf("line %d is longer than the limit of 1 MiB", number)
		case ignored.MatchString(line):
		case marksCycle && stem >= 0:
			return Script{}, fmt.Errorf("line %d: a trace can have only one cycle", number)
		case marksCycle:
			stem = len(s.phrases)
		case len(s.phrases) == tracefile.MaxSteps:
			return Script{}, tracefile.ErrTooLong
		default:
			ph, err := parsePhrase(line)
			if err != nil {
				return Script{}, fmt.Errorf("line %d: %w", number, err)
			}
			ph.line = number
			s.phrases = append(s.phrases, ph)
		}
	}
	switch {
	case len(s.phrases) == 0:
		return Script{}, errors.New("there are no steps")
	case stem >= 0 && Script{phrases: s.phrases[stem:]}.Len() == 0:
		return Script{}, errors.New(`there are no steps after "repeat for ever:"`)
	case stem >= 0:
		s.cycle = len(s.phrases) - stem
	}
	return s, nil
}

// Len is the number of steps.
func (s Script) Len() (steps int) {
	for _, ph := range s.phrases {
		if ph.assertion == nil {
			steps++
		}
	}
	return steps
}

// before returns the script up to a step's number, without that step.
func (s Script) before(number int) Script {
	for i, ph := range s.phrases {
		if ph.assertion == nil {
			number--
		}
		if number == 0 {
			s.phrases, s.cycle = s.phrases[:i], 0
			break
		}
	}
	return s
}

// Follow returns the script's steps, and judges nothing, not even their times. If one cannot
// happen, or is a mistake in the protocol's code, it returns those before it with the error.
func (s Script) Follow(sys *system.System) (steps []system.Step, err error) {
	w := sys.Start()
	for _, ph := range s.phrases {
		step, problem := ph.match(w, true)
		if problem != nil {
			problem.Step = len(steps) + 1
			return steps, problem
		}
		if ph.assertion != nil {
			continue
		}
		if _, err := w.Do(step); err != nil {
			return steps, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}
