package reference

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Time is modelled here without zones: it passes in whole ticks, and each timer and
// message has an age. No bound is strict, so if the tick divides all of them, this
// reaches the same states in the same number of steps as dense time does.

// A clock is a node's timer, or a message in flight.
type clock struct {
	node    model.Node
	timer   string
	message int
}

// An age is how long a clock has run, and when it may and must expire.
type age struct{ now, earliest, latest time.Duration }

type ages map[clock]age

// started returns the ages after a node's step, which w has taken.
func (a ages) started(w *system.World, node model.Node, armed []system.Timer) ages {
	if !w.System().About().Timed {
		return nil
	}
	after, timing := ages{}, w.System().Settings().Timing
	for _, to := range w.System().Nodes() {
		for _, timer := range w.Local(to).Timers {
			c := clock{node: to, timer: timer.Name}
			old, running := a[c]
			switch {
			case timer.For == 0:
			case running && (to != node || !slices.Contains(armed, timer)):
				after[c] = old
			default:
				after[c] = newTimer(timer.For, timing)
			}
		}
		for _, from := range w.System().Nodes() {
			for _, e := range w.Channel(from, to) {
				if c := (clock{message: e.ID}); !e.IsNotice() && timing.Delay != model.Forever {
					after[c] = age{now: a[c].now, latest: timing.Delay}
				}
			}
		}
	}
	return after
}

func newTimer(d time.Duration, timing model.Timing) age {
	percent := time.Duration(timing.Drift / model.Percent)
	if timing.Drift%model.Percent != 0 || d*percent%100 != 0 {
		panic("the reference explorer needs a drift of whole percents, and of whole nanoseconds")
	}
	slack := d * percent / 100
	if timing.Pause == model.Forever {
		return age{earliest: d - slack, latest: model.Forever}
	}
	return age{earliest: d - slack, latest: d + slack + timing.Pause}
}

// finest returns the longest tick that divides both the given one and every bound.
func (a ages) finest(tick time.Duration) time.Duration {
	for _, each := range a {
		for _, bound := range []time.Duration{each.earliest, each.latest} {
			for bound != 0 && bound != model.Forever {
				tick, bound = bound, tick%bound
			}
		}
	}
	return tick
}

// waits lists the ages after no tick, one tick, and so on for as long as time may pass
// and that changes anything.
func (a ages) waits(tick time.Duration) []ages {
	all := []ages{a}
	for {
		last, next := all[len(all)-1], ages{}
		for c, each := range last {
			each.now += tick
			if each.now > each.latest {
				return all
			}
			if each.latest == model.Forever {
				each.now = min(each.now, each.earliest)
			}
			next[c] = each
		}
		all = append(all, next)
		if maps.Equal(last, next) {
			return all
		}
	}
}

func (a ages) allow(step system.Step) bool {
	timer := a[clock{node: step.Node, timer: step.Timer}]
	return step.Kind != model.Timer || timer.now >= timer.earliest
}

func (a ages) ofMessage(id int) time.Duration { return a[clock{message: id}].now }

// key leaves out the IDs of the messages, which differ from run to run.
func (a ages) key(w *system.World, forFIFO bool) string {
	if len(a) == 0 {
		return ""
	}
	var key []byte
	for _, to := range w.System().Nodes() {
		for _, timer := range w.Local(to).Timers {
			key = fmt.Append(key, a[clock{node: to, timer: timer.Name}].now, ",")
		}
		for _, from := range w.System().Nodes() {
			var channel []string
			for i, e := range w.Channel(from, to) {
				channel = append(channel, a.ofMessage(e.ID).String())
				if forFIFO {
					channel[i] += w.Carried(from, to, i).String()
				}
				if !w.System().KeepsOrder() {
					channel[i] += string(e.AppendKey(nil))
				}
			}
			if !w.System().KeepsOrder() {
				slices.Sort(channel)
			}
			key = fmt.Append(key, channel)
		}
	}
	return string(key)
}
