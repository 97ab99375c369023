package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/model"
)

// mostTimers is how many that ran out are named, and how many that did not.
const mostTimers = 3

// A countdown is a timer from the step that armed it on.
type countdown struct {
	node model.Node
	counterexamples.Timer
	// armed is -1 for the start. Fired is the number of steps if the timer is still running.
	armed, fired int
	since        counterexamples.Time
}

// timers says which timers ran out on the way to the present state of some nodes, which of
// their own did not, and what let it be so.
func (s story) timers(nodes model.Set) (lines []string) {
	fired := s.fired(s.causalPast(nodes))
	for _, c := range fired {
		lines = append(lines, s.ranOut(c))
	}
	if fired == nil {
		return nil
	}
	untimed := slices.ContainsFunc(fired, func(c countdown) bool { return c.For.IsZero() })
	if untimed {
		lines = append(lines, "A timer with no duration may run out at any moment.")
	}
	running := s.running(nodes)
	for _, c := range running[:min(len(running), mostTimers)] {
		lines = append(lines, s.stillRuns(c))
	}
	return append(lines, s.slowestMessage(fired, running)...)
}

// causalPast marks the steps that happened before the present state of some nodes.
func (s story) causalPast(nodes model.Set) []bool {
	past, heard := make([]bool, len(s.Steps)), map[int]bool{}
	for i, step := range slices.Backward(s.Steps) {
		if slices.ContainsFunc(step.Sends, func(m counterexamples.Message) bool { return heard[m.ID] }) {
			nodes.Add(step.Node)
		}
		past[i] = nodes.Has(step.Node)
		if past[i] && receives(step) {
			heard[step.Message] = true
		}
	}
	return past
}

// fired returns the last firing of each timer among the marked steps, in order. If there are
// many it keeps the longest, since a lease outlasts the retries around it.
func (s story) fired(marked []bool) (all []countdown) {
	for i, step := range slices.Backward(s.Steps) {
		same := func(c countdown) bool { return c.node == step.Node && c.Name == step.Timer }
		if marked[i] && step.Event() == model.Timer && !slices.ContainsFunc(all, same) {
			all = append(all, s.countdown(step.Node, step.Timer, i))
		}
	}
	slices.SortStableFunc(all, func(a, b countdown) int { return b.For.Compare(a.For) })
	all = all[:min(len(all), mostTimers)]
	slices.SortFunc(all, func(a, b countdown) int { return a.fired - b.fired })
	return all
}

// running lists the timers of those nodes that were already where they are when the last step was taken.
func (s story) running(nodes model.Set) (all []countdown) {
	for node := range nodes.Minus(s.lastToAct()).All() {
		for _, name := range s.final[s.Index(node)].Timers {
			all = append(all, s.countdown(node, name, len(s.Steps)))
		}
	}
	return all
}

// countdown returns a timer that is running just before a step.
func (s story) countdown(node model.Node, name string, step int) countdown {
	c := countdown{node: node, Timer: counterexamples.Timer{Name: name}, armed: -1, fired: step}
	isArmedIn := func(state counterexamples.NodeState) bool {
		at := slices.IndexFunc(state.Armed, func(timer counterexamples.Timer) bool { return timer.Name == name })
		if at < 0 || state.Node != node {
			return false
		}
		c.Timer = state.Armed[at]
		return true
	}
	for i, earlier := range slices.Backward(s.Steps[:step]) {
		if isArmedIn(earlier.After) {
			c.armed, c.since = i, earlier.At
			return c
		}
	}
	isArmedIn(s.Nodes[s.Index(node)])
	return c
}

func (c countdown) String() string {
	when := fmt.Sprintf("in step %d", c.armed+1)
	if c.armed < 0 {
		when = "at the start"
	}
	if !c.For.IsZero() {
		when = fmt.Sprintf("for %v %s", c.For, when)
	}
	return fmt.Sprintf("%v's timer %s, armed %s,", c.node, c.Name, when)
}

func (s story) ranOut(c countdown) string {
	line := fmt.Sprintf("%v ran out in step %d", c, c.fired+1)
	if c.For.IsZero() {
		return line + "."
	}
	took := s.Steps[c.fired].At.Sub(c.since)
	if took == c.For {
		return line + ", on time."
	}
	return fmt.Sprintf("%s, after %v%s.", line, took, s.leeway(c, took))
}

func (s story) stillRuns(c countdown) string {
	if c.For.IsZero() {
		return fmt.Sprintf("%v has not run out.", c)
	}
	taken := s.Steps[len(s.Steps)-1].At.Sub(c.since)
	switch taken.Compare(c.For) {
	case -1:
		return fmt.Sprintf("%v has %v still to run.", c, c.For.Sub(taken))
	case 0:
		return fmt.Sprintf("%v is due at this very instant, and steps that are due together happen in any order.", c)
	}
	return fmt.Sprintf("%v has not run out after %v%s.", c, taken, s.leeway(c, taken))
}

// leeway says why a timer could take as long as it did, which is not its duration.
func (s story) leeway(c countdown, took counterexamples.Time) string {
	timing := s.Settings.Timing
	drift := "a drift of " + timing.Drift.String()
	var causes []string
	switch {
	case took.Compare(c.For) < 0:
		return fmt.Sprintf(": %s lets it be %v early", drift, c.For.Sub(took))
	case timing.Drift != 0:
		causes = append(causes, drift)
	}
	if timing.Pause == model.Forever {
		causes = append(causes, "a pause of any length")
	} else if timing.Pause != 0 {
		causes = append(causes, "a pause of up to "+timing.Pause.String())
	}
	return fmt.Sprintf(": %s can make it %v late", strings.Join(causes, " and "), took.Sub(c.For))
}

// slowestMessage names the longest delay that put off the arming of a timer, or that ate into
// one that fired, by a message that left as it was armed.
func (s story) slowestMessage(fired, running []countdown) []string {
	sent := map[int]int{} // the step's number, by message
	var longest counterexamples.Time
	slowest := 0
	for i, step := range s.Steps {
		for _, m := range step.Sends {
			sent[m.ID] = i + 1
		}
		sender := sent[step.Message] - 1
		if !receives(step) || s.effects[i].Taken.Notice || sender < 0 {
			continue
		}
		matters := slices.ContainsFunc(fired, func(c countdown) bool { return c.armed == sender || c.armed == i }) ||
			slices.ContainsFunc(running, func(c countdown) bool { return c.armed == i })
		if took := step.At.Sub(s.Steps[sender].At); matters && took.Compare(longest) > 0 {
			longest, slowest = took, i
		}
	}
	if longest.IsZero() {
		return nil
	}
	bound := "nothing bounds the delay of a message"
	if delay := s.Settings.Timing.Delay; delay != model.Forever {
		bound = "a message may take up to " + delay.String()
	}
	m := s.effects[slowest].Taken
	return []string{fmt.Sprintf("%v's %s took %v to reach %v, in step %d: %s.",
		m.From, m.Text, longest, m.To, slowest+1, bound)}
}
