package counterexamples_test

import (
	"fmt"
	"log"

	"github.com/dmxcheck/dmxcheck/counterexamples"
)

func ExampleLoad() {
	trace, err := counterexamples.Load("testdata/format2/timed.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(trace.Heading())
	for _, step := range trace.Steps {
		if step.SteppedDown {
			fmt.Println(step.Node, "steps down at", step.At)
		}
	}
	// Output:
	// mutex violated in 18 steps
	// P1 steps down at 9s
}
