package catalog

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"unicode"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

const (
	// longText is a length at which a variable costs too much memory to go on for long.
	longText = 1500
	// manyLocals is more states of one node than a 16-bit counter explains.
	manyLocals = 1 << 17
	// spareInbox is far more messages than await a node in a system that can be
	// searched, beyond the few that each request may leave.
	spareInbox = 400
)

// Growing returns what was still growing when a search stopped, if anything was.
func (c *Catalog) Growing() *limits.GrowthError {
	for _, t := range c.Nodes {
		if growth := t.growing(c.ordinarySize(), false); growth != nil {
			return growth
		}
	}
	return nil
}

// CheckGrowth gives up early on a variable that is far beyond any that a finite
// protocol would have. A protocol with bounds of its own is trusted to end.
func (c *Catalog) CheckGrowth() error {
	for _, t := range c.Nodes {
		if growth := t.outgrown(); growth != nil && !c.hasBounds() {
			return growth
		}
	}
	return nil
}

func (c *Catalog) hasBounds() bool { return len(properties.Bounds(c.Sys.Protocol())) > 0 }

// ordinarySize is more than a count of requests can explain.
func (c *Catalog) ordinarySize() int {
	size := 16
	for _, node := range c.Sys.Nodes() {
		size += max(c.Sys.Rounds(node), 0)
	}
	return size
}

func (t *NodeTable) checkInbox(size int) {
	if size > spareInbox && size > spareInbox+4*t.catalog.ordinarySize() {
		what := "the number of messages in flight to " + t.Node.String()
		limits.Halt(&limits.GrowthError{What: what, Reached: strconv.Itoa(size)})
	}
}

func (t *NodeTable) outgrown() *limits.GrowthError {
	t.Lock()
	defer t.Unlock()
	known := max(len(t.reached), t.catalog.messages.Len())
	if known < max(2*t.checked, 4096) {
		return nil
	}
	t.checked = known
	// A counter that wraps round looks the same for a while, so give it room to.
	if known < manyLocals {
		return t.growing(longText, true)
	}
	return t.growing(256+10*t.catalog.ordinarySize(), false)
}

// growing returns the variable of the node, or else of the messages to it, that has
// grown steadily past a size.
func (t *NodeTable) growing(beyond int, byLength bool) *limits.GrowthError {
	owner := t.Node.String()
	field := steadiest(t.reached, beyond, byLength, func(l *Local) []system.Field { return l.Vars.Fields() })
	// With few kinds of message, none can have grown that far.
	if field == nil && t.catalog.messages.Len() >= beyond {
		owner = "the messages to " + owner
		field = steadiest(t.bodies(), beyond, byLength, system.Value.Fields)
	}
	if field == nil {
		return nil
	}
	return &limits.GrowthError{
		What:    fmt.Sprintf("the field %s of %s", field.Name, owner),
		Reached: fmt.Sprintf("%.40s", field.Value),
	}
}

// bodies lists what messages to the node have said, in the order of first saying.
// An old body under a new clock would hide the trend.
func (t *NodeTable) bodies() (bodies []system.Value) {
	seen, said := make([]bool, t.catalog.messages.Len()+1), map[string]bool{}
	for _, id := range t.contents {
		m := t.catalog.messages.At(id)
		if seen[id] || m.IsNotice() {
			continue
		}
		seen[id] = true
		if key := string(system.Message{Body: m.Body}.AppendKey(nil)); !said[key] {
			said[key], bodies = true, append(bodies, m.Body)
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
	before, growths := map[string]float64{}, map[string]int{}
	toBeat := float64(beyond)
	for _, end := range [...]int{len(items) / 4, len(items) / 2, len(items)} {
		largest, grew := maps.Clone(before), map[string]bool{}
		for _, item := range items[max(0, end-samples):end] {
			for _, f := range fields(item) {
				size := measure(f.Value, byLength)
				largest[f.Name] = max(largest[f.Name], size)
				if size <= factor*before[f.Name] {
					continue
				}
				grew[f.Name] = true
				if growths[f.Name] == 2 && size > toBeat {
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

// measure sizes a variable by the largest number in it, or by its length.
func measure(value string, byLength bool) float64 {
	if byLength || len(value) > longText {
		return float64(len(value))
	}
	size := float64(len(value) / 4)
	between := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(value, between) {
		if n, err := strconv.ParseUint(word, 10, 64); err == nil {
			size = max(size, float64(n))
		}
	}
	return size
}
