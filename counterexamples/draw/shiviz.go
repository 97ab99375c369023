package draw

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
)

// shivizHeader starts a file that ShiViz loads: the pattern of an event, and then
// the delimiter between executions, of which there is none.
const shivizHeader = `(?<host>\S*) (?<clock>{.*})\n(?<event>.*)` + "\n\n"

// ShiViz writes a trace as a log with vector clocks, from which ShiViz works out
// the arrows. Each node has an event for its start, and one for each of its steps.
func ShiViz(w io.Writer, t *counterexamples.Trace) error { return Figure{}.ShiViz(w, t) }

// ShiViz is as the function [ShiViz]. A log has no place for a title.
func (f Figure) ShiViz(w io.Writer, t *counterexamples.Trace) error {
	line, err := f.timeline(t)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprint(out, shivizHeader)
	histories := make([][]event, len(line.Lanes))
	log := func(lane int, e event, text string) {
		e.clock[lane]++
		histories[lane] = append(histories[lane], e)
		var entries []string
		for other, count := range e.clock {
			if count > 0 {
				entries = append(entries, `"`+line.Lanes[other].Name+`":`+strconv.Itoa(int(count)))
			}
		}
		fmt.Fprintf(out, "%s {%s}\n%s\n", line.Lanes[lane].Name, strings.Join(entries, ","), text)
	}
	for i, lane := range line.Lanes {
		text := "starts " + lane.Spans[0].Phase.String()
		if lane.Role != "" {
			text += ", as the " + lane.Role
		}
		log(i, event{clock: make([]int32, len(line.Lanes))},
			strings.Join(append([]string{text}, lane.Variables...), "; "))
	}
	for _, step := range line.Steps {
		clock := slices.Clone(clockAt(histories[step.Lane], step.Number))
		for _, arrow := range line.Arrows[step.Number] {
			if arrow.Arrives() {
				for lane, count := range clockAt(histories[arrow.From], arrow.Sent) {
					clock[lane] = max(clock[lane], count)
				}
			}
		}
		text := fmt.Sprintf("%d. %s", step.Number, step.Text)
		if step.Time != "" {
			text += " at " + step.Time
		}
		if note := step.Note(); note != "" {
			text += "; " + note
		}
		if line.CycleStart > 0 && step.Number >= line.CycleStart {
			text += " (repeats for ever)"
		}
		log(step.Lane, event{step.Number, clock}, text)
	}
	return out.Flush()
}

type event struct {
	step  int
	clock []int32
}

// clockAt is that of a node's last event up to a step.
func clockAt(history []event, step int) []int32 {
	later, _ := slices.BinarySearchFunc(history, step+1, func(e event, step int) int { return e.step - step })
	return history[later-1].clock
}
