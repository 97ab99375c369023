package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

func (h *hand) choices() []system.Step {
	if h.World == nil {
		return nil
	}
	return tracing.Choices(h.World, judgesFIFO(h.judged))
}

func (h *hand) writeChoices() {
	var phases []string
	for _, node := range h.latest.Final() {
		phases = append(phases, fmt.Sprint(node.Node, " ", node.Phase))
	}
	label := "At the start: "
	if len(h.Steps) > 0 {
		label = fmt.Sprintf("After step %d: ", len(h.Steps))
	}
	h.printf("\n")
	h.paragraph(label, strings.Join(phases, ", "))
	choices := h.choices()
	if len(choices) == 0 {
		h.printf("Nothing more can happen.\n")
	}
	for i, step := range choices {
		h.printf("  %*d) %s\n", len(strconv.Itoa(len(choices))), i+1, tracing.Describe(h.World, step))
	}
}

func (h *hand) writeSteps() {
	for _, line := range h.Walk.Run.StepLines() {
		h.printf("%s\n", line)
	}
}

func (h *hand) writeLastStep() {
	line := h.latest.Steps[0].Text
	if note := h.latest.Notes()[0]; note != "" {
		line += "  # " + note
	}
	h.printf("%s\n", line)
	if h.Prompted == len(h.Steps) {
		h.printf("No other property knows prompts, so from here on only fifo is judged.\n")
	}
	h.writeViolations(len(h.Steps))
	h.writeChoices()
}

// writeViolations explains those that arise from a step on.
func (h *hand) writeViolations(from int) {
	fresh := slices.DeleteFunc(slices.Clone(h.Violations), func(t *counterexamples.Trace) bool { return len(t.Steps) < from })
	for _, group := range groupBy(fresh, sameStory) {
		h.printf("\n")
		for _, t := range group {
			h.printf("%s\n", t.Heading())
		}
		for _, sentence := range group[0].Explanation {
			h.paragraph("  ", sentence)
		}
	}
}

func (h *hand) writeState() {
	table := newTable(h.stdout)
	for _, node := range h.latest.Final() {
		var facts []string
		if h.sys.About().Clocked {
			facts = append(facts, fmt.Sprint("clock=", node.Clock))
		}
		for _, v := range node.Vars {
			facts = append(facts, v.Name+"="+v.Value)
		}
		if len(node.Timers) > 0 {
			facts = append(facts, fmt.Sprint("timers=", node.Timers))
		}
		fmt.Fprintf(table, "  %v\t%s\n", node.Node, printable.Line(strings.TrimSpace(fmt.Sprintf("%-8s  %s", node.Phase, strings.Join(facts, "  ")))))
	}
	table.Flush()
	if h.World == nil {
		return
	}
	if h.World.InFlight() == 0 {
		h.printf("No message is in flight.\n")
		return
	}
	h.printf("In flight, oldest first:\n")
	for _, from := range h.sys.Nodes() {
		for _, to := range h.sys.Nodes() {
			var texts []string
			for _, m := range h.World.Channel(from, to) {
				texts = append(texts, printable.Line(m.Text()))
			}
			if texts != nil {
				h.printf("  %v -> %v  %s\n", from, to, strings.Join(texts, ", "))
			}
		}
	}
}
