package fieldbugs_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/examples/fieldbugs"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
	"github.com/dmxcheck/dmxcheck/protocols"
)

var bugs = map[string]struct {
	protocol system.Protocol
	breaks   string
	smallest int
}{
	fieldbugs.ReplyAsRelease:     {system.Of(fieldbugs.Lamport{Flaw: fieldbugs.ReplyAsRelease}), "deadlock", 2},
	fieldbugs.ReleaseAsReply:     {system.Of(fieldbugs.Lamport{Flaw: fieldbugs.ReleaseAsReply}), "mutex", 2},
	fieldbugs.ForgetsOwnNumber:   {system.Of(fieldbugs.RicartAgrawala{Flaw: fieldbugs.ForgetsOwnNumber}), "mutex", 2},
	fieldbugs.ReleasesVotersOnly: {system.Of(fieldbugs.Voting{Flaw: fieldbugs.ReleasesVotersOnly}), "deadlock", 3},
	fieldbugs.VotesTwice:         {system.Of(fieldbugs.Voting{Flaw: fieldbugs.VotesTwice}), "mutex", 3},
	fieldbugs.IgnoresRescind:     {system.Of(fieldbugs.Voting{Flaw: fieldbugs.IgnoresRescind}), "deadlock", 2},
	fieldbugs.ForgetsYielder:     {system.Of(fieldbugs.Voting{Flaw: fieldbugs.ForgetsYielder}), "deadlock", 2},
}

func expect(t *testing.T, p system.Protocol, property string, want explore.Verdict, options ...explore.Option) {
	t.Helper()
	report, err := explore.Run(t.Context(), p, options...)
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Result(property); got.Verdict != want {
		t.Errorf("%s of %s is %s, want %s", property, report.Protocol, got.Verdict, want)
	}
}

func TestExhaustiveSearchNeedsOnlyN(t *testing.T) {
	for name, bug := range bugs {
		t.Run(name, func(t *testing.T) {
			expect(t, bug.protocol, bug.breaks, explore.Violated, explore.Nodes(bug.smallest))
		})
	}
}

// Naming the property changes no verdict, and spares the runs that the others take.
func TestRandomSearchAtFiveNodes(t *testing.T) {
	for name, bug := range bugs {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				expect(t, bug.protocol, bug.breaks, explore.Violated,
					explore.Nodes(5), explore.Random(), explore.Seed(seed), explore.Properties(bug.breaks))
			}
		})
	}
}

// The default sets of three nodes hide this one.
func TestMaekawa1985(t *testing.T) {
	sets := protocols.VotingSets{model.SetOf(1, 2, 3), model.SetOf(2, 3), model.SetOf(1, 3)}
	expect(t, system.Of(protocols.Maekawa1985{Sets: sets}), "deadlock", explore.Violated, explore.Nodes(3))
	for seed := range uint64(3) {
		expect(t, system.Of(protocols.Maekawa1985{}), "deadlock", explore.Violated,
			explore.Nodes(5), explore.Random(), explore.Seed(seed), explore.Properties("deadlock"))
	}
}

func TestTheFlawsAreToBlame(t *testing.T) {
	for _, sound := range []system.Protocol{
		system.Of(fieldbugs.Lamport{}), system.Of(fieldbugs.RicartAgrawala{}), system.Of(fieldbugs.Voting{}),
	} {
		for _, property := range []string{"mutex", "deadlock"} {
			only := explore.Properties(property)
			expect(t, sound, property, explore.Holds, only, explore.Nodes(2), explore.Rounds(3))
			expect(t, sound, property, explore.Holds, only, explore.Nodes(3), explore.Rounds(1))
			expect(t, sound, property, explore.NotFound, only,
				explore.Nodes(5), explore.Random(), explore.Seed(1), explore.Runs(3000))
		}
	}
}
