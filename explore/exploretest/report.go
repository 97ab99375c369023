package exploretest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/model"
)

// summary gives each verdict with all that it assumes.
func summary(r *explore.Report) string {
	var text strings.Builder
	_ = r.WriteText(&text) // a Builder takes everything
	return text.String()
}

func explained(trace *counterexamples.Trace) string {
	var text strings.Builder
	_ = trace.WriteText(&text) // a Builder takes everything
	return text.String()
}

// failure is the explained trace, and how to see it again.
func failure(t testing.TB, trace *counterexamples.Trace) string {
	return failureUnder(t, trace, roundsOption(trace.Settings.Rounds))
}

// failureUnder words the options that a replay needs beside those of the test.
func failureUnder(t testing.TB, trace *counterexamples.Trace, moreOptions string) string {
	text := explained(trace)
	if _, err := trace.Save(t.ArtifactDir()); err != nil {
		text += fmt.Sprintf("\nThe trace could not be saved: %v\n", err)
	}
	return text + fmt.Sprintf(
		"\nTo run this again, and keep the trace as a file under _artifacts:\n  go test -run %s -artifacts\n"+
			"For a regression test, give that file to exploretest.ReplayFile, or the steps above to\n"+
			"exploretest.Replay with this test's options%s.",
		runPattern(t.Name()),
		moreOptions,
	)
}

// runPattern is the shell word that selects one test.
func runPattern(name string) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
	return "'" + strings.ReplaceAll(pattern, "'", `'\''`) + "'"
}

// roundsOption is needed because a search may choose more rounds than a replay assumes.
func roundsOption(rounds model.Rounds) string {
	switch {
	case len(rounds) != 1 || rounds[0] == 1:
		return ""
	case rounds[0] == model.Unbounded:
		return " and explore.Rounds(model.Unbounded)"
	}
	return fmt.Sprintf(" and explore.Rounds(%d)", rounds[0])
}
