package engine

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"unicode"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// longText is a length at which a variable costs too much memory to go on for long.
const longText = 1500

// manyLocals is more states of one node than a 16-bit counter explains.
const manyLocals = 1 << 17

// measure sizes a variable by the largest number in it, or by its length.
func measure(value string, byLength bool) float64 {
	if byLength || len(value) > longText {
		return float64(len(value))
	}
	size := float64(len(value) / 4)
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if n, err := strconv.ParseUint(word, 10, 64); err == nil {
			size = max(size, float64(n))
		}
	}
	return size
}

// growing returns the variable of the node, or else of the messages to it, that has
// grown steadily past a size.
func (s *site) growing(beyond int, byLength bool) *GrowthError {
	if f := steadiest(s.reached, beyond, byLength, func(l *local) []system.Field { return l.Vars.Fields() }); f != nil {
		return &GrowthError{What: fmt.Sprintf("the field %s of %v", f.Name, s.node), Reached: fmt.Sprintf("%.40s", f.Value)}
	}
	if s.messages.Len() < beyond {
		return nil // too few kinds of message for one to have grown that far
	}
	f := steadiest(s.bodies(), beyond, byLength, system.Value.Fields)
	if f != nil {
		return &GrowthError{What: fmt.Sprintf("the field %s of the messages to %v", f.Name, s.node), Reached: fmt.Sprintf("%.40s", f.Value)}
	}
	return nil
}

// bodies lists what messages to the node have said, in the order of first saying.
// An old body under a new clock would hide the trend.
func (s *site) bodies() (bodies []system.Value) {
	seen, said := make([]bool, s.messages.Len()+1), map[string]bool{}
	for _, letter := range s.letters {
		if m := s.messages.At(letter); !seen[letter] && !m.IsNotice() {
			seen[letter] = true
			if key := string(system.Message{Body: m.Body}.AppendKey(nil)); !said[key] {
				said[key], bodies = true, append(bodies, m.Body)
			}
		}
	}
	return bodies
}

// steadiest returns the largest field beyond a size that grew from the first quarter
// of the items to the first half, and again to all of them.
func steadiest[T any](items []T, beyond int, byLength bool, fields func(T) []system.Field) (worst *system.Field) {
	const (
		samples = 200
		// The largest of some hashes creeps up too, but not by this much.
		factor = 1.125
	)
	before, growths, toBeat := map[string]float64{}, map[string]int{}, float64(beyond)
	for _, end := range [...]int{len(items) / 4, len(items) / 2, len(items)} {
		largest, grew := maps.Clone(before), map[string]bool{}
		for _, item := range items[max(0, end-samples):end] {
			for _, f := range fields(item) {
				size := measure(f.Value, byLength)
				if largest[f.Name] = max(largest[f.Name], size); size <= factor*before[f.Name] {
					continue
				}
				if grew[f.Name] = true; growths[f.Name] == 2 && size > toBeat {
					worst, toBeat = &f, size
				}
			}
		}
		for name := range grew {
			growths[name]++
		}
		before = largest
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
		if growth := s.growing(e.ordinarySize(), false); growth != nil {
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
	known := max(len(s.reached), s.messages.Len())
	if known < max(2*s.checked, 4096) {
		return nil
	}
	// A counter that wraps round looks the same for a while, so give it room to.
	if s.checked = known; known < manyLocals {
		return s.growing(longText, true)
	}
	return s.growing(256+10*s.ordinarySize(), false)
}
