// Package suggest words the error for a name that is not known.
package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown says that there is no such thing as name, and offers the nearest of
// the known names, or all of them if none is near.
func Unknown(thing, name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q; there are none", thing, name)
	}
	if nearest, ok := Nearest(name, known); ok {
		return fmt.Errorf("unknown %s %q; did you mean %q?", thing, name, nearest)
	}
	return fmt.Errorf("unknown %s %q; choose from %s", thing, name, strings.Join(known, ", "))
}

// Nearest returns the known name that name is most likely a slip for.
func Nearest(name string, known []string) (nearest string, ok bool) {
	const longest = 100 // the distance takes quadratic time
	if len(known) == 0 || len(name) > longest {
		return "", false
	}
	name = strings.ToLower(name)
	distance := func(candidate string) int {
		candidate = strings.ToLower(candidate)
		edits := levenshtein.ComputeDistance(name, candidate)
		switch {
		case len(name) >= 3 && strings.HasPrefix(candidate, name):
			return min(edits, 1)
		case len(candidate) >= 4 && strings.HasPrefix(name, candidate):
			return min(edits, 3) // spelt out, as -network is for -net
		}
		return edits
	}
	nearest = slices.MinFunc(known, func(a, b string) int {
		return cmp.Or(distance(a)-distance(b), len(a)-len(b))
	})
	return nearest, distance(nearest) <= (len(name)+2)/3
}
