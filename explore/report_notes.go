package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/model"
)

// notes say how far the verdicts go.
func (r *Report) notes() (notes []string) {
	if !r.isFind() {
		notes = r.proofNotes()
	}
	notes = append(notes, r.stopNotes()...)
	if r.Has(NotFound) {
		notes = append(notes, "not-found is no proof: another seed, or more runs, may still find a violation.")
	}
	if !r.Has(Violated) && !r.Has(Incomplete) {
		notes = append(notes, "Not tried: "+strings.Join(r.Untried(), "; ")+".")
	}
	return notes
}

var methodWords = map[Method]string{
	EveryState: "by a search of every state",
	Reduced:    "by a reduced search",
	Pairs:      "by pairs of nodes",
}

// proofNotes say for which rounds, and how, each property was proved.
func (r *Report) proofNotes() (notes []string) {
	proved := slices.DeleteFunc(slices.Clone(r.Results), func(r Result) bool { return r.Verdict != Holds })
	sameProof := func(a, b Result) bool { return a.Method == b.Method && a.bound() == b.bound() }
	for _, alike := range prose.Group(proved, sameProof) {
		notes = append(notes,
			fmt.Sprintf("Proved for %s, %s: %s.", alike[0].bound(), methodWords[alike[0].Method], namesOf(alike)))
	}
	chosen := func(r Result) bool { return r.Rounds[0] != model.Unbounded && r.Stopped == "" }
	if len(r.Settings.Rounds) == 0 && slices.ContainsFunc(proved, chosen) {
		notes = append(notes,
			"A short look beyond those rounds (requests per node) found nothing, which is no proof.")
	}
	return notes
}

// stopNotes say which searches ended early, and why.
func (r *Report) stopNotes() (notes []string) {
	stopped := slices.DeleteFunc(slices.Clone(r.Results), func(r Result) bool { return r.Stopped == "" })
	sameEnd := func(a, b Result) bool { return a.Verdict == b.Verdict && a.Stopped == b.Stopped }
	for _, alike := range prose.Group(stopped, sameEnd) {
		format := "No verdict on %s: %s."
		switch alike[0].Verdict {
		case Holds:
			format = "More rounds were still being tried for %s when %s."
		case Violated:
			format = "A run violates %s, but %s before its trace was found."
		}
		notes = append(notes, fmt.Sprintf(format, namesOf(alike), alike[0].Stopped))
	}
	return notes
}

// Untried lists, in words, what the settings left out, such as faults.
func (r *Report) Untried() []string {
	s := r.Settings
	untried := []string{"another number of nodes"}
	if len(s.Requesters) < s.Nodes {
		untried = append(untried, "more requesters")
	}
	if slices.ContainsFunc(s.Rounds, func(rounds int) bool { return rounds != model.Unbounded }) {
		untried = append(untried, "more rounds")
	}
	if s.Network != model.Unordered {
		untried = append(untried, "reordered messages")
	}
	var faults []string
	for _, fault := range []struct {
		budget int
		name   string
	}{
		{s.Faults.Crashes, "crashes"},
		{s.Faults.Drops, "lost messages"},
		{s.Faults.Duplicates, "duplicates"},
	} {
		if fault.budget == 0 {
			faults = append(faults, fault.name)
		}
	}
	if s.Faults == (model.Faults{}) {
		return append(untried, "faults, such as crashes and lost messages")
	}
	return append(untried, english.WordSeries(append(faults, "more faults"), "or"))
}

func namesOf(results []Result) string {
	names := make([]string, len(results))
	for i, r := range results {
		names[i] = r.Property
	}
	return english.WordSeries(names, "and")
}
