package engine

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/dmxcheck/dmxcheck/properties"
)

// A GrowthError says that states seem to have no end, and what keeps growing.
type GrowthError struct{ What, Reached string }

func (e *GrowthError) Error() string {
	return fmt.Sprintf("%s keeps growing (it reached %s)", e.What, e.Reached)
}

// A variable is measured by the largest number in it, or by its length.
var number = regexp.MustCompile(`\b\d{1,6}\b`)

func measure(value string) int {
	size := len(value) / 4
	for _, digits := range number.FindAllString(value, -1) {
		n, _ := strconv.Atoi(digits)
		size = max(size, n)
	}
	return size
}

// growing returns the variable that has grown past a size, and did so steadily:
// from the first quarter of a node's states to the first half, to all of them.
func (s *site) growing(beyond int) *GrowthError {
	const samples = 200
	largest, growths := map[string]int{}, map[string]int{}
	var worst *GrowthError
	for _, end := range [...]int{len(s.reached) / 4, len(s.reached) / 2, len(s.reached)} {
		grew := map[string]bool{}
		for _, l := range s.reached[max(0, end-samples):end] {
			for _, f := range l.Vars.Fields() {
				size := measure(f.Value)
				if size <= largest[f.Name] {
					continue
				}
				largest[f.Name], grew[f.Name] = size, true
				if growths[f.Name] == 2 && size > beyond {
					worst, beyond = &GrowthError{fmt.Sprintf("the field %s of %v", f.Name, s.node), fmt.Sprintf("%.40s", f.Value)}, size
				}
			}
		}
		for name := range grew {
			growths[name]++
		}
	}
	return worst
}

// ordinarySize is more than a count of requests can explain.
func (c *catalog) ordinarySize() int {
	settings, size := c.sys.Settings(), 16
	for i := range settings.Requesters {
		size += max(settings.Rounds[i%len(settings.Rounds)], 0)
	}
	return size
}

// Growing returns what was still growing when a search stopped, if anything was.
func (e *Engine) Growing() *GrowthError {
	for _, s := range e.sites {
		if growth := s.growing(e.ordinarySize()); growth != nil {
			return growth
		}
	}
	return nil
}

// checkGrowth gives up early on a variable that is far beyond any that a finite
// protocol would have. A protocol with bounds of its own is trusted to end.
func (c *catalog) checkGrowth() error {
	for _, s := range c.sites {
		if growth := s.outgrown(); growth != nil && len(properties.Bounds(c.sys.Protocol())) == 0 {
			return growth
		}
	}
	return nil
}

func (s *site) outgrown() *GrowthError {
	s.Lock()
	defer s.Unlock()
	if len(s.reached) < max(2*s.checked, 4096) {
		return nil
	}
	s.checked = len(s.reached)
	if s.sys.Unbounded() {
		return s.growing(100)
	}
	return s.growing(1000 + 10*s.ordinarySize())
}
