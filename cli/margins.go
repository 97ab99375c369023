package cli

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/version"
	"github.com/dmxcheck/dmxcheck/model"
)

func marginsCommand() command {
	return command{
		name: "margins", summary: "find the longest pause, drift and delay that a timed protocol survives",
		details: `Each margin is found with the other two as -pause, -drift and -delay give them.

Exit status:
  0  every margin is known, even if it is none
  2  bad usage or input, or a mistake in the protocol's code
  3  a limit or Ctrl-C left a margin unknown`,
		define: func(s *session, flags *flag.FlagSet) action {
			m := &margins{session: s, settings: s.settingsFlags(flags, chosenRounds)}
			m.limits, m.out = limitFlags(flags), outFlag(flags)
			propsFlag(flags, &m.properties, "the `NAMES` of the properties whose margins to find (default: mutex)")
			jsonFlag(flags, &m.json)
			return m.run
		},
	}
}

// margins is that command.
type margins struct {
	*session
	settings   *settingsFlags
	properties []string
	limits     *limits
	out        *string
	json       bool
}

// The names in these types are promises to scripts.

type marginsJSON struct {
	Version  string            `json:"version"`
	Protocol string            `json:"protocol"`
	Options  map[string]string `json:"options,omitempty"`
	Settings model.Settings    `json:"settings"`
	Bounds   []string          `json:"bounds,omitempty"`
	Warnings []string          `json:"warnings"`
	Margins  []marginRow       `json:"margins"`
}

// A marginRow is one margin of one property. Its values are spelt as the flags take them.
type marginRow struct {
	Property   string       `json:"property"`
	Of         string       `json:"of"`
	Margin     string       `json:"margin"`
	HoldsUpTo  string       `json:"holds_up_to,omitempty"`
	Rounds     model.Rounds `json:"rounds,omitempty"`
	ViolatedAt string       `json:"violated_at,omitempty"`
	Stopped    string       `json:"stopped,omitempty"`
	*traceJSON

	trace *counterexamples.Trace
}

func rowOf[T time.Duration | model.Drift](property, of string, m explore.Margin[T]) marginRow {
	spelt := func(value T) string {
		if value == T(model.Forever) {
			return "inf"
		}
		return fmt.Sprint(value)
	}
	row := marginRow{Property: property, Of: of, Margin: m.String(), Stopped: m.Stopped, trace: m.Trace}
	if m.Proved {
		row.HoldsUpTo, row.Rounds = spelt(m.HoldsUpTo), m.Rounds
	}
	if m.Trace != nil {
		row.ViolatedAt = spelt(m.ViolatedAt)
	}
	return row
}

func (m *margins) run([]string) (status, error) {
	report, err := m.find()
	if err != nil {
		m.showMistake(err, *m.out, m.json)
		return 0, err
	}
	var rows []marginRow
	for _, p := range report.Properties {
		rows = append(rows,
			rowOf(p.Property, "pause", p.Pause),
			rowOf(p.Property, "drift", p.Drift),
			rowOf(p.Property, "delay", p.Delay))
	}
	m.saveTraces(rows)
	assumed := report.Assumed
	if m.json {
		m.writeJSON(marginsJSON{
			Version: version.Number, Protocol: assumed.Protocol, Options: assumed.Options, Settings: assumed.Settings,
			Bounds: assumed.Bounds, Warnings: append([]string{}, assumed.Warnings...), Margins: rows,
		})
	} else {
		m.writeMargins(assumed, rows)
	}
	if slices.ContainsFunc(rows, func(r marginRow) bool { return r.Stopped != "" }) {
		return exitStopped, nil
	}
	return exitOK, nil
}

func (m *margins) find() (*explore.MarginReport, error) {
	p, settings, err := m.settings.resolve()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(m.properties, properties.FIFO) {
		if err := m.settings.checkPrompts(nil); err != nil {
			return nil, err
		}
	}
	ctx, cancel := within(m.ctx, m.limits.timeout)
	defer cancel()
	options := append(m.limits.options(), explore.Settings(settings), explore.Properties(m.properties...))
	options, done := m.withProgress(options)
	defer done()
	return explore.RunMargins(ctx, p, options...)
}

