package explore

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/internal/question"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An Option says what to check, or how.
type Option func(*plan)

type plan struct {
	question.Question

	workers   int
	maxMemory int64
	noReduce  bool
	// Tests set these three, to reach the searches meant for large systems.
	glanceStates int64
	thresholds   engine.Thresholds
	searchOnly   bool
	tally        bool
	progress     func(Progress)
	random       randomPlan

	costBudget int
}

// Settings sets all the bounds and assumptions at once.
func Settings(s model.Settings) Option { return func(p *plan) { p.Settings = s } }

// Nodes sets N. The default is 3.
func Nodes(n int) Option { return func(p *plan) { p.Settings.Nodes = n } }

// Requesters lets only these nodes request. There must be at least one.
func Requesters(nodes ...model.Node) Option {
	return func(p *plan) { p.Settings.Requesters = append([]model.Node{}, nodes...) }
}

// Rounds sets how often nodes may request: one number for all or one for each
// requester, any of which may be [model.Unbounded]. By default an exhaustive
// search proves any number of requests if a small effort can, and otherwise as many
// rounds as fit; it then also looks for violations beyond those.
func Rounds(rounds ...int) Option { return func(p *plan) { p.Settings.Rounds = rounds } }

// Network replaces the network that the protocol declares.
func Network(n model.Network) Option { return func(p *plan) { p.Settings.Network = n } }

// Faults sets the most that one run may suffer. The default is none.
func Faults(f model.Faults) Option { return func(p *plan) { p.Settings.Faults = f } }

// CrashWho lets only some nodes crash, such as [model.OnlyHelpers].
func CrashWho(who model.Group) Option { return func(p *plan) { p.Settings.CrashWho = who } }

// Timing sets the delay, drift and pause for a protocol whose timers have durations. By
// default messages take any time, and timers are exact.
func Timing(t model.Timing) Option { return func(p *plan) { p.Settings.Timing = t } }

// Properties names what to check. The default is those of mutex, deadlock, starvation and
// fifo that the protocol promises, its invariants, and all that [Rules] adds.
func Properties(names ...string) Option { return func(p *plan) { p.Properties = names } }

// Rules adds properties and bounds to those of the protocol.
func Rules[S, M any](rules ...model.Rule[S, M]) Option {
	return func(p *plan) {
		for _, rule := range rules {
			p.Rules = append(p.Rules, system.RuleOf(rule))
		}
	}
}

// IgnoreBounds searches beyond the protocol's own bounds, behind which a bug could hide.
// Those that [Rules] adds still apply.
func IgnoreBounds() Option { return func(p *plan) { p.IgnoreBounds = true } }

// Workers sets how many cores to use. The default is all. No verdict or trace
// depends on it.
func Workers(n int) Option { return func(p *plan) { p.workers = n } }

// MaxMemory stops a search, as [Incomplete], when the process holds this many
// bytes. The default is most of what the machine or container allows.
func MaxMemory(bytes int64) Option { return func(p *plan) { p.maxMemory = bytes } }

// Unreduced visits every state, so that [Result.States] counts them all.
func Unreduced() Option { return func(p *plan) { p.noReduce = true } }

// CountSteps fills in [Report.Coverage].
func CountSteps() Option { return func(p *plan) { p.tally = true } }

// OnProgress has a function called a few times a second, from another goroutine.
func OnProgress(f func(Progress)) Option { return func(p *plan) { p.progress = f } }
