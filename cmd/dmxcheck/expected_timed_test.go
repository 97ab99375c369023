package main

import (
	"os"
	"strings"
	"testing"
)

// The verdicts of the table were worked out from each protocol's timeouts, without this checker.
func TestExpectedTimedVerdicts(t *testing.T) {
	table, err := os.ReadFile("testdata/expected-timed.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		cells := strings.Split(row, "\t")
		flags, want := cells[0]+" -props "+cells[1], cells[2]
		t.Run(flags, func(t *testing.T) {
			if strings.Contains(flags, "redlock") && want == "violated" && os.Getenv("DMXCHECK_LONG") != "1" {
				t.Skip("set DMXCHECK_LONG=1")
			}
			args := append(strings.Fields(flags), "-out", t.TempDir())
			report := decodeOutput[struct{ Results []struct{ Verdict string } }](t, args...)
			if got := report.Results[0].Verdict; got != want {
				t.Errorf("%s, want %s", got, want)
			}
		})
	}
}
