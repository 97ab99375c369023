package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/printable"
)

func byTime(a, b *Event) int { return cmp.Compare(a.At, b.At) }

func byPosition(a, b *Event) int { return cmp.Compare(a.position, b.position) }

// merge puts the events of all logs in real-time order, and pairs them up as calls.
func merge(logs []*logReader, format Format) (*History, error) {
	h := &History{}
	for _, log := range logs {
		h.events = append(h.events, log.events...)
		for _, note := range log.notes {
			if !slices.Contains(h.notes, note) {
				h.notes = append(h.notes, note)
			}
		}
	}
	if len(h.events) == 0 {
		return nil, errors.New("the history has no acquire or release operations")
	}
	if err := h.checkTimes(len(logs) > 1); err != nil {
		return nil, err
	}
	h.tiesKeepOrder = len(logs) == 1 && slices.IsSortedFunc(h.events, byTime)
	if len(logs) > 1 {
		// A process that goes on in another log must do so in order, even if the times tie.
		h.events = h.events[:0]
		for _, log := range matchProcesses(logs) {
			h.events = append(h.events, log.events...)
		}
	}
	if !h.tiesKeepOrder {
		slices.SortStableFunc(h.events, byTime)
	}
	start := h.events[0].At
	if format.TimeUnit == 0 {
		h.doubtfulUnit = doubtUnit(start, h.events[len(h.events)-1].At)
	}
	for i, e := range h.events {
		e.position = i
		e.At -= start
	}
	return h, h.pairUp()
}

func (h *History) checkTimes(severalLogs bool) error {
	timed := slices.IndexFunc(h.events, func(e *Event) bool { return e.timed })
	untimed := slices.IndexFunc(h.events, func(e *Event) bool { return !e.timed })
	h.timed = untimed < 0
	switch {
	case h.timed:
	case severalLogs:
		return h.events[untimed].errorf("the event has no time, which is needed to merge logs")
	case timed >= 0:
		return h.events[untimed].errorf("the event has no time, but that on %s has "+
			"(-field time= goes by the order of the file)", h.events[timed].place())
	}
	return nil
}

// doubtUnit notices times that would be a date of this century in another unit, and that as nanoseconds would make
// the whole history a sliver of the time before it.
func doubtUnit(first, last time.Duration) error {
	const centuryBegins, centuryEnds = 946_684_800, 4_102_444_800 // in seconds since 1970
	for i, unit := range []string{"s", "ms", "us"} {
		seconds := first / []time.Duration{1, 1e3, 1e6}[i]
		if centuryBegins < seconds && seconds < centuryEnds && last-first < first/1000 {
			return fmt.Errorf("the time %d may be a date in %s; say -time-unit %[2]s or -time-unit ns", first, unit)
		}
	}
	return nil
}

// matchProcesses decides which processes of different logs are the same, and returns the logs by their first times.
// Each writer counts its clients by itself, so a name is the same process only if it is no number, and if it comes in
// one log after it has ended in another, as when logs are rotated.
func matchProcesses(logs []*logReader) []*logReader {
	logs = slices.DeleteFunc(slices.Clone(logs), func(log *logReader) bool { return len(log.events) == 0 })
	slices.SortStableFunc(logs, func(a, b *logReader) int { return byTime(a.events[0], b.events[0]) })
	latest := map[string]*process{}
	inItsLog := func(p *process) string { return quoted(p.first.Process) + " of " + printable.Line(p.first.Log) }
	for _, log := range logs {
		for name, p := range log.processes {
			namesake := latest[name]
			switch {
			case namesake == nil:
			case !isNumber(name) && namesake.last.At <= p.first.At:
				namesake.last = p.last
				log.processes[name] = namesake
			default:
				namesake.name, p.name = inItsLog(namesake), inItsLog(p)
			}
			latest[name] = log.processes[name]
		}
		for _, e := range log.events {
			e.process = log.processes[e.Process]
		}
	}
	return logs
}

// pairUp joins each completion to its invocation.
func (h *History) pairUp() error {
	locks := map[string]int{}
	processes := 0
	for _, e := range h.events {
		p := e.process
		switch {
		case p.open != nil:
			if err := p.open.complete(e); err != nil {
				return err
			}
			continue
		case e.Type != invoke:
			return e.errorf("%v completes a call that it did not invoke", p)
		case e == p.first:
			p.id = processes
			processes++
		}
		if _, known := locks[e.Key]; !known {
			locks[e.Key] = len(h.locks)
			h.locks = append(h.locks, nil)
		}
		e.call = &call{process: p, invoke: e}
		p.open = e.call
		lock := &h.locks[locks[e.Key]]
		*lock = append(*lock, e.call)
	}
	return nil
}

// complete ends c with e, which takes over what only the invocation says.
func (c *call) complete(e *Event) error {
	start := c.invoke
	e.Key = cmp.Or(e.Key, start.Key)
	switch {
	case e.Type == invoke:
		return e.errorf("%v starts a call while its call on %s is open; "+
			"complete that one (with info, if its outcome is unknown) or use another process", c.process, start.place())
	case e.F != start.F || e.Key != start.Key:
		return e.errorf("%v completes another operation or key than it invoked on %s", c.process, start.place())
	}
	e.Fence = cmp.Or(e.Fence, start.Fence)
	e.TTL = cmp.Or(e.TTL, start.TTL)
	e.Shared = e.Shared || start.Shared
	e.call = c
	c.completion = e
	c.process.open = nil
	return nil
}
