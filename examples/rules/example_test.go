package rules_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

type (
	state   = protocols.RicartAgrawalaState
	message = protocols.Message
)

// An invariant is true in every state.
func Example_invariant() {
	noStrayReply := model.Rule[state, message]{
		Name: "no-stray-reply", Says: "a REPLY is only ever on its way to a waiting node",
		Always: func(v model.View[state, message]) bool {
			for node := range v.Nodes().All() {
				for _, e := range v.InFlight(node) {
					if e.Msg.Kind == "REPLY" && v.Phase(node) != model.Waiting {
						return false
					}
				}
			}
			return true
		},
	}
	for _, faults := range []model.Faults{{}, {Duplicates: 1}} {
		report, err := explore.Check(context.Background(), protocols.RicartAgrawala{},
			explore.Rounds(1), explore.Faults(faults),
			explore.Rules(noStrayReply), explore.Properties("no-stray-reply"))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v: %s\n", faults, report.Results[0].Verdict)
	}
	// Output:
	// no faults: holds
	// up to 1 duplicate: violated
}

// A scenario asks whether a step can happen. Its violation is the shortest way there.
func Example_scenario() {
	defersInside := model.Rule[state, message]{
		Name: "defers-inside", Says: "no node defers a request while it is inside",
		Never: func(t model.Transition[state, message]) bool {
			return t.Before.Phase(t.Node) == model.Critical &&
				t.After.Vars(t.Node).Deferred.Len() > t.Before.Vars(t.Node).Deferred.Len()
		},
	}
	report, err := explore.Check(context.Background(), protocols.RicartAgrawala{},
		explore.Nodes(2), explore.Rules(defersInside), explore.Properties("defers-inside"))
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Results[0].Trace.WriteText(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// defers-inside violated in 5 steps (shortest)
	// ricart-agrawala, N=2, 1 round, unordered network, no faults
	//
	//   1  P1 requests             # sends REQUEST ts=1 to P2; mine=(1,P1)
	//   2  P2 requests             # sends REQUEST ts=1 to P1; mine=(1,P2)
	//   3  P2 <- P1  REQUEST ts=1  # sends REPLY to P1
	//   4  P1 <- P2  REPLY         # enters; replied={P2}
	//   5  P1 <- P2  REQUEST ts=1  # deferred={P2}
	//
	// This breaks the rule that no node defers a request while it is inside.
	// In step 5, P1's deferred goes from {} to {P2}.
	//
	//   P1  critical  mine=(1,P1)  replied={P2}  deferred={P2}
	//   P2  waiting   mine=(1,P2)
}
