package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

func (s *stepping) choices() []system.Step {
	if s.World == nil {
		return nil
	}
	return tracing.Choices(s.World, properties.AllowPrompts(s.judged))
}

func (s *stepping) writeChoices() {
	var phases []string
	for _, node := range s.latest.Final() {
		phases = append(phases, fmt.Sprint(node.Node, " ", strings.ReplaceAll(node.Status(), ", ", " and ")))
	}
	label := "At the start: "
	if len(s.Steps) > 0 {
		label = fmt.Sprintf("After step %d: ", len(s.Steps))
	}
	s.printf("\n")
	s.paragraph(label, strings.Join(phases, ", "))
	choices := s.choices()
	if len(choices) == 0 {
		s.printf("Nothing more can happen.\n")
	}
	for i, step := range choices {
		s.printf("  %*d) %s\n", len(strconv.Itoa(len(choices))), i+1, tracing.Describe(s.World, step))
	}
}

func (s *stepping) writeSteps() {
	for _, line := range s.Walk.Run.StepLines() {
		s.printf("%s\n", line)
	}
}

func (s *stepping) writeLastStep() {
	line := s.latest.Steps[0].Text
	if s.latest.Timed {
		line = fmt.Sprint(s.latest.Steps[0].At, "  ", line)
	}
	if note := s.latest.Notes()[0]; note != "" {
		line += "  # " + note
	}
	s.printf("%s\n", line)
	if s.Prompted == len(s.Steps) {
		s.printf("No other property knows prompts, so from here on only fifo is judged.\n")
	}
	s.writeViolations(len(s.Steps))
	s.writeChoices()
}

// writeViolations explains those that arise from a step on.
func (s *stepping) writeViolations(from int) {
	isOld := func(t *counterexamples.Trace) bool { return len(t.Steps) < from }
	fresh := slices.DeleteFunc(slices.Clone(s.Violations), isOld)
	for _, group := range prose.Group(fresh, tracing.SameStory) {
		s.printf("\n")
		for _, t := range group {
			s.printf("%s\n", t.Heading())
		}
		for _, sentence := range group[0].Explanation {
			s.paragraph("  ", sentence)
		}
	}
}

func (s *stepping) writeState() {
	table := prose.NewTable(s.stdout)
	for _, node := range s.latest.Final() {
		var facts []string
		if s.sys.About().Clocked {
			facts = append(facts, fmt.Sprint("clock=", node.Clock))
		}
		for _, v := range node.Vars {
			facts = append(facts, v.Name+"="+v.Value)
		}
		if len(node.Timers) > 0 {
			facts = append(facts, fmt.Sprint("timers=", node.Timers))
		}
		if node.Waits != "" {
			facts = append(facts, "("+node.Waits+")")
		}
		line := strings.TrimSpace(fmt.Sprintf("%-8s  %s", node.Status(), strings.Join(facts, "  ")))
		fmt.Fprintf(table, "  %v\t%s\n", node.Node, printable.Line(line))
	}
	table.Flush()
	if s.World == nil {
		return
	}
	if s.World.InFlight() == 0 {
		s.printf("No message is in flight.\n")
		return
	}
	s.printf("In flight, oldest first:\n")
	for _, from := range s.sys.Nodes() {
		for _, to := range s.sys.Nodes() {
			var texts []string
			for _, m := range s.World.Channel(from, to) {
				texts = append(texts, printable.Line(m.Text()))
			}
			if texts != nil {
				s.printf("  %v -> %v  %s\n", from, to, strings.Join(texts, ", "))
			}
		}
	}
}
