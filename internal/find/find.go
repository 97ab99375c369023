// Package find turns an expression, such as
//
//	step.node == P1 && step.msg.kind == "VOTE" && P1.phase == "idle"
//
// into a rule that is broken wherever the expression is true.
//
// The syntax is that of github.com/expr-lang/expr, whose parser reads it. The
// types are this package's own and far stricter, because a comparison that is
// false for a slip of the pen would read as a proof.
package find

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/dmxcheck/dmxcheck/internal/find/internal/compile"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// Property is the name of the rule.
const Property = "find"

// maxLength is that of the longest expression, in bytes.
const maxLength = 4000

func compileRule(ctx context.Context, sys *system.System, expression string) (none system.Rule, _ []string, _ error) {
	if len(expression) > maxLength {
		return none, nil, fmt.Errorf("the expression is longer than the limit of %d bytes", maxLength)
	}
	tree, err := parser.Parse(expression)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return none, nil, reworded(syntax)
	} else if err != nil {
		return none, nil, err
	}
	condition, err := compile.Compile(ctx, sys, tree.Node)
	if err != nil {
		return none, nil, err
	}
	rule := system.Rule{
		Name: Property, Says: "this is never true: " + expression, Role: system.Invariant,
		Expressions: system.Expressions{Find: expression},
		Broken:      condition.Test, NeedsBound: condition.NeedsBound, ReadsClocks: condition.ReadsClocks,
	}
	if condition.ReadsStep {
		rule.Role = system.Scenario
	}
	return rule, condition.Doubts, nil
}

func reworded(syntax *file.Error) error {
	problem := syntax.Message
	switch {
	case strings.Contains(problem, `Operator("=")`):
		problem = `unexpected "="; compare with ==`
	case strings.ContainsAny(problem, "“”‘’"):
		problem = `a curly quotation mark; type a straight one, as in "idle"`
	case strings.HasPrefix(problem, "unexpected token Identifier"):
		problem = `an operator is missing; an expression is a condition, such as P1.phase == "critical"`
	case strings.HasSuffix(problem, " EOF"):
		return errors.New("the expression ends too soon")
	}
	return fmt.Errorf("at character %d: %s", syntax.From+1, problem)
}
