package protocols

import (
	"fmt"
	"math"
	"strings"

	"github.com/dmxcheck/dmxcheck/model"
)

// Maekawa is [Voting] in which a node asks only its voting set, of about √N
// nodes, and needs all their votes.
type Maekawa struct {
	// Rescind lets a voter ask its vote back for an earlier request.
	Rescind bool
	Sets    VotingSets `opt:"sets" help:"each node's voting set, as in 1,2/2,3/3,1 (default: a plane or a grid)"`
	Election
}

// About implements [model.Describer].
func (m Maekawa) About() model.About {
	if m.Rescind {
		return model.About{
			Name:    "maekawa-rescind",
			Idea:    "maekawa, but a voter asks its vote back for an earlier request",
			Network: model.FIFO,
		}
	}
	return model.About{
		Idea:    "enter with all the votes of a small set that meets every other node's",
		Network: model.FIFO,
	}
}

// Validate implements [model.Validator].
func (m Maekawa) Validate(nodes int) ([]string, error) { return m.Sets.validate(nodes) }

// Step implements [model.Protocol].
func (m Maekawa) Step(s VotingState, e model.Event[Message], out model.Effects[Message]) VotingState {
	set := m.Sets.of(out.Self(), out.N())
	return m.step(s, e, out, ballot{set, set.Len(), m.Rescind})
}

// VotingSets holds the voting set of P1, of P2, and so on. If it is empty, the
// sets are those of a cyclic projective plane for 3, 7 or 13 nodes, and otherwise
// a node's row and column in a square grid.
type VotingSets []model.Set

var planes = map[int][]int{3: {0, 1}, 7: {0, 1, 3}, 13: {0, 1, 3, 9}}

func (sets VotingSets) of(node model.Node, n int) (set model.Set) {
	i := int(node) - 1
	if len(sets) > 0 {
		return sets[i]
	}
	if offsets, ok := planes[n]; ok {
		for _, offset := range offsets {
			set.Add(model.Node((i+offset)%n + 1))
		}
		return set
	}
	width := int(math.Ceil(math.Sqrt(float64(n))))
	for k := range width {
		for _, j := range [...]int{i/width*width + k, k*width + i%width} {
			if j < n {
				set.Add(model.Node(j + 1))
			}
		}
	}
	return set
}

func (sets VotingSets) validate(n int) (warnings []string, err error) {
	if len(sets) > 0 && len(sets) != n {
		return nil, fmt.Errorf("option sets: %d sets for %d nodes", len(sets), n)
	}
	var disjoint []string
	for a := model.Node(1); int(a) <= n; a++ {
		set := sets.of(a, n)
		if set.Len() == 0 {
			return nil, fmt.Errorf("option sets: the set of %v is empty", a)
		}
		for voter := range set.All() {
			if int(voter) > n {
				return nil, fmt.Errorf("option sets: %v is not one of P1..P%d", voter, n)
			}
		}
		for b := model.Node(1); b < a; b++ {
			if set.Intersect(sets.of(b, n)).Len() == 0 {
				disjoint = append(disjoint, fmt.Sprintf("%v %v and %v %v", b, sets.of(b, n), a, set))
			}
		}
	}
	if len(disjoint) == 0 {
		return nil, nil
	}
	warning := "the voting sets of " + disjoint[0] + " do not intersect"
	if len(disjoint) > 1 {
		warning += fmt.Sprintf(" (%d pairs in all)", len(disjoint))
	}
	return []string{warning}, nil
}

// MarshalText writes the sets as in 1,2/2,3/1,3.
func (sets VotingSets) MarshalText() ([]byte, error) {
	texts := make([]string, len(sets))
	for i, set := range sets {
		texts[i] = strings.NewReplacer("{", "", "}", "", "P", "").Replace(set.String())
	}
	return []byte(strings.Join(texts, "/")), nil
}

// UnmarshalText reads what [VotingSets.MarshalText] writes.
func (sets *VotingSets) UnmarshalText(text []byte) error {
	*sets = nil
	for members := range strings.SplitSeq(string(text), "/") {
		var set model.Set
		for name := range strings.SplitSeq(members, ",") {
			var node model.Node
			if err := node.UnmarshalText([]byte(name)); err != nil {
				return err
			}
			set.Add(node)
		}
		*sets = append(*sets, set)
	}
	return nil
}
