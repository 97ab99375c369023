package draw_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples/draw"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func ExampleMermaid() {
	report, err := explore.Check(context.Background(), protocols.Voting{}, explore.Nodes(2),
		explore.Properties("deadlock"))
	if err != nil {
		log.Fatal(err)
	}
	var diagram strings.Builder
	if err := draw.Mermaid(&diagram, report.Result("deadlock").Trace); err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(diagram.String()) {
		if strings.Contains(line, "->>") { // the arrows
			fmt.Println(strings.TrimSpace(line))
		}
	}
	// Output:
	// P1->>P1: REQUEST ts=1
	// P1->>P1: VOTE ts=1
	// P2->>P2: REQUEST ts=1
	// P2->>P2: VOTE ts=1
	// P2->>P1: 3. REQUEST ts=1 (sent in 2)
	// P1->>P2: 4. REQUEST ts=1 (sent in 1)
}
