package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/dmxcheck/dmxcheck/properties/history/internal/page"
)

// How many calls the page shows besides those that the verdict rests on.
const (
	callsBefore = 12
	callsAfter  = 4
	// Calls that failed are left out beyond this many on each side, since clients that poll make little else.
	failedCalls = 3
)

// WriteHTML writes a page with the verdict, and with the calls, holds and leases around the offence. Without an
// offence it shows the first holder that outlived its lease, or else the end of the history.
func (r Result) WriteHTML(ctx context.Context, w io.Writer) error {
	if r.judge.History == nil {
		return errors.New("no history was checked, so there is nothing to draw")
	}
	if ctx.Err() != nil && r.Verdict == Unknown {
		return errors.New("the check did not finish, so there is nothing to draw")
	}
	d := drawing{judge: r.judge, shown: map[*call]bool{}, rows: map[*process]*page.Row{}}
	d.page = page.Page{Verdict: string(r.Verdict), Summary: r.Summary(), Notes: r.Notes}
	switch {
	case r.Offence != nil:
		d.page.Sentence = r.Offence.Reason
		d.offender = r.Offence.Call.call
		d.draw(r.Offence.Event, r.Offence.Events())
	case len(r.Overstays) > 0:
		o := r.Overstays[0]
		d.page.Sentence = o.Reason
		d.draw(o.Event, []Event{o.Acquire, *cmp.Or(o.Successor, &o.Acquire), o.Event})
	default:
		d.draw(*d.events[len(d.events)-1], nil)
	}
	return d.page.Write(w)
}

// A drawing is a page in the making.
type drawing struct {
	judge
	page     page.Page
	offender *call
	shown    map[*call]bool
	rows     map[*process]*page.Row

	eventColumns map[*Event]int
	leaseColumns map[*call]int // where the lease that a call got runs out
}

// draw shows the evidence, and what went on around the focus.
func (d *drawing) draw(focus Event, evidence []Event) {
	lock := d.locks[slices.IndexFunc(d.locks, func(lock []*call) bool { return lock[0].invoke.Key == focus.Key })]
	for _, e := range evidence[max(len(evidence)-callsBefore, 0):] {
		d.shown[e.call] = true
		d.row(e.process)
	}
	d.showSome(slices.Backward(d.events[:focus.position+1]), focus.Key, callsBefore)
	d.showSome(slices.All(d.events[focus.position:]), focus.Key, callsAfter)
	tenures := d.showTenures(lock)
	calls := slices.SortedFunc(maps.Keys(d.shown), func(a, b *call) int { return byPosition(a.invoke, b.invoke) })

	d.mark(calls, tenures)
	for _, e := range evidence {
		if column, ok := d.eventColumns[d.events[e.position]]; ok {
			d.page.Marks[column].Evidence = true
		}
	}
	d.page.Marks[d.eventColumns[d.events[focus.position]]].Focus = true
	for _, c := range calls {
		d.drawCall(c)
	}
	for _, t := range tenures {
		d.drawTenure(t)
	}
	d.page.Caption = fmt.Sprintf("These are %d of the %d calls on %s. Events are evenly spaced in order.",
		len(calls), len(lock), focus.call.lockName())
}

func (d *drawing) showSome(events iter.Seq2[int, *Event], key string, wanted int) {
	taken := map[*call]bool{}
	failures := 0
	for _, e := range events {
		switch {
		case len(taken) == wanted:
			return
		case e.Key != key || taken[e.call] || e.call.failed() && failures == failedCalls:
			continue
		case e.call.failed():
			failures++
		}
		taken[e.call], d.shown[e.call] = true, true
	}
}

// showTenures returns the tenures that a shown call belongs to, and shows the calls that begin and end them.
func (d *drawing) showTenures(lock []*call) (tenures []*tenure) {
	for _, t := range d.tenures(lock) {
		if !d.shown[t.grant] && !slices.ContainsFunc(t.uses, func(c *call) bool { return d.shown[c] }) {
			continue
		}
		tenures = append(tenures, t)
		d.shown[t.grant] = true
		d.shown[d.lastLease(t).call] = true
		if len(t.uses) > 0 {
			d.shown[t.uses[len(t.uses)-1]] = true
		}
	}
	return tenures
}

func (j judge) lastLease(t *tenure) lease {
	l := lease{t.grant, j.ttl(t.grant)}
	for _, c := range t.uses {
		l = j.renewal(l, c)
	}
	return l
}

