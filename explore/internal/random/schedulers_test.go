package random

import (
	"fmt"
	"os"
	"regexp"
	"slices"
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
		{
			"voting-rescind -n 5 -opt stale=count",
			"mutex",
			system.Of(protocols.Voting{Rescind: true, Election: protocols.Election{Stale: "count"}}),
			n(5),
		},
		{"voting-rescind -n 5", "fifo", system.Of(protocols.Voting{Rescind: true}), n(5)},
		{fieldbugs.ReplyAsRelease, "deadlock", system.Of(fieldbugs.Lamport{Flaw: fieldbugs.ReplyAsRelease}), n(5)},
		{fieldbugs.ReleaseAsReply, "mutex", system.Of(fieldbugs.Lamport{Flaw: fieldbugs.ReleaseAsReply}), n(5)},
		{
			fieldbugs.ForgetsOwnNumber,
			"mutex",
			system.Of(fieldbugs.RicartAgrawala{Flaw: fieldbugs.ForgetsOwnNumber}),
			n(5),
		},
		{
			fieldbugs.ReleasesVotersOnly,
			"deadlock",
			system.Of(fieldbugs.Voting{Flaw: fieldbugs.ReleasesVotersOnly}),
			n(5),
		},
		{fieldbugs.VotesTwice, "mutex", system.Of(fieldbugs.Voting{Flaw: fieldbugs.VotesTwice}), n(5)},
		{fieldbugs.IgnoresRescind, "deadlock", system.Of(fieldbugs.Voting{Flaw: fieldbugs.IgnoresRescind}), n(5)},
		{fieldbugs.ForgetsYielder, "deadlock", system.Of(fieldbugs.Voting{Flaw: fieldbugs.ForgetsYielder}), n(5)},
	}
}

// runsPerViolation estimates the mean number of runs to the first violation, or returns 0.
func (b bug) runsPerViolation(t *testing.T, schedulers []Scheduler, enough int64) int64 {
	const most = 100_000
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
		return 0
	}
	return (r.Runs + found/2) / found
}

// TestSchedulerTable holds the table in docs/random-search.md to what the schedulers do,
// or with DMXCHECK_UPDATE=1 rewrites it. Without DMXCHECK_LONG it measures a few rows.
func TestSchedulerTable(t *testing.T) {
	const page = "../../../docs/random-search.md"
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	update, changed := os.Getenv("DMXCHECK_UPDATE") != "", false
	for _, b := range knownBugs() {
		start := fmt.Sprintf("| `%s` | %s |", b.name, b.property)
		row := regexp.MustCompile("(?m)^" + regexp.QuoteMeta(start) + ".*")
		documented := string(row.Find(text))
		if documented == "" {
			t.Errorf("the table has no row for %s", b.name)
		}
		if os.Getenv("DMXCHECK_LONG") == "" && !slices.Contains(quickRows, b.name) {
			continue
		}
		measured := start
		for _, schedulers := range [][]Scheduler{{Uniform}, {PCT}, {Newest}, {StarvedLinks}, {StarvedNodes}, Mix} {
			measured += fmt.Sprintf(" %d |", b.runsPerViolation(t, schedulers, 100))
		}
		text = row.ReplaceAllLiteral(text, []byte(measured))
		changed = changed || measured != documented
		if !update && measured != documented {
			t.Errorf("the table has\n%s\nbut the schedulers give\n%s", documented, measured)
		}
	}
	if update && changed {
		if err := os.WriteFile(page, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

var quickRows = []string{"voting -n 10", fieldbugs.ReplyAsRelease, fieldbugs.IgnoresRescind}

func TestTheMixFindsEachKnownBugSoon(t *testing.T) {
	for _, b := range knownBugs() {
		if runs := b.runsPerViolation(t, Mix, 1); runs == 0 || runs > 10_000 {
			t.Errorf("%s took %d runs, where 0 means never", b.name, runs)
		}
	}
}
