package draw

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
)

// shivizHeader starts a file that ShiViz loads: the pattern of an event, and then
// the delimiter between executions, of which there is none.
const shivizHeader = `(?<host>\S*) (?<clock>{.*})\n(?<event>.*)` + "\n\n"

// ShiViz writes a trace as a log with vector clocks, from which ShiViz works out
// the arrows. Each node has an event for its start, and one for each of its steps.
func ShiViz(w io.Writer, t *counterexamples.Trace) error {
	line, out := timeline.Of(t), bufio.NewWriter(w)
	fmt.Fprint(out, shivizHeader)
	histories := make([][]event, len(line.Lanes))
	log := func(lane int, e event, text string) {
		e.clock[lane]++
		histories[lane] = append(histories[lane], e)
		var entries []string
		for other, count := range e.clock {
			if count > 0 {
				entries = append(entries, fmt.Sprintf("%q:%d", line.Lanes[other].Name, count))
			}
		}
		fmt.Fprintf(out, "%s {%s}\n%s\n", line.Lanes[lane].Name, strings.Join(entries, ","), text)
	}
	for i, lane := range line.Lanes {
		log(i, event{clock: make([]int32, len(line.Lanes))}, "starts "+lane.Spans[0].Phase.String())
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
		if step.Note != "" {
			text += "; " + step.Note
		}
		if line.CycleStart > 0 && step.Number >= line.CycleStart {
			text += " (repeats for ever)"
		}
		log(step.Lane, event{step.Number, clock}, text)
	}
	return out.Flush()
}

type event struct {
	time  int
	clock []int32
}

// clockAt is that of a node's last event up to a time.
func clockAt(history []event, time int) []int32 {
	later, _ := slices.BinarySearchFunc(history, time+1, func(e event, time int) int { return e.time - time })
	return history[later-1].clock
}
