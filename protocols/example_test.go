package protocols_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// A protocol's options are its fields.
func ExampleLamport() {
	for _, p := range []protocols.Lamport{{Reply: "at-once"}, {Reply: "hold"}} {
		report, err := explore.Check(context.Background(), p, explore.Nodes(2), explore.Rounds(1))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("reply=%s: deadlock %s\n", p.Reply, report.Result("deadlock").Verdict)
	}
	// Output:
	// reply=at-once: deadlock holds
	// reply=hold: deadlock violated
}
