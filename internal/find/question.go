package find

import (
	"context"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
)

// NameOf is that of the rule for a question.
func NameOf(q system.Expressions) string {
	if q.Whenever != "" {
		return "eventually"
	}
	return Property
}

// Ask returns sys with the rule for a question added to its protocol. It also returns doubts
// about parts that may be false by a slip, such as a word that the protocol never uses: they
// are worth showing if nothing is found. An error starts with the flag of the expression at fault.
func Ask(ctx context.Context, sys *system.System, q system.Expressions) (*system.System, []string, error) {
	rule := system.Rule{
		Name:        NameOf(q),
		Role:        system.InOrder,
		Expressions: q,
		Says:        "this never happens: " + q.String(),
	}
	flags := slices.Concat([]string{"find"}, slices.Repeat([]string{"then"}, len(q.Then)))
	expressions := slices.Concat([]string{q.Find}, q.Then)
	if q.Whenever != "" {
		rule.Role, rule.Says = system.LeadsTo, "on every fair run, "+q.String()
		flags = []string{"whenever", "eventually"}
		expressions = []string{q.Whenever, q.Eventually}
	}

	var doubts []string
	for i, expression := range expressions {
		condition, more, err := compileRule(ctx, sys, expression)
		if err != nil {
			return nil, nil, fmt.Errorf("-%s: %w", flags[i], err)
		}
		doubts = append(doubts, more...)
		if len(expressions) == 1 {
			rule = condition
			break
		}
		condition.Name, condition.Says = rule.Name, expression
		rule.Conditions = append(rule.Conditions, condition)
		rule.NeedsBound = rule.NeedsBound || condition.NeedsBound
		rule.ReadsClocks = rule.ReadsClocks || condition.ReadsClocks
	}
	with, err := system.New(sys.Protocol().WithRules(rule), sys.Settings())
	return with, doubts, err
}
