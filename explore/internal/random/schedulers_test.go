package random

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/examples/fieldbugs"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

type bug struct {
	name, property string
	protocol       system.Protocol
	settings       model.Settings
}

func knownBugs() []bug {
	n := func(nodes int) model.Settings { return model.Settings{Nodes: nodes, Rounds: model.Rounds{3}} }
	unordered, duplicate := n(5), n(5)
	unordered.Network, duplicate.Faults.Duplicates = model.Unordered, 1
	return []bug{
		{"voting -n 10", "deadlock", system.Of(protocols.Voting{}), n(10)},
		{"maekawa -n 13", "deadlock", system.Of(protocols.Maekawa{}), n(13)},
		{"maekawa-1985 -n 5", "deadlock", system.Of(protocols.Maekawa1985{}), n(5)},
		{"lamport -n 5 -net unordered", "mutex", system.Of(protocols.Lamport{}), unordered},
		{"lamport -n 5 -opt release=head", "lamport-quiz", system.Of(protocols.Lamport{Release: "head"}), n(5)},
		{"ricart-agrawala -n 5 -dups 1", "mutex", system.Of(protocols.RicartAgrawala{}), duplicate},
		{"voting-rescind -n 5 -opt stale=count", "mutex", system.Of(protocols.Voting{Rescind: true, Election: protocols.Election{Stale: "count"}}), n(5)},
		{"voting-rescind -n 5", "fifo", system.Of(protocols.Voting{Rescind: true}), n(5)},
		{fieldbugs.ReplyAsRelease, "deadlock", system.Of(fieldbugs.Lamport{Flaw: fieldbugs.ReplyAsRelease}), n(5)},
		{fieldbugs.ReleaseAsReply, "mutex", system.Of(fieldbugs.Lamport{Flaw: fieldbugs.ReleaseAsReply}), n(5)},
		{fieldbugs.ForgetsOwnNumber, "mutex", system.Of(fieldbugs.RicartAgrawala{Flaw: fieldbugs.ForgetsOwnNumber}), n(5)},
		{fieldbugs.ReleasesVotersOnly, "deadlock", system.Of(fieldbugs.Voting{Flaw: fieldbugs.ReleasesVotersOnly}), n(5)},
		{fieldbugs.VotesTwice, "mutex", system.Of(fieldbugs.Voting{Flaw: fieldbugs.VotesTwice}), n(5)},
		{fieldbugs.IgnoresRescind, "deadlock", system.Of(fieldbugs.Voting{Flaw: fieldbugs.IgnoresRescind}), n(5)},
		{fieldbugs.ForgetsYielder, "deadlock", system.Of(fieldbugs.Voting{Flaw: fieldbugs.ForgetsYielder}), n(5)},
	}
}

// runsPerViolation estimates the mean number of runs to the first violation.
func (b bug) runsPerViolation(t *testing.T, schedulers []Scheduler) string {
	const enough, most = 100, 100_000
	sys, err := system.New(b.protocol, b.settings)
	if err != nil {
		t.Fatal(err)
	}
	chosen, err := properties.Select(b.protocol, b.property)
	if err != nil {
		t.Fatal(err)
	}
	s := Searches(sys, chosen, Plan{Schedulers: schedulers})[0]
	s.Pilot(t.Context(), 0)
	r, found := s.newRunner(), int64(0)
	for found < enough && r.Runs < most {
		r.play(t.Context(), 1, r.Runs, s.Targets)
		found, r.violations = found+int64(len(r.violations)), nil
	}
	if found == 0 {
		return "none"
	}
	return fmt.Sprint((r.Runs + found/2) / found)
}

var schedulerNames = [...]string{"uniform", "pct", "newest", "starved-links", "starved-nodes"}

// TestSchedulerTable prints the table of docs/random-search.md.
func TestSchedulerTable(t *testing.T) {
	if os.Getenv("DMXCHECK_LONG") != "1" {
		t.Skip("set DMXCHECK_LONG=1 to measure the schedulers")
	}
	header := slices.Concat([]string{"bug", "property"}, schedulerNames[:], []string{"mix"})
	rows := [][]string{header, slices.Repeat([]string{"---"}, len(header))}
	for _, b := range knownBugs() {
		row := []string{"`" + b.name + "`", b.property}
		for s := range Scheduler(len(schedulerNames)) {
			row = append(row, b.runsPerViolation(t, []Scheduler{s}))
		}
		rows = append(rows, append(row, b.runsPerViolation(t, Mix)))
	}
	var table strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&table, "| %s |\n", strings.Join(row, " | "))
	}
	fmt.Print(&table)
}
