package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// notes say how far the verdicts go.
func (r *Report) notes() (notes []string) {
	if !r.isFind() {
		notes = r.proofNotes()
	}
	notes = append(notes, r.stopNotes()...)
	if r.Has(NotFound) {
		notes = append(notes, "not-found is no proof: another -seed, or more -runs, may still find a violation.")
	}
	if len(r.Unpromised) > 0 {
		notes = append(notes, fmt.Sprintf("Not checked, since %s does not promise %s: %s.",
			r.Protocol, english.PluralWord(len(r.Unpromised), "it", "them"), english.WordSeries(r.Unpromised, "and")))
	}
	if !r.Has(Violated) && !r.Has(Incomplete) && len(r.Untried) > 0 {
		notes = append(notes, "Not tried: "+strings.Join(r.Untried, "; ")+".")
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

// untried lists, in words, what the settings of a system leave out.
func untried(sys *system.System, roundsGiven bool) []string {
	s := sys.Settings()
	all := []string{"another number of nodes"}
	if len(s.Requesters) < s.Nodes {
		all = append(all, "more requesters")
	}
	if roundsGiven && !slices.Equal(s.Rounds, model.Rounds{model.Unbounded}) {
		all = append(all, "more rounds")
	}
	if s.Network != model.Unordered {
		all = append(all, "reordered messages")
	}
	if sys.About().Timed {
		all = append(all, untriedTiming(s.Timing)...)
	}
	if sys.About().Detector && s.Faults.Suspicions == 0 {
		all = append(all, "false alarms of the failure detector")
	}
	if sys.About().Cancellable && s.Faults.Cancels == 0 {
		all = append(all, "cancelled requests")
	}
	if s.Faults == (model.Faults{}) {
		return append(all, "faults, such as crashes and lost messages")
	}
	return append(all, "more or other faults")
}

func untriedTiming(t model.Timing) (all []string) {
	if t.Delay != model.Forever {
		all = append(all, "longer delays")
	}
	all = append(all, "more drift")
	if t.Pause != model.Forever {
		all = append(all, "longer pauses")
	}
	return all
}

func namesOf(results []Result) string {
	names := make([]string, len(results))
	for i, r := range results {
		names[i] = r.Property
	}
	return english.WordSeries(names, "and")
}