func (m *margins) saveTraces(rows []marginRow) {
	var traces []*counterexamples.Trace
	for _, r := range rows {
		traces = append(traces, r.trace)
	}
	paths := m.saveAll(*m.out, traces...)
	for i, t := range traces {
		rows[i].traceJSON = traceAsJSON(t, paths[t])
	}
}

func (m *margins) writeMargins(assumed *explore.Report, rows []marginRow) {
	m.printf("%s\n", assumed.Assumptions())
	for _, warning := range assumed.Warnings {
		m.paragraph("warning: ", warning)
	}
	m.printf("\n")
	table := prose.NewTable(m.stdout)
	fmt.Fprintln(table, "property\tbound\tmargin\tproved at\tviolated at")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
			printable.Line(r.Property), r.Of, r.Margin, cmp.Or(r.HoldsUpTo, "-"), cmp.Or(r.ViolatedAt, "-"))
	}
	table.Flush()
	m.printf("\n")
	m.writeRounds(rows)
	m.paragraph("", "Each margin is for the case that the other two stay as above, so they do not add up.")
	byProperty := prose.Group(rows, marginRow.sharesProperty)
	for _, rows := range byProperty {
		m.writeNotes(rows)
	}
	for _, rows := range byProperty {
		for _, r := range worthShowing(rows) {
			m.printDivider()
			m.printf("At -%s %s:\n", r.Of, r.ViolatedAt)
			m.writeTrace(r.trace, r.Trace)
		}
	}
}

// writeRounds says for how many requests the margins were proved.
func (m *margins) writeRounds(rows []marginRow) {
	proved := slices.DeleteFunc(slices.Clone(rows), func(r marginRow) bool { return r.Rounds == nil })
	groups := prose.Group(proved, func(a, b marginRow) bool { return slices.Equal(a.Rounds, b.Rounds) })
	for _, alike := range groups {
		sentence := "Proved for " + alike[0].Rounds.String()
		if slices.Equal(alike[0].Rounds, model.Rounds{model.Unbounded}) {
			sentence = "Proved for any number of requests"
		}
		if len(groups) > 1 {
			sentence += ": " + marginNames(alike)
		}
		m.paragraph("", sentence+".")
	}
}

// marginNames is, for example, "the pause and drift of mutex".
func marginNames(rows []marginRow) string {
	var names []string
	for _, alike := range prose.Group(rows, marginRow.sharesProperty) {
		var bounds []string
		for _, r := range alike {
			bounds = append(bounds, r.Of)
		}
		names = append(names, fmt.Sprintf("the %s of %s", english.WordSeries(bounds, "and"), alike[0].Property))
	}
	return strings.Join(names, "; ")
}

func (r marginRow) sharesProperty(other marginRow) bool { return r.Property == other.Property }

// isNone reports whether the property is violated even at the least value.
func (r marginRow) isNone() bool { return r.HoldsUpTo == "" && r.Stopped == "" }

// writeNotes is for the rows of one property.
func (m *margins) writeNotes(rows []marginRow) {
	stopped := slices.DeleteFunc(slices.Clone(rows), func(r marginRow) bool { return r.Stopped == "" })
	for _, alike := range prose.Group(stopped, func(a, b marginRow) bool { return a.Stopped == b.Stopped }) {
		m.paragraph("", fmt.Sprintf("No exact margin for %s: %s.", marginNames(alike), alike[0].Stopped))
	}
	for _, r := range rows {
		if r.Stopped == "" && !r.isNone() && slices.ContainsFunc(rows, marginRow.isNone) {
			m.paragraph("", fmt.Sprintf("As assumed above, %s is violated. To see its other margins, "+
				"give a -%s that is within that margin.", r.Property, r.Of))
		}
	}
}

// worthShowing picks the rows of one property that have a trace just beyond a margin.
// If there is no margin at all, one trace says why.
func worthShowing(rows []marginRow) []marginRow {
	shown := slices.DeleteFunc(slices.Clone(rows), func(r marginRow) bool { return r.trace == nil || r.isNone() })
	if len(shown) == 0 && rows[0].trace != nil {
		return rows[:1]
	}
	return shown
}
