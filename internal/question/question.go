// Package question holds what a check is asked, apart from how it searches.
package question

import (
	"errors"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Question is the settings, and the properties to judge under them.
type Question struct {
	Settings model.Settings
	// Properties names them. If it is empty, those that are checked by default are meant.
	Properties []string
	// Rules are added to those of the protocol.
	Rules []system.Rule
	// IgnoreBounds leaves out the protocol's own.
	IgnoreBounds bool
}

// SetDefaults makes q the question that no option has changed, and returns it.
func (q *Question) SetDefaults() *Question {
	*q = Question{Settings: model.Settings{Nodes: 3}}
	return q
}

// Resolve returns the system to search, and the properties to judge in it.
func (q *Question) Resolve(p system.Protocol) (*system.System, []properties.Property, error) {
	if q.Settings.Requesters != nil && len(q.Settings.Requesters) == 0 {
		return nil, nil, errors.New("the list of requesters is empty: name one or more, or give no list for all nodes")
	}
	if q.IgnoreBounds {
		p = p.WithoutBounds()
	}
	sys, err := system.New(p.WithRules(q.Rules...), q.Settings)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := properties.Select(sys.Protocol(), q.Properties...)
	return sys, chosen, err
}

// An embedder is a pointer to a struct P that embeds a Question, as the one does that
// the options of package explore fill in.
type embedder[P any] interface {
	*P
	SetDefaults() *Question
}

// Resolve is [Question.Resolve] for the question that some options of package explore ask.
func Resolve[P any, E embedder[P], Option ~func(E)](p system.Protocol, options ...Option) (
	*system.System, []properties.Property, error,
) {
	plan := E(new(P))
	q := plan.SetDefaults()
	for _, option := range options {
		option(plan)
	}
	return q.Resolve(p)
}
