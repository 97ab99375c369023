package random

import "github.com/dmxcheck/dmxcheck/internal/system"

// Counts say how much a search has done.
type Counts struct {
	Runs, Steps int64
	// Entries counts those into the critical section.
	Entries int64
	// CutOff counts the runs that met their step limit while some node waited.
	CutOff int64
	// Kinds counts steps by name, if [Plan.Tally] is set.
	Kinds map[string]int64
}

// Add adds other counts to these.
func (c *Counts) Add(other Counts) {
	c.Runs += other.Runs
	c.Steps += other.Steps
	c.Entries += other.Entries
	c.CutOff += other.CutOff
	for kind, count := range other.Kinds {
		if c.Kinds == nil {
			c.Kinds = map[string]int64{}
		}
		c.Kinds[kind] += count
	}
}

func (c *Counts) count(step *system.Step, consumed *system.Message, entered bool) {
	if entered {
		c.Entries++
	}
	if c.Kinds == nil {
		return
	}
	c.Kinds[step.Category(*consumed)]++
	if entered {
		c.Kinds["enter"]++
	}
}
