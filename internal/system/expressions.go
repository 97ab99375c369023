package system

import "strings"

// Expressions are those that a [Rule] was compiled from, if any: Find and perhaps Then,
// or else Whenever and Eventually.
type Expressions struct {
	Find                 string
	Then                 []string
	Whenever, Eventually string
}

// IsZero reports whether there are none.
func (e Expressions) IsZero() bool { return e.Find == "" && e.Whenever == "" }

// String puts them in one phrase.
func (e Expressions) String() string {
	if e.Whenever != "" {
		return "whenever " + e.Whenever + ", eventually " + e.Eventually
	}
	return strings.Join(append([]string{e.Find}, e.Then...), ", then ")
}
