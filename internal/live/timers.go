package live

import (
	"cmp"
	"slices"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// DefaultTimer is how long a timer runs if neither the protocol nor the options say.
// The checker lets such a timer fire at any moment, so a proof covers every choice.
const DefaultTimer = time.Second

type timer struct {
	due   time.Time
	alarm *time.Timer
}

// setTimers starts those that a step has armed, and stops those that it has disarmed.
func (n *Node) setTimers(armed []system.Timer, began time.Time) {
	if len(armed) == 0 && len(n.timers) == len(n.local.Timers) {
		return
	}
	for name, t := range n.timers {
		hasName := func(t system.Timer) bool { return t.Name == name }
		if slices.ContainsFunc(armed, hasName) || !slices.ContainsFunc(n.local.Timers, hasName) {
			t.alarm.Stop()
			delete(n.timers, name)
		}
	}
	for _, t := range armed {
		due := began.Add(t.For)
		if t.For == 0 {
			n.noteUntimed(t.Name)
			due = time.Now().Add(cmp.Or(n.options.Timers[t.Name], DefaultTimer))
		}
		n.timers[t.Name] = &timer{due, time.AfterFunc(time.Until(due), func() {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.fireOverdueTimers()
		})}
	}
}

func (n *Node) noteUntimed(name string) {
	if !slices.Contains(n.untimed, name) {
		n.untimed = append(n.untimed, name)
	}
}

// fireOverdueTimers comes before every other event. After a pause, a deadline that has
// passed then beats the grant that has been waiting in a socket.
func (n *Node) fireOverdueTimers() {
	if len(n.timers) == 0 {
		return
	}
	// A timer that these steps arm is due after now, so the loop ends.
	for now := time.Now(); n.err == nil; {
		var first *timer
		step := system.Step{Kind: model.Timer}
		for name, t := range n.timers {
			if first == nil || t.due.Before(first.due) {
				first, step.Timer = t, name
			}
		}
		if first == nil || first.due.After(now) {
			return
		}
		n.step(&step, nil)
	}
}
