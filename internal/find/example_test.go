package find_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/find"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func ExampleAsk() {
	ctx := context.Background()
	sys, err := system.New(system.Of(protocols.RicartAgrawala{}), model.Settings{Nodes: 2})
	if err != nil {
		log.Fatal(err)
	}
	sys, _, err = find.Ask(ctx, sys, system.Expressions{Find: `P1.phase == "critical" && P2.phase == "waiting"`})
	if err != nil {
		log.Fatal(err)
	}
	report, err := explore.Run(ctx, sys.Protocol(), explore.Settings(sys.Settings()), explore.Properties(find.Property))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("reached in", len(report.Results[0].Trace.Steps), "steps")
	// Output: reached in 4 steps
}
