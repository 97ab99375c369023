package system_test

import (
	"fmt"
	"log"

	"github.com/dmxcheck/dmxcheck/model/system"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// Protocols with different types of state and message fit in one list.
func ExampleOf() {
	for _, p := range []system.Protocol{system.Of(protocols.Ring{}), system.Of(protocols.Lamport{})} {
		fmt.Println(p.About().Name, "needs the network", p.About().Network)
	}
	// Output:
	// ring needs the network unordered
	// lamport needs the network fifo
}

func ExampleProtocol_WithOption() {
	p, err := system.Of(protocols.Central{}).WithOption("queue", "lowest")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.ChangedOptions())
	// Output: map[queue:lowest]
}
