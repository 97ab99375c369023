package playground

import (
	"context"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// A Position is where a run stands, and how it can go on.
type Position struct {
	Assumptions string `json:"assumptions"`
	// Taken is the number of steps. If it is fewer than were asked for, Stuck says why.
	Taken int    `json:"taken"`
	Stuck string `json:"stuck"`
	// Prompted is as in [tracing.Outcome].
	Prompted int `json:"prompted"`
	// GoesOn is whether more steps may be taken.
	GoesOn bool `json:"goesOn"`
	// Time is that of the last step, if timers have durations.
	Time     string    `json:"time"`
	Nodes    []node    `json:"nodes"`
	Messages []message `json:"messages"`
	Diagram  string    `json:"diagram"`
	Goals    []goal    `json:"goals"`
	Findings []finding `json:"findings"`
}

type node struct {
	counterexamples.NodeState
	// Changed names the variables that the last step changed.
	Changed []string `json:"changed"`
	Moves   []move   `json:"moves"`
}

// A message is one in flight. If it has no moves, it must wait for another.
type message struct {
	counterexamples.Message
	Moves []move `json:"moves"`
}

// A move is a step that can be taken next.
type move struct {
	// Words are the step, and Label the same without its node.
	Words string `json:"words"`
	Label string `json:"label"`
	Kind  string `json:"kind"`
	// Unusual marks a fault, or a request that another node prompts.
	Unusual bool `json:"unusual"`
	// Obligatory marks a step that a fair run cannot put off for ever.
	Obligatory bool `json:"obligatory"`
}

// A goal is a scenario to reach: a rule to break, or an expression to make true.
type goal struct {
	Says string   `json:"says"`
	Find string   `json:"find"`
	Then []string `json:"then"`
}

// A finding is a violation, or a goal that has been reached.
type finding struct {
	Property    string   `json:"property"`
	IsGoal      bool     `json:"isGoal"`
	Endless     bool     `json:"endless"`
	Step        int      `json:"step"`
	Explanation []string `json:"explanation"`
}

func (p *Program) position(ctx context.Context, run Run, at int) (*Position, error) {
	r, err := p.replay(ctx, run, at)
	if err != nil {
		return nil, err
	}
	shown := r.shown()
	var diagram strings.Builder
	if err := (draw.Figure{Bare: true}).SVG(&diagram, shown); err != nil {
		return nil, err
	}
	position := &Position{
		Assumptions: shown.Assumptions(), Taken: len(shown.Steps), Nodes: nodesOf(shown), Diagram: diagram.String(),
		Prompted: r.Prompted,
	}
	if shown.Timed && len(shown.Steps) > 0 {
		position.Time = shown.Steps[len(shown.Steps)-1].At.String()
	}
	position.Stuck = r.WhyStuck()
	position.addFindings(r)
	if r.world != nil {
		position.GoesOn = true
		for _, m := range tracing.InFlight(r.world) {
			position.Messages = append(position.Messages, message{Message: m})
		}
		position.addMoves(r.world, properties.AllowPrompts(r.judged))
	}
	return position, nil
}

func nodesOf(t *counterexamples.Trace) (nodes []node) {
	earlier := *t
	earlier.Steps = t.Steps[:max(len(t.Steps)-1, 0)]
	before := earlier.Final()
	for i, state := range t.Final() {
		n := node{NodeState: state}
		n.Role = t.Nodes[i].Role
		for _, variable := range state.Vars {
			if !slices.Contains(before[i].Vars, variable) {
				n.Changed = append(n.Changed, variable.Name)
			}
		}
		if state.Clock != before[i].Clock {
			n.Changed = append(n.Changed, "clock")
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// isGoal reports whether a property is something to reach, and not something that should hold.
func isGoal(p properties.Property) bool {
	return p.Rule != nil && (p.Rule.Role == system.Scenario || p.Rule.Role == system.InOrder || p.Rule.Find != "")
}

func (position *Position) addFindings(r *replay) {
	goals := map[string]bool{}
	for _, property := range r.judged {
		if isGoal(property) {
			goals[property.Name] = true
			position.Goals = append(position.Goals, goal{property.Says, property.Rule.Find, property.Rule.Then})
		}
	}
	for _, t := range r.Violations {
		position.Findings = append(position.Findings, finding{
			Property: t.Property, IsGoal: goals[t.Property], Endless: t.Cycle > 0,
			Step: len(t.Steps), Explanation: t.Explanation,
		})
	}
}

func (position *Position) addMoves(w *system.World, prompts bool) {
	byID := map[int]*message{}
	for i, m := range position.Messages {
		byID[m.ID] = &position.Messages[i]
	}
	for _, step := range tracing.Choices(w, prompts) {
		words := tracing.Describe(w, step)
		m := move{
			Words: words, Label: strings.TrimPrefix(words, step.Node.String()+" "), Kind: step.Kind.String(),
			Unusual:    system.IsFault(step.Kind) || step.IsPrompted(),
			Obligatory: system.Obligatory(step.Kind),
		}
		if system.Consumes(step.Kind) {
			consumed := byID[w.Channel(step.Peer, step.Node)[step.Index].ID]
			consumed.Moves = append(consumed.Moves, m)
		} else {
			at := &position.Nodes[w.System().Index(step.Node)]
			at.Moves = append(at.Moves, m)
		}
	}
}
