package pairwise

import (
	"cmp"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Two nodes cannot see that there is only one token: each could get one from a third. So
// the prover guesses which message is a token, and counts. A node has the token from when
// it receives that message until it sends it. If no step sends a token that its node does
// not have, there is never more than one, and the views with two can be left out.

// A token is such a guess.
type token struct {
	// category is that of the step which delivers it.
	category string
	// holder has it at first, or is none if it starts in flight.
	holder model.Node
}

func categoryOf(m system.Message) string { return system.Step{Kind: m.Arrival()}.Category(m) }

// is reports whether a message is the token, if there is one.
func (t *token) is(m system.Message) bool { return t != nil && categoryOf(m) == t.category }

func (t *token) countIn(messages []system.Message) (count int) {
	for _, m := range messages {
		if t.is(m) {
			count++
		}
	}
	return count
}

// guessToken returns the first message that lets a node in, in a run where the nodes
// request one after another. It returns nil if that is plainly no token.
func guessToken(sys *system.System) *token {
	if sys.About().Clocked {
		return nil
	}
	w := sys.Start()
	firstSender := map[string]model.Node{}
	for _, requester := range sys.Settings().Requesters {
		steps := []system.Step{{Kind: model.Request, Node: requester}}
		for range 4 * len(sys.Nodes()) {
			for _, step := range steps {
				if !w.Enabled(step, false) {
					continue
				}
				outcome, err := w.Do(step)
				if err != nil {
					return nil
				}
				if outcome.Entered && step.Kind == model.Deliver {
					category := categoryOf(outcome.Consumed.Message)
					return placeToken(sys, &token{category, firstSender[category]})
				}
				for _, m := range outcome.Sends {
					firstSender[categoryOf(m)] = cmp.Or(firstSender[categoryOf(m)], m.From)
				}
			}
			steps = slices.Collect(w.Serve(w.Duties()))
		}
	}
	return nil
}

// placeToken sees to it that there is exactly one at the start.
func placeToken(sys *system.System, t *token) *token {
	inFlight := 0
	for _, node := range sys.Nodes() {
		inFlight += t.countIn(sys.Initial(node).Sends)
	}
	if inFlight > 1 {
		return nil
	}
	if inFlight == 1 {
		t.holder = 0
	}
	return t
}

// keepsToken reports whether the node has the token after a step.
func (n *node) keepsToken(in *input, r *system.Reaction) bool {
	if n.token == nil {
		return false
	}
	count := -n.token.countIn(r.Sends)
	if in.token {
		count++
	}
	if in.form != 0 && n.formOf(in.situation).token && in.step.Kind != model.Drop {
		n.require(in.step.Kind != model.Duplicate, errSecondToken)
		count++
	}
	n.require(count >= 0, errSecondToken)
	return count > 0 && r.Local.Phase != model.Down
}

// tokensIn counts those that a link's nodes and channels have.
func (p *pair) tokensIn(k *link) (count int) {
	for i, e := range k.ends {
		if e.token {
			count++
		}
		for _, m := range e.inbox {
			if !m.isGap() && p.sides[1-i].forms.At(m.form).token {
				count++
			}
		}
	}
	return count
}

// tokenNeverRests reports whether there is always a token, and something that must happen
// to it or to its holder. There is no deadlock then.
func (p *Prover) tokenNeverRests() bool {
	if p.token == nil || p.sys.Faults() != 0 {
		return false
	}
	return !slices.ContainsFunc(p.nodes, func(n *node) bool {
		return n.where(func(l *local) bool { return n.holdings[l.holding].token && !l.Obliged() }).Any()
	})
}
