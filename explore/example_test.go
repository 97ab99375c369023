package explore_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func ExampleCheck() {
	report, err := explore.Check(
		context.Background(),
		protocols.RicartAgrawala{},
		explore.Nodes(
			2,
		),
		explore.Rounds(2),
		explore.Faults(model.Faults{Drops: 1}),
		explore.Properties("mutex", "deadlock"),
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Settings)
	fmt.Println("mutex", report.Result("mutex").Verdict)
	fmt.Println(report.Result("deadlock").Trace.Heading())
	// Output:
	// N=2, 2 rounds, unordered network, up to 1 lost message
	// mutex holds
	// deadlock violated in 2 steps (shortest)
}

func ExampleRandom() {
	report, err := explore.Check(
		context.Background(),
		protocols.Voting{},
		explore.Nodes(
			10,
		),
		explore.Random(),
		explore.Seed(1),
		explore.Runs(200),
		explore.Properties("mutex", "deadlock"),
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Results {
		fmt.Println(result.Property, result.Verdict)
	}
	// Output:
	// mutex not-found
	// deadlock violated
}
