package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/model"
)

var tableProperties = []string{properties.Mutex, properties.Deadlock, properties.Starvation, properties.FIFO}

// The marks on a cell.
const (
	markPartial    = "?"
	markStuck      = "!"
	markUnpromised = "n/a"
)

// costText is "3", "2-4", "1-inf", or "-" where there is nothing to measure.
func costText(c explore.Cost) string {
	number := func(x float64) string { return strconv.FormatFloat(math.Round(x*100)/100, 'f', -1, 64) }
	text := number(c.Least)
	switch {
	case !c.Found && c.Partial:
		text = ""
	case !c.Found:
		text = "-"
	case c.Unbounded:
		text += "-inf"
	case c.Most > c.Least:
		text += "-" + number(c.Most)
	}
	if c.Partial {
		text += markPartial
	}
	if c.Stuck {
		text += markStuck
	}
	return text
}

// mostText is costText for a cost whose least is of no interest.
func mostText(c explore.Cost) string {
	if c.Unbounded {
		return "inf"
	}
	c.Least = c.Most
	return costText(c)
}

func (r costRow) cells() []string {
	cells := []string{
		printable.Line(r.protocol), r.Verdicts.Settings.Network.String(),
		costText(r.Alone.Messages), costText(r.Contended),
		costText(r.Alone.ClientDelay), costText(r.SyncDelay), mostText(r.Overtaken),
	}
	for _, name := range tableProperties {
		verdict := r.Verdicts.Result(name).Verdict
		if verdict == explore.Incomplete {
			verdict = markPartial
		}
		cells = append(cells, cmp.Or(string(verdict), markUnpromised))
	}
	return cells
}

func (s *session) writeCosts(rows []costRow, markdown bool) {
	measured := slices.DeleteFunc(slices.Clone(rows), func(r costRow) bool { return r.err != nil })
	columns := []string{"protocol", "network", "alone", "contended", "client", "sync", "overtaken"}
	table := [][]string{append(columns, tableProperties...)}
	for _, r := range measured {
		table = append(table, r.cells())
	}
	common := measured[0].Verdicts.Settings
	common.Timing = model.Timing{}
	heading := strings.Replace(common.String(), common.Network.String()+" network, ", "", 1)
	if len(rows) == 1 {
		heading = rows[0].Verdicts.Assumptions()
	}
	notes := append(costLegend(measured[0], table[1:]), costRemarks(rows)...)
	if len(rows) > 1 {
		notes = append(notes, timingNote(measured)...)
	}
	if markdown {
		s.writeMarkdownTable(heading, table, notes)
		return
	}
	s.printf("%s\n\n", heading)
	aligned := prose.NewTable(s.stdout)
	for _, cells := range table {
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	aligned.Flush()
	s.printf("\n")
	for _, n := range notes {
		s.paragraph(fmt.Sprintf("%-10s ", printable.Line(n.about)), n.text)
	}
}

type costNote struct{ about, text string }

func costLegend(first costRow, table [][]string) []costNote {
	rounds := first.Verdicts.Settings.Rounds.String()
	notes := []costNote{
		{"alone", "messages for a first or second request that meets no other; each takes one hop"},
		{"contended", "messages per request, averaged over a run, in any ordering of " + rounds},
		{"client", "hops from such a lone request to its entry"},
		{"sync", "hops from an exit to the entry of the one node that waits"},
		{"overtaken", "most entries by later requests while one waits, in " + first.OvertakenRounds.String()},
		{"verdicts", "for " + rounds},
	}
	for _, n := range []costNote{
		{"inf", "unbounded"},
		{markStuck, "some runs never serve a request; they are left out"},
		{markUnpromised, "the protocol does not promise this, so it was not checked"},
		{markPartial, "not all runs fit the limits: figures are from real runs, but others may cost less or more. " +
			"Try a larger -budget, or fewer -requesters"},
	} {
		marked := func(cells []string) bool { return strings.Contains(strings.Join(cells[2:], " "), n.about) }
		if slices.ContainsFunc(table, marked) {
			notes = append(notes, n)
		}
	}
	return notes
}

// timingNote says what is assumed of the protocols whose timers have durations, if any do.
func timingNote(rows []costRow) []costNote {
	var timed []string
	var timing model.Timing
	for _, r := range rows {
		if r.Verdicts.Settings.Timing != (model.Timing{}) {
			timed = append(timed, r.protocol)
			timing = r.Verdicts.Settings.Timing
		}
	}
	if timed == nil {
		return nil
	}
	return []costNote{{"timing", strings.Join(timed, ", ") + ": " + timing.String()}}
}

// costRemarks are what the table has no column for.
func costRemarks(rows []costRow) (notes []costNote) {
	for _, r := range rows {
		remark := func(about, text string) { notes = append(notes, costNote{about, r.protocol + ": " + text}) }
		if r.err != nil {
			remark("left out", r.err.Error())
			continue
		}
		for _, warning := range r.Verdicts.Warnings {
			remark("warning", warning)
		}
		for _, bound := range r.Verdicts.Bounds {
			remark("bounds", "verdicts cover only states in which "+bound)
		}
		for _, result := range r.Verdicts.Results {
			if !slices.Contains(tableProperties, result.Property) {
				remark("also", result.Property+" "+string(result.Verdict))
			}
		}
		if r.First != r.Second && !r.Second.Messages.Partial {
			remark("note", fmt.Sprintf("alone %s and client %s for the first request, %s and %s for the second",
				costText(r.First.Messages), costText(r.First.ClientDelay),
				costText(r.Second.Messages), costText(r.Second.ClientDelay)))
		}
	}
	return notes
}

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "<", `\<`,
	"[", `\[`, "&", `\&`, "~", `\~`, "#", `\#`, "\n", " ")

func (s *session) writeMarkdownTable(heading string, table [][]string, notes []costNote) {
	s.printf("%s\n\n", markdownEscapes.Replace(heading))
	for i, cells := range table {
		for _, cell := range cells {
			s.printf("| %s ", markdownEscapes.Replace(cell))
		}
		s.printf("|\n")
		if i == 0 {
			s.printf("%s|\n", strings.Repeat("|---", len(cells)))
		}
	}
	s.printf("\n")
	for _, n := range notes {
		s.printf("- `%s`: %s\n", n.about, markdownEscapes.Replace(printable.Line(n.text)))
	}
}

// The names in these types are promises to scripts.
