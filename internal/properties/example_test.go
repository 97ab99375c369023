package properties_test

import (
	"fmt"
	"log"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// Given no names, Select returns what is checked by default.
func ExampleSelect() {
	chosen, err := properties.Select(system.Of(protocols.Ring{}))
	if err != nil {
		log.Fatal(err)
	}
	for _, property := range chosen {
		fmt.Printf("%s: %s\n", property.Name, property.Says)
	}
	// Output:
	// mutex: no two nodes are ever inside together
	// deadlock: no node is ever left waiting with nothing more to happen
	// starvation: on every fair run, every wait comes to an end
	// fifo: no request overtakes one that happened before it
}