// mark gives a column to each event of the calls, and to each lease that runs out among them unreleased.
func (d *drawing) mark(calls []*call, tenures []*tenure) {
	var events []*Event
	for _, c := range calls {
		events = append(events, c.invoke, c.last())
	}
	slices.SortFunc(events, byPosition)
	var expiring []lease
	for _, t := range tenures {
		if l := d.lastLease(t); l.ttl > 0 && (t.release == nil || t.release.invoke.At > l.end()) {
			expiring = append(expiring, l)
		}
	}
	slices.SortStableFunc(expiring, func(a, b lease) int { return cmp.Compare(a.end(), b.end()) })

	d.eventColumns, d.leaseColumns = map[*Event]int{}, map[*call]int{}
	next := 0 // the position of the event after the latest one marked
	for _, e := range slices.Compact(events) {
		for len(expiring) > 0 && expiring[0].end() < e.At {
			l := expiring[0]
			expiring = expiring[1:]
			d.leaseColumns[l.call] = len(d.page.Marks)
			d.page.Marks = append(d.page.Marks, page.Mark{
				Label: "lease ends", Time: d.clock(l.end()), Process: l.call.process.String(),
				What: fmt.Sprintf("its lease of %v has run out by now", l.ttl),
			})
		}
		d.eventColumns[e] = len(d.page.Marks)
		d.page.Marks = append(d.page.Marks, page.Mark{
			Label: fmt.Sprintf("line %d", e.Line), Place: e.place(), Time: d.clock(e.At),
			Process: e.process.String(), What: e.what(), Skipped: e.position - next,
		})
		next = e.position + 1
	}
}

func (d *drawing) clock(at time.Duration) string {
	if !d.timed {
		return ""
	}
	return shortened(at).String()
}

func (d *drawing) row(p *process) *page.Row {
	if d.rows[p] == nil {
		d.rows[p] = &page.Row{Name: p.String()}
		d.page.Rows = append(d.page.Rows, d.rows[p])
	}
	return d.rows[p]
}

func (d *drawing) add(p *process, bar page.Bar) {
	row := d.row(p)
	row.Bars = append(row.Bars, bar)
}

func (d *drawing) drawCall(c *call) {
	last := c.last()
	bar := page.Bar{
		Class: "call " + last.Type, From: d.eventColumns[c.invoke], To: d.eventColumns[last],
		Label: last.F, Detail: last.String(),
	}
	if c.completion == nil {
		bar.Class, bar.To = "call "+unsure, len(d.page.Marks)
	}
	if last.F == write && last.Fence != nil {
		bar.Label += fmt.Sprintf(" #%d", *last.Fence)
	}
	if last.Error != "" {
		bar.Label += ": " + last.Error
	}
	if c == d.offender {
		bar.Class += " offender"
	}
	d.add(c.process, bar)
}

func (d *drawing) drawTenure(t *tenure) {
	grant := t.grant.completion
	hold := page.Bar{Class: "hold", Label: "holds", From: d.eventColumns[grant], To: len(d.page.Marks)}
	if grant.Shared {
		hold.Class, hold.Label = "hold shared", "shares"
	}
	hold.Detail = grant.String()
	if t.release != nil {
		hold.To = max(d.eventColumns[t.release.invoke], hold.From)
	}
	if expiry, expires := d.leaseColumns[d.lastLease(t).call]; expires {
		hold.To = expiry
		if len(t.uses) > 0 && d.eventColumns[t.uses[len(t.uses)-1].invoke] > expiry {
			d.add(grant.process, page.Bar{
				Class: "hold overstay", From: expiry, To: d.eventColumns[t.uses[len(t.uses)-1].invoke],
				Label: "past its lease", Detail: "it still acts as the holder",
			})
		}
	}
	switch {
	case grant.Fence == nil:
	case hold.To-hold.From > 1:
		hold.Label += fmt.Sprintf(" with fence %d", *grant.Fence)
	default: // there is room for the number only
		hold.Label = fmt.Sprintf("#%d", *grant.Fence)
	}
	d.add(grant.process, hold)

	// Each lease is drawn to the end of the hold, and the next one over it.
	l := lease{t.grant, d.ttl(t.grant)}
	for _, c := range slices.Concat([]*call{t.grant}, t.uses) {
		l = d.renewal(l, c)
		if l.call == c && l.ttl > 0 && d.shown[c] {
			d.add(grant.process, page.Bar{
				Class: "lease", From: d.eventColumns[c.last()], To: hold.To, Label: "lease " + l.ttl.String(),
				Detail: fmt.Sprintf("a lease of %v, which has run out by %v", l.ttl, l.end()),
			})
		}
	}
}
