package properties

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An Observer judges a property that no single state or step can show. It is a finite
// automaton that reads a run, and a search makes its memory a part of every state.
type Observer struct {
	// Conditions are put to every step. One is true where its rule is broken.
	Conditions []system.Rule

	next     func(Memory, Observation) Memory
	standing func(Memory) Standing
}

// Next returns the memory after a step. At the start it is given the empty one.
func (o *Observer) Next(memory Memory, seen Observation) Memory {
	if memory == failed || seen.Failed {
		return failed
	}
	return o.next(memory, seen)
}

// Standing says what a memory means for the property.
func (o *Observer) Standing(memory Memory) Standing {
	if memory == failed {
		return Broken
	}
	return o.standing(memory)
}

// failed is the memory once a condition has panicked. A search takes that for a violation,
// and recording its trace then shows the panic.
const failed Memory = "!"

// maxConditions is how many fit in an [Observation].
const maxConditions = 32

// A Memory is all that an [Observer] knows of the run so far.
type Memory string

// An Observation is what an [Observer] is told of one step.
type Observation struct {
	// True has bit i set if condition i is true.
	True uint32
	// Node took the step. The rest says what it did, and whether it waits afterwards.
	Node                      model.Node
	Requested, Entered, Waits bool
	// Failed is whether a condition panicked.
	Failed bool
}

// Has reports whether a condition is true.
func (o Observation) Has(condition int) bool { return o.True>>condition&1 != 0 }

// A Standing is what a [Memory] means for the property.
type Standing uint8

const (
	// Kept means that nothing is wrong so far.
	Kept Standing = iota
	// Expecting means that something has yet to happen. The property is violated if the
	// run may end here, or go on in a fair cycle that keeps this standing.
	Expecting
	// Broken means that the property is violated.
	Broken
)

// Violated reports whether a state violates the property, given whether some step must
// still happen in it.
func (o *Observer) Violated(memory Memory, obliged bool) bool {
	standing := o.Standing(memory)
	return standing == Broken || standing == Expecting && !obliged
}

// ObserveStart looks at the initial state. Its only error is a [*system.Mistake].
func (o *Observer) ObserveStart(w *system.World) (Observation, error) {
	met, err := o.evaluate(system.Observation{System: w.System(), After: w})
	return Observation{True: met, Failed: err != nil}, err
}

// Observe looks at the step that has just led to a world. Its only error is a [*system.Mistake].
func (o *Observer) Observe(before system.View, c *system.Call, after *system.World) (Observation, error) {
	met, err := o.evaluate(after.Observation(before, c))
	return Observation{
		True: met, Failed: err != nil, Node: c.Node, Requested: c.Kind == model.Request,
		Entered: c.Local.Phase != model.Critical && after.Inside().Has(c.Node),
		Waits:   after.Phase(c.Node) == model.Waiting,
	}, err
}

func (o *Observer) evaluate(seen system.Observation) (met uint32, err error) {
	for i, condition := range o.Conditions {
		if condition.Role == system.Scenario && seen.Before == nil {
			continue
		}
		isTrue, err := condition.Judge(seen)
		if err != nil {
			return 0, err
		}
		if isTrue {
			met |= 1 << i
		}
	}
	return met, nil
}

// inOrder is broken once each condition has been true, each at a later step than the one
// before. Its memory has a byte for each so far: taking the earliest chance misses no order.
func inOrder(conditions []system.Rule) *Observer {
	return &Observer{
		Conditions: conditions,
		next: func(memory Memory, seen Observation) Memory {
			if seen.Has(len(memory)) {
				return memory + "."
			}
			return memory
		},
		standing: func(memory Memory) Standing {
			if len(memory) == len(conditions) {
				return Broken
			}
			return Kept
		},
	}
}

// leadsTo expects its second condition at the same step as its first, or at a later one.
func leadsTo(conditions []system.Rule) *Observer {
	const expecting = "?"
	return &Observer{
		Conditions: conditions,
		next: func(memory Memory, seen Observation) Memory {
			switch {
			case seen.Has(1):
				return ""
			case seen.Has(0):
				return expecting
			}
			return memory
		},
		standing: func(memory Memory) Standing {
			if memory == expecting {
				return Expecting
			}
			return Kept
		},
	}
}

const (
	boundedWaitPrefix = "bounded-wait="
	// mostOvertakes keeps a count within a byte.
	mostOvertakes = 200
)

// BoundedWait names the property that no request is overtaken more than so many times.
func BoundedWait(times int) string { return boundedWaitPrefix + strconv.Itoa(times) }

func isBoundedWait(name string) bool { return strings.HasPrefix(name+"=", boundedWaitPrefix) }

func boundedWait(name string) (Property, error) {
	times, err := strconv.Atoi(strings.TrimPrefix(name, boundedWaitPrefix))
	if err != nil || times < 0 || times > mostOvertakes || name != BoundedWait(times) {
		return Property{}, fmt.Errorf("%q needs the number of times that a request may be overtaken, "+
			"from 0 to %d, as in %s", name, mostOvertakes, BoundedWait(2))
	}
	says := fmt.Sprintf("no request is overtaken more than %d times", times)
	switch times {
	case 0:
		says = "no request is ever overtaken by a later one"
	case 1:
		says = "no request is overtaken more than once"
	}
	return Property{Name: name, Says: says, Observes: Order, Observer: overtaking(times)}, nil
}

// overtaking counts, for each waiting request, the entries of those made later in the run.
// Its memory has two bytes for each, oldest first: the node, and the count. The oldest has
// the highest count, since whatever overtakes another overtakes it too.
func overtaking(most int) *Observer {
	standing := func(memory Memory) Standing {
		if len(memory) > 0 && int(memory[1]) > most {
			return Broken
		}
		return Kept
	}
	next := func(memory Memory, seen Observation) Memory {
		if standing(memory) == Broken {
			return memory
		}
		line := []byte(memory)
		if seen.Requested {
			line = append(line, byte(seen.Node), 0)
		}
		for place := 0; place < len(line) && !seen.Waits; place += 2 {
			if model.Node(line[place]) != seen.Node {
				continue
			}
			for older := 0; older < place && seen.Entered; older += 2 {
				line[older+1]++
			}
			return Memory(append(line[:place], line[place+2:]...))
		}
		return Memory(line)
	}
	return &Observer{next: next, standing: standing}
}
