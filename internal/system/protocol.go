package system

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Protocol is a [model.Protocol] without its type parameters, so that
// different ones fit in one list.
type Protocol struct {
	value          reflect.Value
	vars, messages *plain.Shape
	newHandler     func(value reflect.Value, f *frame) handler
	ownRules       func(value reflect.Value) []Rule
	waitsFor       func(value reflect.Value, vars Value, self model.Node, nodes int) string
	addedRules     []Rule
	prompter       bool
	ignoresBounds  bool
	err            error // reported by New
}

// Of wraps a protocol.
func Of[S, M any](p model.Protocol[S, M]) Protocol {
	if value := reflect.ValueOf(p); !reflect.Indirect(value).IsValid() {
		wrapped := Of(missing[S, M]{})
		wrapped.err = errNil
		return wrapped
	}
	_, prompter := p.(model.Prompter[S])
	wrapped := Protocol{
		value:    reflect.ValueOf(p),
		vars:     plain.ShapeOf(reflect.TypeFor[S]()),
		messages: plain.ShapeOf(reflect.TypeFor[M]()),
		prompter: prompter,
		newHandler: func(value reflect.Value, f *frame) handler {
			return &effects[S, M]{frame: f, protocol: value.Interface().(model.Protocol[S, M])}
		},
		ownRules: func(value reflect.Value) (rules []Rule) {
			if ruler, ok := reflect.TypeAssert[model.Ruler[S, M]](value); ok {
				for _, rule := range ruler.Rules() {
					rules = append(rules, RuleOf(rule))
				}
			}
			return rules
		},
		waitsFor: func(value reflect.Value, vars Value, self model.Node, nodes int) string {
			if explainer, ok := reflect.TypeAssert[model.Explainer[S]](value); ok {
				return explainer.WaitsFor(copyOut[S](vars), self, nodes)
			}
			return ""
		},
	}
	wrapped.err = cmp.Or(
		mistyped[model.Describer](wrapped.value), mistyped[model.Validator](wrapped.value),
		mistyped[model.Initializer[S, M]](wrapped.value), mistyped[model.Ruler[S, M]](wrapped.value),
		mistyped[model.Prompter[S]](wrapped.value), mistyped[model.Explainer[S]](wrapped.value),
		wrapped.checkOptions(), wrapped.vars.CheckTags())
	return wrapped.withDefaults()
}

var errNil = errors.New("the protocol is nil")

// missing stands for a nil protocol until [New] refuses it.
type missing[S, M any] struct{}

func (missing[S, M]) Step(s S, _ model.Event[M], _ model.Effects[M]) S { return s }

// check returns what is wrong with a protocol, whatever the settings are.
func (p Protocol) check() error {
	if !p.value.IsValid() {
		return errNil
	}
	_, aboutErr := p.ownAbout()
	_, rulesErr := p.checkedRules()
	return cmp.Or(p.err, aboutErr, rulesErr)
}

func (p Protocol) ownAbout() (about model.About, err error) {
	if d, ok := reflect.TypeAssert[model.Describer](p.value); ok {
		err = safely("the protocol's About", func() { about = d.About() })
	}
	return about, err
}

func (p Protocol) checkedRules() (rules []Rule, err error) {
	err = safely("the protocol's Rules", func() { rules = p.ownRules(p.value) })
	if p.ignoresBounds {
		rules = slices.DeleteFunc(rules, func(r Rule) bool { return r.Role == Bound })
	}
	return append(rules, p.addedRules...), err
}

// mistyped catches an optional method that would be silently ignored because of
// its signature or its pointer receiver.
func mistyped[Optional any](value reflect.Value) error {
	want := reflect.TypeFor[Optional]().Method(0)
	_, found := reflect.PointerTo(reflect.Indirect(value).Type()).MethodByName(want.Name)
	if _, fits := reflect.TypeAssert[Optional](value); found && !fits {
		return fmt.Errorf("method %s of %v must have the type %v, and the same receiver as Step",
			want.Name, value.Type(), want.Type)
	}
	return nil
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// About describes the protocol, with the defaults filled in.
func (p Protocol) About() model.About {
	about, _ := p.ownAbout() // New reports the error
	typeName, _, _ := strings.Cut(reflect.Indirect(p.value).Type().Name(), "[")
	about.Name = cmp.Or(about.Name, strings.ToLower(wordStart.ReplaceAllString(typeName, "$1-$2")), "protocol")
	about.Network = cmp.Or(about.Network, model.Unordered)
	about.Clocked = about.Clocked || p.vars.HasStamps() || p.messages.HasStamps()
	about.Permits = cmp.Or(about.Permits, 1)
	if len(about.Promises) == 0 {
		about.Promises = slices.Clone(everyPromise)
	}
	return about
}

// everyPromise is what a protocol promises unless it says otherwise.
var everyPromise = []string{"mutex", "deadlock", "starvation", "fifo"}

// Value is the [model.Protocol] that was wrapped.
func (p Protocol) Value() reflect.Value { return p.value }

// Types returns those of a node's variables and of a message.
func (p Protocol) Types() (vars, message reflect.Type) { return p.vars.Type(), p.messages.Type() }

// Package is the path of the Go package that declares the protocol's type.
func (p Protocol) Package() string { return reflect.Indirect(p.value).Type().PkgPath() }

// IsPrompter reports whether the protocol is a [model.Prompter].
func (p Protocol) IsPrompter() bool { return p.prompter }

// MayHoldMaps reports whether a node's variables may hold a map, which is slow to copy.
func (p Protocol) MayHoldMaps() bool { return p.vars.MayHoldMaps() }

// Rules lists the protocol's own rules, and then those added to it.
func (p Protocol) Rules() []Rule {
	rules, _ := p.checkedRules() // New reports the error
	return rules
}

// WithoutBounds leaves out the protocol's own bounds, and keeps those that are added.
func (p Protocol) WithoutBounds() Protocol {
	p.ignoresBounds = true
	return p
}

// IgnoresBounds reports whether p came from [Protocol.WithoutBounds].
func (p Protocol) IgnoresBounds() bool { return p.ignoresBounds }

// WithRules adds rules that are checked by default, scenarios too.
func (p Protocol) WithRules(rules ...Rule) Protocol {
	p.addedRules = slices.Clone(p.addedRules)
	for _, rule := range rules {
		if rule.vars != nil && (rule.vars != p.vars || rule.messages != p.messages) {
			p.err = fmt.Errorf("rule %q is about other types of state and message than those of %s",
				rule.Name, p.About().Name)
		}
		rule.ByDefault = true
		p.addedRules = append(p.addedRules, rule)
	}
	return p
}
