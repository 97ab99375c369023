package counterexamples_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func ExampleScript_Replay() {
	script, err := counterexamples.ParseScript([]byte("P1 requests\nP2 requests\nP1 <- P2\nP2 <- P1"))
	if err != nil {
		log.Fatal(err)
	}
	sys, judged, err := explore.Resolve(system.Of(protocols.Voting{}), explore.Nodes(2))
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := script.Replay(context.Background(), sys, judged)
	if err != nil {
		log.Fatal(err)
	}
	for _, trace := range outcome.Violations {
		fmt.Println(trace.Heading())
	}
	// Output:
	// deadlock violated in 4 steps
	// starvation violated in 4 steps
}
