package cli

import (
	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/version"
	"github.com/dmxcheck/dmxcheck/model"
)

// The names in these types are promises to scripts.

type reportJSON struct {
	Version       string            `json:"version"`
	Protocol      string            `json:"protocol"`
	Options       map[string]string `json:"options,omitempty"`
	Settings      settingsJSON      `json:"settings"`
	Random        *sampleJSON       `json:"random,omitempty"`
	Bounds        []string          `json:"bounds,omitempty"`
	IgnoresBounds bool              `json:"ignores_bounds,omitempty"`
	expressionsJSON
	Warnings   []string      `json:"warnings"`
	Unpromised []string      `json:"unpromised,omitempty"`
	Untried    []string      `json:"untried"`
	Empty      bool          `json:"empty_proof,omitempty"`
	Results    []resultJSON  `json:"results"`
	Coverage   *coverageJSON `json:"coverage,omitempty"`
}

type expressionsJSON struct {
	Find       string   `json:"find,omitempty"`
	Then       []string `json:"then,omitempty"`
	Whenever   string   `json:"whenever,omitempty"`
	Eventually string   `json:"eventually,omitempty"`
}

// settingsJSON leaves out the rounds if the search chose them.
type settingsJSON struct {
	model.Settings
	Rounds model.Rounds `json:"rounds,omitempty"`
}

type resultJSON struct {
	Property string          `json:"property"`
	Verdict  explore.Verdict `json:"verdict"`
	Rounds   model.Rounds    `json:"rounds"`
	Method   explore.Method  `json:"method,omitempty"`
	States   int64           `json:"states"`
	Views    int64           `json:"views,omitempty"`
	Runs     int64           `json:"runs,omitempty"`
	Reduced  bool            `json:"reduced"`
	Stopped  string          `json:"stopped,omitempty"`
	Endless  bool            `json:"endless,omitempty"`
	*traceJSON
}

type traceJSON struct {
	Steps       int      `json:"steps"`
	Cycle       int      `json:"cycle,omitempty"`
	Shortest    bool     `json:"shortest"`
	Explanation []string `json:"explanation"`
	Trace       string   `json:"trace,omitempty"`
	// Unsaved is what the file would have held, if it could not be written.
	Unsaved *counterexamples.Trace `json:"unsaved_trace,omitempty"`
}

type coverageJSON struct {
	States   int64            `json:"states"`
	Complete bool             `json:"complete"`
	Steps    map[string]int64 `json:"steps"`
}

type mistakeJSON struct {
	Results []resultJSON `json:"results"`
	Mistake string       `json:"mistake"`
	*traceJSON
}

func (f findings) asJSON() reportJSON {
	report := reportJSON{
		Version: version.Number, Protocol: f.Protocol, Options: f.Options,
		Settings: settingsJSON{f.Settings, f.Settings.Rounds}, Random: (*sampleJSON)(f.Sample),
		Bounds: f.Bounds, IgnoresBounds: f.IgnoresBounds, expressionsJSON: expressionsJSON(f.expressions),
		Warnings:   append([]string{}, f.Warnings...),
		Unpromised: f.Unpromised, Untried: f.Untried, Empty: f.Empty(),
	}
	if c := f.Coverage; c != nil {
		report.Coverage = &coverageJSON{c.States, c.Complete, c.Steps}
	}
	for _, r := range f.Results {
		report.Results = append(report.Results, resultJSON{
			Property: r.Property, Verdict: r.Verdict, Rounds: r.Rounds, Method: r.Method,
			States: r.States, Views: r.Views, Runs: r.Runs, Reduced: r.Reduced, Stopped: r.Stopped, Endless: r.Endless,
			traceJSON: traceAsJSON(r.Trace, f.saved[r.Trace]),
		})
	}
	return report
}

func traceAsJSON(t *counterexamples.Trace, path string) *traceJSON {
	if t == nil {
		return nil
	}
	summary := &traceJSON{
		Steps:       len(t.Steps),
		Cycle:       t.Cycle,
		Shortest:    t.Shortest,
		Explanation: t.Explanation,
		Trace:       path,
	}
	if path == "" {
		summary.Unsaved = t
	}
	return summary
}

type sampleJSON struct {
	Seed   uint64 `json:"seed"`
	Runs   int64  `json:"runs"`
	Shard  int    `json:"shard"`
	Shards int    `json:"shards"`
}
