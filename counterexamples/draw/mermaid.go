package draw

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
	"github.com/dmxcheck/dmxcheck/counterexamples/internal/words"
	"github.com/dmxcheck/dmxcheck/model"
)

// Mermaid writes a trace as a Mermaid sequence diagram. Its arrows are level, so
// each stands where its message arrives, and says which step sent it.
func Mermaid(w io.Writer, t *counterexamples.Trace) error { return Figure{}.Mermaid(w, t) }

// Mermaid is as the function [Mermaid].
func (f Figure) Mermaid(w io.Writer, t *counterexamples.Trace) error {
	line, err := f.timeline(t)
	if err != nil {
		return err
	}
	s := sequence{Timeline: line, out: bufio.NewWriter(w), depth: 1}
	fmt.Fprintln(s.out, "sequenceDiagram")
	for _, lane := range s.Lanes {
		if lane.Role == "" {
			s.line("participant %s", lane.Name)
		} else {
			s.line("participant %s as %[1]s (%s)", lane.Name, mermaidText(lane.Role))
		}
	}
	s.banner(s.Heading, s.Assumptions)
	for _, lane := range s.Lanes {
		if lane.Spans[0].Phase == model.Down {
			s.line("Note over %s: starts outside", lane.Name)
		}
		s.note(lane.Name, lane.Variables)
	}
	s.arrows(0)
	for _, step := range s.Steps {
		if step.Number == s.CycleStart {
			s.line("loop for ever")
			s.depth++
		}
		s.step(step)
	}
	if s.CycleStart > 0 {
		s.depth--
		s.line("end")
	}
	s.arrows(s.End())
	for _, lane := range s.Lanes {
		if phase := lane.Last().Phase; phase != model.Idle {
			s.line("Note over %s: still %v", lane.Name, phase)
		}
		if lane.Last().Phase == model.Critical { // Mermaid draws only the bars that end
			s.line("deactivate %s", lane.Name)
		}
	}
	s.banner(s.Explanation...)
	return s.out.Flush()
}

type sequence struct {
	*timeline.Timeline
	out   *bufio.Writer
	depth int
}

func (s *sequence) line(format string, args ...any) {
	fmt.Fprintf(s.out, strings.Repeat("    ", s.depth)+format+"\n", args...)
}

// banner is a note across all lanes. Mermaid does not widen it to fit its text.
func (s *sequence) banner(paragraphs ...string) {
	const columnsPerLane = 20
	var lines []string
	for _, paragraph := range paragraphs {
		for _, line := range words.Wrap(paragraph, max(len(s.Lanes)-1, 1)*columnsPerLane+5) {
			if strings.TrimSpace(line) != "" {
				lines = append(lines, mermaidText(line))
			}
		}
	}
	if lines != nil {
		s.line("Note over %s,%s: %s", s.Lanes[0].Name, s.Lanes[len(s.Lanes)-1].Name, strings.Join(lines, "<br>"))
	}
}

func (s *sequence) note(lane string, lines []string) {
	var safe []string
	for _, line := range lines {
		safe = append(safe, mermaidText(line))
	}
	if safe != nil {
		s.line("Note over %s: %s", lane, strings.Join(safe, "<br>"))
	}
}

// number is that of a step, with its time if it has one.
func (s *sequence) number(step int) string {
	if at := s.Steps[step-1].Time; at != "" {
		return fmt.Sprintf("%d. at %s", step, at)
	}
	return fmt.Sprintf("%d.", step)
}

func (s *sequence) step(step timeline.Row) {
	name := s.Lanes[step.Lane].Name
	if step.Deed != "" {
		s.line("Note over %s: %s %s", name, s.number(step.Number), mermaidText(step.Deed))
	}
	s.arrows(step.Number)
	for _, text := range step.ToSelf {
		s.line("%s->>%[1]s: %s", name, mermaidText(text))
	}
	if step.Failed {
		s.line("Note over %s: fails", name)
	}
	if step.Enters() {
		s.line("activate %s", name)
	}
	s.note(name, slices.Concat(step.Turns(), step.Variables))
	if (step.Before == model.Critical || step.Enters()) && step.After != model.Critical {
		s.line("deactivate %s", name)
	}
}

var mermaidArrows = map[timeline.Fate]string{
	timeline.Delivered: "->>", timeline.Duplicated: "->>", timeline.Lost: "-x",
	timeline.Vanished: "--x", timeline.Cut: "--x", timeline.InFlight: "--)",
}

func (s *sequence) arrows(row int) {
	for _, a := range s.Arrows[row] {
		shape, label := mermaidArrows[a.Fate], mermaidText(a.Text)
		remark := fmt.Sprintf("sent in %d", a.Sent)
		if a.Sent == 0 {
			remark = "from the start"
		}
		if a.Fate != timeline.Delivered {
			remark += ", " + string(a.Fate)
		}
		if a.Cargo != timeline.Message && a.Arrives() {
			shape = "-->>"
		}
		if a.Cargo != timeline.Prompt {
			label += " (" + remark + ")"
			if a.InStep() {
				label = s.number(row) + " " + label
			}
		}
		s.line("%s%s%s: %s", s.Lanes[a.From].Name, shape, s.Lanes[a.To].Name, label)
	}
}

// mermaidText writes as an entity code all but what is known to mean nothing to
// Mermaid, whose syntax has comments, directives, HTML and formulas inside labels.
func mermaidText(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,'=-()", r) {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, "#%d;", r)
		}
	}
	return safe.String()
}
