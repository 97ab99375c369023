package compile

import (
	"cmp"
	"context"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// The runs that a schema is learnt from.
const (
	stepsPerNode = 1000
	mostSteps    = 20_000
	// longestRun, for each node, lets a run of a token ring end.
	longestRun = 100
)

// A schema is the types of all that an expression can read.
type schema struct {
	sys *system.System
	// vars and body are the protocol's S and M.
	vars, body                          *typ
	phase, stepKind, timer, messageKind *typ
	// allNodes is that of the name nodes.
	allNodes *typ
	// kindShowsStamp is whether the word that starts a message was seen to hold a stamp's number.
	kindShowsStamp bool
}

// learnSchema takes the same few random runs each time. Go's types cannot tell which
// words a protocol uses, or what its interfaces hold.
func learnSchema(ctx context.Context, sys *system.System) (*schema, error) {
	unchanged := sys.RememberFields()
	return system.Guard(ctx, sys, func(ctx context.Context) (*schema, error) {
		vars, body := sys.Protocol().Types()
		s := &schema{
			sys: sys, vars: typeOf(vars, map[reflect.Type]*typ{}), body: typeOf(body, map[reflect.Type]*typ{}),
			phase:    wordType(names(model.Idle, model.Down)...),
			stepKind: wordType(names(model.Request, slices.Max(system.Kinds()))...),
			timer:    wordType(), messageKind: wordType(), allNodes: listOf(nodeType, false),
		}
		w, random := sys.Start(), rand.New(rand.NewPCG(1, 1))
		for _, n := range sys.Nodes() {
			s.learnNode(w.Local(n), w.Inbox(n))
		}
		for taken := 0; taken < min(stepsPerNode*len(sys.Nodes()), mostSteps) && ctx.Err() == nil; taken++ {
			if !s.learnStep(w, random) || taken%(longestRun*len(sys.Nodes())) == 0 {
				w.Reset()
			}
		}
		return s, cmp.Or(ctx.Err(), unchanged())
	})
}

// learnStep reports whether the run can go on. A mistake in the protocol is left
// for the search to report.
func (s *schema) learnStep(w *system.World, random *rand.Rand) bool {
	nodes := s.sys.Nodes()
	var steps []system.Step
	// Listing the steps of all nodes would cost N² each time.
	for i, first := 0, random.IntN(len(nodes)); i < len(nodes) && len(steps) == 0; i++ {
		at := nodes[(first+i)%len(nodes)]
		steps = w.AppendOwnSteps(steps, at, false)
		for _, from := range nodes {
			if count := w.Deliverable(from, at); count > 0 {
				steps = w.AppendFates(steps, from, at, random.IntN(count))
			}
		}
	}
	if len(steps) == 0 {
		return false
	}
	step := steps[random.IntN(len(steps))]
	outcome, err := w.Do(step)
	s.stepKind.words[step.Kind.String()] = true
	s.learnNode(w.Local(step.Node), slices.Concat(outcome.Sends, outcome.ToSelf))
	return err == nil
}

func (s *schema) learnNode(l system.Local, messages []system.Message) {
	s.vars.learn(l.Vars.Data())
	s.phase.words[l.Phase.String()] = true
	for _, timer := range l.Timers {
		s.timer.words[timer.Name] = true
	}
	for i, m := range messages {
		if !m.IsNotice() && (i == 0 || m.Body != messages[i-1].Body) {
			s.body.learn(m.Body.Data())
			kind := kindOf(m, s.sys.Renumbers())
			s.messageKind.words[kind] = true
			s.kindShowsStamp = s.kindShowsStamp || s.sys.About().Clocked && kind != kindOf(m, true)
		}
	}
}

var firstWord = regexp.MustCompile(`^[\pL\pN_-]*`)

// kindOf is the word that starts a message in a trace.
func kindOf(m system.Message, renumbered bool) string {
	if renumbered {
		m = m.Renumbered(func(int) int { return 0 }) // the word must not give a stamp away
	}
	return firstWord.FindString(m.Text())
}

func names[T interface {
	~uint8
	String() string
}](first, last T) (all []string) {
	for value := first; value <= last; value++ {
		all = append(all, value.String())
	}
	return all
}
