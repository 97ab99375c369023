//go:build !js

package cli

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"

	"github.com/dmxcheck/dmxcheck/cli/internal/plot"
	"github.com/dmxcheck/dmxcheck/cli/internal/timing"
)

func (j *runJob) writeRunJSON(w io.Writer, rows []runFigures) {
	_ = encodeJSON(w, struct { // it holds nothing that JSON cannot
		Nodes          int               `json:"nodes"`
		Transport      string            `json:"transport"`
		Options        map[string]string `json:"options,omitempty"`
		Rounds         int               `json:"rounds"`
		LatencySeconds float64           `json:"latency_seconds"`
		HoldSeconds    float64           `json:"hold_seconds"`
		Runs           []runFigures      `json:"runs"`
	}{
		j.nodes(), *j.transport, j.settings.options, j.load.Rounds, j.load.Latency.Seconds(), j.load.Hold.Seconds(),
		append([]runFigures{}, rows...),
	})
}

func writeRunCSV(w io.Writer, rows []runFigures) {
	records := [][]string{{
		"protocol", "requesters", "outcome", "entries", "seconds", "entries_per_second", "mean_wait_seconds",
		"messages", "messages_per_entry", "gave_up",
	}}
	decimal := func(value float64, places int) string { return strconv.FormatFloat(value, 'f', places, 64) }
	for _, r := range rows {
		records = append(records, []string{
			r.Protocol, strconv.Itoa(r.Requesters), string(r.Outcome), strconv.Itoa(r.Entries), decimal(r.Seconds, 9),
			decimal(r.EntriesPerSecond, 3), decimal(r.MeanWaitSeconds, 9), strconv.Itoa(r.Messages),
			decimal(r.MessagesPerEntry, 3), strconv.Itoa(r.GaveUp),
		})
	}
	_ = csv.NewWriter(w).WriteAll(records) // to a buffer
}

func (j *runJob) plot(rows []runFigures) plot.Figure {
	figure := plot.Figure{Title: j.describeLoad(), XLabel: "concurrent requesters", X: j.concurrent}
	for _, sys := range j.systems {
		figure.Series = append(figure.Series, sys.About().Name)
	}
	for _, measure := range runMeasures {
		chart := plot.Chart{Title: measure.title}
		for _, name := range figure.Series {
			var values []float64
			for _, requesters := range j.concurrent {
				row := findRow(rows, name, requesters)
				value := measure.of(row)
				if row.Outcome != timing.OK {
					value = math.NaN()
					figure.Note = "A point is missing where a run did not end well, as in a deadlock."
				}
				values = append(values, value)
			}
			chart.Y = append(chart.Y, values)
		}
		figure.Charts = append(figure.Charts, chart)
	}
	return figure
}
